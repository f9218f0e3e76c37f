"""Replies that end badly or only talk, and the help that a weak model gets."""
import json

from harness import Raw, Reply, refusal, sh, sse, tool

EDIT = tool("write_file", path="new.txt", content="new\n")
FIRST_REQUEST_BYTES = 5600


def stopped(reason, text="Next I"):
    return Raw(sse({"choices": [{"delta": {"content": text}, "finish_reason": reason}]}))


def notes(run):
    return [note["text"] for note in run.events("note") if note["kind"] == "reply"]


def test_replies_that_stay_broken_are_no_finished_work(desk):
    for reply, requests, said in [
        (stopped("length"), 4, "max_output"), (stopped("something_new"), 4, "something_new"),
        (stopped("MALFORMED_FUNCTION_CALL"), 4, "could not read"), (Reply(), 4, "empty"),
        (stopped("content_filter"), 2, "refused"),
    ]:
        run = desk.run(desk.serve([EDIT], then=reply), "--accept", expect=5)
        assert len(run.server.requests) == requests and said in run.events("end")[0]["reason"]
        assert desk.read("new.txt") is None
    run = desk.run([], "--continue", "--accept", task=None)
    assert len(run.server.requests) == 1 and desk.read("new.txt") == "new\n"


def test_a_good_reply_clears_the_count(desk):
    cut = stopped("length")
    assert desk.run([cut, cut, sh("true"), cut, cut]).status == "finished"


def test_a_large_window_leaves_room_for_the_reply(desk):
    desk.configure("[model]\nmax_output = 30000\n")

    def nearly_full(request):
        return Reply(calls=[sh("true")], usage={"prompt_tokens": request.size})
    desk.write({"card.json": json.dumps({"goal": "words " * 60000})}, desk.home)
    run = desk.run([nearly_full], "--context-window", "400000", "--card", desk.home / "card.json",
                   task=None)
    assert not run.events("compaction")
    assert 10000 < run.server.requests[1].json["max_tokens"] < 30000


def test_a_limit_on_bytes_is_kept_without_shrinking_the_window(desk):
    def limited(request):
        if request.size > 60000:
            return refusal(413, "Request Entity Too Large")
        return sh(f"seq {len(desk.server.requests)} 3000")
    run = desk.run([limited] * 12, "--context-window", "1000000")
    assert sum(request.size > 60000 for request in run.server.requests) == 1
    assert {event["window"] for event in run.events("context")} == {1000000}


def test_a_call_written_as_text_gets_one_correction(desk):
    prose = 'I would use read_file(path="README.md") for that.'
    run = desk.run([prose, prose])
    assert len(run.server.requests) == 2 and "call of read_file as text" in notes(run)[0]
    assert not run.events("call")


def test_each_kind_of_correction_has_its_turn(desk):
    run = desk.run(['edit_file(path="a")', "It has been fixed.", "No."], task="Fix the heading.")
    assert ["as text" in note for note in notes(run)] == [True, False]


def test_an_edit_that_is_only_described_gets_one_correction(desk):
    shown = "Like this:\n```\nnew\n```"
    for reply in shown, "I cannot edit files here.", "Let me fix that.", "It has been fixed.":
        run = desk.run([reply, reply], task="It is wrong. Fix the heading.")
        assert len(run.server.requests) == 2 and "No file has changed" in notes(run)[0]
    for script, task, options in [
        ([shown], "How would you fix the heading?", []), ([EDIT, shown], "Fix the heading.", []),
        ([shown], "Fix the heading.", ["--mode", "plan"]), (["It is right."], "Fix it up.", []),
    ]:
        assert not notes(desk.run(script, *options, task=task)), task


def test_a_weak_model_must_begin_with_a_call(desk):
    def choices(model, task, script=(sh("true"), "```\nnew\n```", EDIT)):
        server = desk.serve(script)
        desk.belay("run", "--base-url", server.url, "--model", model, task)
        return [request.json.get("tool_choice") for request in server.requests]
    assert choices("tiny:3b", "Fix the heading.") == ["required"] * 3 + [None]
    assert choices("tiny:3b", "Fix the heading.", [sh(f"echo {n}") for n in range(3)]) == \
        ["required"] * 3 + [None, "required"]
    assert choices("tiny:3b", "What is this?") == [None, None]
    assert choices("nameless", "Fix the heading.") == [None, None, "required", None]
    assert choices("large-30b-a3b", "Fix the heading.") == [None] * 4
    assert choices("tiny:3b", "Fix the heading.", [refusal(400, "Unknown tool_choice")]) == \
        ["required", None, None]


def test_a_weak_model_tries_its_work_once(desk):
    def told(task, script, *options, model="tiny:3b"):
        server = desk.serve(script)
        return " ".join(notes(desk.belay("run", "--json", "--base-url", server.url, "--model",
                                         model, *options, task)))
    said = told("Fix the tests.", [EDIT, "Done.", sh("false"), "Done.", sh("false"), "Done."])
    assert said.count("Nothing has run") == said.count("last command failed") == 1
    assert "failed" not in told("Fix the tests.", [EDIT, sh("echo Usage: x N; false"), "Done."])
    assert not told("Fix the tests.", [EDIT, sh("true"), "Done."])
    assert not told("Fix the tests.", [EDIT, "Done."], "--check", "true")
    assert not told("Fix the tests.", [EDIT, "Done."], model="large-30b")
    assert not told("Fix the tests. Do not run them.", [EDIT, "Done."])
    assert not told("Fix the heading.", [EDIT, "Done."])


