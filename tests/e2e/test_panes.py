"""The panes in a real terminal, against the real agent and workspace."""
from harness import sh, tool, wait_for

LINES = [f"value_{n} = {n}\n" for n in range(40)]


def text(*changed):
    return "".join(line.replace(" = ", " = 100 + ") if n in changed else line
                   for n, line in enumerate(LINES))


def review(desk, *changed, options=(), then=()):
    """Opens Diff on an edit of those lines of values.py."""
    desk.commit({"values.py": text()})
    server = desk.serve([[tool("read_file", path="values.py"),
                          tool("write_file", path="values.py", content=text(*changed))],
                         "Edited.", *then])
    terminal = desk.open(*server.options, *options, "Go", size=(130, 44))
    terminal.wait_for("Edited.", "verified" if options else "finished")
    terminal.press("F4")
    terminal.wait_for(f"value_{changed[0]} = 100")
    return terminal, server


def test_quick_answers_each_reach_their_own_hunk(desk):
    terminal, _ = review(desk, 1, 12, 24, 36)
    terminal.press("y", "n", "y", "n")
    terminal.wait_for("Nothing waits for review")
    assert desk.read("values.py") == text(1, 24)
    terminal.press("u", "u")
    terminal.wait_for("value_24 = 100", "value_36 = 100")
    assert desk.read("values.py") == text(1)


def test_parts_of_a_split_hunk_are_answered_apart(desk):
    terminal, _ = review(desk, 10, 12, 14)
    terminal.press("s", "Down")
    terminal.press("n", "y", "y")
    terminal.wait_for("Nothing waits for review")
    assert desk.read("values.py") == text(12, 14)


def test_a_rejection_makes_the_evidence_stale_until_it_is_verified(desk):
    terminal, _ = review(desk, 1, 30, options=("--check", "grep -q 'value_1 = 100' values.py"))
    terminal.wait_for("checks passed on this")
    terminal.press("n")
    terminal.wait_for("checks are stale")
    terminal.press("v")
    terminal.wait_for("checks fail on this")


def test_an_edit_changes_the_view_and_not_the_project(desk):
    editor = desk.home / "editor"
    editor.write_text('#!/bin/sh\nfor file; do :; done\nsed -i s/100/777/ "$file"\n')
    editor.chmod(0o755)
    desk.env["EDITOR"] = str(editor)
    terminal, _ = review(desk, 5)
    terminal.press("e")
    terminal.wait_for("value_5 = 777")
    assert desk.read("values.py") == text()
    terminal.press("A")
    wait_for(lambda: "777" in desk.read("values.py"), "the accepted edit")


def test_a_step_in_the_trace_opens_to_its_diff_and_rewinds(desk):
    server = desk.serve([sh("echo alpha$((1+1)) >one"), sh("echo beta$((1+1)) >two"), "Wrote."])
    terminal = desk.open(*server.options, "Go", size=(130, 44))
    terminal.wait_for("Wrote.", "finished", "beta2")
    terminal.press("F3", "g", "J", "d")
    terminal.wait_for("step 1 only", "alpha2")
    terminal.wait_until_gone("beta2")
    terminal.press("F3", "r", "Enter")
    terminal.wait_for("undone")
    patch = desk.belay("diff").out
    assert "alpha2" in patch and "beta2" not in patch


def test_a_long_output_opens_whole(desk):
    server = desk.serve([sh("seq -f 'row %g.' 20000"), "Counted."])
    terminal = desk.open(*server.options, "Go", size=(130, 44))
    terminal.wait_for("Counted.", "finished")
    assert "row 10000." not in server.results[0]
    terminal.press("F3", "g", "J", "Enter", "F4", "u")
    terminal.wait_for("take back")
    terminal.press("F3", "/")
    terminal.submit("row 10000.")
    terminal.wait_for("row 9999.", "row 10001.")


def test_a_fact_is_corrected_in_notes_and_the_request_shows_in_context(desk):
    server = desk.serve([tool("remember", fact="The limit is one"), "Noted."])
    terminal = desk.open(*server.options, "Study the limit", size=(130, 44))
    terminal.wait_for("Noted.", "finished")
    terminal.press("F5", "Right")
    terminal.wait_for("[STATE]", "hypothesis #1")
    terminal.press("j", "j", "c", "End")
    terminal.submit(" hundred")
    wait_for(lambda: "The limit is one hundred" in desk.belay("show", "state").out, "the fact")
    terminal.press("F6")
    terminal.wait_for("What the model is sent", "system", "user  Study the limit")


def test_a_sentence_typed_in_diff_goes_to_the_composer(desk):
    terminal, server = review(desk, 1, 12, then=["Heard."])
    terminal.type("and now add a test")
    terminal.wait_for("> and now add a test")
    terminal.press("Enter")
    terminal.wait_for("Heard.")
    assert "and now add a test" in server.requests[-1].text
    assert desk.read("values.py") == text()
    terminal.wait_for("value_1 = 100", "value_12 = 100")


def test_line_breaks_that_the_terminal_encoded_in_a_paste_are_line_breaks(desk):
    terminal, server = review(desk, 1, then=["Heard."])
    terminal.type("\x1b[200~one\x1b[106;5utwo\x1b[27;5;109~\x1b[106;5uthree\x1b[201~")
    terminal.wait_for("three")
    terminal.press("Enter")
    terminal.wait_for("Heard.")
    assert "one\ntwo\nthree" in server.requests[-1].text
