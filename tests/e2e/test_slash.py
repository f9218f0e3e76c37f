"""Slash commands, in a real terminal."""
import json
import os
import re
import signal
import socket
import time
import urllib.request

from harness import session_folder, sh, tool, wait_for
from harness.waiting import PATIENCE_S


def worked(desk, *then, options=()):
    """A workstation whose agent has written the file a."""
    server = desk.serve([sh("echo one >a"), "Wrote it.", *then])
    terminal = desk.open(*server.options, *options, "Write a")
    terminal.wait_for("Wrote it.", "1 file waits", "verified" if options else "finished")
    return terminal


def test_the_list_filters_and_an_unknown_command_is_kept(desk):
    terminal = desk.open(*desk.server.options)
    terminal.type("/perm")
    assert "/accept" not in terminal.wait_for("/permissions", "Show the rules")
    terminal.press("C-u")
    terminal.submit("/zzz")
    terminal.wait_for("There is no command /zzz", "> /zzz")
    assert not desk.server.requests


def test_those_that_show(desk):
    terminal = worked(desk)
    for command, shown in {"help": "Everywhere", "cost": "Tokens", "permissions": "normal",
                           "state": "[STATE]", "handoff": "[HANDOFF]",
                           "context": "What the model is sent", "diff": "y accept"}.items():
        terminal.submit("/" + command)
        terminal.wait_for(shown)
        terminal.press("q")


def test_accept_and_commit(desk):
    terminal = worked(desk)
    terminal.submit("/accept a")
    terminal.wait_for("Accepted: a.")
    terminal.submit("/commit Add a")
    wait_for(lambda: "Add a" in desk.git("log"), "the commit")


def test_undo_and_rewind(desk):
    terminal = worked(desk)
    terminal.submit("/undo")
    terminal.wait_until_gone("1 file waits")
    terminal.submit("/rewind 0")
    terminal.wait_for("What goes back")
    terminal.press("Enter")
    terminal.wait_for("> Write a")
    terminal.press("Enter")
    assert "echo one" not in str(desk.server.wait_for_request(3).json)


def test_a_proposed_check_is_remembered(desk):
    desk.commit({"Makefile": "test:\n\tgrep one a\n"})
    terminal = worked(desk)
    terminal.wait_for("No check is set. Use make test?")
    terminal.press("C-t")
    terminal.wait_for("The command that must pass")
    terminal.press("Enter")
    terminal.wait_until_gone("No check is set")
    terminal.submit("/verify")
    terminal.wait_for("✓ verified")
    assert desk.run(["Nothing to do."], "--max-attempts", "1", expect=1).status == "failed"


def test_new_resume_and_fork(desk):
    terminal = worked(desk, sh("echo two >b"), "Wrote b.")
    terminal.submit("/new")
    terminal.wait_for("An earlier session has 1 file pending")
    terminal.submit("/resume")
    terminal.wait_for("1 pending", "finished")
    terminal.press("Enter")
    terminal.wait_for("Wrote it.", "1 file waits")
    terminal.submit("/fork")
    terminal.wait_for("a fork of")
    wait_for(lambda: [row["open"] for row in desk.sessions()] == [True, False], "the fork")
    terminal.wait_for("Wrote it.", "1 file waits")
    terminal.submit("Write b")
    terminal.wait_for("2 files wait")
    assert [row["pending"] for row in desk.sessions()] == [2, 1]


def test_new_after_attach_keeps_the_only_model_known(desk):
    server = desk.serve(["First.", "Second."])
    terminal = desk.open("attach", desk.run(server, "--check", "true").session)
    terminal.wait_for("First.", "scripted")
    terminal.submit("/new")
    terminal.wait_for("Type a task below", "ready", "/check true")
    terminal.submit("Again")
    terminal.wait_for("Second.")


def test_new_works_before_the_session_has_loaded(desk):
    session = desk.run(["First."]).session
    (session_folder(desk, session) / "token").write_text("none")
    (session_folder(desk, session) / "socket").unlink(missing_ok=True)
    folder = os.open(session_folder(desk, session), os.O_PATH)
    desk.cleanup.callback(os.close, folder)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"/proc/self/fd/{folder}/socket")
        listener.listen()
        listener.settimeout(PATIENCE_S)
        terminal = desk.open("--resume", session, *desk.serve([]).options)
        server = listener.accept()[0]
    # This server greets the screen, and sends nothing more.
    server.settimeout(PATIENCE_S)
    with server, server.makefile("rb") as requests:
        requests.readline()
        server.sendall(json.dumps({"type": "welcome", "session": session}).encode() + b"\n")
        terminal.wait_for("starting")
        terminal.submit("/new")
        assert any(json.loads(line)["type"] == "stop" for line in requests)
    terminal.wait_for("Type a task below", "ready")