def test_llama_behind_a_proxy_is_known_by_its_reply(desk):
    timed = Raw(sse({"choices": [{"delta": {"content": "So be it."}, "finish_reason": "stop"}],
                     "timings": {"predicted_n": 4}}))
    look = tool("list_directory", path=".")
    run = desk.run([timed, look, look, EDIT], task="Fix the heading.")

    def choices(request):
        calls = request.json["response_format"]["json_schema"]["schema"]["anyOf"]
        return {call["properties"]["name"]["const"] for call in calls}
    first, corrected, held, after_repeat, done = run.server.requests
    assert choices(corrected) == {"read_file", "edit_file", "write_file"}
    assert choices(held) == set(first.tools) == set(done.tools)
    assert choices(after_repeat) == {"edit_file", "write_file", "run_command"}
    assert "background" not in json.dumps(held.json["response_format"])
    assert "response_format" not in first.json and "response_format" not in done.json


def test_weak_models_and_small_windows_get_fewer_tools(desk):
    def offered(*options):
        return set(desk.run([], *options).server.requests[0].tools)
    full, short = offered(), offered("--context-window", "8000")
    assert {"read_file", "edit_file", "write_file", "run_command", "recall"} <= short
    assert {"plan", "delegate", "remember"} <= full - short
    assert "plan" in offered("--context-window", "8000", "--mode", "plan")
    desk.configure("[model]\nweak = true\n")
    run = desk.run([tool("plan", tasks=[{"id": "a", "title": "A"}])], expect=None)
    assert set(run.server.requests[0].tools) == short and run.events("result")[0]["ok"]
    assert "keep a plan" not in run.server.requests[0].text


def test_the_files_that_a_task_names_are_shown(desk):
    desk.commit({"src/a.py": "in_a = 1\n", "b.txt": "in_b\n", "big.txt": "in_big\n" * 9000,
                 "id.pem": "in_pem\n", "c.txt": "in_c\n"})
    desk.configure("[agent]\nmap_ms = 60000\n")
    task = "Fix `src/a.py`, big.txt, id.pem, gone.txt and @c.txt (c.txt). Don't open b.txt."
    sent = desk.run([], task=task).server.requests[0].texts("user")[0]
    assert "The file src/a.py:\nin_a = 1\n" in sent and sent.count("in_") == 3
    for settings in ("[agent]\nshow_named_files = no\n",
                     "[hook guard]\nwhen = before_tool\nrun = false\n"):
        desk.configure(settings)
        assert "in_a = 1" not in desk.run([], task=task).server.requests[0].texts("user")[0]


def test_the_folders_that_a_task_names_are_shown(desk):
    desk.commit({"few/a": "in_a\n", "few/b.txt": "in_b\n", "few/.c": "in_c\n",
                 **{f"many/{n}": "in_many\n" for n in range(5)}})

    def sent(task):
        return desk.run([], task=task).server.requests[0].texts("user")[0]
    text = sent("Tidy few/, many/ and few/b.txt.")
    assert "The folder many/:\n0\n1\n" in text and "in_a" in text and text.count("in_") == 2
    assert "in_" not in sent("Tidy few/. Never read few/b.txt.")


def test_each_request_starts_with_the_one_before(desk):
    desk.commit({f"{name}.py": f"def {name}():\n    pass\n" for name in ("shop", "till", "zoo")})
    desk.configure("[agent]\nmap_tokens = 40\nmap_ms = 60000\n")
    desk.commit({f"part{n}.py": f"def part{n}():\n    pass\n" for n in range(30)})
    server = desk.serve([EDIT, tool("plan", tasks=[{"id": "a", "title": "A", "status": "done"}]),
                         "Done.", tool("remember", fact="The shop opens at nine.")])
    desk.run(server, expect=None)
    desk.run(server, "--continue", task="Now count the till.", expect=None)
    bodies = [request.json for request in server.requests]
    assert len(bodies) == 5
    for before, after in zip(bodies, bodies[1:]):
        assert after["tools"] == before["tools"]
        assert after["messages"][:len(before["messages"])] == before["messages"]


def test_the_first_request_is_small(desk):
    request = desk.run([]).server.requests[0]
    assert request.size < FIRST_REQUEST_BYTES and "accept" not in request.text


def test_a_session_with_a_person_asks_for_the_hour_cache(desk):
    server = desk.serve()
    options = ["--base-url", server.url, "--model", "claude-x"]
    desk.belay("run", *options, "Hello.")
    desk.open(*options).submit("Hello.")
    assert ['"1h"' in json.dumps(server.wait_for_request(n).json) for n in (1, 2)] == [False, True]


def test_a_key_ends_the_countdown(desk):
    server = desk.serve([refusal(529, "Overloaded", headers={"Retry-After": "500"}), "Through."])
    terminal = desk.open(*server.options)
    terminal.submit("Hello.")
    terminal.wait_for("Trying again in 8:", "tries now")
    terminal.press("Enter")
    terminal.wait_for("Through.", "retry 2 of 16: You ended the wait.")
    terminal.wait_until_gone("Trying again")
