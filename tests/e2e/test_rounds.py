"""Review in rounds: comments, what was seen, groups of hunks, and the commit at the end."""
import re
import signal

from harness import sh, tool, wait_for

TEXT = "".join(f"this is line {n}\n" for n in range(1, 41))


def edited(desk):
    desk.commit({"f": TEXT})
    desk.run([sh("sed -i '5s/$/ five/;30s/$/ thirty/' f")])


def go_on(desk, *script):
    """Runs a turn with no message of its own."""
    server = desk.serve(script)
    desk.belay("run", "--continue", *server.options)
    return server


def comments(desk):
    return [(c.get("line"), c["sent"], c.get("fate"))
            for c in desk.belay("comment", "--json").json]


def test_comments_go_in_one_message_and_then_show_what_became_of_their_lines(desk):
    edited(desk)
    for place, text in (("f:5", "Reword."), ("f:6-7", "Drop these."), ("f:30", "Why @f?"),
                        ("f", "Add a title."), (".", "Be brief."), ("f:4", "Never mind.")):
        desk.belay("comment", place, text)
    desk.belay("comment", "--delete", "6")
    server = go_on(desk, sh("sed -i '5s/five/V/;6,7d;1i title' f"))
    message = server.requests[0].texts("user")[-1]
    assert "f:6-7:\n```\nthis is line 6\nthis is line 7\n```\nDrop these." in message
    assert "Be brief." in message and "Never mind" not in message
    assert "line 20" not in message, "a name after @ attached its file"
    assert comments(desk) == [(6, True, "changed"), (6, True, "changed"), (29, True, "unchanged"),
                              (None, True, "changed"), (None, True, None)]
    assert "Reword." not in desk.belay("show", "handoff").out.split("\n")[0]

    desk.belay("comment", "f:29", "Still odd.")
    assert "Reword." not in go_on(desk, sh("sed -i 29d f")).requests[0].texts("user")[-1]
    assert comments(desk) == [(28, True, "removed")]
    desk.belay("accept")
    assert comments(desk) == []


def test_a_comment_shows_a_change_beside_it_and_the_agents_answer(desk):
    def outcomes():
        return [(c.get("changed_nearby"), c.get("answer"))
                for c in desk.belay("comment", "--json").json]

    edited(desk)
    for place in ("f:4", "f:5", "f:30"):
        desk.belay("comment", place, "Why?")
    go_on(desk, sh("sed -i 5s/five/V/ f"), "So:\n1. Below.\n**2.** Now\n   V.\n3) No.\n\nBye.")
    desk.belay("comment", "--delete", "2")
    desk.run(["1. Of\n2. something\n3. else."], "--continue")
    assert outcomes() == [(True, "Below."), (None, "No.")]
    assert "changed nearby) Why?\n    agent: Below." in desk.belay("comment").out

    desk.belay("comment", "f:30", "Really?")
    go_on(desk, "1. A list\n2. of other things.")
    assert outcomes() == [(None, None)]


def test_a_conflict_that_is_left_is_named_beside_the_pass(desk):
    def overlap(_request):
        desk.write({"f": "mine\n"})
        return sh("true")
    desk.commit({"f": "old\n"})
    run = desk.run([sh("echo new >f"), overlap], "--check", "true")
    assert "a conflict with your edits is left in f" in run.events("end")[0]["reason"]
    screen = desk.open("--continue", *desk.server.options)
    screen.wait_for("✗ conflict", "Conflict with your edits in f.")
    screen.submit("/reject")
    screen.wait_until_gone("✗ conflict")


def test_a_commit_that_cannot_be_made_says_so_before_a_draft(desk):
    desk.commit({"f": "one\n"})
    desk.write({"f": "one\nmine\n"})
    desk.run([sh("echo more >>f")], "--accept")
    server = desk.serve([])
    screen = desk.open("--continue", *server.options)
    screen.wait_for("Nothing waits")
    screen.submit("/commit")
    screen.wait_for("builds on your own")
    assert not server.requests


