"""Sessions that pass alone may fail together, and then only one of them lands."""
import fcntl
import itertools
import os
import random
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from harness import Client, Desk, Pause, in_both_modes, session_folder, sh, wait_for

CHECK = ("--check", "sh check")
# Every part is loaded, no name is defined twice, and the weights stay within the limit.
SHOP = {"check": "set -e; for f in parts/*; do . ./$f; done\n"
                 "test -z \"$(cut -d= -f1 names | sort | uniq -d)\"\n"
                 "test $(($(cat weights/* | tr '\\n' +)0)) -le 100\n",
        "parts/a": "price() { echo 4; }\n", "parts/b": "tax() { echo 1; }\n",
        "names": "".join(f"n{n}=1\n" for n in range(20)), "weights/base": "40\n"}
RENAME, CALL = "sed -i s/price/cost/ parts/a", "echo price >parts/c"


def passes(desk):
    return subprocess.run(["sh", "check"], cwd=desk.project, capture_output=True).returncode == 0


def finished(desk, command, *args):
    run = desk.run([sh(command)], *CHECK, *args)
    assert run.status == "verified"
    return run.session


def detached(desk, script, *args):
    server = desk.serve(script)
    session = desk.detach(server, *CHECK, *args, task="Go.")
    desk.belay("wait", session)
    return session, server


def statuses(desk):
    return {row["id"]: row["status"] for row in desk.sessions()}


def is_doing(desk, session, text):
    """Whether the session's beacon says so."""
    state = session_folder(desk, session).parents[1]
    with suppress(FileNotFoundError):
        return text in (state.parents[1] / "live" / f"{state.name}.{session}").read_text()


def clashing_pair(rng):
    """Two commands that no merge finds in conflict."""
    word, low, high = f"w{rng.randrange(10**6)}", rng.randrange(1, 8), rng.randrange(12, 20)
    share = rng.randrange(31, 60)
    pair = rng.choice([
        [f"sed -i s/price/{word}/ parts/a", f"echo price >parts/{word}"],
        ["printf '' >parts/b", f"echo tax >parts/{word}"],
        [f"sed -i s/4/{low}00/ parts/a", f"echo 'test $(price) = 4' >parts/{word}"],
        [f"sed -i '{low}a{word}=1' names", f"sed -i '{high}a{word}=2' names"],
        [f"echo {share} >weights/{word}", f"echo {rng.randrange(61 - share, 60)} >weights/more"],
    ])
    rng.shuffle(pair)
    return pair


def land_in_turn(desk, pair):
    first, second = (finished(desk, command) for command in pair)
    desk.belay("accept", "--session", first)
    return [(first, 0), (second, desk.belay("accept", "--verify", "--session", second,
                                            expect=None).code)]


def land_at_once(desk, pair):
    sessions = [finished(desk, command) for command in pair]
    accepts = [desk.start("accept", "--verify", "--session", session) for session in sessions]
    return [(session, accept.finish(None).code) for session, accept in zip(sessions, accepts)]


def land_by_themselves(desk, pair):
    both = threading.Barrier(2)
    servers = [desk.serve([sh(command), lambda _request: (both.wait(), "Done.")[1]])
               for command in pair]
    desk.cleanup.callback(both.abort)
    runs = [desk.start("run", "--json", *server.options, *CHECK, "--accept", "--max-attempts", "1",
                       "Go.") for server in servers]
    return [(run.session, run.code) for run in (r.finish(None) for r in runs)]


def play_pair(desk, seed):
    rng = random.Random(seed)
    desk.commit(SHOP)
    desk.configure(f"[workspace]\nmode = {rng.choice(['overlay', 'copy'])}\n")
    land = [land_in_turn, land_at_once, land_by_themselves][seed % 3]
    (_, won), (loser, lost) = sorted(land(desk, clashing_pair(rng)), key=lambda end: end[1])
    assert (won, lost) == (0, 1) and passes(desk)
    desk.wait_for_no_servers()
    assert statuses(desk)[loser] != "verified"
    desk.belay("accept", "--session", loser)
    assert not passes(desk), "the pair does not fail together"


