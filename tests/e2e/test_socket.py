"""A session's socket: who may use it, and that a bad client costs only itself."""
import json
import os
import pty
import signal
import socket
import stat
import subprocess
import sys
from contextlib import suppress

from harness import Client, Pause, Reply, in_both_modes, session_folder, sh


def at_gate(desk, *script):
    server = desk.serve([sh("echo 1 >a"), sh("rm README.md"), *script])
    session = desk.detach(server, task="Go.")
    desk.belay("wait", expect=4)
    return session


def assert_unharmed(desk):
    desk.belay("deny")
    assert desk.belay("wait", "--json").status == "finished" and "+1" in desk.belay("diff").out


def assert_dropped(client, complaint):
    assert complaint in client.until("fatal")["error"] and client.read() is None


def test_it_is_the_users_alone(desk):
    session = at_gate(desk)
    for name in ".", "socket", "token":
        assert stat.S_IMODE((session_folder(desk, session) / name).stat().st_mode) & 0o077 == 0
    for first_line in [{"type": "hello", "token": "guess"}, {"type": "hello"},
                       {"type": "answer", "request": 1, "gate": 1, "decision": "yes"}]:
        client = Client(desk, session)
        client.socket.sendall(json.dumps(first_line).encode() + b"\n")
        assert_dropped(client, "token")
        assert len(client.events) == 1
    assert_unharmed(desk)


@in_both_modes
def test_a_command_cannot_read_the_token(desk):
    def read_token(_request):
        token = next(desk.home.glob(".local/state/belay/projects/*/sessions/*/token"))
        seen.append(token.read_text())
        return sh(f"cat {token}; echo exit=$?")
    seen = []
    run = desk.run([read_token], "--add-dir", desk.home)
    assert "exit=1" in run.server.results[0] and seen[0] not in run.server.results[0]


def test_bad_lines_cost_only_their_client(desk):
    session = at_gate(desk)
    witness = Client(desk, session).attach()
    for line, complaint in [(b"{not json\n", "Not valid JSON"), (b"[1]\n", "JSON object"),
                            (b'{"type":"status"}\0\n', "NUL"), (b"[" * 5000 + b"\n", "Not valid"),
                            (b"x" * (33 << 20), "at most")]:
        client = Client(desk, session).attach("script")
        with suppress(BrokenPipeError, ConnectionResetError):
            client.socket.sendall(line)
        assert_dropped(client, complaint)
    stranger = Client(desk, session)
    stranger.socket.sendall(b"x" * 5000)
    assert_dropped(stranger, "at most 4096")
    assert "no field" in witness.ask("status", more=1)["error"]
    assert witness.ask("status")["gate"]
    assert_unharmed(desk)


def test_half_a_request_does_nothing(desk):
    session = at_gate(desk)
    client = Client(desk, session).attach("script")
    answer = {"type": "answer", "request": 2, "gate": client.ask("status")["gate"]["seq"],
              "decision": "yes"}
    client.socket.sendall(json.dumps(answer).encode())
    client.close()
    assert_unharmed(desk)
    assert "deleted" not in desk.belay("diff").out


def test_a_terminal_goes_to_its_shell_and_not_to_the_line_before(desk):
    client = Client(desk, at_gate(desk)).attach()
    ours, theirs = pty.openpty()
    desk.cleanup.callback(os.close, ours)
    desk.cleanup.callback(os.close, theirs)
    os.write(ours, b"touch typed; exit\n")
    lines = [{"type": "status", "request": 1}, {"type": "shell", "request": 2, "term": "dumb"}]
    socket.send_fds(client.socket, ["".join(json.dumps(line) + "\n" for line in lines).encode()],
                    [theirs])
    assert client.until("done", request=2).get("text") == "Changed in the view: typed"


def test_silent_connections_lock_nobody_out(desk):
    session = at_gate(desk)
    silent = [Client(desk, session) for _ in range(40)]
    assert silent[0].read() is None
    assert_unharmed(desk)
    desk.wait_for_no_servers()


def test_a_client_that_never_reads_is_cut_off_and_holds_nothing_up(desk):
    session = at_gate(desk)
    deaf, other = Client(desk, session).attach("follower"), Client(desk, session).attach("script")
    for _ in range(8):
        assert other.ask("message", text="quince " * 300_000)["ok"]
        assert other.ask("withdraw", through=10**9)["ok"]
        other.events.clear()
    while deaf.read():
        pass
    assert sum(event["type"] == "received" for event in deaf.events) < 8
    assert_unharmed(desk)


def test_attaching_gives_the_journal_from_a_seq_and_the_live_state(desk):
    pause = Pause(desk)
    server = desk.serve([sh("echo 1 >a"), Reply(calls=[sh(pause.command)])])
    session = desk.detach(server, *pause.options, task="Go.")
    Client(desk, session).attach("follower").until("output")
    client = Client(desk, session).attach(from_seq=3)
    assert client.until("change")["files"] == 1 and client.until("status")["status"] == "running"
    assert pause.sign in client.until("output")["text"] and client.until("context")
    pause.end()
    last = client.until("end")["seq"]
    assert [event["seq"] for event in client.events if "seq" in event] == list(range(3, last + 1))


def test_a_killed_server_leaves_a_stale_socket_that_is_replaced(desk):
    session = at_gate(desk)
    os.kill(desk.session_servers()[0], signal.SIGKILL)
    desk.wait_for_no_servers()
    assert (session_folder(desk, session) / "socket").is_socket()
    assert desk.sessions()[0]["status"] == "waiting"
    desk.belay("run", "--detach", "--continue")
    desk.belay("wait", expect=4)
    assert_unharmed(desk)


def test_a_long_state_path_and_no_runtime_folder(desk):
    desk.env["XDG_STATE_HOME"] = str(desk.home / ("deep" * 40))
    assert "XDG_RUNTIME_DIR" not in desk.env
    at_gate(desk)
    assert_unharmed(desk)


def test_a_client_of_another_version_is_told(desk):
    client = Client(desk, at_gate(desk))
    assert "`belay stop`" in client.hello(version="9.0 (protocol 0)")["error"]
    assert_unharmed(desk)


FOREIGN_SERVER = """
import fcntl, json, os, socket, struct, sys
os.chdir(sys.argv[1])
lock = open("lock", "w")
fcntl.fcntl(lock, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0))
os.unlink("socket")
listener = socket.socket(socket.AF_UNIX)
listener.bind("socket")
listener.listen()
print(flush=True)
while True:
    client = listener.accept()[0]
    if client.makefile().readline():
        refusal = {"type": "fatal", "error": "It is run by belay 9.0.", "exit_code": 1}
        client.sendall(json.dumps(refusal).encode() + b"\\n")
"""


def test_a_server_of_another_version_is_named_read_beside_and_stopped(desk):
    session = desk.run([sh("echo 1 >a")]).session
    folder = session_folder(desk, session)
    foreign = subprocess.Popen([sys.executable, "-c", FOREIGN_SERVER, folder],
                               stdout=subprocess.PIPE)
    desk.cleanup.callback(foreign.communicate)
    desk.cleanup.callback(foreign.kill)
    foreign.stdout.readline()
    assert "belay 9.0" in desk.belay("accept", expect=1).err and desk.read("a") is None
    assert "+1" in desk.belay("diff").out and "Tidy" in desk.belay("show", "handoff").out
    desk.belay("stop")
    assert foreign.wait() == -signal.SIGTERM
    desk.belay("accept")
    assert desk.read("a") == "1\n"
