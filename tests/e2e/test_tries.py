"""Tries: several attempts from one state, their ranking, and the choice among them."""
import json
import re
import signal

from harness import Client, Pause, Reply, in_both_modes, refusal, session_folder, sh, tool, wait_for

CHECK = "--check", "for t in test_*.sh; do sh $t || exit 1; done"


def sums(a, b):
    return f'[ "$(sh add.sh {a} {b})" = {a + b} ]\n'


def adder(desk):
    desk.commit({"add.sh": "echo 0\n", "test_add.sh": sums(2, 3)})


def write(files):
    return sh("; ".join(f"cat >{name} <<'X'\n{text}X\n:" for name, text in files.items()))


def by_model(**scripts):
    """Each try has a model of its own, whose script it follows however the tries interleave."""
    def answer(request):
        script, step = scripts[request.json["model"]], len(request.texts("assistant"))
        turn = script[step] if step < len(script) else "Done."
        return turn(request) if callable(turn) else turn
    return answer


def options(desk, scripts, **card):
    server = desk.serve(then=by_model(**scripts))
    path = desk.scratch("card.json")
    path.write_text(json.dumps({"goal": "Mend the sum.", "candidate_model": list(scripts), **card}))
    return "--json", "--base-url", server.url, "--card", path


def run(desk, scripts, *args, expect=0, **card):
    return desk.belay("run", *options(desk, scripts, **card), *args, expect=expect)


def ranking(run):
    return run.events("tries")[-1]["ranking"]


def order(run):
    return [(row["model"], row["status"]) for row in ranking(run)]


def statuses(desk):
    return sorted(row["status"] for row in desk.belay("sessions", "--json").json)


@in_both_modes
def test_ranked_by_checks_then_each_others_tests_then_size(desk):
    adder(desk)
    done = run(desk, {
        "wrong": [write({"add.sh": "echo 4\n", "test_wrong.sh": "false\n"})],
        "long": [write({"add.sh": "a=$1\necho $((a + $2))\n", "test_more.sh": sums(7, 1)})],
        "fixed": [write({"add.sh": "echo 5\n"})],
        "short": [write({"add.sh": "echo $(($1 + $2))\n", "test_more.sh": 9 * sums(6, 2)})],
    }, *CHECK, "--accept", max_attempts=1)
    assert order(done) == [("short", "verified"), ("long", "verified"), ("fixed", "verified"),
                           ("wrong", "failed")]
    best, second, fixed, wrong = ranking(done)
    assert "It ended as failed: for t in" in wrong["why"]
    assert "Ahead of try 2 on size" in best["why"] and "Passes with" in second["why"]
    assert "Fails with the new tests of try 2, try 4." in fixed["why"]
    assert done.events()[-1]["type"] == "end" and done.events()[-1]["session"] == best["session"]
    assert desk.read("add.sh") == "echo $(($1 + $2))\n" and desk.read("test_wrong.sh") is None
    assert desk.belay("sessions", "--json").json[0]["id"] == best["session"]


def test_rivals_count_by_test_where_probes_can_tell(desk):
    """Both bad tries fail one file, and the smaller fails more of its tests."""
    desk.commit({"calc.py": "def add(a, b):\n    return 0\n"})
    tests = "import calc, unittest\nclass Sums(unittest.TestCase):\n" + "".join(
        f"    def test_{n}(self):\n        self.assertEqual(calc.add({n}, 1), {n + 1})\n"
        for n in range(4))
    done = run(desk, {
        "worst": [write({"calc.py": "def add(a, b):\n    return 1\n"})],
        "near": [write({"calc.py": "def add(a, b):\n    c = a + b\n    return min(c, 3)\n"})],
        "right": [write({"calc.py": "def add(a, b):\n    return a + b\n", "test_calc.py": tests})],
    }, "--check", "! test -f test_calc.py || python3 -Bm unittest")
    assert [row["model"] for row in ranking(done)] == ["right", "near", "worst"]
    assert "of try 3. That counts as 3 failures." in ranking(done)[2]["why"]


def test_proof_comes_before_size(desk):
    del desk.env["BELAY_PROOF"]
    desk.commit({"calc.py": "def add(a, b):\n    return a - b\n"})
    dead = "def add(a, b):\n    if a > 9:\n        return b + a\n    return a + b\n"
    alive = "def add(a, b):\n    c = a\n    c += b\n    d = c\n    return d\n"
    done = run(desk, {"dead": [write({"calc.py": dead})], "alive": [write({"calc.py": alive})]},
               "--check", "python3 -Bc 'import calc; assert calc.add(2, 3) == 5'")
    assert ranking(done)[0]["model"] == "alive" and "on proof" in ranking(done)[0]["why"]


