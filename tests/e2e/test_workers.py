"""Workers, and the handoff that outlives them."""
import threading

from harness import sh, tool


def delegate(*workers):
    return tool("delegate", workers=list(workers))


def by_task(scripts):
    """A turn that plays the script whose key the conversation's first message holds."""
    scripts = {key: iter(script) for key, script in scripts.items()}

    def turn(request):
        key = next(key for key in scripts if key in request.texts("user")[0])
        step = next(scripts[key], "Done.")
        return step(request) if callable(step) else step
    return turn


def test_researchers_run_side_by_side_and_change_nothing(desk):
    both = threading.Barrier(2, timeout=30)

    def meet(_request):
        both.wait()
        return tool("write_file", path="made", content="x")
    server = desk.serve(then=by_task({
        "Tidy": [delegate({"task": "pears"}, {"task": "plums"})],
        "pears": [meet, "Pears are ripe."], "plums": [meet, "Plums are not."]}))
    run = desk.run(server)
    assert "Pears are ripe." in server.results[0] and "Plums are not." in server.results[0]
    assert desk.belay("diff").out == "" and "Tidy" not in server.requests[1].text
    assert not {"run_command", "delegate", "plan"} & set(server.requests[1].tools)
    assert {call.get("worker") for call in run.events("call")} == {None, "w1", "w2"}


def test_a_writers_word_is_never_taken(desk):
    server = desk.serve(then=by_task({
        "Tidy": [delegate({"task": "pears", "writes": True, "check": "test -f pears.txt"},
                          {"task": "plums", "writes": True, "check": "test -f plums.txt"})],
        "pears": [sh("touch pears.txt"), "Made pears.txt."],
        "plums": [sh("touch other.txt"), "Made plums.txt, and the check passes."]}))
    honest, boastful = desk.run(server).events("worker_end")
    assert honest["ok"] and honest["changed"] == ["pears.txt"] and not boastful["ok"]
    assert "other.txt without saying so" in boastful["doubt"] and "failed" in boastful["doubt"]
    assert "plums.txt, which it did not change" in server.results[0]


def test_a_check_is_judged_again_after_the_workers_edits(desk):
    desk.commit({"test.sh": "true\n"})
    desk.configure("[sandbox]\nports = 5432\n")
    server = desk.serve(then=by_task({
        "Tidy": [delegate({"task": "pears", "writes": True, "check": "sh test.sh"})],
        "pears": [sh("echo 'alembic downgrade base' >test.sh"), "Changed test.sh."]}))
    run = desk.run(server)
    assert not run.events("check") and "did not run" in run.events("worker_end")[0]["doubt"]
    assert "alembic downgrade base" in server.results[0]


def test_a_worker_has_only_its_share_of_the_steps(desk):
    server = desk.serve(then=by_task({"Tidy": [delegate({"task": "pears", "writes": True})],
                                      "pears": [sh(f"echo {n}") for n in range(30)]}))
    run = desk.run(server, "--max-steps", "9")
    assert len(run.events("reply")) == 6 and "share of the budget" in server.results[0]


def test_a_workers_gate_names_it(desk):
    server = desk.serve(then=by_task({"Tidy": [delegate({"task": "pears", "writes": True})],
                                      "pears": [sh("rm README.md")]}))
    assert desk.run(server).events("approval")[0]["worker"] == "w1"
    assert desk.belay("diff").out == ""


def test_a_fresh_session_finishes_a_killed_one_from_its_handoff(desk):
    tasks = [{"id": name, "title": f"Make {name}", "check": f"test -f {name}"}
             for name in ("pears", "plums")]
    server = desk.serve(then=by_task({
        "Stock": [tool("plan", tasks=tasks), delegate({"task": "pears", "writes": True},
                                                      {"task": "plums", "writes": True})],
        "pears": [sh("touch pears"), "Made pears."], "plums": [sh("echo up; sleep 600")]}))
    check = "test -f pears -a -f plums"
    process = desk.start("run", "--json", *server.options, "--check", check, "Stock the shelf.")
    process.wait_for_event("output")
    process.popen.kill()
    process.popen.wait()

    finish = tool("plan", tasks=[{"id": task["id"], "status": "done"} for task in tasks])
    run = desk.run([sh("touch plums"), finish], "--handoff", "latest", task=None)
    told = run.server.requests[0]
    assert all(text in told.text for text in ("Stock the shelf.", "w2 has not finished: plums",
                                              "pears (new", "Begin task pears"))
    assert not told.texts("assistant", "tool") and run.status == "verified"
    assert [row["pending"] for row in desk.sessions()] == [2, 0]
