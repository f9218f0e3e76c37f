#!/usr/bin/env python3
"""Measures belay alone, at the usual size and at ten times that. `make bench` runs it.

usage: bench.py [NAME]...
"""
import fcntl
import http.server
import itertools
import json
import os
import pty
import random
import select
import shutil
import sqlite3
import statistics
import struct
import subprocess
import sys
import termios
import threading
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Callable, Iterator, Sequence

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import BELAY, Call, Desk, Embeddings, Raw, Request, sh, tool, wait_for  # noqa: E402
from harness import session_folder  # noqa: E402
from harness.images import add_program, small_root  # noqa: E402
from harness.sshd import Sshd  # noqa: E402
from harness.tls import self_signed  # noqa: E402

Figures = Iterator[tuple[str, float, str]]


class Screen:
    """belay on a bare pseudo-terminal, which times finer than tmux can."""

    def __init__(self, desk: Desk, *args: str, command: str = "") -> None:
        self.fd, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 140, 0, 0))
        self.started = time.monotonic()
        self.popen = subprocess.Popen([BELAY, *command.split(), *desk.server.options, *args],
                                      cwd=desk.project, env=desk.env, stdin=theirs, stdout=theirs,
                                      stderr=theirs, start_new_session=True)
        os.close(theirs)

    def until(self, text: str, keys: str = "") -> float:
        """Milliseconds from the keys, or from the start, to `text` on the terminal."""
        since, seen = time.monotonic() if keys else self.started, b""
        os.write(self.fd, keys.encode())
        while text.encode() not in seen:
            assert select.select([self.fd], [], [], 60)[0], f"no {text} on the screen"
            seen = seen[-100:] + os.read(self.fd, 65536)
        return (time.monotonic() - since) * 1000

    def drain(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while select.select([self.fd], [], [], max(0, end - time.monotonic()))[0]:
            os.read(self.fd, 65536)
            if time.monotonic() > end:
                break

    def close(self) -> None:
        self.popen.kill()
        self.popen.wait()
        os.close(self.fd)


def family(pid: int) -> list[int]:
    children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir()
                for child in (task / "children").read_text().split()]
    return [pid] + [member for child in children for member in family(child)]


def status(pid: int, field: str, of: str = "status") -> int:
    return sum(int(line.split()[1]) for path in Path(f"/proc/{pid}").glob(of)
               for line in path.read_text().splitlines() if line.startswith(field))


def fill(desk: Desk, files: int) -> None:
    desk.git("config", "gc.autoDetach", "false")  # Else git packs them during the measurement.
    desk.commit({f"src/d{n % 200}/f{n}.py": f"def f{n}():\n    return {n}\n" for n in range(files)})


def run_steps(desk: Desk, count: int, command: str = "echo hi {}",
              window: str = "200000", options: Sequence[str] = (),
              make: Callable[[int], Call] | None = None) -> tuple[list[float], float]:
    """The time from each reply to the next request, in ms, and belay's peak memory in MiB."""
    moments: list[float] = []
    peak = []

    def turn(_request: Request) -> Call | str:
        number = len(moments) + 1
        call = None if number > count else make(number) if make else sh(command.format(number))
        moments.append(time.monotonic())
        if call:
            return call
        peak.append(status(process.popen.pid, "VmHWM") / 1024)
        return "The last word."
    server = desk.serve(then=turn)
    arrivals, answer = [], server.answer

    def timed_answer(body: bytes, headers: dict[str, str], port: int) -> Raw:
        arrivals.append(time.monotonic())
        server.requests.clear()
        return answer(body, headers, port)
    setattr(server, "answer", timed_answer)
    process = desk.start("run", *server.options, "--max-steps", "99999", "--context-window", window,
                         *options, "Go.")
    process.popen.wait()
    process.finish()
    later = iter(arrivals)
    gaps = [next(t for t in later if t > moment) - moment for moment in moments[:-1]]
    return [gap * 1000 for gap in gaps], peak[0]


def first_frame(desk: Desk) -> float:
    times = []
    for _ in range(9):
        screen = Screen(desk)
        times.append(screen.until("Context") + screen.until("¶", "¶"))
        screen.close()
    return statistics.median(times)


