#!/usr/bin/env python3
"""Measures how often the model's `recall` finds an answer that an earlier session holds.

usage: recall.py DATA.jsonl [SETTINGS]

SETTINGS is a file that sets [model] embedding; without it, words alone are measured. A line of DATA
is {"type":"doc","id","kind","text"} or {"type":"query","style","query","relevant":[ID]}. Documents
of the kind "fact" are remembered, and the others are printed by a command.
"""
import json
import re
import statistics
import sys
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import Desk, sh, tool  # noqa: E402

FIRST = 5


def measure(desk: Desk, data: Path) -> dict[str, list[float]]:
    rows = [json.loads(line) for line in data.read_text().splitlines()]
    documents = [row for row in rows if row["type"] == "doc"]
    queries = [row for row in rows if row["type"] == "query"]
    desk.commit({f"texts/{n}": row["text"] for n, row in enumerate(documents)})
    calls = [tool("remember", fact=row["text"]) if row["kind"] == "fact" else sh(f"cat texts/{n}")
             for n, row in enumerate(documents)]
    limits = "--max-steps", "9999", "--context-window", "9m"
    first = desk.run([calls[n:n + 50] for n in range(0, len(calls), 50)], *limits)
    made = [event for event in first.events() if event["type"] == "fact"
            or event["type"] == "result" and event["name"] != "remember"]
    ids = {f"{first.events('end')[-1]['session']}/e{event['seq']}": row["id"]
           for event, row in zip(made, documents, strict=True)}
    if sys.argv[2:]:
        print(desk.belay("recall", "--embed").err, end="")

    second = desk.run([[tool("recall", query=row["query"]) for row in queries]], *limits)
    scores = defaultdict(list)
    for row, result in zip(queries, second.server.results, strict=True):
        found = {ids.get(ref) for ref in re.findall(r"(?m)^ref (\S+)", result)[:FIRST]}
        for style in row["style"], "all":
            scores[style].append(len(found & set(row["relevant"])) / len(row["relevant"]))
    return scores


def main() -> None:
    desk = Desk()
    with desk.cleanup:
        if sys.argv[2:]:
            desk.configure(Path(sys.argv[2]).read_text())
        for style, some in sorted(measure(desk, Path(sys.argv[1])).items()):
            print(f"recall at {FIRST}, {style:12}{statistics.mean(some):6.2f} of {len(some)}")


main()
