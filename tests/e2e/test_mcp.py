"""The MCP client, on stdio and on HTTP."""
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import mcp_server
from harness import API_KEY, tool, wait_for

STDIO = {"command": sys.executable, "args": [mcp_server.__file__]}


def set_up(desk, settings="", **servers):
    desk.write({".config/belay/mcp.json": "\ufeff" + json.dumps({"mcpServers": servers})},
               desk.home)
    desk.configure(f"[rules]\nallow = tool: s__*\n{settings}")


def starts(desk):
    path = desk.home / "starts"
    return len(path.read_text()) if path.exists() else 0


def warnings(run):
    return "\n".join(event["text"] for event in run.events("notice"))


def test_a_server_is_gated_and_started_only_when_needed(desk):
    set_up(desk, t=STDIO)
    assert {"t__echo", "t__dotted_name", "t__linger"} <= set(desk.run([]).server.requests[0].tools)
    run = desk.run([tool("t__echo", text="a\\u0000")], expect=4)
    assert run.events("approval")[0]["kind"] == "tool" and starts(desk) == 1
    desk.belay("approve")
    assert desk.run([], "--continue", task=None).server.results == ["a\\u0000"]
    assert starts(desk) == 2


def test_a_long_id_keeps_its_digits(desk):
    set_up(desk, s=STDIO)
    run = desk.run([tool("s__echo", text=[1234567890123456789])])
    assert run.server.results == ["[1234567890123456789]"]


def test_a_server_gets_its_own_variables_and_no_key(desk):
    desk.env["FLAVOUR"] = "plum"
    set_up(desk, s={**STDIO, "env": {"A": "${FLAVOUR}", "B": "${UNSET:-pear}", "PORT": 80}})
    environment = json.loads(desk.run([tool("s__environment")]).server.results[0])
    assert {"A": "plum", "B": "pear", "PORT": "80"}.items() <= environment.items()
    assert not {"OPENAI_API_KEY", "FLAVOUR"} & set(environment)


def test_settings_in_the_forms_of_other_programs(desk):
    desk.env["FLAVOUR"] = "plum"
    desk.write({"bin/server.py": Path(mcp_server.__file__).read_text()}, desk.home)
    set_up(desk, s={"command": sys.executable, "args": ["server.py"], "cwd": "~/bin",
                    "tools": ["*"], "env": {"A": "${env:FLAVOUR}", "B": "~", "C": "a~/b",
                                            "D": "${workspaceFolder}", "E": "${env:UNSET:-x}"}},
           off={**STDIO, "enabled": False}, quoted={**STDIO, "enabled": "false"},
           asks={**STDIO, "env": {"K": "${input:api-key}"}}, few={**STDIO, "tools": ["ecko"]})
    run = desk.run([tool("s__environment")])
    assert {"A": "plum", "B": str(desk.home), "C": "a~/b", "D": str(desk.project),
            "E": "x"}.items() <= json.loads(run.server.results[0]).items()
    assert {name.split("__")[0] for name in run.server.requests[0].tools if "__" in name} == {"s"}
    said = warnings(run)
    assert "quoted is not used" in said and "asks is not used" in said and '"ecko"' in said


def test_a_projects_servers_need_trust_and_never_get_a_key(desk):
    desk.commit({".mcp.json": json.dumps({"mcpServers": {
        "s": STDIO, "greedy": {**STDIO, "env": {"K": "${OPENAI_API_KEY}"}}}})})
    assert "s__echo" not in desk.run([]).server.requests[0].tools and starts(desk) == 0
    desk.belay("trust")
    run = desk.run([])
    assert "s__echo" in run.server.requests[0].tools and starts(desk) == 1
    assert "greedy is not used" in warnings(run) and API_KEY not in run.out


def test_belay_outlives_a_bad_server(desk):
    set_up(desk, s=STDIO)
    run = desk.run([[tool(f"s__{name}") for name in ("fail", "die", "flood", "dotted_name")]])
    _, died, flooded, fine = run.server.results
    assert [event["ok"] for event in run.events("result")] == [False, False, False, True]
    assert "out of cheese" in died and "limit" in flooded and fine == "dotted.name"
    set_up(desk, "[mcp]\ntimeout_seconds = 1\n", s=STDIO)
    assert "in time" in desk.run([tool("s__hang")]).server.results[0]


def test_servers_that_cannot_be_used_are_named(desk):
    set_up(desk, absent={"command": "no-such-program"}, empty={},
           future={**STDIO, "env": {"REVISION": "2026-07-28"}})
    said = warnings(desk.run([]))
    assert "absent cannot start" in said and "empty is not used" in said
    assert "future speaks only another revision of the protocol (2026-07-28)" in said


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_a_stubborn_server_and_its_child_die_with_a_killed_belay(desk):
    set_up(desk, s=STDIO)
    file = desk.scratch("pids")
    belay = desk.start("run", *desk.serve([tool("s__linger", file=str(file))]).options, "Go.")
    pids = wait_for(lambda: file.exists() and file.read_text().split(), "the server's call")
    belay.popen.kill()
    wait_for(lambda: not any(map(is_running, pids)), "the server's end")


class Endpoint(BaseHTTPRequestHandler):
    """Forgets its first session at the first call, and breaks each call's stream."""

    def log_message(self, *_):
        pass

    def reply(self, status, body="", kind="application/json"):
        self.server.seen.append((self.command, self.headers))
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Mcp-Session-Id", f"session-{self.server.sessions}")
        self.end_headers()
        self.wfile.write(body.encode())

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.sessions += message["method"] == "initialize"
        if "id" not in message:
            self.reply(202)
        elif message["method"] != "tools/call":
            self.reply(200, mcp_server.answer(message))
        elif self.headers["Mcp-Session-Id"] == "session-1":
            self.reply(404)
        else:
            self.server.held = mcp_server.answer(message)
            self.reply(200, "id: e1\nretry: 10\ndata:\n\n", "text/event-stream")

    def do_GET(self):
        self.reply(200, f"id: e2\r\ndata: {self.server.held}\r\n\r\n", "text/event-stream")

    def do_DELETE(self):
        self.reply(204)


def test_http_starts_over_after_a_lost_session_and_resumes_a_stream(desk):
    server = desk.cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Endpoint))
    server.seen, server.sessions = [], 0
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    desk.cleanup.callback(server.shutdown)
    set_up(desk, s={"url": f"http://127.0.0.1:{server.server_port}/mcp", "headers": {"X-A": "b"}})
    assert desk.run([tool("s__echo", text="over HTTP")]).server.results == ["over HTTP"]
    resumed = dict(server.seen)["GET"]
    assert [resumed[name] for name in ("Last-Event-ID", "Mcp-Session-Id", "MCP-Protocol-Version",
                                       "X-A")] == ["e1", "session-2", "2025-06-18", "b"]
    wait_for(lambda: "DELETE" in dict(server.seen), "the session's end")
