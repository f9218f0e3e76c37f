"""Options, output and bad input on the command line."""
import os
import sqlite3
import subprocess
from contextlib import closing

from harness import BELAY, sh


def one_line(run, *words):
    assert run.out == "" and run.err.count("\n") == 1, run
    assert all(word in run.err for word in words), run.err


def test_wrong_usage_gets_one_line(desk):
    options = desk.server.options
    one_line(desk.belay("run", "--nonsense", expect=2), "--nonsense", "--help")
    one_line(desk.belay("run", *options, "--max-steps", "many", "Go", expect=2), "--max-steps")
    one_line(desk.belay("run", *options, "--resume", "zzz", "Go", expect=2), "belay sessions")
    one_line(desk.belay("run", *options, "-c", "Go", expect=2), "no session")
    one_line(desk.belay("show", "plan", expect=2), "no session")
    one_line(desk.belay("accept", "../..", expect=2), "outside")
    one_line(desk.belay("sessions", "extra", expect=2), "extra")
    assert "no task" in desk.belay("run", *options, expect=2).err
    assert desk.sessions() == []


def test_nothing_pending_is_no_error(desk):
    assert desk.belay("diff").out == ""
    desk.belay("accept")


def test_an_unwritable_state_folder_names_the_fix(desk):
    desk.env["XDG_STATE_HOME"] = str(desk.project / "README.md" / "state")
    one_line(desk.belay("run", *desk.server.options, "Go", expect=2), "XDG_STATE_HOME")


def test_the_state_folder_is_private(desk):
    desk.run([])
    assert (desk.home / ".local/state/belay").stat().st_mode & 0o777 == 0o700


def test_a_newer_journal_is_refused(desk):
    desk.run([])
    journal = next(desk.home.glob(".local/state/belay/projects/*/journal.db"))
    with sqlite3.connect(journal) as db:
        db.execute("PRAGMA user_version = 99")
    one_line(desk.belay("sessions", expect=2), "newer belay")


def test_a_wrong_setting_names_its_file_and_key(desk):
    desk.configure("[Agent]\r\nMax_Steps = lots\r\n")
    one_line(desk.belay("run", "Go", expect=2), "config", "Max_Steps", "lots")


def test_plain_run_prints_only_the_answer_and_takes_piped_input(desk):
    server = desk.serve([sh("touch made"), "The answer."])
    run = desk.belay("run", *server.options, "Explain", "this:", input="größe\n")
    assert run.out == "The answer.\n" and "touch made" in run.err and "1 file waits" in run.err
    assert server.requests[0].texts("user") == ["Explain this:\n\ngröße\n"]


def test_a_task_may_start_with_a_dash_in_any_locale(desk):
    desk.env["LANG"] = "C"
    desk.belay("run", *desk.server.options, "--", "--größe")
    assert desk.server.requests[0].texts("user") == ["--größe"]


def test_a_mention_attaches_the_file(desk):
    run = desk.run([], task="Ask @nobody about @README.md.")
    assert "A sample project." in run.server.requests[0].texts("user")[0]


def test_commands_act_on_the_latest_session_or_the_named_one(desk):
    first = desk.run([sh("touch one")]).session
    desk.run([sh("touch two")])
    assert "two" in desk.belay("diff").out and "one" not in desk.belay("diff").out
    desk.belay("accept", "--session", first[:6])
    assert desk.read("one") == "" and "two" in desk.belay("diff").out


def test_a_held_session_can_be_read_but_not_taken(desk):
    server = desk.serve([sh("echo 1 > made"), sh("echo up; sleep 600")])
    desk.start("run", "--json", *server.options, "Count quinces.").wait_for_event("output")
    one_line(desk.belay("run", "-c", *server.options, "Go", expect=2), "another belay")
    assert "+1" in desk.belay("diff").out and "quinces" in desk.belay("show", "handoff").out
    assert desk.sessions()[0]["status"] == "running"


