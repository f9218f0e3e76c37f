"""Sessions that go on without a terminal, and the commands that steer them."""
import json
import os
import signal

from harness import Client, Pause, sh, tool, wait_for


def row(desk):
    return desk.sessions()[0]


def in_command(desk, script=(), *args):
    """A detached session that has written a file, and now waits in a command."""
    pause = Pause(desk)
    session = desk.detach([sh("echo 1 >a"), sh(pause.command + "; echo 2 >b"), *script],
                          *pause.options, *args)
    client = Client(desk, session).attach("follower")
    client.until("output")
    client.close()
    return session, pause


def test_a_detached_run_ends_and_its_server_leaves(desk):
    report = desk.scratch("report")
    session, pause = in_command(desk, [], "--check", "test -e b", "--report", report)
    assert (row(desk)["status"], row(desk)["branch"]) == ("running", "main")
    waiter = desk.start("wait", "--json", session)
    waiter.wait_for_event("status")
    pause.end()
    run = waiter.finish()
    assert run.events()[-1]["status"] == "verified" and run.events("check")
    desk.wait_for_no_servers()
    assert desk.belay("wait", "--json").events() == run.events()[-1:]
    assert "verified" in report.read_text() and desk.read("a") is None


def test_a_turn_from_the_screen_may_ask_whoever_started_the_server(desk):
    pause = Pause(desk)
    server = desk.serve([sh(pause.command), "First done.", "Second done."])
    screen = desk.open("attach", desk.detach(server, *pause.options))
    screen.wait_for("running")
    pause.end()
    screen.wait_for("First done.", "■ finished")
    screen.submit("More.")
    screen.wait_for("Second done.")
    assert ["ask_user" in request.tools for request in server.requests] == [False, False, True]


def test_wait_follows_a_turn_that_began_before_it_saw_the_last_one_end(desk):
    second = Pause(desk)
    session, pause = in_command(desk, ["One.", sh(second.command), "Two."], *second.options)
    waiter = desk.start("wait", "--json", session)
    waiter.wait_for_event("status")
    waiter.popen.send_signal(signal.SIGSTOP)
    client = Client(desk, session).attach("follower")
    pause.end()
    client.until("end")
    desk.belay("say", "More.")
    client.until("output", len(client.events))
    waiter.popen.send_signal(signal.SIGCONT)
    waiter.wait_for_event("received")
    second.end()
    run = waiter.finish()
    assert run.events("reply")[-1]["text"] == "Two."
    assert run.events("end") == run.events()[-1:]


def test_detach_prints_json_and_reports_what_cannot_start(desk):
    assert "nowhere" in desk.belay("run", "--detach", "--provider", "nowhere", "Go", expect=2).err
    assert desk.sessions() == []
    line = desk.belay("run", "--detach", "--json", *desk.server.options, "Go").json
    assert line == {"type": "detached", "session": row(desk)["id"]}


def test_a_gate_waits_and_the_session_goes_on_after_its_answer(desk):
    desk.detach([sh("rm README.md"), sh("cat README.md")])
    events = desk.belay("wait", "--json", expect=4).events()
    assert events[-1]["status"] == "waiting" and "seq" not in events[-1]
    assert [event["subject"] for event in events if event["type"] == "approval"] == ["rm README.md"]
    assert row(desk)["status"] == "waiting"
    assert "goes on" in desk.belay("deny", "Keep it.").err
    desk.belay("wait")
    assert "Keep it." in desk.server.results[0] and "A sample" in desk.server.results[1]


def test_the_second_answer_is_told_and_reaches_no_later_gate(desk):
    desk.commit({"other": "x\n"})
    session = desk.detach([sh("rm README.md"), sh("rm other")])
    desk.belay("wait", expect=4)
    client = Client(desk, session).attach(from_seq=1)
    first = client.until("approval")["seq"]
    assert client.ask("answer", gate=first, decision="no")["ok"]
    client.until("approval", subject="rm other")
    assert "already answered" in client.ask("answer", gate=first, decision="yes")["error"]
    late = desk.belay("approve", expect=1).err
    assert 'already answered, with "no"' in late and "rm other" in late
    desk.belay("approve", "--gate", str(first), expect=1)
    assert desk.belay("diff").out == ""
    desk.belay("approve")
    desk.belay("wait")
    assert "-x" in desk.belay("diff").out