def steps(desk: Desk) -> Figures:
    gaps, peak = run_steps(desk, 500)
    yield "a shell step, steps 1 to 50", statistics.median(gaps[:50]), "ms"
    yield "a shell step, steps 451 to 500", statistics.median(gaps[-50:]), "ms"
    yield "belay's peak memory over 500 steps", peak, "MiB"
    gaps, _ = run_steps(desk, 100, "echo {} >> log")
    yield "a step that writes a file", statistics.median(gaps), "ms"


def idle(desk: Desk) -> Figures:
    yield "start to a key's echo", first_frame(desk), "ms"
    screen = Screen(desk)
    screen.drain(2)
    members = [pid for first in [screen.popen.pid, *desk.session_servers()]
               for pid in family(first)]
    before = sum(status(pid, "voluntary_ctxt", "task/*/status") for pid in members)
    screen.drain(5)
    yield "idle memory, all processes", sum(status(pid, "VmRSS") for pid in members) / 1024, "MiB"
    yield "the same, with shared pages counted once", sum(
        status(pid, "Pss:", "smaps_rollup") for pid in members) / 1024, "MiB"
    yield "wake-ups in 5 idle seconds", sum(status(pid, "voluntary_ctxt", "task/*/status")
                                            for pid in members) - before, ""
    screen.close()


def large_project(desk: Desk) -> Figures:
    fill(desk, 50_000)
    yield "50,000 files: start to a key's echo", first_frame(desk), "ms"
    yield "50,000 files: a shell step", statistics.median(run_steps(desk, 100)[0]), "ms"
    gaps, _ = run_steps(desk, 100, "echo {} >> log")
    yield "50,000 files: a step that writes a file", statistics.median(gaps), "ms"


def children_cost() -> tuple[float, int]:
    """Processor seconds of the children that have ended, and bytes read by them and this one."""
    times = os.times()
    return (times.children_user + times.children_system,
            int(Path("/proc/self/io").read_text().split()[1]))


def first_check(desk: Desk) -> Figures:
    """The files are not committed, which would take git longer than all the rest."""
    desk.commit({".gitignore": "build\n*.pyc\nnode_modules/\n/dist\n*.log\n.env\n*.o\n"})
    for folder in range(4000):
        desk.write({f"src/m{folder // 50}/d{folder}/f{n}.py": f"def f{folder}_{n}(x):\n"
                    + "    x += 12345 * x  # a line of code\n" * (20 + 4 * n) for n in range(50)})
    for session, thinking_s in (("a first session", 0), ("one whose model thinks", 15),
                                ("a later one", 0)):
        def think(_: Request, seconds: int = thinking_s) -> str:
            time.sleep(seconds)
            return "Done."
        for cache in desk.stored("hashes") if thinking_s else []:
            cache.unlink()
        cpu_before, read_before = children_cost()
        run = desk.run([*(sh(f"echo {n} >>log") for n in range(150)), think, sh("touch mended")],
                       "--check", "test -e mended")
        cpu, read = children_cost()
        replies, checks = run.events("reply"), run.events("check")
        for name, since, until in (("up to its first reply", run.events("user")[0], replies[0]),
                                   ("its first check", replies[150], checks[0]),
                                   ("its second check", replies[-1], checks[1])):
            yield f"200,000 files, {session}: {name}", until["time"] - since["time"], "ms"
        yield f"200,000 files, {session}: a step", statistics.median(
            after["time"] - before["time"] for before, after in zip(replies, replies[1:150])), "ms"
        yield f"200,000 files, {session}: processor time", cpu - cpu_before, "s"
        yield f"200,000 files, {session}: read", (read - read_before) / 1e6, "MB"


def copy_steps(desk: Desk) -> Figures:
    desk.configure("[workspace]\nmode = copy\n")
    medians = []
    for files in 2000, 40_000:
        fill(desk, files)
        medians.append(statistics.median(run_steps(desk, 60, "echo {} > out")[0]))
        yield f"copy mode, {files:,} files: a step that writes a file", medians[-1], "ms"
    yield "copy mode: the large step over the small", medians[1] / medians[0], "times"