def test_commits_alone_count_as_a_change(desk):
    best, idle = ranking(run(desk, {"idle": [], "busy": [sh("git commit --amend -m Better")]}))
    assert best["model"] == "busy" and "It changed no file. To take: 1 commit" in best["why"]
    assert idle["why"].endswith("It changed nothing.")


def test_a_belay_that_opens_leaves_a_fresh_fork_alone(desk):
    """While it held the fork, a try or a task could not start there."""
    desk.configure("[workspace]\nmode = copy\n")
    session = desk.run([sh("touch a")]).events("end")[0]["session"]
    desk.open("--continue", *desk.server.options).wait_for("finished")
    folder = session_folder(desk, Client(desk, session).attach().ask("fork")["session"])
    desk.run([sh("touch b")])
    assert not (folder / "workspace/sandbox").exists(), "the fork has been opened"


def test_the_count_is_checked_before_anything_starts(desk):
    for count in "0", "17", "-1", "2.5", "many", "":
        assert "from 1 to 16" in desk.run([], f"--tries={count}", expect=2).err
    for count in 0, 17, 2.5, "3":
        assert "from 1 to 16" in run(desk, {"a": []}, expect=2, tries=count).err
    assert "one session" in desk.belay("acp", "--tries", "2", expect=2).err
    assert statuses(desk) == []

    single = run(desk, {"a": [sh("touch a")], "b": []}, "--tries", "1")
    assert [row["session"] for row in ranking(single)] == [single.events("end")[0]["session"]]
    assert statuses(desk) == ["finished"] and desk.server.requests[0].json["model"] == "a"


def test_one_answer_covers_the_same_gate_once_in_each(desk):
    desk.commit({"other": "x\n"})
    scripts = {"a": [sh("rm README.md")], "b": [sh("rm README.md")], "c": [sh("rm other")]}
    again = "run", "--json", "--continue"
    asked = run(desk, scripts, expect=4).events("approval")
    assert [gate["subject"] for gate in asked] == ["rm README.md"]
    assert "covers the same gate in each" in asked[0]["reason"]
    desk.belay("approve")
    asked = desk.belay(*again, expect=4).events("approval")
    assert [gate["subject"] for gate in asked] == ["rm other"]
    desk.belay("deny")
    diffs = {row["model"]: desk.belay("diff", "--session", row["session"]).out
             for row in ranking(desk.belay(*again))}
    assert "README.md" in diffs["a"] and diffs["b"] == diffs["a"] and diffs["c"] == ""


def test_detached_tries_and_a_yes_for_the_host(desk):
    """A late try gets the shared answer, but each run on the user's machine needs its own yes."""
    pause, count = Pause(desk), desk.scratch("count")
    steps = [sh("rm README.md"), sh(f"echo >>{count}", access="host")]
    session = run(desk, {"early": steps, "late": [sh(pause.command), *steps]}, "--detach",
                  *pause.options).json["session"]
    for subject in "rm README.md", "echo", "echo":
        gate = desk.belay("wait", "--json", expect=4).events("approval")[-1]
        assert gate["subject"].startswith(subject)
        desk.belay("approve")
        pause.end()
    assert len(ranking(desk.belay("wait", "--json", session))) == 2
    assert count.read_text() == "\n\n"
    assert len(ranking(desk.belay("wait", "--json", session))) == 2


def test_one_budget_covers_them_all(desk):
    busy = [Reply(calls=[sh(f"echo {n} >>log")], usage={"cost": 0.25}) for n in range(8)]
    done = run(desk, {"a": busy, "b": busy, "c": busy}, "--max-steps", "4", expect=3)
    assert len(desk.server.requests) == 4 and done.status == "budget"
    parent = done.events("session")[0]["session"]

    desk.belay("run", "--resume", parent, "--max-cost", "1.5", expect=3)
    assert 6 <= len(desk.server.requests) <= 8  # A request that is under way is not stopped.
    done = desk.belay("run", "--json", "--resume", parent, "--max-cost", "9")
    assert [status for _, status in order(done)] == ["finished"] * 3
    assert "$6.00" in desk.belay("show", "report", "--session", parent).out