def test_prune_keeps_what_is_pending(desk):
    kept = desk.run([sh("touch made")]).session
    desk.run([sh("true")])
    assert len(desk.belay("sessions", "--prune", "--json").json) == 2
    rows = desk.belay("sessions", "--prune", "--days", "0", "--json").json
    assert [row["id"] for row in rows] == [kept]


def test_an_unreadable_session_leaves_the_others_listed(desk):
    ledger, event, sound = (desk.run([sh(f"touch {name}")]).session
                            for name in "abc")
    next(path for path in desk.stored("ledger.db") if ledger in path.parts).write_text("x" * 999)
    with closing(sqlite3.connect(desk.stored("journal.db")[0])) as db, db:
        db.execute("UPDATE events SET json = '{' WHERE session = ? AND type = 'end'", [event])
    rows = desk.belay("sessions", "--prune", "--days", "0", "--json").json
    assert {row["id"]: row["status"] for row in rows} == {
        ledger: "unreadable", event: "unreadable", sound: "finished"}
    assert f"of session {event} is damaged" in desk.belay("sessions").out


def test_a_gate_waits_between_runs(desk):
    desk.commit({"old/rows": "1\n"})
    desk.run([[sh("rm -r old"), sh("echo next")]], expect=4)
    assert desk.run([], "-c", task=None, expect=4).server.requests == []
    desk.belay("deny", "keep", "the", "rows")
    results = desk.run([], "-c", task=None).server.results
    assert "keep the rows" in results[0] and "next" in results[1] and desk.belay("diff").out == ""
    desk.belay("approve", expect=2)


def test_a_deletion_found_afterwards_is_kept_or_undone(desk):
    desk.commit({"clean.py": "import os\nos.remove('README.md')\n"})
    assert desk.run([sh("python3 clean.py")], expect=4).events("approval")[0]["after"]
    desk.belay("deny")
    assert desk.belay("diff").out == ""
    assert "undone" in desk.run([sh("python3 clean.py")], "-c", expect=4).server.results[0]
    desk.belay("approve")
    assert "deleted file" in desk.belay("diff").out


def test_a_deploy_says_that_changes_are_pending(desk):
    run = desk.run([sh("touch made"), sh("git push")], "--on-approval", "deny")
    assert run.events("approval")[0]["warning"].startswith("Review and accept first")


def test_rewind_takes_back_files_and_conversation(desk):
    desk.run([sh("echo first > f"), sh("echo second > f"), sh("touch g")])
    desk.belay("undo", "--to", "1", "--conversation")
    run = desk.run([sh("cat f; ls")], "-c")
    assert "second" not in run.server.requests[-1].text and "first" in run.server.results[-1]
    assert run.events("reply")[0]["step"] == 5
    desk.belay("undo", "--to", "99", expect=2)


def test_taking_back_an_answer_names_options_that_do_not_apply(desk):
    desk.run([sh("touch a")], "--accept")
    assert "do not apply" in desk.belay("undo", "--review", "--to", "0").err
    assert desk.read("a") is None and "b/a" in desk.belay("diff").out


def test_the_trace_has_every_call_with_its_input_and_result(desk):
    desk.run([sh("echo $((6*7))"), sh("true")])
    text = desk.belay("show", "trace").out
    assert "echo $((6*7))" in text and "42" in text and "tokens in" in text
    events = desk.belay("show", "trace", "--json", "--grep", "6*7").json
    assert [event["type"] for event in events] == ["reply", "call"]


def test_a_reader_that_leaves_is_no_news_but_a_full_disk_is(desk):
    desk.run([sh("echo 1 >a")])
    gone, pipe = os.pipe()
    os.close(gone)
    with open(pipe, "w") as left, open("/dev/full", "w") as full:
        said = [subprocess.run([BELAY, "diff"], cwd=desk.project, env=desk.env, stdout=output,
                               stderr=subprocess.PIPE, text=True).stderr for output in (left, full)]
    assert ["Cannot write" in text for text in said] == [False, True]