def test_of_a_pair_that_fails_together_one_lands(_desk):
    first, last = map(int, os.environ.get("BELAY_SEEDS", "1-3").split("-"))
    for seed in range(first, last + 1):
        desk = Desk()
        with desk.cleanup:
            try:
                play_pair(desk, seed)
            except AssertionError as failure:
                raise AssertionError(f"with seed {seed}") from failure


@in_both_modes
def test_an_accept_has_the_others_checked_and_sends_back_what_fails(desk):
    desk.commit(SHOP)
    caller, its_model = detached(desk, [sh(CALL), "Called.", sh("echo cost >parts/c"), "Mended."])
    scripted, bystander = finished(desk, "echo price >parts/d"), finished(desk, "echo n >notes")
    rename = finished(desk, RENAME)
    desk.wait_for_no_servers()
    assert "on this branch merge this, and are checked again" in desk.belay("accept").out

    assert "price: not found" in its_model.wait_for_request(3).text
    desk.wait_for_no_servers()
    assert statuses(desk) == {caller: "verified", scripted: "failed", bystander: "verified",
                              rename: "verified"}
    # A script's session starts no turn by itself, and has the reason when it is resumed.
    resumed = desk.run([sh("rm parts/d; echo cost >parts/e")], "--resume", scripted, task=None)
    assert "price: not found" in resumed.server.requests[0].text
    for session in caller, scripted, bystander:
        desk.belay("accept", "--verify", "--session", session)
    assert passes(desk) and desk.read("parts/c") == desk.read("parts/e") == "cost\n"


def test_a_check_does_not_keep_a_session_recent(desk):
    desk.commit(SHOP)
    old = finished(desk, "echo n >notes")
    with closing(sqlite3.connect(desk.stored("journal.db")[0])) as db, db:
        db.execute("UPDATE events SET json = json_set(json, '$.time', 1)")
    desk.belay("verify", "--session", old)
    assert "checked again" not in desk.belay("accept", "--session", finished(desk, RENAME)).out


def test_a_conflict_applies_nothing_and_goes_back(desk):
    desk.commit(SHOP)
    desk.configure("[landing]\nrecheck_hours = 0\n")
    second, model = detached(desk, [sh("sed -i s/n3=1/n3=2/ names; touch extra"), "Two.",
                                    sh("git show HEAD:names | sed s/n3=1/n3=5/ >names"), "Five."])
    desk.belay("accept", "--session", finished(desk, "sed -i s/n3=1/n3=3/ names"))
    assert len(model.requests) == 2
    refusal = desk.belay("accept", "--verify", "--session", second, expect=1).err
    assert "conflict" in refusal and "gone back" in refusal and desk.read("extra") is None
    assert "conflict in names" in model.wait_for_request(3).text
    desk.belay("wait", second)
    trace = desk.belay("show", "trace", "--session", second).out
    assert trace.count("\nyou:\n") == trace.count("\nbelay:\n") == 1, trace
    desk.belay("accept", "--verify", "--session", second)
    assert "n3=5" in desk.read("names") and desk.read("extra") == ""


def test_a_refusal_that_does_not_go_back_says_so(desk):
    desk.run([sh("touch a")], "--check", "false", "--max-attempts", "1", expect=1)
    assert "not been told. Send it a message" in desk.belay("accept", "--verify", expect=1).err