def test_a_crash_costs_only_that_try(desk):
    pause = Pause(desk)
    process = desk.start("run", *options(desk, {
        "killed": [sh("touch half"), sh(pause.command)], "sound": [sh("touch whole")],
        "refused": [refusal(400, "No such model.")]}), *pause.options)
    process.wait_for_event("child", action="end", name="try 2")
    victim = process.wait_for_event("child", action="fork", name="try 1")["child"]
    wait_for(lambda: pause.command in process.so_far().out, "the command")
    desk.kill_servers(holding=session_folder(desk, victim) / "lock")
    done = process.finish()
    assert order(done) == [("sound", "finished"), ("killed", "error"), ("refused", "error")]
    assert "crashed or was killed" in ranking(done)[1]["why"]
    assert "half" in desk.belay("diff", "--session", victim).out


def test_a_kill_or_an_interrupt_stops_all_and_nothing_is_done_twice(desk):
    pause = Pause(desk)
    args = options(desk, {"quick": [sh("echo 1 >>a")],
                          "slow": [sh("echo 2 >>a"), sh(pause.command), sh(pause.command + " #")]})
    for number, code in (signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130):
        process = desk.start("run", *args, *pause.options)
        if number == signal.SIGKILL:
            process.wait_for_event("child", action="end", name="try 1")
        wait_for(lambda: f'"subject":"{pause.command}' in process.so_far().out, "the command")
        process.popen.send_signal(number)
        process.finish(code)
        wait_for(lambda: not desk.session_servers(), "the tries to stop")
        args = "--json", "--continue"
    assert len(desk.server.requests) == 5
    done = desk.belay("run", *args, "And hurry.")
    assert statuses(desk) == ["finished", "finished", "ranked"]
    assert all("And hurry." in request.text for request in desk.server.requests[5:])
    assert len(desk.server.requests) == 7
    for row in ranking(done):
        patch = desk.belay("diff", "--session", row["session"]).out
        assert sum(line in ("+1", "+2") for line in patch.split("\n")) == 1


def test_keeping_one_drops_the_rest(desk):
    rows = ranking(run(desk, {name: [sh(f"echo {name} >{name}")] for name in "abc"}))
    assert "1. try 1" in desk.belay("tries").out
    assert "no try" in desk.belay("tries", "--keep", "4", expect=2).err
    desk.belay("run", "--resume", rows[2]["session"], "More.")
    said = desk.belay("tries", "--keep", "2").out
    assert "Dropped try 1." in said and "try 3, so it stays" in said
    assert "+b" in desk.belay("diff").out
    assert desk.belay("diff", "--session", rows[0]["session"]).out == ""
    desk.belay("undo", "--review", "--session", rows[0]["session"])
    assert "+a" in desk.belay("diff", "--session", rows[0]["session"]).out


def test_a_dropped_try_gets_its_commits_back(desk):
    commit = sh("touch a; git add a; git commit -qm Apple")
    dropped = "--session", ranking(run(desk, {"a": [commit], "b": [commit]}))[1]["session"]
    desk.belay("tries", "--keep", "best")
    for files, commits in (False, False), (True, False), (True, True):
        assert ("a/a" in desk.belay("diff", *dropped).out) == files
        assert ("Apple" in desk.belay("diff", "--commits", *dropped).out) == commits
        if not commits:
            desk.belay("undo", "--review", *dropped)
    desk.belay("accept", "--commits", *dropped)
    assert desk.git("log", "-1", "--format=%s") == "Apple\n" and desk.read("a") == ""


@in_both_modes
def test_a_try_is_dropped_in_the_middle_of_a_rebase(desk):
    stuck = sh("git checkout -qb side; echo a >README.md; git commit -qam Apple; "
               "git checkout -qb other HEAD~; echo b >README.md; git commit -qam Berry; "
               "git rebase side")
    session = ranking(run(desk, {"a": [stuck], "b": [stuck]}))[1]["session"]
    dropped = "--session", session

    def git_says():
        return desk.run([sh("git status")], "--resume", session,
                        task="Look.").events("result")[0]["text"]

    desk.belay("tries", "--keep", "best")
    left = desk.belay("diff", "--commits", *dropped)
    assert not any(word in left.out + left.err for word in ("Apple", "rebase"))
    assert "On branch main\nnothing to commit" in git_says()
    for _ in "files", "commits":
        desk.belay("undo", "--review", *dropped)
    assert "Apple" in desk.belay("diff", "--commits", *dropped).out
    status = git_says()
    assert "You are currently rebasing" in status and "both modified" in status
    assert "a rebase that was not finished" in desk.belay("reject", "--commits", *dropped).out