def image_steps(desk: Desk) -> Figures:
    """The image has this machine's own bash, so that only the sandbox differs."""
    root = small_root(desk)
    add_program(root, "bash")
    rounds = [[statistics.median(run_steps(desk, 60, "echo {} > out", options=options)[0])
               for options in ((), ("--image", f"dir:{root}"))] for _ in range(5)]
    yield "a step in a cached image", statistics.median(inside for _, inside in rounds), "ms"
    yield "that over a step on this machine", statistics.median(
        inside / here for here, inside in rounds), "times"


def branch_steps(desk: Desk) -> Figures:
    """Each session goes on twice in turn: with the user on its branch, and away."""
    fill(desk, 5000)
    for differing in 20, 1000:
        desk.git("checkout", "-qb", f"hotfix-{differing}")
        desk.commit({f"src/d{n % 200}/f{n}.py": "mended\n" for n in range(differing)})
        desk.git("checkout", "-q", "main")
        for mode in "overlay", "copy":
            desk.configure(f"[workspace]\nmode = {mode}\n")
            desk.run([sh("true")])
            gaps: dict[str, list[float]] = {"main": [], f"hotfix-{differing}": []}
            for branch in 2 * list(gaps):
                desk.git("checkout", "-q", branch)
                gaps[branch] += run_steps(desk, 40, options=["--continue"])[0]
            desk.git("checkout", "-q", "main")
            here, away = (statistics.median(some) for some in gaps.values())
            yield f"{mode}: a step while away, {differing:,} files differ", away / here, \
                f"times {here:.1f} ms"


def timed(desk: Desk, folder: Path, command: str) -> float:
    started = time.monotonic()
    subprocess.run(command, shell=True, cwd=folder, env=desk.env, check=True, capture_output=True)
    return (time.monotonic() - started) * 1000


def second_check(desk: Desk, name: str, build: str, edits: list[str]) -> Figures:
    """The user has built. The first edit fails the check after its build, and the second passes.

    An attempt before those two has belay run the check once without the change, which in copy mode
    clears what checks have built. The build outside and the two modes take turns, and each figure
    is the least of its rounds.
    """
    timed(desk, desk.project, build)
    times: dict[str, list[float]] = defaultdict(list)
    for _ in range(int(os.environ.get("BELAY_BENCH_ROUNDS", "5"))):
        twin = desk.home / "twin"
        shutil.copytree(desk.project, twin)
        timed(desk, twin, f"{build} && {edits[0]} && {build} && {edits[1]}")
        times["outside"].append(timed(desk, twin, build))
        timed(desk, twin, f"{edits[0]} && {edits[1]}")
        times["outside, whole"].append(timed(desk, twin, build))
        shutil.rmtree(twin)
        for mode in "overlay", "copy":
            run = desk.run([sh("touch begun"), "Done.", sh(edits[0]), "Done.",
                            sh(f"{edits[1]}; touch mended")], "--max-attempts", "3",
                           "--workspace", mode, "--check", f"{build} && test -e mended")
            check = run.events("check")[-1]
            whole = check["time"] - run.events("reply")[-1]["time"]
            times[mode].append(whole - (check["ms"] if "warm_ms" in check else 0))
            times[f"{mode}, whole"].append(check["ms"])
            times[f"{mode}, own"].append(whole - check["ms"] - check.get("warm_ms", 0))
    least = {key: min(values) for key, values in times.items()}
    for mode in "overlay", "copy":
        for what, key in ("second check", ""), ("confirming run", ", whole"):
            outside = least[f"outside{key}"]
            yield f"{name}, {mode}: {what} over the build outside", \
                least[mode + key] / outside, f"times {outside:.0f} ms"
        yield f"{name}, {mode}: belay's own time around both", least[f"{mode}, own"], "ms"


def make_check(desk: Desk) -> Figures:
    body = "".join(f"int fN_{n}(int x) {{ for (int i = 0; i < x; i++) x ^= i * {n}; return x; }}\n"
                   for n in range(40))
    desk.commit({".gitignore": "build\n",
                 "Makefile": "all: $(patsubst %.c,build/%.o,$(wildcard *.c))\n"
                             "build/%.o: %.c\n\tmkdir -p build; cc -O2 -c $< -o $@\n",
                 **{f"f{n}.c": body.replace("N", str(n)) for n in range(8)}})
    yield from second_check(desk, "make", "make", ["sed -i '$a//' f[0-3].c", "echo // >>f7.c"])


