"""Asks the official swebench package about the instance whose record comes on stdin.

    swebench-grade.py check        Only imports the package.
    swebench-grade.py script       Prints {"script": ...}, or {"unscored": WHY}.
    swebench-grade.py report LOG   Prints its report on the log of that script.
"""
import json
import sys
from contextlib import redirect_stdout
from importlib import import_module
from typing import Any


def answer(mode: str) -> Any:
    make_test_spec = import_module("swebench.harness.utils").make_test_spec
    get_eval_report = import_module("swebench.harness.grading").get_eval_report
    if mode == "check":
        return {}
    spec = make_test_spec(json.load(sys.stdin.buffer))
    if mode == "report":
        prediction = {"instance_id": spec.instance_id, "model_patch": "It has been applied."}
        return get_eval_report(spec, prediction, sys.argv[2], True)[spec.instance_id]
    if spec.image_assets.get("test_patch"):
        return {"unscored": "Its tests need pictures that only the official harness downloads."}
    return {"script": spec.eval_script}


def main() -> None:
    try:
        with redirect_stdout(sys.stderr):
            found = answer(sys.argv[1])
    except Exception as problem:
        found = {"error": f"{type(problem).__name__}: {problem}"}
    print(json.dumps(found))


main()