def test_a_parent_shows_the_window_that_its_tries_found_or_none(desk):
    server = desk.serve(then=lambda _request: "Done.")
    meters = desk.run(server, "--tries", "2").events("context")
    assert meters and all(meter["window_guessed"] for meter in meters)

    server.pages["/v1/models"]["data"][0]["context_length"] = 200000
    done = desk.run(server, "--tries", "2")
    assert {(meter["window"], meter.get("window_guessed")) for meter in done.events("context")} \
        == {(200000, None)}
    desk.open("--resume", done.events("session")[0]["session"]).wait_for(" of 200k")


def test_a_key_forks_from_a_step_and_another_drops_the_rest(desk):
    start = [sh("echo kept >first")]
    server = desk.serve(then=by_model(scripted=[*start, sh("echo undone >second")],
                                      a=[*start, sh("echo apple >fruit")],
                                      b=[*start, sh("echo berry >fruit; echo more >>fruit")]))
    terminal = desk.open(*server.options, "Pick a fruit.")
    terminal.wait_for("finished")
    terminal.submit("/tries 2")
    terminal.wait_for("nothing left to do")
    terminal.press("F3", "Home", "]")
    terminal.wait_for("step 1:")
    terminal.press("t")
    terminal.wait_for("Tries from after step 1")
    terminal.submit("20 --model a --model b")
    terminal.wait_for("from 1 to 16", "step 1: COUNT [MESSAGE]", "20 --model a --model b")
    terminal.press("Home", "Right", "DC", "Enter")
    terminal.wait_for("The tries are ranked.")
    assert "undone" not in server.requests[-1].text
    terminal.press("Escape")
    terminal.wait_until_gone("The pane above has the keys")
    terminal.submit("/tries")
    screen = terminal.wait_for("the same in both", "Ahead of try 2 on size", "berry")
    assert any("apple" in line and "berry" in line for line in screen.split("\n"))
    assert "undone" not in screen.split("Tries")[1]
    terminal.press("Tab", "D")
    terminal.wait_for("Dropped try 1.")
    terminal.wait_for("try 2, from session")
    assert "+berry" in desk.belay("diff").out
    rows = desk.belay("tries", "--json").json["ranking"]
    assert [row["dropped"] for row in rows] == [True, False]
    terminal.press("F7")  # The parent's second step is in no try, so its change is still its own.
    wait_for(lambda: re.search(r"ranked +Pick a fruit. +2 files", terminal.screen()), "its change")


def test_interrupted_tries_are_ranked_as_they_stand(desk):
    pause = Pause(desk)
    session = run(desk, {"slow": [sh(pause.command)], "quick": [sh("touch a")]}, "--detach",
                  *pause.options).json["session"]
    client = Client(desk, session).attach(from_seq=1)
    client.until("child", action="end", name="try 2")
    assert "working" in client.ask("rank_tries")["error"]
    client.ask("interrupt")
    client.until("end", status="interrupted")
    assert client.ask("rank_tries")["ok"]
    assert [row["model"] for row in client.until("tries")["ranking"]] == ["quick", "slow"]
    assert client.until("end", ranked=True)["status"] == "finished"


def test_each_try_works_by_task(desk):
    def answer(request):
        if request.texts("assistant"):
            return "Done."
        if "Write the apple" in request.text:
            return sh("rm README.md; echo a >a")
        return tool("plan", tasks=[{"id": "a", "title": "Write the apple", "check": "test -f a"}])
    server = desk.serve(then=answer)
    desk.run(server, "--tries", "2", "--by-task", "--check", "test -f a", expect=4)
    desk.belay("approve")
    done = desk.run(server, "--continue", "--accept", task=None)
    assert [row["status"] for row in ranking(done)] == ["verified"] * 2
    assert desk.read("a") == "a\n" and desk.read("README.md") is None


def test_the_printed_run_names_who_works_and_the_model_once(desk):
    said = desk.belay("run", *desk.serve(then=lambda _request: "Done.").options, "--context-window",
                      "50000", "--tries", "2", "Look.").err
    assert "try 2 is working" in said and said.count("window 50000") == 1
