"""Kills and full disks. BELAY_KILLS sets how many seeded kills there are."""
import itertools
import os
import random
from pathlib import Path

from harness import sh, wait_for

KILLS = int(os.environ.get("BELAY_KILLS", "16"))
SMALL_WINDOW = ("--context-window", "6000", "--max-steps", "9999")


def left_running(desk):
    """Processes whose folder or arguments name this test's own root."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            text = os.readlink(process / "cwd") + (process / "cmdline").read_text(errors="replace")
        except OSError:
            continue
        found += [process.name] * (str(desk.root) in text)
    return found


def kill(desk, process):
    process.popen.kill()
    process.popen.wait()
    wait_for(lambda: not left_running(desk), "all that belay started to end")


def test_the_model_is_told_what_was_cut_short(desk):
    server = desk.serve([sh("echo once >> log; echo half way; sleep 600")])
    process = desk.start("run", "--json", *server.options, "Go.")
    process.wait_for_event("output")
    kill(desk, process)
    result = desk.run([], "-c", "--accept", task=None).server.results[0]
    assert "cut short" in result and "half way" in result and desk.read("log") == "once\n"


def test_kills_during_steps_and_compactions(desk):
    chance, numbers, finished = random.Random(1), itertools.count(), set()
    server = desk.serve(then=lambda _: sh(f"echo {next(numbers)} | tee -a log; seq 400"))
    for _ in range(KILLS):
        resume = ["-c"] if desk.sessions() else []
        desk.env["BELAY_FAULT"] = f"kill:{chance.randint(1, 40)}"
        process = desk.start("run", "--json", *server.options, *SMALL_WINDOW, *resume, "Go.")
        del desk.env["BELAY_FAULT"]
        process.finish(-9)
        kill(desk, process)
        finished |= {event["text"].split()[0] for event in process.so_far().events("result")
                     if event["ok"]}
    desk.run([], "-c", "--accept", *SMALL_WINDOW)
    lines = desk.read("log").split()
    assert server.summaries, "no compaction came"
    assert len(lines) == len(set(lines)), "a command ran twice"
    assert finished <= set(lines), "a finished step was lost"


def test_kills_during_accept_and_undo(desk):
    chance, names = random.Random(2), [f"d{n % 3}/f{n}" for n in range(12)]
    desk.commit({name: "0\n" for name in names})
    for round in range(1, KILLS // 2 + 1):
        before = desk.read(names[0])
        desk.run([sh(f"for f in d*/f*; do echo {round} > $f; done")])
        command = "accept" if round % 2 else "undo"
        desk.env["BELAY_FAULT"] = f"kill:{chance.randint(1, 40 if command == 'accept' else 6)}"
        desk.belay(command, expect=None)
        del desk.env["BELAY_FAULT"]
        pending = desk.belay("diff").out.count(f"\n+{round}\n")
        real = {desk.read(name) for name in names}
        assert (real, pending) in [({before}, len(names)),
                                   ({f"{round}\n" if command == "accept" else before}, 0)], round
        assert desk.git("ls-files", "--others") == ""


def test_each_write_fails_in_turn(desk):
    for nth in itertools.count(1, max(1, 48 // KILLS)):
        desk.env["BELAY_FAULT"] = f"full:{nth}"
        run = desk.run([sh(f"echo {nth}a >> log"), sh(f"echo {nth}b >> log")], "--accept",
                       *(["-c"] if desk.read("log") else []), expect=None)
        del desk.env["BELAY_FAULT"]
        if "fault at" not in run.err:
            break
        assert run.code >= 0 and (run.code == 0 or "space" in run.err + run.out), run.err
        desk.run([sh(f"echo {nth}c >> log")], "--accept",
                 *(["-c"] if desk.sessions() else []))
        lines = desk.read("log").split()
        assert len(lines) == len(set(lines)) and f"{nth}c" in lines
        assert len([e for e in run.events("result") if e["ok"]]) <= \
            len({f"{nth}a", f"{nth}b"} & set(lines)), "a finished step was lost"
    assert nth > 10