def test_a_comment_outside_the_change_is_refused_with_what_is_there(desk):
    edited(desk)
    assert "which has f" in desk.belay("comment", "README.md:1", "x", expect=2).err
    assert "2-8, 27-33" in desk.belay("comment", "f:15", "x", expect=2).err
    for place, text in (("f:0", "x"), ("f:6-5", "x"), ("f:30-99", "x"), ("f:5", " ")):
        desk.belay("comment", place, text, expect=2)
    desk.belay("comment", "--delete", "1", expect=2)
    assert comments(desk) == []


def test_only_what_changed_since_it_was_seen_is_unseen(desk):
    desk.commit({"f": TEXT, "g": "old\n"})
    desk.run([sh("sed -i '5s/$/ five/;30s/$/ thirty/' f; seq 50 >new; echo odd >g")])
    assert desk.belay("diff", "--unseen").out.count("diff --git") == 3
    desk.belay("diff", "--seen")
    desk.belay("reject", "--hunk", "1")
    assert desk.belay("diff", "--unseen").out == "", "the user's own rejection was news"

    desk.run([sh("sed -i s/^25$/quarter/ new; echo old >g")], "--continue")
    changed = [line for line in desk.belay("diff", "--unseen", "--seen").out.splitlines()
               if line[0] in "+-" and line[1] not in "+-"]
    assert changed == ["-odd", "+old", "-25", "+quarter"]
    assert "quarter" not in desk.belay("diff", "--unseen").out


def renamed(desk):
    desk.commit({f"m{n}.py": f"runner_{n} = Runner()\n{TEXT}runner.stop({n})\n" for n in range(4)})
    return sh("sed -i 's/runner/driver/;s/Runner/Driver/' m*.py; sed -i 's/stop(2)/stop()/' m2.py")


def test_a_group_is_answered_and_taken_back_as_one(desk):
    desk.run([renamed(desk)])
    listing = desk.belay("diff", "--groups").out
    assert "runner → driver, 7 hunks in 4 files" in listing and "like group 1" in listing
    assert "1: runner → driver" in desk.belay("accept", "--group", "3", expect=2).err
    assert "undo --review" in desk.belay("accept", "--group", "1").err
    assert desk.read("m2.py") == f"driver_2 = Driver()\n{TEXT}runner.stop(2)\n"
    desk.belay("undo", "--review")
    assert desk.git("status", "--short") == ""
    desk.belay("reject", "--group", "1")
    assert desk.belay("diff").out.count("\n@@") == 1


def test_a_rejection_that_is_taken_back_in_time_never_reaches_the_model(desk):
    edited(desk)
    desk.belay("reject", "--hunk", "1", "-m", "Heard.")
    go_on(desk, "Noted.")
    desk.belay("reject", "-m", "Unheard.")
    desk.belay("undo", "--review")
    desk.belay("undo", "--review")
    sent = go_on(desk, "Noted.").requests[0].text
    assert "Heard." in sent and sent.count("took back their rejection") == 1
    assert "Unheard." not in sent and "+this is line 30 thirty" not in sent


def test_a_take_back_leaves_the_ticks_as_they_were(desk):
    desk.commit({"f": TEXT})
    desk.run([sh("sed -i '5s/$/ five/;30s/$/ thirty/' f; echo one >g")])
    desk.belay("diff", "--seen")
    desk.run([sh("echo two >>g; echo three >h")], "--continue")
    unseen = desk.belay("diff", "--unseen").out
    assert "+two" in unseen and "+one" not in unseen and "five" not in unseen
    for answer in ("reject", "--hunk", "1"), ("reject", "f", "g"), ("accept", "g", "h"):
        desk.belay(*answer)
        desk.belay("undo", "--review")
        assert desk.belay("diff", "--unseen").out == unseen, answer