def test_a_fresh_session_from_the_handoff(desk):
    terminal = worked(desk, "Took over.")
    terminal.submit("/handoff new")
    terminal.wait_until_gone("Wrote it.")
    terminal.wait_for("1 file waits")
    terminal.submit("/handoff")
    screen = terminal.wait_for("[HANDOFF]", "Write a", "○ ready")
    assert "An earlier session" not in screen
    terminal.press("q")
    terminal.submit("Go on")
    terminal.wait_for("Took over.")
    assert "Write a" in desk.server.requests[-1].text and not desk.server.results


def test_a_model_is_picked(desk):
    terminal = worked(desk, "Hello.")
    desk.server.pages["/v1/models"] = {"data": [{"id": "scripted"}, {"id": "grander"}]}
    terminal.submit("/model")
    terminal.wait_for("grander")
    terminal.submit("grand")
    terminal.wait_until_gone("for this session")
    terminal.submit("Say hello")
    assert desk.server.wait_for_request(3).json["model"] == "grander"
    terminal.wait_for("Hello.", "finished no file changed")  # The first turn has finished too.
    terminal.submit("/fork")
    terminal.wait_for("a fork of")
    wait_for(lambda: [row["open"] for row in desk.sessions()] == [True, False], "the fork")
    terminal.wait_for("Hello.", "grander")
    terminal.submit("Once more")
    assert desk.server.wait_for_request(4).json["model"] == "grander"


def test_a_plan_is_made_edited_and_approved(desk):
    desk.env["VISUAL"] = "sed -i s/Paint/Varnish/"
    server = desk.serve([tool("plan", tasks=[{"id": "a", "title": "Paint the door"}]), "Planned.",
                         sh("echo 1 >door"), "Built."])
    terminal = desk.open(*server.options)
    terminal.submit("/plan a new door")
    terminal.wait_for("The plan waits for you", "Paint the door")
    assert "Planning mode" in server.requests[0].text
    terminal.submit("/plan edit")
    terminal.wait_for("Varnish the door")
    terminal.submit("/plan approve")
    terminal.wait_for("Built.", "1 file waits")
    assert "Varnish" in server.requests[2].text


def test_compact_and_export(desk):
    terminal = worked(desk)
    terminal.submit("/compact")
    wait_for(lambda: desk.server.summaries, "a summary")
    terminal.submit("/export ~/out.md")
    terminal.wait_for("Saved as")
    assert "echo one >a" in (desk.home / "out.md").read_text()


def test_a_job_is_listed_reached_and_stopped(desk):
    desk.env["BROWSER"] = "true"
    server = desk.serve([sh("python3 -m http.server 0 -b 127.0.0.1", background=True), "Serving."])
    terminal = desk.open(*server.options, "Go", size=(160, 36))
    terminal.wait_for("Serving.", "1 job http")
    terminal.submit("/jobs")
    url = re.search(r"running +(http\S+)", terminal.wait_for("● running"))[1]
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
        assert b"README.md" in page.read()
    terminal.press("Enter", "Enter")
    terminal.wait_for(f"Opening {url}")
    terminal.submit("/jobs")
    terminal.press("Enter", "Down", "Down", "Enter")
    terminal.wait_until_gone("1 job")


def test_a_shell_opens_in_the_view(desk):
    terminal = worked(desk)
    terminal.submit("/shell")
    terminal.wait_for("(view)")
    terminal.submit("sed s/one/seen/ a | tee b")
    terminal.wait_for("seen\n")
    terminal.press("exit", "Enter")
    terminal.wait_for("Context", "2 files wait")
    assert desk.read("b") is None
    terminal.submit("/shell")
    wait_for(lambda: terminal.screen().count("(view)") == 3, "the second shell")
    server, = desk.session_servers()
    os.kill(server, signal.SIGSTOP)
    terminal.signal(signal.SIGTERM)
    time.sleep(0.2)  # In which a screen that did not wait for its server would leave.
    os.kill(server, signal.SIGCONT)
    assert terminal.wait_for_exit() == 143 and terminal.restored


def test_trust_shows_the_settings_and_turns_them_on(desk):
    desk.commit({".belay/config": "[checks]\nown = test -e README.md\n"})
    terminal = desk.open(*desk.server.options)
    terminal.wait_for("off until you trust them")
    terminal.submit("/trust")
    terminal.wait_for("Trust these?", "test -e README.md")
    terminal.press("y")
    terminal.wait_until_gone("until you trust them")
    terminal.submit("/verify")
    terminal.wait_for("✓ verified")


def test_bench_runs_on_the_terminal(desk):
    terminal = desk.open(*desk.server.options)
    terminal.submit("/bench agentic --instances 1 --max-attempts 1")
    terminal.wait_for("0 of 1", "Enter goes back")
    terminal.press("Enter")
    terminal.wait_for("Describe a task")