def sleep_check(desk: Desk) -> Figures:
    """A compiler that only sleeps takes the same time in every round, which leaves belay's cost."""
    desk.commit({".gitignore": "build\n",
                 "Makefile": "all: $(patsubst %.c,build/%.o,$(wildcard *.c))\n"
                             "build/%.o: %.c\n\tmkdir -p build; sleep 0.12; cp $< $@\n",
                 **{f"f{n}.c": "int x;\n" for n in range(8)}})
    yield from second_check(desk, "sleep", "make", ["sed -i '$a//' f[0-3].c", "echo // >>f7.c"])


def cargo_check(desk: Desk) -> Figures:
    cargo = shutil.which("cargo")
    if not cargo:
        print("cargo_check is left out: cargo is not installed.")
        return
    desk.env["PATH"] += f":{Path(cargo).parent}"
    desk.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    body = "".join(f"pub fn f{n}(v: &[u64]) -> Vec<u64> {{ v.iter().map(|x| x * {n}).collect() }}\n"
                   for n in range(30))
    desk.commit({".gitignore": "target\n",
                 "Cargo.toml": '[workspace]\nmembers = ["c*"]\nresolver = "2"\n',
                 **{f"c{n}/src/lib.rs": body for n in range(4)},
                 **{f"c{n}/Cargo.toml": f'[package]\nname = "c{n}"\nversion = "0.1.0"\n'
                    for n in range(4)}})
    yield from second_check(desk, "cargo", "cargo build --offline --release",
                            ["sed -i '$a//' c[0-2]/src/lib.rs", "echo // >>c3/src/lib.rs"])


def long_session(desk: Desk) -> Figures:
    gaps, peak = run_steps(desk, 5000, window="32768")
    yield "5,000 steps: steps 1 to 500", statistics.median(gaps[:500]), "ms"
    yield "5,000 steps: the last 500", statistics.median(gaps[-500:]), "ms"
    yield "5,000 steps: belay's peak memory", peak, "MiB"
    screen = Screen(desk, "--continue")
    yield "5,000 steps: resume to the last reply on screen", screen.until("last word"), "ms"
    screen.close()


def attaching(desk: Desk) -> Figures:
    server = desk.serve([sh(f"echo {n}") for n in range(2000)] + [sh("sleep 599", timeout=600)])
    desk.detach(server, "--max-steps", "9999", task="Go.")
    server.wait_for_request(2001)

    def shown_after(text: str, *args: str) -> float:
        screen = Screen(desk, *args)
        milliseconds = screen.until(text)
        screen.close()
        return milliseconds
    attach = statistics.median(shown_after("599", "--continue") for _ in range(9))
    fresh = statistics.median(shown_after("ready") for _ in range(9))
    yield "start to a session that is ready", fresh, "ms"
    yield "attaching after 2,000 steps", attach, "ms"
    yield "attaching over starting", attach / fresh, "times"


def many_sessions(desk: Desk) -> Figures:
    server = desk.serve(then=sh("sleep 599", timeout=600))
    for _ in range(32):
        desk.detach(server, task="Wait.")
    server.wait_for_request(32)
    time.sleep(3)
    members = [pid for first in desk.session_servers() for pid in family(first)]
    yield "32 sessions, each in a command: processes", len(members), ""
    yield "their memory, with shared pages counted once", sum(
        status(pid, "Pss:", "smaps_rollup") for pid in members) / 1024, "MiB"


def store_copies(desk: Desk, session: str, count: int) -> None:
    """More sessions like that one, each with its events and its layer."""
    folder = session_folder(desk, session)
    with closing(sqlite3.connect(folder.parents[1] / "journal.db")) as journal, journal:
        for n in range(count):
            copy = f"{n:08x}"
            shutil.copytree(folder, folder.with_name(copy), symlinks=True,
                            ignore=lambda place, names: [
                                name for name in names if not os.access(f"{place}/{name}", os.R_OK)
                                or Path(place, name).is_socket()])
            journal.execute("INSERT INTO sessions VALUES (?, ?)", (copy, -n))
            journal.execute("INSERT INTO events (session, seq, type, json) SELECT :copy, seq, type,"
                            " replace(json, :of, :copy) FROM events WHERE session = :of",
                            {"copy": copy, "of": session})