def test_three_rounds_on_the_screen(desk):
    server = desk.serve([renamed(desk), "Renamed.", sh("sed -i 's/stop()/stop(2, now)/' m2.py"),
                         "Mended.", sh("sed -i 's/, now//' m2.py"), "Mended again."],
                        summary="```\nRename runner to driver\n```")
    terminal = desk.open(*server.options, "Rename", size=(160, 45))
    terminal.wait_for("Renamed.", "finished")
    terminal.press("F4")
    terminal.wait_for("7 hunks in 4 files", "and also − 2", "4 seen")
    terminal.press("y")
    terminal.wait_for("Accepted that edit in 4 files", "u takes it back")
    terminal.press("c")
    terminal.submit("Keep the argument.")
    terminal.wait_for("not sent")
    terminal.press("R")
    terminal.wait_for("Mended.", "changed since", "was: driver.stop()")
    terminal.press("N")
    terminal.wait_for("since you looked", "- driver.stop()", "+ driver.stop(2, now)")
    terminal.press("c")
    terminal.submit("Only that one.")
    terminal.wait_for("not sent")
    terminal.press("R")
    terminal.wait_for("Mended again.", "- driver.stop(2, now)")
    terminal.press("Escape")
    terminal.wait_until_gone("since you looked")
    terminal.press("q")
    terminal.submit("/accept")
    terminal.wait_for("Nothing waits")
    terminal.submit("/commit")
    terminal.wait_for("Rename runner to driver")
    terminal.press("Enter")
    wait_for(lambda: desk.git("log", "-1", "--format=%B").strip() == "Rename runner to driver",
             "the commit")
    asked = server.summaries[0].text
    assert "+driver.stop(2)" in asked
    assert desk.git("log", "-1", "--format=%s", "@~").strip() in asked


def test_comments_on_tall_hunks_come_into_sight(desk):
    server = desk.serve([sh("(echo; echo; seq 101 160) >a; seq 201 260 >b"), "Made.",
                         sh("sed -i s/130/thirty/ a"), "Mended."])
    terminal = desk.open(*server.options, "Go", size=(80, 24))
    terminal.wait_for("Made.", "2 files wait")
    terminal.press("F4")
    terminal.wait_for("+ 101")
    for text, last_line in (("Too long.", "+ 160"), ("This too.", "+ 260")):
        terminal.press("c")
        terminal.submit(text)
        terminal.wait_for(last_line, "not sent", "┃ " + text)
        terminal.press("J")
    terminal.press("R")
    wait_for(lambda: len(server.requests) == 4, "the second turn")
    terminal.wait_for("finished")
    terminal.press("g", ">")
    terminal.wait_for("┃ Too long.", "changed since", "was: 101")
    terminal.press(">")
    terminal.wait_for("┃ This too.", "! unchanged")
    terminal.press("<")
    terminal.wait_for("┃ Too long.")
    terminal.press("N")
    terminal.wait_for("no file was read to its end")


def test_held_answers_touch_nothing_until_they_are_meant(desk):
    desk.configure("[screen]\nhold_seconds = 3600\n")
    desk.commit({name: "old\n" for name in "abc"})
    desk.run([sh("echo one >a; echo two >b; echo three >c")])
    terminal = desk.open("--continue", *desk.serve().options)
    terminal.wait_for("3 files wait")
    terminal.press("F4")
    terminal.wait_for("y accept")
    terminal.press("y", "C-y")
    terminal.wait_for("Accepted a hunk of a")
    for key, shown in ("a", "held until"), ("n", "may be a word"), ("o", "> ano"):
        terminal.press(key)
        terminal.wait_for(shown)
        assert [desk.read(name) for name in "abc"] == ["one\n", "old\n", "old\n"]
    terminal.press("C-u", "F4", "D")
    terminal.wait_for("held until")
    terminal.signal(signal.SIGHUP)
    terminal.wait_for_exit()
    assert re.findall(r"^\+(\w+)", desk.belay("diff").out, re.M) == ["two", "three"]