def test_an_answer_given_twice_reaches_no_later_gate(desk):
    desk.commit({"other": "x\n"})
    session = desk.detach([sh("rm README.md"), sh("rm other")])
    desk.belay("wait", expect=4)
    desk.belay("approve")
    Client(desk, session).attach(from_seq=1).until("approval", subject="rm other")
    assert "rm other" in desk.belay("approve", expect=1).err
    assert "-x" not in desk.belay("diff").out


def test_with_no_server_nothing_starts_a_turn(desk):
    desk.run([sh("rm README.md")], expect=4)
    assert desk.belay("wait", "--json", expect=4).status == "waiting"
    desk.belay("approve")
    desk.belay("wait", expect=4)
    assert "was not running" in desk.belay("stop").out
    assert len(desk.server.requests) == 1 and desk.belay("diff").out == ""


def test_during_a_turn_accept_takes_only_what_diff_printed(desk):
    desk.commit({"old": "x\n"})
    session, pause = in_command(desk, [sh("rm old")])
    assert "+++ b/a" in desk.belay("diff").out
    accept = desk.start("accept")
    wait_for(lambda: "waits until" in accept.so_far().err, "the accept to be deferred")
    pause.end()
    assert "came after" in accept.finish().out
    assert (desk.read("a"), desk.read("b")) == ("1\n", None)
    desk.belay("wait", expect=4)
    desk.belay("diff")
    desk.belay("accept")
    assert desk.read("b") == "2\n"


def test_during_a_turn_accept_needs_a_diff_first(desk):
    desk.detach([sh("echo 1 >a"), sh("rm README.md")])
    desk.belay("wait", expect=4)
    desk.belay("diff", "--stat")
    desk.belay("diff", "--groups")
    assert "belay diff" in desk.belay("accept", expect=1).err and desk.read("a") is None
    desk.belay("diff", "--unseen")
    desk.belay("accept")
    assert desk.read("a") == "1\n"


def test_stop_drops_what_waited_for_the_command(desk):
    in_command(desk)
    desk.belay("diff")
    accept = desk.start("accept")
    wait_for(lambda: "waits until" in accept.so_far().err, "the accept to be deferred")
    desk.belay("stop")
    assert accept.finish(None).code != 0 and desk.read("a") is None


def test_an_accept_that_was_given_up_is_not_carried_out(desk):
    session, pause = in_command(desk)
    desk.belay("diff")
    accept = desk.start("accept")
    wait_for(lambda: "waits until" in accept.so_far().err, "the accept to be deferred")
    accept.popen.send_signal(signal.SIGINT)
    accept.finish(None)
    assert row(desk)["status"] == "running" and desk.belay("show", "plan").code == 0
    pause.end()
    assert desk.belay("wait", "--json").status == "finished" and desk.read("a") is None


def test_stop_keeps_changes_and_messages(desk):
    session, _ = in_command(desk)
    desk.belay("say", "Mind the quince.")
    assert "is stopped" in desk.belay("stop", session).out
    assert not row(desk)["open"] and "+1" in desk.belay("diff").out
    desk.belay("wait", expect=130)
    assert "Mind the quince." in desk.run([], "--continue", task=None).server.requests[0].text


def test_stop_ends_a_foreground_run_with_its_report(desk):
    pause, report = Pause(desk), desk.scratch("report")
    process = desk.start("run", "--json", *desk.serve([sh(pause.command)]).options, *pause.options,
                         "--report", report, "Go.")
    process.wait_for_event("output")
    desk.belay("stop")
    assert process.finish(130).status == "interrupted" and report.exists()


def test_a_job_keeps_the_server_until_it_is_stopped(desk):
    desk.detach([sh("sleep 600", background=True)])
    desk.belay("wait")
    assert row(desk)["open"] and "jobs still running: 1" in desk.belay("wait").err
    desk.belay("stop")
    desk.wait_for_no_servers()


