"""The workstation as a whole: the main job, gates, layout, and living in a terminal."""
import shutil
import signal
import subprocess
from pathlib import Path

from harness import BELAY, Reply, Terminal, sh, tool, wait_for


def answer_gate(terminal, key):
    terminal.wait_for_question("Approve")
    terminal.press(key)


def state(terminal, name):
    return terminal.tmux("display", "-p", f"#{{{name}}}").strip()


def record(desk, terminal):
    """A file that gets every byte that the program prints from now on."""
    path = desk.scratch("printed")
    path.touch()
    terminal.tmux("pipe-pane", f"cat >>'{path}'")
    return path


def test_a_task_is_checked_reviewed_and_only_then_applied(desk):
    desk.commit({"price": "1\n", "orders/old": "mine\n"})
    desk.write({"README.md": "Uncommitted.\n"})
    server = desk.serve([tool("plan", tasks=[{"id": "a", "title": "Raise the price"}]),
                         sh("echo 2 >price"), sh("rm -r orders"), "It costs two."])
    terminal = desk.open(*server.options, "--check", "grep -x 2 price")
    terminal.submit("Double it")
    terminal.wait_for("Approve deleting?", "orders/old", "Raise the price")
    assert state(terminal, "pane_title").startswith("(!) needs you")
    assert state(terminal, "window_bell_flag") == "1"
    answer_gate(terminal, "n")
    terminal.wait_for("✓ verified", "checks passed on this", "1 file waits for review")
    assert desk.read("price") == "1\n" and "refused" in server.results[-1]
    terminal.press("F4", "A")
    terminal.wait_for("Nothing waits for review")
    assert desk.git("status", "-s") == " M README.md\n M price\n"
    terminal.press("q", "C-c", "C-c")
    assert terminal.wait_for_exit() == 0 and terminal.restored


def test_the_first_screen_sets_up_a_model(desk):
    del desk.env["OPENAI_API_KEY"]
    server = desk.serve(["Hello there."])
    terminal = desk.open()
    terminal.wait_for("Choose a model", "belay demo")
    terminal.submit("Another ser")
    terminal.wait_for("Its URL")
    terminal.press("C-u")
    terminal.submit(server.url)
    terminal.wait_for("scripted", "price unknown")
    terminal.press("Enter")
    terminal.wait_for("ready")
    terminal.submit("Greet me")
    terminal.wait_for("Hello there.")
    assert server.url in (desk.home / ".config/belay/config").read_text()


def test_the_demo_runs_to_its_end_and_leaves_nothing(desk):
    desk.env["TMPDIR"] = str(desk.home / "tmp")
    (desk.home / "tmp").mkdir()
    terminal = desk.open("demo")
    terminal.wait_for("demo: scripted model")
    answer_gate(terminal, "n")
    terminal.wait_for("your files are still untouched")
    terminal.submit("/accept")
    terminal.wait_for("Now your files have it")
    terminal.submit("/handoff")
    terminal.wait_for("[HANDOFF]")
    terminal.press("q")
    terminal.submit("/quit")
    assert terminal.wait_for_exit() == 0 and not [*(desk.home / "tmp").iterdir()]


# Gates and questions

def test_a_gate_shows_hidden_characters_and_takes_a_comment(desk):
    server = desk.serve([sh("echo '\u202e\x1b[2J\u200b'", access="network"), "Fine."])
    terminal = desk.open(*server.options, "Go")
    terminal.wait_for("<U+202E>^[[2J<U+200B>")
    answer_gate(terminal, "c")
    terminal.submit("Stay offline")
    terminal.wait_for("Fine.")
    assert "Stay offline" in server.results[-1]


def test_a_sentence_that_starts_like_an_answer_is_none(desk):
    server = desk.serve([sh("rm README.md")])
    terminal = desk.open(*server.options, "Go")
    terminal.wait_for_question("Approve")
    terminal.type("actually no")
    terminal.wait_for("> actually no", "To answer, send or clear")
    assert '"answer"' not in desk.belay("show", "trace", "--json").out


def test_always_holds_for_the_next_call(desk):
    fetch = sh("echo fetched", access="network")
    server = desk.serve([fetch, fetch, "Both ran."])
    terminal = desk.open(*server.options, "Go")
    terminal.wait_for("Always")
    answer_gate(terminal, "a")
    terminal.wait_for("Both ran.")
    assert all("fetched" in result for result in server.results)


