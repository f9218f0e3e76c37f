"""Typing, pasting and steering, in a real terminal."""
import base64
import threading

from harness import sh, wait_for


def sit(desk, *script):
    terminal = desk.open(*desk.serve(script).options)
    terminal.wait_for("ready")
    return terminal


def sent(desk, number=1):
    return desk.server.wait_for_request(number).texts("user")[-1]


def test_wide_and_combined_characters_edit_whole_and_the_cursor_follows(desk):
    terminal = sit(desk)

    def column():
        return int(terminal.tmux("display", "-p", "#{cursor_x}"))
    start = column()
    terminal.type("한글 Gro\u0308ße 🙂x")
    wait_for(lambda: column() == start + 14, "the cursor at the end")
    terminal.press("Left", "BSpace", "C-a", "Right")
    wait_for(lambda: column() == start + 2, "the cursor after one syllable")
    terminal.press("C-d", "C-e", "C-j", "y", "Enter")
    assert sent(desk).endswith("한 Gro\u0308ße x\ny")


def test_a_paste_is_text_and_no_command(desk):
    terminal = sit(desk)
    terminal.paste("!Fix this:\n\t/quit\n!rm x\n")
    terminal.wait_for("!rm x")
    assert not desk.server.requests
    terminal.press("Enter")
    assert sent(desk).endswith(" !Fix this:\n\t/quit\n!rm x")


def test_history_lasts_and_is_searched(desk):
    terminal = sit(desk, "One.", "Two.")
    for task, reply in ("Paint the door", "One."), ("Mend the roof", "Two."):
        terminal.submit(task)
        terminal.wait_for(reply, "finished")
    terminal.press("C-c", "C-c")
    terminal.wait_for_exit()
    terminal = sit(desk)
    wait_for(lambda: terminal.press("Up") or "Describe" not in terminal.screen(), "history")
    terminal.press("C-r", "p", "n", "t", "d", "Enter")
    terminal.wait_for("> Paint the door")


def test_the_editor_writes_the_message(desk):
    desk.env["VISUAL"] = "sed -i s/draft/final/"
    terminal = sit(desk)
    terminal.type("The draft")
    terminal.press("C-g")
    terminal.wait_for("> The final")


def test_a_file_is_found_by_a_few_letters_and_attached(desk):
    desk.commit({"src/login page.py": "SECRET_SAUCE = 1\n", "src/other.py": ""})
    terminal = sit(desk)
    terminal.type("Read @lgnpg")
    terminal.wait_for("src/login page.py")
    terminal.press("Tab", "Enter")
    assert "SECRET_SAUCE" in desk.server.wait_for_request(1).text


def test_a_shell_command_runs_in_the_view(desk):
    terminal = sit(desk)
    terminal.submit("!echo $((6 * 7))0 | tee made")
    terminal.wait_for("420", "1 file waits")
    assert desk.read("made") is None and not desk.server.requests


def test_steering_is_queued_withdrawn_and_sent(desk):
    release = threading.Event()
    desk.cleanup.callback(release.set)
    terminal = sit(desk, lambda _: release.wait() and sh("true"), "Steered.")
    terminal.submit("Go")
    desk.server.wait_for_request(1)
    terminal.submit("Use tabs")
    terminal.wait_for("queued: Use tabs")
    terminal.press("Up")
    terminal.wait_for("> Use tabs")
    terminal.press("C-w")
    terminal.submit("spaces")
    terminal.wait_for("queued: Use spaces")
    release.set()
    assert "Use spaces" in sent(desk, 2) and "tabs" not in desk.server.requests[1].text


def test_escape_interrupts_and_enter_goes_on(desk):
    terminal = sit(desk, sh("echo $((6 * 7))0; sleep 600"), "Went on.")
    terminal.submit("Go")
    terminal.wait_for("420")
    terminal.press("Escape")
    terminal.wait_for("interrupted", "Enter goes on")
    terminal.press("Enter")
    terminal.wait_for("Went on.")
    assert desk.server.results[0] == "420\n[interrupted by the user]"


def test_escape_stops_the_agent_though_text_is_queued(desk):
    release = threading.Event()
    desk.cleanup.callback(release.set)
    terminal = sit(desk, lambda _: release.wait() and "Too late.", "Went on.")
    terminal.submit("Go")
    desk.server.wait_for_request(1)
    terminal.submit("Use tabs")
    terminal.wait_for("queued: Use tabs")
    terminal.press("Escape")
    terminal.wait_for("queued: Use tabs", "Enter goes on")
    terminal.press("Enter")
    assert "Use tabs" in sent(desk, 2)


def test_copy_takes_the_source_text(desk):
    terminal = sit(desk, "Some **bold** words.")
    printed = desk.scratch("printed")
    printed.touch()
    terminal.tmux("pipe-pane", f"cat >>'{printed}'")
    terminal.submit("Go")
    terminal.wait_for("Some bold words.", "finished")
    terminal.submit("/copy")
    wait_for(lambda: b"]52;c;" + base64.b64encode(b"Some **bold** words.") in printed.read_bytes(),
             "the clipboard")