def test_quitting_at_once_finishes_the_answers(desk):
    desk.commit({name: "old\n" for name in "abcde"})
    desk.run([sh("for name in a b c d e; do echo new-$name >$name; done")])
    terminal = desk.open("--continue", *desk.serve().options)
    terminal.wait_for("5 files wait")
    terminal.press("F4")
    terminal.wait_for("y accept")
    terminal.press("y", "n", "y", "n", "C-c", "C-c")
    terminal.wait_for_exit()
    assert [desk.read(name) for name in "ac"] == ["new-a\n", "new-c\n"]
    assert re.findall(r"^\+(new-\w)", desk.belay("diff").out, re.M) == ["new-e"]


def test_an_answer_on_many_long_paths_counts_them(desk):
    first, second = (f"{'long' * 12}{number}" for number in (1, 2))
    desk.run([sh(f"for number in 1 2 3 4; do echo x >{'long' * 12}$number; done")])
    assert desk.belay("accept").out == f"Accepted: {first}, {second} and 2 more files.\n"


def test_going_to_the_top_and_answering_is_no_sentence(desk):
    edited(desk)
    terminal = desk.open("--continue", *desk.serve().options)
    terminal.wait_for("1 file waits")
    terminal.press("F4")
    terminal.wait_for("y accept")
    terminal.type("go")
    terminal.wait_for("looked like a sentence", "> go")
    terminal.press("C-u", "F4")
    terminal.wait_for("y accept")
    terminal.type("ga")
    wait_for(lambda: "five" in desk.read("f"), "the accept")


def test_the_meter_reads_the_same_after_a_restart(desk):
    def meter(terminal):
        used, window = re.search(r"([\d.]+)k of (\w+)", terminal.wait_for("k of ")).groups()
        return float(used), window

    server = desk.serve([sh("echo x >f"), "Made."])
    options = [*server.options, "--context-window", "64000"]
    terminal = desk.open(*options, "Go")
    terminal.wait_for("Made.", "finished")
    used, window = meter(terminal)
    terminal.submit("/quit")
    terminal.wait_for_exit()
    used_now, window_now = meter(desk.open("--continue", *options))
    assert "cached" not in desk.terminals[-1].screen()
    assert abs(used_now - used) < 0.15 and window_now == window


def test_banners_take_three_rows_of_a_small_screen(desk):
    desk.commit({".belay/config": "[agent]\nmax_steps = 9\n", "Makefile": "test:\n"})
    desk.run([sh("echo 1 >f")], task="Paint the door. " * 9)
    screen = desk.open(*desk.serve().options, size=(80, 24)).wait_for("pending", "/trust", "Ctrl+T")
    rows = screen.split("\n")
    assert "Context" in rows[16] and re.search(r"pending: Paint.*…  /resume opens it", rows[18])


def test_one_key_sends_the_agent_what_a_hook_said(desk):
    desk.write({".git/hooks/pre-commit": "#!/bin/sh\necho lint$((6*7)); exit 1\n"})
    (desk.project / ".git/hooks/pre-commit").chmod(0o755)
    server = desk.serve([sh("echo x >made$((1+1)).txt"), "Made.", "Heard."])
    terminal = desk.open(*server.options, "Go")
    terminal.wait_for("Made.", "1 file waits")
    terminal.type("@made")
    terminal.wait_for("Files", "› made2.txt")
    terminal.press("C-u")
    terminal.submit("/accept")
    terminal.wait_for("takes it back")
    terminal.submit("/commit Add it")
    terminal.wait_for("Nothing was committed", "lint42")
    terminal.press("C-x")
    terminal.wait_for("Heard.")
    assert "lint42" in server.requests[-1].texts("user")[-1]
    assert desk.git("status", "--short") == "?? made2.txt\n"
    terminal.submit("/commit")
    terminal.wait_for("│ Add it")