def test_an_accept_of_its_own_that_fails_is_another_attempt(desk):
    desk.commit(SHOP)
    model = desk.serve([sh("sed -i s/n3=1/n3=2/ names"),
                        lambda _request: desk.write({"names": "n3=7\n"}) or "Done.",
                        sh("printf 'n3=7\\nn4=2\\n' >names"), "Joined."])
    run = desk.run(model, "--check", "true", "--accept")
    assert "conflict in names" in model.requests[2].text and len(run.events("attempt")) == 1
    assert desk.read("names") == "n3=7\nn4=2\n"

    # The checks have not passed without the part that reverts the user's work.
    run = desk.run([sh("git checkout names; touch new")], "--check", "true", "--accept", expect=4)
    assert "would revert" in run.events("end")[0]["reason"] and desk.read("new") is None


def test_a_verified_accept_waits_its_turn_and_a_plain_one_does_not(desk):
    desk.commit(SHOP)
    desk.configure("[landing]\nrecheck_hours = 0\n")
    pause = Pause(desk)
    pause.end()
    slow = finished(desk, CALL, "--check", pause.command, *pause.options)
    top, end = (finished(desk, f"sed -i {n}s/=1/=2/ names") for n in (1, 20))
    rename = finished(desk, RENAME)
    pause.hold()
    first = desk.start("accept", "--verify", "--session", slow)
    wait_for(lambda: "check by the user" in first.so_far().err, "its first check")
    queued = desk.start("accept", "--verify", "--session", end)
    wait_for(lambda: is_doing(desk, end, "queued"), "the queue")
    for session in top, rename:
        desk.belay("accept", "--session", session)
    pause.end()
    assert "Nothing was applied" in first.finish(1).err and desk.read("parts/c") is None
    queued.finish()
    assert desk.read("names").count("=2") == 2 and passes(desk)


