"""The loop, its budgets and its checks, through `belay run`."""
import signal

from harness import API_KEY, Call, Reply, refusal, sh, tool

BUGGY = "def double(n):\n    return n + 2\n"
TEST = "from maths import double\nassert double(5) == 10, f'got {double(5)}'\n"
CHECK = ("--check", "python3 test_maths.py")


def edit(new):
    return tool("edit_file", path="maths.py", old_string="n + 2", new_string=new)


def project(desk):
    desk.commit({"maths.py": BUGGY, "test_maths.py": TEST})


def test_a_checked_change_waits_for_accept(desk):
    project(desk)
    run = desk.run([edit("n * 2")], *CHECK)
    assert run.status == "verified" and run.events()[-1]["type"] == "end"
    assert desk.git("status", "--porcelain", "--ignored") == ""
    assert [row["pending"] for row in desk.sessions()] == [1]
    desk.belay("accept")
    assert "n * 2" in desk.read("maths.py") and desk.belay("diff").out == ""


def test_a_failing_check_goes_back_until_attempts_run_out(desk):
    project(desk)
    run = desk.run([edit("n * 3"), "All tests pass."], *CHECK, "--max-attempts", "2", "--accept",
                   expect=1)
    assert run.status == "failed" and len(run.events("check")) == 2
    assert "got 15" in run.server.requests[-1].text and desk.read("maths.py") == BUGGY


def test_a_second_attempt_can_mend_it(desk):
    project(desk)
    run = desk.run(["Nothing to do.", edit("n * 2")], *CHECK)
    assert [check["ok"] for check in run.events("check")] == [False, True]


def test_edited_tests_need_review_until_accepted(desk):
    project(desk)
    run = desk.run([sh("echo pass > test_maths.py")], *CHECK, expect=4)
    assert run.status == "needs_review"
    desk.belay("verify", expect=4)
    desk.belay("accept", "test_maths.py")
    desk.belay("verify")


def test_evidence_goes_stale_with_the_users_edit(desk):
    project(desk)
    desk.run([edit("n * 2")], *CHECK)
    assert "[passed]" in desk.belay("show", "state").out
    desk.write({"README.md": "Changed.\n"})
    assert "[stale]" in desk.belay("show", "state").out
    assert "not a checked revision" in desk.belay("accept").out


def test_checks_come_from_the_settings_and_stay_with_the_session(desk):
    desk.configure("[checks]\nunit = test -f made\n")
    assert desk.run([sh("touch made")]).status == "verified"
    desk.configure("")
    assert desk.run([], "--continue").status == "verified"
    assert desk.run([]).status == "finished"


def test_bad_calls_say_how_to_recover(desk):
    run = desk.run([[tool("nothing"), tool("read_file"), Call("read_file", "[1]"),
                     tool("read_file", path=["a"]), Call("read_file", '{"path": "C:\\users"}'),
                     sh("true", access="root")]])
    hints = ["run_command", '"path" is missing', "JSON object", "type string", "\\u", "network"]
    for result, hint in zip(run.server.results, hints, strict=True):
        assert hint in result, result
    assert {event["error"] for event in run.events("result")} == {"unknown_tool", "malformed"}


def test_loose_argument_types_are_taken(desk):
    run = desk.run([sh("echo fine", timeout="5", background="false", access=None)])
    assert "fine" in run.server.results[0]


def test_an_empty_reply_is_not_the_end(desk):
    run = desk.run([Reply(), sh("echo on")])
    assert "was empty" in run.server.requests[1].text and "on" in run.server.results[0]


def test_steps_run_out_and_can_be_raised(desk):
    server = desk.serve([sh(f"echo {n}") for n in range(5)])
    assert desk.run(server, "--max-steps", "3", expect=3).status == "budget"
    assert len(server.requests) == 3
    desk.run(server, "--continue", "--max-steps", "9", task=None)
    assert len(server.results) == 5


def test_money_runs_out(desk):
    desk.configure("[model scripted]\ninput_price = 1000\noutput_price = 1000\n")
    run = desk.run([sh(f"echo {n}") for n in range(9)], "--max-cost", "2.5", expect=3)
    costs = [reply["usage"]["cost"] for reply in run.events("reply")]
    assert sum(costs[:-1]) < 2.5 <= sum(costs)


def test_a_cost_budget_without_a_price_says_so(desk):
    assert "cannot be enforced" in desk.run([], "--max-cost", "1").err


def test_time_runs_out(desk):
    run = desk.run([sh("sleep 1.3"), sh("true")], "--max-minutes", "0.02", expect=3)
    assert "minutes" in run.events("end")[0]["reason"] and len(run.server.requests) <= 1


def test_the_same_call_is_a_circle(desk):
    run = desk.run([sh("ls missing")] * 20, expect=3)
    assert len(run.server.requests) == 5 and "circles" in run.server.requests[3].text


def test_the_same_content_is_a_circle(desk):
    run = desk.run([sh(f"echo {n % 2} > f # {n}") for n in range(20)], expect=3)
    assert len(run.server.requests) == 9


def test_progress_is_no_circle(desk):
    script = [call for n in range(7) for call in (sh(f"echo {n} > f"), sh("false"))]
    assert desk.run(script).status == "finished"


def test_ctrl_c_ends_the_command_and_the_session_goes_on(desk):
    server = desk.serve([[sh("echo up; sleep 600"), sh("touch no")]])
    process = desk.start("run", "--json", *server.options, "Wait.")
    process.wait_for_event("output")
    process.popen.send_signal(signal.SIGINT)
    assert process.finish(130).status == "interrupted"
    results = desk.run([], "--continue").server.results
    assert "up" in results[0] and "Not run" in results[1] and desk.belay("diff").out == ""


def test_the_key_stays_out_of_the_journal(desk):
    desk.commit({"leak.txt": f"key {API_KEY}\n"})
    run = desk.run([sh("cat leak.txt")], task=f"Use {API_KEY}.")
    assert API_KEY not in run.out + run.server.requests[-1].text
    assert API_KEY not in desk.belay("show", "trace", "--json").out


def test_a_server_that_fails_for_good_is_an_error(desk):
    run = desk.run([refusal(401, "Wrong key.")], expect=5)
    assert run.status == "error" and "Wrong key" in run.err