def test_a_plan_ends_with_the_accept_of_its_change(desk):
    def tasks_checked(*script):
        return [e for e in desk.run(script, "--continue").events("check") if e.get("task")]
    task = {"id": "a", "title": "Make a", "check": "test -f a"}
    desk.run([sh("touch a"), tool("plan", tasks=[{**task, "status": "done"}])])
    assert tasks_checked(sh("touch b")), "the plan ended while its change was pending"
    desk.belay("accept")
    assert not tasks_checked(sh("touch c"))


def refuse_commit(desk):
    """Returns a screen on which a hook has refused to commit the accepted f."""
    desk.write({".git/hooks/pre-commit": "#!/bin/sh\n! git show :f | grep TODO\n"})
    (desk.project / ".git/hooks/pre-commit").chmod(0o755)
    terminal = desk.open(*desk.serve([sh("sed -i '2s/$/ TODO/' f"), "Made."]).options, "Go")
    terminal.wait_for("Made.", "1 file waits")
    terminal.submit("/accept")
    terminal.wait_for("takes it back")
    desk.shell("echo mine >>f")
    terminal.submit("/commit Mark it")
    terminal.wait_for("Nothing was committed", "leaves out the other changes to f.")
    return terminal


def commit_without_hook(desk, terminal):
    (desk.project / ".git/hooks/pre-commit").unlink()
    terminal.submit("/commit Passed")
    terminal.wait_for("] Passed")
    assert desk.git("show", "HEAD:f") == TEXT.replace("line 2\n", "line 2 TODO\n")


def test_a_refused_commit_does_not_take_what_another_session_accepted(desk):
    desk.commit({"f": TEXT})
    other = desk.run([sh("sed -i '9s/$/ other/' f")]).events("session")[0]["session"]
    terminal = refuse_commit(desk)
    desk.belay("accept", "--session", other)
    commit_without_hook(desk, terminal)


def test_a_refused_commit_does_not_take_a_popped_stash(desk):
    desk.commit({"f": TEXT})
    desk.shell("sed -i '9s/$/ stashed/' f; git stash -q")
    terminal = refuse_commit(desk)
    desk.shell("git add f; git stash pop -q; git reset -q")
    commit_without_hook(desk, terminal)


def test_a_refusal_ends_when_its_accept_is_taken_back(desk):
    desk.commit({"f": TEXT})
    terminal = refuse_commit(desk)
    desk.belay("undo", "--review")
    desk.shell("sed -i '9s/$/ mine/' f")
    desk.belay("accept")
    commit_without_hook(desk, terminal)


def test_a_commit_that_a_hook_refused_takes_the_users_repair(desk):
    desk.commit({"f": TEXT})
    terminal = refuse_commit(desk)
    desk.shell("sed -i s/TODO/done/ f")
    terminal.submit("/commit Mark it")
    terminal.wait_for("what changed since git refused it: f")
    assert desk.git("show", "HEAD:f") == TEXT.replace("line 2\n", "line 2 done\n")
    assert desk.read("f") == desk.git("show", "HEAD:f") + "mine\n"


def test_a_question_does_not_become_the_task_of_the_change(desk):
    desk.run([sh("echo x >f")], task="Paint the door")
    desk.run(["Red."], "--continue", task="Which colour?")
    desk.belay("comment", "f:1", "Darker.")
    assert "(not sent) Darker." in desk.belay("comment").out
    desk.belay("run", "--continue", *desk.serve([sh("echo y >f"), "1. Done."]).options)
    assert "Paint the door" in desk.belay("show", "state").out
    desk.run(["Dark red."], "--continue", task="And now?")
    terminal = desk.open("--continue", *(server := desk.serve(["Paint it"])).options)
    terminal.wait_for("1 file waits")
    terminal.submit("/accept")
    terminal.wait_for("takes it back")
    terminal.submit("/commit")
    terminal.wait_for("→ to edit")
    asked = [*server.requests, *server.summaries][-1].text
    assert "Paint the door" in asked and "Which colour?" not in asked and "And now?" not in asked
