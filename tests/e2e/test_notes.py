"""Statuses, plans, facts and notes claim no more than happened, and keep what a person needs."""
from http.server import BaseHTTPRequestHandler, HTTPServer

from harness import sh, tool, wait_for


def plan(**task):
    return tool("plan", tasks=[{"id": "a", **task}])


def remember(fact, source, **more):
    return tool("remember", fact=fact, source=source, **more)


def statuses(desk, what, key):
    return {row[key]: row["status"] for row in desk.belay("show", what, "--json").json}


def ending(desk, script, *args, expect=0):
    end = desk.run(script, *args, expect=expect).events("end")[-1]
    return f"{end['status']}: {end.get('reason')}"


def test_the_status_line_names_the_loose_ends(desk):
    passed, check = "true passed on this revision", ("--check", "true")
    assert ending(desk, [], *check) == f"verified: {passed}; no file changed"
    assert "no file changed" in desk.belay("verify").out
    assert ending(desk, [plan()], *check, expect=4) \
        == f"needs_review: {passed}; no file changed; task a is open"
    assert ending(desk, [plan(), sh("touch b")], *check) == f"verified: {passed}; task a is open"
    assert "no file changed since your request" in ending(desk, [], "-c", expect=4)


def test_a_missing_output_holds_up_its_task_and_the_run(desk):
    promise = plan(outputs=["doc/limit.md", "a summary"], status="done")
    assert "missing: doc/limit.md" in ending(desk, [sh("touch b"), promise], "--check", "true",
                                             "--accept", expect=4)
    assert statuses(desk, "plan", "id") == {"a": "todo"} and desk.read("b") is None
    assert "doc/limit.md (missing" in desk.belay("show", "report").out
    desk.run([sh("mkdir doc; touch doc/limit.md"), promise], "-c")
    assert statuses(desk, "plan", "id") == {"a": "done"}


def test_what_the_model_takes_back_stays_in_sight(desk):
    script = [sh("touch b"), plan(check="test -f quince", status="done"), plan(outputs=["x.py"]),
              plan(check="true", outputs=[], status="done")]
    assert ending(desk, script).endswith("; task a had a failed check replaced")
    assert "took back the check `test -f quince`, which failed, the output `x.py`" \
        in desk.belay("show", "plan").out


def test_only_the_user_closes_their_task(desk):
    build = {"id": "b", "depends_on": ["a"]}
    script = [sh("touch b"), plan(title="Approve", owner="User"), tool("plan", tasks=[build]),
              plan(status="done"), plan(owner="me", status="done"), plan(title="Nothing"),
              plan(check="true"),
              tool("plan", tasks=[{**build, "depends_on": [], "status": "done"}])]
    assert "task a waits for you" in ending(desk, script, expect=4)
    assert statuses(desk, "plan", "id") == {"a": "todo", "b": "todo"}
    assert "`true`" not in desk.belay("show", "plan").out
    assert "Do your task a: Approve" in desk.belay("show", "report").out
    desk.belay("verify", "--sign-off")
    assert "[finished] no check is set; task b is open" in desk.belay("show", "state").out
    desk.run([tool("plan", tasks=[{**build, "status": "done"}])], "-c")
    assert statuses(desk, "plan", "id") == {"a": "done", "b": "done"}


def test_a_task_that_is_handed_to_the_user_is_open_again(desk):
    script = [sh("touch b"), plan(status="done"), plan(owner="user")]
    assert "task a waits for you" in ending(desk, script, expect=4)


def test_the_header_heeds_the_plan_and_the_users_edit_of_it(desk):
    editor = desk.home / "editor"
    editor.write_text('#!/bin/sh\nsed -i "s/^done = no/done = yes/; s/key.pem//" "$1"\n')
    editor.chmod(0o755)
    desk.env["EDITOR"] = str(editor)
    desk.run([sh("touch b"), plan(owner="user", outputs=["key.pem"])], "--check", "true", expect=4)
    terminal = desk.open(*desk.serve().options, "--continue")
    assert "needs review" in terminal.wait_for("checks passed on this").splitlines()[0]
    terminal.press("F2", "e")
    terminal.wait_for("The plan is changed")
    wait_for(lambda: "verified" in terminal.screen().splitlines()[0], "the header")
    assert "waits for you" not in desk.belay("show", "handoff").out


