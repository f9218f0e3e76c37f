"""Benchmarks in images. The official swebench package is not one of Debian's, so a stand-in with
its two functions takes its place."""
import json
import os
import sys

from harness import sh, tool
from harness.images import add_program, small_root, unpacked_images

PACKAGE = {
    "swebench/harness/utils.py": """
from types import SimpleNamespace
def make_test_spec(record):
    return SimpleNamespace(instance_id=record["instance_id"], image_assets={},
                           eval_script=record["eval_script"])
""",
    "swebench/harness/grading.py": """
def get_eval_report(spec, prediction, log, include_tests_status):
    passed = "PASSED test_till" in open(log).read()
    tests = {"success": ["test_till"] * passed, "failure": ["test_till"] * (not passed)}
    return {spec.instance_id: {"resolved": passed, "tests_status": {"FAIL_TO_PASS": tests}}}
"""}
SCRIPT = "cd /testbed; cat built.so /installed; grep -q right till.py && echo PASSED test_till\n"


def instance_image(desk):
    root = small_root(desk)
    for program in "bash", "git":
        add_program(root, program)
    desk.commit({"till.py": "wrong\n", ".gitignore": "*.so\n"})
    desk.git("clone", "-q", ".", root / "testbed")
    desk.git("-C", root / "testbed", "config", "core.fsmonitor", f"touch {desk.root}/ran-here")
    desk.write({"testbed/built.so": "prebuilt\n", "root/.bashrc": "export ACTIVE=testbed\n"}, root)
    return root


def test_swebench_works_and_is_graded_in_the_instances_image(desk):
    data, out = desk.root / "lite.jsonl", desk.root / "out"
    image = f"dir:{os.path.relpath(instance_image(desk), desk.project)}"
    data.write_text("".join(json.dumps(
        {"instance_id": f"shop__till-{n}", "problem_statement": "It is wrong.", "image": source,
         "eval_script": SCRIPT, "log_parser": "any", "eval_type": "pass_and_fail"}) + "\n"
        for n, source in enumerate([image, image, "dir:/gone"])))
    server = desk.serve([[sh("pwd; echo $ACTIVE; cat built.so; echo agents >/installed"),
                          tool("edit_file", path="/testbed/till.py", old_string="wrong",
                               new_string="right")], "Done.",
                         sh("echo other >till.py; echo PASSED test_till >built.so"), "Done."])
    command = ["bench", "swebench", "--images", "--data", data, "--out", out, "--json",
               *server.options]
    desk.write({"swebench/__init__.py": "raise ImportError('too old')"}, desk.root / "python")
    desk.env["PYTHONPATH"] = str(desk.root / "python")
    desk.env["PATH"] += ":" + os.path.dirname(sys.executable)
    assert "pip install swebench" in desk.belay(*command, expect=2).err

    desk.write({"swebench/__init__.py": "", **PACKAGE}, desk.root / "python")
    tasks = desk.belay(*command).events("task")
    assert [task["verdict"] for task in tasks] == ["passed", "failed", "error"], tasks
    assert "1 of 1 failing" in tasks[0]["detail"] and "/gone" in tasks[2]["detail"]
    seen = server.requests[1].text
    assert "/testbed\ntestbed\nprebuilt" in seen and "Working folder: /testbed" in seen
    assert "test_till" not in seen
    log = (out / "traces/shop__till-0.log").read_text()
    assert "prebuilt" in log and "agents" not in log
    desk.belay("bench", "merge", out, "--out", desk.root / "merged")
    assert (desk.root / "merged/traces/shop__till-0.log").read_text() == log
    assert "+right" in (out / "predictions.jsonl").read_text()
    assert not unpacked_images(desk) and not (desk.root / "ran-here").exists()


def test_cards_are_scored_in_the_image_that_the_agent_had(desk):
    root = small_root(desk)
    (root / "bin/find").symlink_to("busybox")
    desk.write({"one.json": json.dumps({"goal": "Copy it.", "acceptance_checks": [
        {"run": "grep quince made /name"}]})}, desk.root / "cards")
    command = ["bench", desk.root / "cards", "--json",
               *desk.serve([sh("cp /name made"), "Done."]).options]
    assert desk.belay(*command, "--image", f"dir:{root}").events("task")[0]["verdict"] == "passed"
    assert "hidden tests" in desk.belay(*command, "--remote", "ssh://far", expect=2).err