def test_the_server_leaves_with_its_last_job(desk):
    pause = Pause(desk)
    desk.detach([sh(pause.command, background=True)], *pause.options)
    desk.belay("wait")
    pause.end()
    desk.wait_for_no_servers()


def test_say_resumes_a_session_that_has_ended(desk):
    desk.run(["Hello."])
    desk.belay("say", "And the quince?")
    desk.belay("wait")
    assert desk.server.requests[-1].texts("user")[-1] == "And the quince?"


def test_run_takes_over_a_paused_session_but_no_working_one(desk):
    session, pause = in_command(desk, [sh("rm README.md")])
    assert "belay attach" in desk.belay("run", "--continue", expect=None).err
    pause.end()
    desk.belay("wait", expect=4)
    assert desk.run([], "--continue", "--on-approval", "deny", task=None).status == "finished"


def test_words_that_do_not_fit_a_command_are_a_task(desk):
    for words in ("stop the leak", "say hello twice", "wait for it", "attach logo"):
        terminal = desk.open(*words.split(), *desk.serve().options)
        assert desk.server.wait_for_request(1).texts("user")[0].startswith(words)
        terminal.signal(signal.SIGTERM)


def test_notify_runs_at_a_gate_and_at_the_end(desk):
    told = desk.scratch("told")
    desk.configure(f"[notify]\ncommand = cat >>{told}\n")
    session = desk.detach([sh("rm README.md")])

    def events(count):
        lines = told.read_text().splitlines() if told.exists() else []
        return len(lines) >= count and [json.loads(line) for line in lines]
    gate = wait_for(lambda: events(1), "the first notice")[0]
    assert (gate["type"], gate["session"], gate["goal"]) == ("approval", session, "Tidy.")
    desk.belay("deny")
    desk.wait_for_no_servers()
    assert [event["type"] for event in events(2)] == ["approval", "end"]


def test_a_notify_command_that_hangs_does_not_hold_the_session(desk):
    desk.configure("[notify]\ncommand = if grep -q approval; then sleep 600; fi\n")
    desk.detach([sh("rm README.md")])
    desk.belay("wait", expect=4)
    assert desk.run([], "--continue", "--on-approval", "deny", task=None).status == "finished"


def test_a_failing_notify_command_is_in_the_trace(desk):
    desk.configure("[notify]\ncommand = echo no bell >&2; false\n")
    desk.detach([])
    desk.wait_for_no_servers()
    assert "no bell" in desk.belay("show", "trace").out


def test_the_next_belay_tells_what_happened_once(desk):
    session = desk.detach([])
    desk.wait_for_no_servers()
    assert f"session {session} ended as finished" in desk.run([]).err
    assert session not in desk.run([]).err
    desk.detach([sh("rm README.md")])
    desk.belay("wait", expect=4)
    desk.open(*desk.server.options).wait_for("Another session is waiting for you: Tidy.")


def working_screen(desk, *script):
    pause = Pause(desk)
    server = desk.serve([sh(pause.command + "; echo whole"), *script, "Finished alone."])
    terminal = desk.open(*server.options, *pause.options, "Go")
    terminal.wait_for(pause.sign)
    return terminal, pause


def test_a_closed_terminal_stops_nothing(desk):
    told = desk.scratch("told")
    desk.configure(f"[notify]\ncommand = cat >>{told}\n")
    terminal, pause = working_screen(desk)
    terminal.signal(signal.SIGHUP)
    terminal.wait_for_exit()
    second = desk.open("attach")
    second.wait_for(pause.sign, "running")
    pause.end()
    second.wait_for("Finished alone.", "finished")
    assert "whole" in desk.server.results[0] and not told.exists()


def test_two_screens_share_a_gate(desk):
    first, pause = working_screen(desk, sh("rm README.md"))
    second = desk.open("attach")
    second.wait_for(pause.sign)
    second.submit("Mind the quince.")
    first.wait_for("queued: Mind the quince.")
    pause.end()
    for terminal in first, second:
        terminal.wait_for("Approve")
    desk.belay("deny")
    for terminal in first, second:
        terminal.wait_for("Finished alone.", "finished")
    first.submit("/quit")
    assert first.wait_for_exit() == 0
    second.submit("/cost")
    second.wait_for("This session")


