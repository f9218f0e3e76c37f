#!/usr/bin/env python3
"""Replays upstream commits as the agent's change, and compares each proof with a coverage tool.

usage: replay.py CLONE[:COMMIT]...

A clone's folder is named for one of PROJECTS. The commits are the last ten, without merges, that
touch its source and pass their own tests. An eleventh change adds the whole source at once, which
gives many more lines to compare. docs/proof.md has the method and the figures.
"""
import json
import os
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator, Optional
from urllib.parse import unquote

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import Desk, sh  # noqa: E402

COMMITS = 10
PACKAGE_FOLDERS = ("NODE_PATH", "CARGO_HOME")
Line = tuple[str, int]
Coverage = dict[Line, bool]  # Whether each line that the tool measures ran.


def read_coverage_py(tree: Path) -> Coverage:
    files = json.loads((tree / "coverage.json").read_text())["files"]
    return {(path, line): key == "executed_lines" for path, file in files.items()
            for key in ("executed_lines", "missing_lines") for line in file[key]}


def read_gcov(tree: Path) -> Coverage:
    found: Coverage = {}
    for file in json.loads((tree / "coverage.json").read_text())["files"]:
        for line in file["lines"]:
            found[file["file"], line["line_number"]] = line["count"] > 0
    return found


def read_go(tree: Path) -> Coverage:
    """Go counts blocks. A line belongs to the block in which its first word stands."""
    found: Coverage = {}
    blocks = r"([^/]+):(\d+)\.(\d+),(\d+)\.(\d+) \d+ (\d+)\n"
    for path, *numbers in re.findall(blocks, (tree / "coverage.out").read_text()):
        first, first_column, last, last_column, count = map(int, numbers)
        text = (tree / path).read_text().split("\n")
        for line in range(first, last + 1):
            column = len(text[line - 1]) - len(text[line - 1].lstrip()) + 1
            if (first, first_column) <= (line, column) < (last, last_column):
                found[path, line] = count > 0
    return found


def read_v8(tree: Path) -> Coverage:
    """V8 counts nested ranges. A line belongs to the smallest around its first word."""
    found: Coverage = {}
    (report,) = (tree / "coverage").iterdir()
    for script in json.loads(report.read_text())["result"]:
        path = Path(unquote(script["url"].removeprefix("file://")))
        if not path.is_relative_to(tree):
            continue
        ranges = sorted(
            (span["endOffset"] - span["startOffset"], span["startOffset"], span["count"])
            for function in script["functions"] for span in function["ranges"])
        text = path.read_text()
        for word in re.finditer(r"^[\t }]*(\w)", text, re.MULTILINE):
            at = word.start(1)
            count = next(count for size, start, count in ranges if start <= at < start + size)
            found[str(path.relative_to(tree)), text.count("\n", 0, at) + 1] = count > 0
    return found


def read_lcov(tree: Path) -> Coverage:
    found: Coverage = {}
    for record in (tree / "lcov.info").read_text().split("SF:")[1:]:
        path = os.path.relpath(tree / record.split("\n")[0], tree)
        for line, count in re.findall(r"^DA:(\d+),(\d+)", record, re.MULTILINE):
            found[path, int(line)] = int(count) > 0
    return found


@dataclass
class Project:
    source: list[str]  # Git pathspecs.
    check: str
    cover: str  # Runs the same tests under the coverage tool, and fails if they do.
    read: Callable[[Path], Coverage]


PROJECTS = {
    "tomli": Project(
        ["src/*.py"], "PYTHONPATH=src python3 -m unittest",
        "PYTHONPATH=src python3 -m coverage run --rcfile=/dev/null --source=src -m unittest && "
        "python3 -m coverage json --rcfile=/dev/null", read_coverage_py),
    "parson": Project(
        ["parson.c"], "make test",
        "make test CC='gcc --coverage' && gcov -jt test-parson.gcda >coverage.json", read_gcov),
    "uuid": Project(
        ["*.go", ":!*_test.go"], "go test -vet=off .",
        "go test -vet=off -coverprofile=coverage.out .", read_go),
    "minimist": Project(
        ["index.js"], "tape test/*.js",
        "NODE_V8_COVERAGE=coverage tape test/*.js", read_v8),
    "semver": Project(
        ["src/*.rs"], "cargo test --offline --tests",
        "RUSTFLAGS=-Cinstrument-coverage cargo test --offline --tests && "
        "llvm-profdata merge -o all.profdata *.profraw && "
        "llvm-cov export -format=lcov -instr-profile=all.profdata >lcov.info "
        "$(find target/debug/deps -type f -executable -printf '-object=%p ')", read_lcov),
}


def covered(desk: Desk, project: Project, commit: str) -> Optional[Coverage]:
    """What the language's own tool says of a commit; None if its tests fail."""
    desk.git("checkout", "-qf", commit)
    tests = subprocess.run(project.cover, shell=True, cwd=desk.project, env=desk.env,
                           capture_output=True, text=True)
    found = None if tests.returncode else project.read(desk.project)
    if found is None:
        print(f"{commit} is left out: {(tests.stdout + tests.stderr)[-300:]!r}")
    desk.git("clean", "-qfdx")
    return found


