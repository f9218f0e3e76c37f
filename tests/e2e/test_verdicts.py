"""What it takes for a run to end well, and what its report owns up to."""
from harness import API_KEY, in_both_modes, sh, tool


def test_a_script_that_the_check_runs_is_a_runner(desk):
    desk.commit({"go.sh": "exit 1\n", "ci/all.py": "exit(1)\n", "app.py": "exit(1)\n"})
    for check, code in {"sh go.sh": 4, "true && python3 -B ./ci/all.py -q": 4,
                        "cd ci && timeout 9 bash -euo pipefail ../go.sh>/dev/null": 4,
                        "python3 app.py": 0, "test \"$(sh go.sh)\" = hi": 0,
                        "sh go.sh | grep hi": 0}.items():
        desk.run([sh("echo 'echo hi' >go.sh; : >ci/all.py; : >app.py")], "--check", check,
                 expect=code)


def test_wiping_an_untracked_file_is_not_accepted_unseen(desk):
    desk.write({"notes": "one\ntwo\n", "draft": "one\ntwo\n"})
    desk.run([tool("read_file", path="notes"), tool("write_file", path="notes", content="x\n"),
              sh("echo 3 >>draft")], "--accept")
    assert (desk.read("notes"), desk.read("draft")) == ("one\ntwo\n", "one\ntwo\n3\n")


def test_a_failed_or_blocked_task_is_not_accepted(desk):
    for task in {"check": "test ! -e a", "status": "done"}, {"status": "blocked"}:
        run = desk.run([tool("plan", tasks=[{"id": "t", **task}]), sh("echo 1 >a")], "--accept",
                       expect=4)
        assert run.status == "needs_review" and desk.read("a") is None


def test_a_dependency_that_failed_cannot_be_dropped(desk):
    run = desk.run([tool("plan", tasks=[{"id": "a", "check": "false", "status": "done"},
                                        {"id": "b", "depends_on": ["a"]}]),
                    tool("plan", tasks=[{"id": "b", "depends_on": [], "status": "done"}])],
                   expect=4)
    assert "has not passed" in run.server.results[-1]


def test_verify_runs_the_hooks_for_finishing(desk):
    desk.configure("[hook lint]\nwhen = before_finish\nrun = echo Untidy; false\n")
    desk.run([sh("echo 1 >a")], "--check", "true", "--max-attempts", "1", expect=1)
    assert "Untidy" in desk.belay("verify", expect=1).out


def test_the_report_has_refusals_and_the_accepted_diff_but_no_secret(desk):
    desk.commit({".env": "TOKEN=s3cr3t-and-long\n"})
    desk.run([sh("git push"), sh("echo B=2 >>.env"), tool("remember", fact="Hm.", source=API_KEY)],
             "--on-approval", "deny", "--accept")
    report = desk.belay("show", "report").out
    assert "## Needs a person" in report and "`git push`" in report and "+B=2" in report
    assert "s3cr3t" not in report and API_KEY not in desk.belay("show", "state").out


def test_waiting_for_a_job_is_no_circle(desk):
    waits = [sh("sleep 0"), tool("job", id=1)] * 6
    assert desk.run([sh("sleep 600", background=True), *waits]).status == "finished"
    desk.run([sh("sleep 600", background=True), *[sh("sleep 0; false")] * 6], expect=3)


def test_an_attachment_that_is_left_out_is_named(desk):
    desk.write({"big.png": b"\x89PNG" + bytes(9 << 20)})
    err = desk.run([], task="See @big.png, @nope.py and ask @kim.").err
    assert "@big.png is not" in err and "@nope.py is not" in err and "kim" not in err


def test_recall_marks_a_stale_fact(desk):
    desk.run([tool("remember", fact="It is a quince shop.", source="README.md")])
    assert "stale" not in desk.run([tool("recall", query="quince")]).server.results[0]
    desk.write({"README.md": "Pears now.\n"})
    assert "a stale fact" in desk.run([tool("recall", query="quince")]).server.results[0]


@in_both_modes
def test_a_check_keeps_to_its_folder(desk):
    desk.commit({"go.sh": "exit 0\n", "sub/go.sh": "grep -q one a\n"})
    sub = desk.project / "sub"
    desk.run([sh("echo two >a")], "--check", "sh go.sh", "--max-attempts", "1", cwd=sub, expect=1)
    desk.belay("verify", expect=1)
    desk.run([sh("echo one >a")], "--check", "sh go.sh", cwd=sub)
    desk.belay("verify")
    desk.run([sh("echo : >go.sh")], "--check", "sh go.sh", cwd=sub, expect=4)
    gone = desk.run([sh("cd ..; mv sub moved")], "--check", "sh go.sh", "--max-attempts", "1",
                    cwd=sub, expect=1)
    assert [event["ok"] for event in gone.events("check")] == [False]


def test_checks_of_the_settings_run_in_the_root(desk):
    desk.commit({"top": "", "sub/inner": ""})
    desk.configure("[checks]\nplace = test -f top\n")
    run = desk.run([sh("test -f inner && echo 1 >a")], cwd=desk.project / "sub")
    assert run.status == "verified"
    assert f"run in {desk.project}: test -f top" in run.server.requests[0].text


def test_a_pass_in_one_folder_says_nothing_of_another(desk):
    desk.commit({"sub/here": ""})
    session = desk.run([sh("echo 1 >a")], "--check", "test -e here", cwd=desk.project / "sub")
    assert session.status == "verified" and "verified" in desk.belay("sessions").out
    # The same words, given in the root, are another check.
    desk.run(["Done."], "--continue", "--check", "test -e here", "--max-steps", "0",
             expect=3)
    assert "[passed]" not in desk.belay("show", "state").out


def test_a_take_back_leaves_earlier_accepts_on_record(desk):
    desk.commit({"a": "".join(f"{n}\n" for n in range(30))})
    desk.write({"card.json": '{"acceptance_checks": [{"paths": ["src"]}]}'}, desk.home)
    desk.run([sh("sed -i -e 1s/0/x/ -e 30s/29/y/ a")], "--card", desk.home / "card.json",
             "--max-attempts", "1", expect=1)
    desk.belay("accept", "--hunk", "1")
    for answer in "reject", "accept":
        desk.belay(answer)
        desk.belay("undo", "--review")
    desk.belay("reject")
    assert "changes only in src" in desk.belay("verify", expect=1).out