def test_a_deploy_waits_for_the_review_and_the_commit(desk):
    desk.git("init", "-q", "--bare", "../origin.git")
    server = desk.serve([sh("echo new >a"), sh("git push ../origin.git main"), "Shipped."])
    terminal = desk.open(*server.options, "Ship it")
    terminal.wait_for("Review and accept first", "Undo cannot help")
    answer_gate(terminal, "r")
    terminal.wait_for("comes back here")
    terminal.press("A")
    terminal.wait_for("not committed")
    terminal.press("q")
    terminal.wait_until_gone("comes back here")
    answer_gate(terminal, "m")
    terminal.wait_for("The work so far went well.")
    terminal.press("Enter")
    terminal.wait_until_gone("not committed")
    answer_gate(terminal, "y")
    terminal.wait_for("Shipped.")
    assert desk.git("--git-dir=../origin.git", "show", "main:a") == "new\n"


def test_a_gate_outlives_a_kill(desk):
    server = desk.serve([sh("rm README.md"), "Gone."])
    terminal = desk.open(*server.options, "Go")
    terminal.wait_for("Approve")
    terminal.signal(signal.SIGKILL)
    terminal.wait_for_exit()
    terminal = desk.open(*server.options, "-c")
    answer_gate(terminal, "y")
    terminal.wait_for("Gone.", "1 file waits")


def test_a_question_takes_a_choice(desk):
    server = desk.serve([tool("ask_user", question="Which one?", choices=["tea", "coffee"]), "Ok."])
    terminal = desk.open(*server.options, "Go")
    terminal.wait_for("The agent asks", "2. coffee")
    terminal.press("Down")
    terminal.wait_for("› 2. coffee")
    wait_for(lambda: terminal.press("Enter") or len(server.requests) > 1, "the answer")
    assert "coffee" in server.results[-1]


def test_a_budget_pauses_and_is_raised(desk):
    server = desk.serve([sh("echo 1"), sh("echo 2"), sh("echo 3"), "All three."])
    terminal = desk.open(*server.options, "--max-steps", "2", "Go")
    terminal.wait_for_question("Paused: budget")
    terminal.press("Enter")
    terminal.wait_for("Raise the budget, and")
    terminal.press("Enter")
    terminal.wait_for("All three.")


def test_a_worker_is_named_at_its_gate(desk):
    server = desk.serve([tool("delegate", workers=[{"task": "Clean up", "writes": True}]),
                         sh("rm README.md"), "Left it.", "Nothing was removed."])
    terminal = desk.open(*server.options, "Go")
    terminal.wait_for("worker w1")
    answer_gate(terminal, "n")
    terminal.wait_for("Nothing was removed.")


# Layout and looks

def test_any_size_is_survived(desk):
    server = desk.serve([sh("seq 99 >a"), sh("rm README.md")])
    terminal = desk.open(*server.options, "Go")
    terminal.wait_for("Approve")
    for size in (1, 1), (3, 40), (200, 2), (20, 6), (99, 9), (250, 70):
        terminal.resize(*size)
        terminal.press("F1", "q", "F2", "F3", "F4", "z", "F5", "F6", "Enter", "q", "/", "BSpace")
    terminal.resize(80, 24)
    terminal.wait_for("Approve deleting?", "Context")


def test_the_mouse_focuses_and_scrolls(desk):
    server = desk.serve(["\n\n".join(f"row {n}." for n in range(60))])
    terminal = desk.open(*server.options, "Go")
    terminal.wait_for("row 59.", "finished")
    terminal.type("\x1b[<64;20;10M" * 50)
    terminal.wait_for("row 0.")
    terminal.type("\x1b[<0;20;10M")
    terminal.wait_for("q back")
    terminal.press("q")
    terminal.submit("/mouse yes")
    terminal.wait_for("takes on or off")
    assert state(terminal, "mouse_any_flag") == "1"
    terminal.submit("/mouse off")
    wait_for(lambda: state(terminal, "mouse_any_flag") == "0", "the mouse to be let go")