def board(desk: Desk) -> Figures:
    """Each stored session has a checked change pending, which is the most that one costs."""
    run = desk.run([sh("echo 1 >a")], "--check", "true", task="Stored.")
    store_copies(desk, run.session, 999)
    times: dict[str, list[float]] = defaultdict(list)
    for _ in range(9):
        for text, command in ("ready", ""), ("Stored.", "board"):
            screen = Screen(desk, command=command)
            times[text].append(screen.until(text))
            screen.close()
    fresh, opening = (statistics.median(times[text]) for text in ("ready", "Stored."))
    yield "1,000 sessions: the board's first rows over a fresh start", opening / fresh, \
        f"times {fresh:.0f} ms"
    started, terminal = time.monotonic(), desk.open("board")
    terminal.wait_for("1000 need you")
    yield "1,000 sessions: the board has read them all", (time.monotonic() - started) * 1000, "ms"
    time.sleep(1)
    before = status(terminal.pid, "voluntary_ctxt", "task/*/status")
    time.sleep(5)
    yield "the board's wake-ups in 5 idle seconds", \
        status(terminal.pid, "voluntary_ctxt", "task/*/status") - before, ""


def forking(desk: Desk) -> Figures:
    """Each round has a session write 20 files, one a step, and then go on in tries. The project's
    map is off, since any start makes that once, with tries or without."""
    desk.configure("[agent]\nmap_tokens = 0\n")
    for files in 100, 50_000:
        fill(desk, files)
        steps, forks, starts = [], [], []
        for _ in range(3):
            steps.append(statistics.median(run_steps(desk, 20, "echo hi > new{}")[0]))
            asked: list[float] = []
            two = threading.Barrier(2, action=lambda: asked.append(time.time() * 1000))
            run = desk.run(desk.serve(then=lambda _request: str(two.wait())), "--continue",
                           "--tries", "2")
            began = run.events("user")[0]["time"]
            forked = [event for event in run.events("child") if event["action"] == "fork"]
            forks.append((forked[-1]["time"] - began) / 2)
            starts.append((asked[0] - began) / 2)
        step = min(steps)
        yield f"{files:,} files: a fork over a step", min(forks) / step, f"times {step:.1f} ms"
        yield f"{files:,} files: the same, up to its first request", min(starts) / step, "times"


def large_diff(desk: Desk) -> Figures:
    desk.run([sh("seq -f 'value_%g = 1' 49999 > big.py; echo 'omega = 1' >> big.py")])
    screen = Screen(desk, "--continue")
    yield "50,000-line diff: resume to its first lines", screen.until("value_1"), "ms"
    os.write(screen.fd, b"\x1bOS")
    screen.drain(1)
    yield "50,000-line diff: jump to its end", screen.until("omega", "G"), "ms"
    screen.close()


def large_rename(desk: Desk) -> Figures:
    body = "".join(f"runner_{n} = make(runner, {n})\n" + "keep\n" * 8 for n in range(10))
    desk.commit({f"m{n}.py": body for n in range(500)} | {"z.py": "alpha = 1\n"})
    desk.run([sh("sed -i s/runner/driver/g m*.py; echo 'omega = 1' >z.py")])
    screen = Screen(desk, "--continue")
    screen.until("5000")

    def work_ms(keys: str) -> float:
        """The processor time of the screen's thread, which is how long the next key would wait."""
        before = int(Path(f"/proc/{screen.popen.pid}/schedstat").read_text().split()[0])
        os.write(screen.fd, keys.encode())
        screen.drain(0.8)
        return (int(Path(f"/proc/{screen.popen.pid}/schedstat").read_text().split()[0])
                - before) / 1e6
    work_ms("\x1bOS")
    screen.drain(2)
    for name, keys in ("a move", "jk" * 3), ("unfolding or folding", "\r" * 6):
        yield f"5,000 hunks: {name}", statistics.median(work_ms(key) for key in keys), "ms"
    yield "5,000 hunks: a split", work_ms("Gs"), "ms"
    spent = work_ms("a")
    while desk.read("z.py") != "omega = 1\n":
        spent += work_ms("")
    yield "5,000 hunks: an answer, and listing what is left", spent + work_ms(""), "ms"
    screen.close()