def test_detach_leaves_it_working(desk):
    terminal, pause = working_screen(desk)
    terminal.submit("/detach")
    assert terminal.wait_for_exit() == 0 and "belay attach" in terminal.screen()
    pause.end()
    assert desk.belay("wait").out == "Finished alone.\n"


def test_quit_asks_and_can_stop(desk):
    terminal, _ = working_screen(desk)
    terminal.submit("/quit")
    terminal.wait_for("Leave it working", "Stop it")
    terminal.press("Down", "Enter")
    assert terminal.wait_for_exit() == 0 and row(desk)["status"] == "interrupted"


def test_the_question_of_quit_goes_when_the_turn_ends(desk):
    terminal, pause = working_screen(desk)
    terminal.submit("/quit")
    terminal.wait_for("Leave it working")
    pause.end()
    assert "Leave it working" not in terminal.wait_for("has stopped meanwhile")


def test_without_keep_running_the_session_ends_with_its_screen(desk):
    desk.configure("[screen]\nkeep_running = false\n")
    terminal, _ = working_screen(desk)
    terminal.signal(signal.SIGKILL)
    desk.wait_for_no_servers()
    assert row(desk)["status"] == "interrupted"


def test_a_screen_says_so_when_its_server_is_killed(desk):
    terminal, pause = working_screen(desk)
    os.kill(desk.session_servers()[0], signal.SIGKILL)
    assert terminal.wait_for_exit() == 1 and terminal.restored
    assert "connection to the session is lost" in terminal.screen()
    pause.end()
    desk.belay("wait", expect=130)
    assert "cut short" in desk.run([], "--continue", task=None).server.results[0]


def test_an_answer_never_guesses_between_sessions(desk):
    desk.commit({"other": "x\n"})
    older = desk.detach([sh("rm README.md")])
    assert f"belay approve {older}" in desk.belay("wait", expect=4).err
    newer = desk.detach([sh("rm other")])
    assert f"--session {older}" in desk.belay("wait", expect=4).err
    assert "More than one session waits" in desk.belay("approve", expect=2).err
    assert "rm other" in desk.belay("deny", newer, "Keep it.").out
    desk.belay("wait", newer)
    assert "said: Keep it.\nDo not" in desk.server.results[0]
    assert f"--session {older}" in desk.belay("approve", expect=2).err
    assert f"--session {older}" in desk.belay("stop", "--json").err
    desk.belay("stop", older)
    desk.belay("approve", older)
    assert "has an answer" in desk.belay("wait", older, expect=4).err
    assert "were away, session " + older not in desk.run([]).err


def test_a_question_is_answered_from_the_command_line(desk):
    terminal, pause = working_screen(desk, tool("ask_user", question="Which?", choices=["A", "B"]))
    terminal.type("half a thought")
    terminal.wait_for("half a thought")
    terminal.signal(signal.SIGHUP)
    terminal.wait_for_exit()
    pause.end()
    asked = desk.belay("wait", expect=4).err
    assert "choices: A, B" in asked and " ANSWER`" in asked
    desk.belay("approve", expect=2)
    desk.belay("approve", "B")
    desk.belay("wait")
    assert desk.server.results[-1] == "B"
    again = desk.open("attach", "--theme", "light")
    again.wait_for("Finished alone.")
    assert any("half a thought" in path.read_text()
               for path in desk.home.glob(".local/state/belay/projects/*/history*"))


def test_stop_it_stops_though_another_screen_stays(desk):
    first, pause = working_screen(desk)
    second = desk.open("attach")
    second.wait_for(pause.sign)
    first.submit("/quit")
    first.wait_for("Stop it")
    first.press("Down", "Enter")
    assert first.wait_for_exit() == 0 and "goes on" not in first.screen()
    second.wait_for("interrupted")


def test_a_report_during_a_turn_says_so_and_has_what_is_pending(desk):
    session, pause = in_command(desk)
    report = desk.belay("show", "report").out
    assert report.startswith("# Report: running") and f"`belay wait {session}`" in report
    assert "- a (new, +1 -0)" in report and "\n+1\n" in report
    pause.end()
    desk.belay("wait")
    assert desk.belay("show", "report").out.startswith("# Report: finished")