def hunks(desk: Desk, project: Project, commit: str) -> Iterator[list[Line]]:
    """Each run of source lines that the commit adds to HEAD, but for those with only brackets."""
    diff = desk.git("diff", "-U0", "--no-renames", "HEAD", commit, "--", *project.source)
    for file in re.split(r"^\+\+\+ b/", diff, flags=re.MULTILINE)[1:]:
        path, *parts = file.split("\n@@ ")
        for part in parts:
            first = int(re.findall(r"\+(\d+)", part)[0])
            added = [text for text in part.split("\n") if re.match(r"\+(?!\+\+ )", text)]
            yield [(path, first + i) for i, text in enumerate(added) if re.search(r"\w", text)]


def play(desk: Desk, commit: str, check: str) -> tuple[str, Any]:
    """The status and the proof of a session in which the agent writes the commit's change."""
    apply = sh(f"git diff --binary HEAD {commit} | git apply --whitespace=nowarn")
    run = desk.run([apply, "Done."], "--check", check, expect=None, task="Make the change.")
    assert run.events("end"), run.err
    if run.status == "waiting":  # Deleting a file asks.
        desk.belay("approve")
        run = desk.run(desk.server, "--continue", expect=None, task=None)
    if run.status != "verified":
        print(f"{commit}: {run.events('end')[-1].get('reason')}")
    return run.status, (run.events("proof") or [{}])[-1]


def never_ran(proof: Any) -> set[Line]:
    return {(place["path"], place["line"]) for place in proof.get("not_run", [])}


def compare(desk: Desk, project: Project, commit: str, proof: Any, tool: Coverage) -> Counter[str]:
    counts: Counter[str] = Counter()
    if not proof.get("lines"):
        return counts
    # A proof lists only the lines that never ran. Under a check that runs nothing, that is all.
    probed, marked = never_ran(play(desk, commit, "true")[1]), never_ran(proof)
    assert len(probed) == proof["lines"] and marked <= probed, f"{len(probed)} probes: {proof}"
    for line in sorted(probed):
        verdict = ("lines that the tool does not measure" if line not in tool else
                   "lines agree" if tool[line] == (line not in marked) else "lines disagree")
        counts[verdict] += 1
        if verdict != "lines agree":
            print(f"    {verdict}: {line}; belay says {'never ran' if line in marked else 'ran'}")
    counts["lines never ran"] = len(marked)
    for hunk in hunks(desk, project, commit):
        missed = [line for line in hunk if tool.get(line) is False]
        if missed and not marked.intersection(hunk):
            counts["hunks with a line that never ran, and no mark"] += 1
            print(f"    no mark near {missed[0]}")
    return counts


def replay(desk: Desk, project: Project, commit: str, tool: Coverage, name: str) -> Counter[str]:
    status, proof = play(desk, commit, project.check)
    print(f"{name:8} {status}, before: {proof.get('before')}, {proof.get('ran')} of "
          f"{proof.get('lines')} lines, {proof.get('unknown_lines')} unknown, "
          f"{proof.get('tests')} tests, lost: {proof.get('lost_tests')}, {proof.get('runs')} runs",
          proof.get("why", ""), proof.get("output", "")[-600:], flush=True)
    return compare(desk, project, commit, proof, tool) + Counter({
        "changes": 1, status: 1, f"before: {proof.get('before')}": 1,
        "with lost tests": int(bool(proof.get("lost_tests"))),
        "with tests unknown": int("tests" not in proof),
        "with all lines unknown": int("lines" not in proof),
        "with some lines unknown": int("lines" in proof and bool(proof.get("unknown_lines")))})


def measure(clone: Path, only: str) -> None:
    project, desk = PROJECTS[clone.name], Desk()
    with desk.cleanup:
        del desk.env["BELAY_PROOF"]
        desk.env["PATH"] = os.environ["PATH"]
        packages = {name: os.environ[name] for name in PACKAGE_FOLDERS if name in os.environ}
        desk.env.update(packages)
        desk.configure(f"[proof]\nmode = always\n[sandbox]\nenvironment = {';'.join(packages)}\n"
                       f"read_only = {';'.join(packages.values())}\n")
        desk.git("fetch", "-q", clone, "HEAD:upstream")
        commits = desk.git("log", "--no-merges", "--format=%h", "upstream", "--", *project.source)
        counts: Counter[str] = Counter()
        newest = None
        for commit in [only] if only else commits.split():
            if counts["changes"] < COMMITS and (tool := covered(desk, project, commit)):
                newest = newest or (commit, tool)
                desk.git("checkout", "-qf", f"{commit}^")
                counts += replay(desk, project, commit, tool, commit)
        print(f"{clone.name}: {dict(counts)}")
        if newest and not only:
            desk.git("checkout", "-qf", newest[0])
            desk.git("rm", "-q", "--", *project.source)
            desk.commit({})
            print(f"{clone.name}, whole: {dict(replay(desk, project, *newest, 'whole'))}\n")


if __name__ == "__main__":
    for argument in sys.argv[1:] or sys.exit(__doc__):
        folder, _, commit = argument.partition(":")
        measure(Path(folder).resolve(), commit)