def flood(desk: Desk) -> Figures:
    desk.serve([sh("while :; do seq 3000; sleep 0.001; done", timeout=60)])
    screen = Screen(desk, "Go.")
    screen.drain(2)
    echoes = []
    for key in "¶§µ¿¡£¥©®±" * 3:
        echoes.append(screen.until(key, key))
        screen.drain(0.05)
    yield "a key's echo while output floods", statistics.median(echoes), "ms"
    screen.close()


class Download(http.server.BaseHTTPRequestHandler):
    """Sends as many MiB as its path says."""

    def do_GET(self) -> None:
        block, count = bytes(1 << 20), int(self.path[1:])
        self.send_response(200)
        self.send_header("Content-Length", str(count << 20))
        self.end_headers()
        for _ in range(count):
            self.wfile.write(block)

    def log_message(self, *_: object) -> None:
        pass


def proxy(desk: Desk) -> Figures:
    """The same curl in the sandbox, by turns through the proxy and with the host's network."""
    tls, certificate = self_signed(desk, "127.0.0.2")
    shutil.copy(certificate, desk.project)
    desk.configure("[sandbox]\nhosts = 127.0.0.2\n[rules]\nallow = network: *\n")
    for scheme in "https", "http":
        with http.server.HTTPServer(("127.0.0.2", 0), Download) as site:
            if scheme == "https":
                site.socket = tls.wrap_socket(site.socket, server_side=True)
            threading.Thread(target=site.serve_forever, daemon=True).start()
            curl = ("curl -sf --cacert certificate -o /tmp/download -w '%{speed_download}\\n' "
                    f"{scheme}://127.0.0.2:{site.server_port}/64 && rm /tmp/download #")
            run = desk.run([call for n in range(11)
                            for call in (sh(f"{curl}{n}"), sh(f"{curl}{n}", access="network"))])
            site.shutdown()
        rates = [float(result.split()[0]) / 2**20 for result in run.server.results]
        yield f"{scheme}: a download through the proxy over a direct one", statistics.median(
            ours / direct for ours, direct in zip(rates[::2], rates[1::2])
        ), f"times {statistics.median(rates[1::2]):.0f} MiB/s"


def recall_steps(desk: Desk, queries: list[str]) -> tuple[list[tuple[float, float]], float]:
    """Each step's ms by the clock and of belay's processor time, and its peak memory in MiB."""
    marks: list[tuple[float, float]] = []
    peak: list[float] = []

    def turn(_request: Request) -> Call | str:
        tasks = Path(f"/proc/{process.popen.pid}/task").glob("*/schedstat")
        marks.append((time.monotonic() * 1000,
                      sum(int(path.read_text().split()[0]) for path in tasks) / 1e6))
        if len(marks) <= len(queries):
            return tool("recall", query=queries[len(marks) - 1])
        peak.append(status(process.popen.pid, "VmHWM") / 1024)
        return "Done."
    process = desk.start("run", *desk.serve(then=turn).options, "Go.")
    process.finish()
    return [(b[0] - a[0], b[1] - a[1]) for a, b in zip(marks, marks[1:])], peak[0]