@contextmanager
def writing_lock(desk, session):
    """Holds it as an accept does. Yields what counts processes' descriptors on its file."""
    path = (session_folder(desk, session).parents[1] / "accept-lock").resolve()

    def count_open(processes):
        with suppress(OSError):
            return sum(fd.resolve() == path for process in processes
                       for fd in Path(f"/proc/{process}/fd").iterdir())
    with open(path, "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX, 1)
        yield count_open


def test_an_edit_between_the_pass_and_the_write_is_checked(desk):
    desk.commit(SHOP)
    session = finished(desk, CALL)
    with writing_lock(desk, session) as count_open:
        accept = desk.start("accept", "--verify", "--session", session)
        wait_for(lambda: count_open([accept.popen.pid, *desk.session_servers()]) == 2,
                 "it to hold the queue, and to wait to write")
        desk.write({"parts/a": "cost() { echo 4; }\n"})
    assert "Nothing was applied" in accept.finish(1).err and desk.read("parts/c") is None


def test_no_accept_writes_while_another_does(desk):
    pause = Pause(desk)
    session = desk.detach([sh(f"touch a; {pause.command}")], *pause.options)
    client = Client(desk, session).attach()
    pause.end()
    client.until("end")

    def tree():
        return desk.read("a"), desk.git("rev-parse", "HEAD")

    def waits_for_the_lock(kind, **arguments):
        before = tree()
        with writing_lock(desk, session) as count_open:
            number = client.send(kind, **arguments)
            wait_for(lambda: count_open(desk.session_servers()), f"{kind} to come to the lock")
            time.sleep(0.3)  # In which one that did not wait would write.
            assert tree() == before
        assert client.until("done", request=number)["ok"] and tree() != before

    waits_for_the_lock("accept", change=client.ask("diff")["id"])
    waits_for_the_lock("take_back", review=client.until("review")["seq"])
    waits_for_the_lock("land", change=client.ask("diff")["id"], again=False, here=False,
                       detached=False)
    waits_for_the_lock("commit", message="Add a")


def two_files_pending(desk):
    desk.commit({"a": "0\n", "b": "0\n"})
    desk.configure("[landing]\nrecheck_hours = 0\n")
    return desk.run([sh("echo 1 | tee a b")]).session


def kill_between_the_files(desk, session):
    for nth in itertools.count(1):
        desk.env["BELAY_FAULT"] = f"kill:{nth}"
        desk.belay("accept", "--session", session, expect=-9)
        del desk.env["BELAY_FAULT"]
        if desk.read("a") != desk.read("b"):
            return
        desk.belay("diff", "--session", session)


def test_a_killed_accept_is_mended_only_under_the_lock(desk):
    killed = two_files_pending(desk)
    other = desk.run([sh("touch c")]).session
    for opened in killed, other:
        kill_between_the_files(desk, killed)
        with writing_lock(desk, killed) as count_open:
            diff = desk.start("diff", "--session", opened)
            wait_for(lambda: count_open([diff.popen.pid]), "it to wait for the lock")
            assert desk.read("a") != desk.read("b")
        diff.finish()
        assert desk.read("a") == desk.read("b") == "0\n"


def test_an_accept_first_mends_one_that_was_killed(desk):
    killed = two_files_pending(desk)
    pause = Pause(desk)
    session = desk.detach([sh(f"touch c; {pause.command}")], *pause.options)
    client = Client(desk, session).attach()
    pause.end()
    client.until("end")
    shown = client.ask("diff")["id"]
    kill_between_the_files(desk, killed)
    with open(session_folder(desk, killed) / "lock", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)  # As a belay does that is about to open that session.
        for gives_up in True, False:
            since, number = len(client.events), client.send("accept", change=shown)
            client.until("notice", since, text="Waiting for another belay to mend a killed accept.")
            if gives_up:
                client.send("interrupt")
                assert not client.until("done", request=number)["ok"]
            assert desk.read("c") is None
    assert client.until("done", request=number)["ok"]
    assert desk.read("a") == desk.read("b") and desk.read("c") == ""


def test_only_what_was_shown_lands(desk):
    pause = Pause(desk)
    model = desk.serve([sh("touch a"), sh(pause.command), sh("touch more")])
    session = desk.detach(model, *pause.options, task="Go.")
    client = Client(desk, session).attach()
    model.wait_for_request(2)
    shown = client.ask("diff")["id"]
    pause.end()
    client.until("end")
    number = client.send("land", change=shown, again=False, here=False, detached=False)
    assert "not what was shown" in client.until("done", request=number)["error"]
    assert desk.read("a") is None


def test_a_check_that_nobody_asked_for_gives_way(desk):
    desk.commit(SHOP)
    pause = Pause(desk)
    pause.end()
    taken, resumed = (finished(desk, f"touch {name}", "--check", pause.command, *pause.options)
                      for name in "ab")
    third = finished(desk, "touch c")
    pause.hold()
    desk.belay("accept", "--session", third)
    for session in taken, resumed:
        wait_for(lambda: is_doing(desk, session, "paused"), "its check")
    desk.belay("accept", "--session", taken)
    assert desk.read("a") == ""
    assert desk.run([], "--resume", resumed, "--check", "true", task="More.").status == "verified"


def test_a_lost_test_stays_lost_after_a_merge(desk):
    del desk.env["BELAY_PROOF"]
    desk.configure("[landing]\nrecheck_hours = 0\n")
    desk.commit({"test_a.py": "import unittest, a\nclass A(unittest.TestCase):\n"
                              "    def test_one(self):\n        assert a.x\n", "a.py": "x = 1\n"})
    desk.run([sh("echo 'import os; os._exit(0)' >>a.py")], "--check", "python3 -m unittest -q",
             expect=4)
    desk.write({"notes": "moved\n"})
    assert "no longer run" in desk.belay("accept", "--verify", expect=1).err
    assert desk.read("a.py") == "x = 1\n"


def test_verify_is_for_the_whole_change(desk):
    desk.run([sh("touch a")])
    for more in ["a"], ["--hunk", "1"], ["--commits"], ["--ignored"]:
        assert "whole change" in desk.belay("accept", "--verify", *more, expect=2).err
    assert desk.read("a") is None