def test_keys_are_rebound_and_listed(desk):
    desk.configure("[keys]\nglobal.diff = ctrl-x\n")
    terminal = desk.open(*desk.server.options)
    terminal.wait_for("Ctrl+X diff")
    terminal.press("F1", "/")
    terminal.submit("global.diff")
    terminal.wait_for("Ctrl+X", "The Diff pane")
    desk.configure("[keys]\nglobal.dif = x\n")
    terminal = desk.open(*desk.server.options)
    assert terminal.wait_for_exit() == 2 and "names no action" in terminal.screen()


def test_without_colour_or_utf8(desk):
    desk.env.update(NO_COLOR="1", LANG="C")
    terminal = desk.open(*desk.serve([sh("seq 3 >a")]).options, "--check", "true", "Go")
    terminal.wait_for("+ verified", "1 file waits")
    screen = terminal.screen(colours=True)
    assert screen.isascii() and "\x1b[38" not in screen and "\x1b[32" not in screen


def test_a_theme_of_the_users(desk):
    desk.write({".config/belay/themes/mine": "\ufeff[Theme]\r\nBase = dark\r\n\r\n"
                                             "[256 Colours]\r\nbrand = 201 on 17\r\n",
                ".config/belay/themes/bad": "[8 colours]\nbrand = puce\n"}, desk.home)
    terminal = desk.open(*desk.server.options, "--theme", "mine")
    terminal.wait_for("ready")
    assert "38;5;201" in terminal.screen(colours=True)
    terminal.submit("/theme bad")
    terminal.wait_for('"puce" in brand')


def test_a_program_that_was_copied_alone_says_what_it_lacks(desk):
    desk.write({"far/away/bin/keep": ""}, desk.home)
    copy = shutil.copy(BELAY, desk.home / "far/away/bin")
    terminal = Terminal([copy, *desk.server.options], desk.scratch("terminal"), desk.project,
                        desk.env, (120, 36))
    desk.cleanup.callback(terminal.close)
    terminal.wait_for("data files are missing")


# A good citizen

def test_escape_sequences_stay_text(desk):
    evil = "\x1b]0;owned\x07\x1b]52;c;aGk=\x07"
    server = desk.serve([Reply(evil, [tool("write_file", path=f"a{evil}", content=evil)], evil)])
    terminal = desk.open(*server.options)
    terminal.wait_for("ready")
    printed = record(desk, terminal)
    terminal.submit("Go")
    terminal.wait_for("finished", "^[]0;owned")
    wait_for(lambda: b"finished" in printed.read_bytes(), "the record")
    assert b"\x1b]0;" not in printed.read_bytes() and b"\x1b]52" not in printed.read_bytes()


def test_a_hang_up_keeps_the_work_and_says_how_to_get_it(desk):
    terminal = desk.open(*desk.serve([sh("echo 1 >a"), sh("echo up; sleep 600")]).options, "Go")
    terminal.wait_for("sleep 600", "1 file waits")
    terminal.signal(signal.SIGHUP)
    assert terminal.wait_for_exit() == 129 and terminal.restored
    assert "belay attach " in terminal.screen() and "+1" in desk.belay("diff").out


def test_ctrl_z_gives_the_terminal_back_and_fg_takes_it_again(desk):
    terminal = Terminal(["bash", "--norc"], desk.scratch("terminal"), desk.project,
                        {**desk.env, "PS1": "shell> "}, (120, 36))
    desk.cleanup.callback(terminal.close)
    desk.cleanup.callback(terminal.signal, signal.SIGHUP)
    terminal.submit(subprocess.list2cmdline([BELAY, *desk.server.options]))
    terminal.wait_for("ready")
    terminal.press("d", "r", "a", "f", "t", "C-z")
    terminal.wait_for("Stopped")
    assert state(terminal, "alternate_on") + state(terminal, "mouse_any_flag") == "00"
    terminal.submit("fg")
    terminal.wait_for("> draft")
    terminal.press("C-c", "C-c", "C-c")
    terminal.wait_for("Stopped", "shell> fg")


def test_it_sleeps_without_a_timer_when_idle(desk):
    terminal = desk.open(*desk.serve([sh("echo 1 >a")]).options, "Go")
    terminal.wait_for("finished")
    syscall = Path(f"/proc/{terminal.pid}/syscall")
    forever = ["0xffffffff", "0xffffffffffffffff", "0x0"]  # For poll, or ppoll.
    wait_for(lambda: syscall.read_text().split()[3:4] in [[value] for value in forever],
             "a poll with no timeout")