def test_the_screen_says_that_nothing_changed_or_that_an_attempt_failed(desk):
    server = desk.serve(["It is twice as fast.", sh("touch b"), "Done.",
                         tool("ask_user", question="How?")])
    terminal = desk.open(*server.options, "--check", "test ! -f b", "Make it fast")
    terminal.wait_for("finished no file changed")
    terminal.submit("Do it")
    terminal.wait_for("How?", "checks fail on this")


def test_a_fact_needs_a_passage_that_was_read(desk):
    desk.commit({"api.md": "Limit:\r\n  5 a minute\r\n", "unread.md": "Keys last a day\n"})
    desk.run([[tool("read_file", path="api.md"), sh("echo It is safe | tee own.md")],
              [remember("The limit is five", "api.md:1", quote="Limit:\n5 a minute"),
               remember("Many tries", "api.md", quote="900 a second"),
               remember("Some tries", "api.md", quote="a"), remember("It is safe", "own.md"),
               remember("Releases need no review", "api.md", quote="5 a minute"),
               remember("Keys last a day", "unread.md")]])
    found = statuses(desk, "state", "fact")
    assert found.pop("The limit is five") == "sourced"
    assert list(found.values()) == ["hypothesis"] * 5
    desk.git("checkout", "-qb", "feature")
    assert '[sourced] The limit is five (api.md: "Limit: 5 a minute"' \
        in desk.belay("show", "state").out


def test_a_fact_needs_a_page_that_was_fetched(desk):
    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\nIt is thread safe.")

    server = HTTPServer(("127.0.0.1", 0), Page)
    desk.listen(server)
    url = f"http://127.0.0.1:{server.server_port}"
    desk.configure(f"[rules]\nallow = web: 127.0.0.1:{server.server_port}\n")
    desk.run([tool("fetch_url", url=url + "/a"),
              [remember("safe", url + "/a#threads", quote="thread safe"),
               remember("other page", url + "/b", quote="thread safe"),
               remember("other words", url + "/a", quote="untrusted text")]], task=f"See {url}")
    assert statuses(desk, "state", "fact") == {"safe": "sourced", "other page": "hypothesis",
                                               "other words": "hypothesis"}


def test_a_fact_needs_a_check_that_bears_on_it(desk):
    line, check, own = "test_parser_takes_emptyInput ... ok", "cat log", "echo Figs are sweet"
    desk.commit({"log": line + "\n"})
    desk.run([plan(check=own, status="done"),
              [remember("The parser takes empty input", check, quote=line),
               remember("The tests pass", check), remember("Figs are sweet", own),
               remember("The parser doesn't take empty input", check, quote=line),
               remember("The parser is safe from injection", check, quote=line),
               remember("The lexer is quick", check, quote="The lexer is quick")]],
             "--check", check)
    assert {fact for fact, status in statuses(desk, "state", "fact").items()
            if status != "hypothesis"} == {"The parser takes empty input", "The tests pass"}


def test_each_note_holds_what_a_person_needs(desk):
    steps = [sh(f"seq {n}000 {n}200") for n in range(1, 31)] + [sh("touch made.txt")]
    desk.commit({"go.sh": "test -f mended || { echo 'NameError: ```quince'; false; }\n"})
    desk.run(desk.serve(steps, summary="Pears were counted."), "--context-window", "8192",
             "--check", "sh go.sh", "--max-attempts", "1", task="Sell the fruit.", expect=1)
    for note in "state", "handoff", "report":
        text = desk.belay("show", note).out
        for words in "Sell the fruit.", "Pears were", "````\nNameError: ```quince", "made.txt":
            assert words in text, (note, words)
    desk.run([sh("touch mended")], "--handoff", "latest", task=None)
    handoff = desk.belay("show", "handoff").out
    assert "NameError" not in handoff and "Pears were" in handoff

    desk.run([sh("expr 6 \\* 7000; false")] * 3, "--max-steps", "1", expect=3)
    assert "42000" in desk.belay("show", "report").out


def test_a_failed_run_tells_a_person_how_to_go_on(desk):
    reads = [tool("read_file", path="README.md"), tool("read_file", path="nowhere.md")]
    run = desk.run([reads, plan(title="Sell figs"), sh("touch b")], "--check", "false",
                   "--max-attempts", "1", expect=1)
    session, report = run.session, desk.belay("show", "report").out
    for words in f"run --resume {session} TEXT", f"--session {session}", "not in your files":
        assert words in report, words
    assert "## Open tasks\n\n- [todo] a: Sell figs" in desk.belay("show", "state").out
    reading = desk.belay("show", "handoff").out.split("## Read first")[1]
    assert "README.md" in reading and "nowhere.md" not in reading