def recall(desk: Desk) -> Figures:
    """100,000 messages in 200 sessions, of words as unevenly common as a language's, with vectors
    of 384 numbers. A step that recalls is timed with and without the model, in turns."""
    chance = random.Random(1)
    words = ["".join(chance.choices("bcdfgklmnprtaeiou", k=8)) for _ in range(20_000)]
    drawn = iter(chance.choices(words, [1 / rank for rank in range(1, 20_001)], k=1_200_000))
    desk.run([])
    with closing(sqlite3.connect(next(desk.home.glob(".local/state/*/*/*/journal.db")))) as db, db:
        db.executemany("INSERT INTO sessions VALUES (?, 0)", [(f"{n:08x}",) for n in range(200)])
        db.executemany("INSERT INTO events (session, seq, type, json) VALUES (?, ?, 'user', ?)", (
            (f"{n // 500:08x}", n + 1, json.dumps({"text": " ".join(itertools.islice(drawn, 12))}))
            for n in range(100_000)))
    vectors = [json.dumps({"embedding": chance.choices(range(-3, 9), k=384)}) for _ in range(999)]

    def answer(body: bytes, _headers: dict[str, str], _port: int) -> Raw:
        rows = (vectors[hash(text) % 999] for text in json.loads(body)["input"])
        return Raw(f'{{"data":[{",".join(rows)}]}}'.encode())
    server = Embeddings(desk)
    setattr(server, "answer", answer)
    started = time.monotonic()
    assert desk.start("recall", "--embed").popen.wait() == 0
    yield "100,000 rows: embedding them, with an instant server", time.monotonic() - started, "s"
    desk.belay("recall", "first")

    triples = [f"{words[n]} {words[10 * n]} {words[99 * n]}" for n in range(50, 59)]
    for name, asked in ("a rare word", words[-9:]), ("three words", triples):
        times: dict[bool, list[tuple[float, float]]] = defaultdict(list)
        for by_meaning in 3 * [False, True]:
            server.name("small") if by_meaning else desk.configure("")
            spent, peak = recall_steps(desk, asked)
            times[by_meaning] += spent
        for n, clock in enumerate(("clock", "processor")):
            alone, both = (statistics.median(step[n] for step in some) for some in times.values())
            yield f"100,000 rows, {name}: meaning over words, {clock}", both / alone, \
                f"times {alone:.1f} ms"
    yield "100,000 rows: belay's peak memory", peak, "MiB"


def ssh_steps(desk: Desk) -> Figures:
    """Steps take turns with a bare command on a shared connection, and a listing of the copy."""
    fill(desk, 5000)
    desk.git("gc", "-q")
    sshd = Sshd(desk)
    desk.configure(sshd.settings)
    ssh = [*sshd.command, "-S", str(desk.root / "shared"), "-p", str(sshd.port), "127.0.0.1"]
    master = subprocess.Popen([*ssh[:-1], "-M", "-N", ssh[-1]], env=desk.env)
    desk.cleanup.callback(master.wait)
    desk.cleanup.callback(master.terminate)
    wait_for((desk.root / "shared").exists, "the shared connection")

    def time_ms(*command: str | Path) -> float:
        since = time.monotonic()
        subprocess.run(command, env=desk.env, stdout=subprocess.DEVNULL, check=True)
        return (time.monotonic() - since) * 1000
    bare, listing = [], []

    def compare(n: int) -> Call:
        bare.append(time_ms(*ssh, "true"))
        listing.append(time_ms("find", sshd.far, "-printf", r"%y %m %s %C@ %i %p\t%l\0"))
        return sh(f"echo {n} >> src/d7/f7.py")
    gaps, _ = run_steps(desk, 60, options=sshd.options, make=compare)
    step, bare_ms, listing_ms = (statistics.median(some[5:]) for some in (gaps, bare, listing))
    yield "ssh, 5,000 files: the first step, which uploads them", gaps[0], "ms"
    yield "ssh: a bare command on a shared connection", bare_ms, "ms"
    yield "ssh: the listing", listing_ms, "ms"
    yield "ssh: a step that changes one file", step, "ms"
    yield "ssh: that step over three bare commands and the listing", \
        step / (3 * bare_ms + listing_ms), "times"


def main() -> None:
    for measure in (steps, idle, large_project, copy_steps, branch_steps, make_check, sleep_check,
                    cargo_check, long_session, attaching, board, large_diff, large_rename, flood,
                    proxy, image_steps, many_sessions, recall, ssh_steps, forking, first_check):
        if sys.argv[1:] and measure.__name__ not in sys.argv[1:]:
            continue
        desk = Desk()
        with desk.cleanup:
            for name, figure, unit in measure(desk):
                digits = 2 if unit.startswith("times") else 1
                print(f"{name:56}{figure:9.{digits}f} {unit}", flush=True)


main()
