"""The MCP client, on stdio and on HTTP."""
import json
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import mcp_server
from harness import API_KEY, sh, tool, wait_for
from harness.waiting import is_running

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
    arguments = run.events("call")[0]["subject"]
    assert json.loads(arguments) == {"text": "a\\u0000"}
    assert run.events("approval")[0]["subject"] == f"t__echo {arguments}"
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
           future={**STDIO, "env": {"REVISION": "2031-01-01"}})
    said = warnings(desk.run([]))
    assert "absent cannot start" in said and "empty is not used" in said
    assert "future speaks only another revision of the protocol (2031-01-01)" in said


def revision(name):
    return {**STDIO, "env": {"REVISION": name}}


def test_each_revision_is_found_out(desk):
    set_up(desk, "[mcp]\nstart_seconds = 6\n[rules]\nallow = tool: *__echo\n",
           s=revision("2026-07-28"), old=revision("2024-11-05"),
           mute={**STDIO, "env": {"ON_PROBE": "ignore"}},
           frail={**STDIO, "env": {"ON_PROBE": "exit"}})
    calls = [tool(f"{name}__echo", text=name) for name in ("s", "old", "mute", "frail")]
    assert desk.run([calls]).server.results == ["s", "old", "mute", "frail"]
    assert starts(desk) == 5
    assert desk.run([calls]).server.results == ["s", "old", "mute", "frail"]
    assert starts(desk) == 9, "a server whose revision is known was probed again"


def test_a_changed_list_of_tools_is_offered(desk):
    for name in ("2025-11-25", "2026-07-28"):
        set_up(desk, s=revision(name))
        server = desk.run([tool("s__grow"), tool("s__grown")]).server
        before, after, _ = (request.tools for request in server.requests)
        assert "s__echo" in before and "s__echo" not in after and server.results[1] == "grown"
        assert "s__grown" not in desk.run([]).server.requests[0].tools


def test_a_form_is_put_to_the_user_and_sent_only_after_a_gate(desk):
    for name in ("2025-11-25", "2026-07-28"):
        set_up(desk, s=revision(name))
        run, asked = desk.run([tool("s__order")], expect=4), []
        before = starts(desk)
        for answer in ("plum", "12", "3", ""):
            asked.append(run.events("question")[-1])
            desk.belay("approve", answer)
            run = desk.run([], "--continue", task=None, expect=4)
        assert "server s asks: Which fruit?" in asked[0]["text"] and asked[0]["choices"] == ["Plum"]
        assert "at most 9" in asked[2]["text"]
        assert '{"kind":"p","count":3,"ripe":true}' in run.events("approval")[-1]["subject"]
        assert "a second time" in run.events("approval")[-1]["subject"]
        assert starts(desk) == before, "the call was sent again before the form was complete"
        desk.belay("approve")
        assert json.loads(desk.run([], "--continue", task=None).server.results[0]) == {
            "action": "accept", "content": {"kind": "p", "count": 3, "ripe": True}}


def test_enter_takes_a_fields_default_and_a_number_stays_a_number(desk):
    fields = {"rank": {"type": "string", "enum": ["p1", "p2"], "enumNames": ["Urgent", "Normal"],
                       "default": "p2"},
              "loud": {"type": "boolean", "default": False},
              "hours": {"type": "integer", "default": 4},
              "tags": {"type": "array", "items": {"enum": ["a", "b", "c"]}, "default": ["b", "c"]},
              "count": {"type": "integer"}}
    set_up(desk, s=STDIO)
    server = desk.serve([tool("s__order", message="Details?",
                              requestedSchema={"properties": fields}), "Filed."])
    terminal = desk.open(*server.options, "Go")
    terminal.wait_for("The MCP server s asks ─")
    assert "The MCP server s asks a question" in desk.belay("approve", expect=2).err
    for shown, typed in (("› 1. Normal", ""), ("› 1. false", ""), ("› 4", ""), ("› 1. b, c", ""),
                         ("› (leave it out)", "1")):
        terminal.wait_for_question(shown)
        if typed:
            terminal.type(typed)
            terminal.wait_for(f"> {typed}")
        terminal.press("Enter")
    terminal.wait_for('{"rank":"p2","loud":false,"hours":4,"tags":["b","c"],"count":1}')
    assert "Approved" not in terminal.screen()


def test_a_call_that_stopped_at_a_form_is_not_sent_again_after_a_no(desk):
    set_up(desk, s=STDIO)
    desk.run([tool("s__order", message="Go ahead?")], expect=4)
    before = starts(desk)
    desk.belay("deny")
    assert "left unfinished" in desk.run([], "--continue", task=None).server.results[0]
    assert starts(desk) == before


def test_a_refused_form_or_page_is_declined(desk):
    set_up(desk, s=revision("2026-07-28"))
    run = desk.run([[tool("s__order"), tool("s__order", mode="url", url="https://pay.example/x"),
                     tool("s__order", mode="url", url="file:///etc")]], "--on-approval", "deny")
    assert [json.loads(text) for text in run.server.results] == [{"action": "decline"}] * 3
    page, = run.events("approval")
    assert "https://pay.example/x" in page["subject"] and "on pay.example." in page["reason"]


def test_the_time_of_a_call_stands_still_at_a_gate(desk):
    set_up(desk, "[mcp]\ntimeout_seconds = 3\n", s=STDIO)
    server = desk.serve([tool("s__order", message="Go ahead?"), "Ordered."])
    terminal = desk.open(*server.options, "Go")
    terminal.wait_for("Go ahead?")
    shown = time.monotonic()
    assert "second time" not in terminal.screen()
    wait_for(lambda: time.monotonic() > shown + 4, "the call's time to pass")
    terminal.press("y")
    terminal.wait_for("Ordered.")
    assert json.loads(server.results[0])["action"] == "accept" and starts(desk) == 1


def test_a_stubborn_server_and_its_child_die_with_a_killed_belay(desk):
    set_up(desk, s=STDIO)
    file = desk.scratch("pids")
    belay = desk.start("run", *desk.serve([tool("s__linger", file=str(file))]).options, "Go.")
    pids = wait_for(lambda: file.exists() and file.read_text().split(), "the server's call")
    belay.popen.kill()
    wait_for(lambda: not any(is_running(int(pid)) for pid in pids), "the server's end")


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
        if not self.headers["Last-Event-ID"]:
            self.send_error(405)
            return
        self.reply(200, f"id: e2\r\ndata: {self.server.held}\r\n\r\n", "text/event-stream")

    def do_DELETE(self):
        self.reply(204)


def listen(desk, handler):
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    server.seen, server.sessions = [], 0
    desk.listen(server)
    return server


def test_http_starts_over_after_a_lost_session_and_resumes_a_stream(desk):
    server = listen(desk, Endpoint)
    set_up(desk, s={"url": f"http://127.0.0.1:{server.server_port}/mcp", "headers": {"X-A": "b"}})
    assert desk.run([tool("s__echo", text="over HTTP")]).server.results == ["over HTTP"]
    resumed = dict(server.seen)["GET"]
    assert [resumed[name] for name in ("Last-Event-ID", "Mcp-Session-Id", "MCP-Protocol-Version",
                                       "X-A")] == ["e1", "session-2", "2025-06-18", "b"]
    wait_for(lambda: "DELETE" in dict(server.seen), "the session's end")


class StatelessEndpoint(Endpoint):
    """Revision 2026-07-28. A call adds a tool, and says so on the stream that is listening."""

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if message["method"] == "subscriptions/listen":
            self.reply(200, ": open\n\n", "text/event-stream")
            self.server.called.wait(60)
            self.wfile.write(b'data: {"method": "notifications/tools/list_changed"}\n\n')
            return
        if message["method"] == "tools/call":
            self.server.called.set()
        marked = {"zone": {"type": "string", "x-mcp-header": "Zone"},
                  "more": {"properties": {"n": {"type": "integer", "x-mcp-header": "N"}}}}
        schemas = {"find": marked, "bad": {"list": {"items": marked["zone"]}},
                   **({"late": {}} if self.server.called.is_set() else {})}
        self.reply(200, json.dumps({"id": message["id"], "result": {
            "supportedVersions": ["2026-07-28"], "capabilities": {"tools": {"listChanged": True}},
            "tools": [{"name": name, "inputSchema": {"properties": properties}}
                      for name, properties in schemas.items()]}}))


def test_http_without_a_session_has_headers_and_a_stream_of_changes(desk):
    server = listen(desk, StatelessEndpoint)
    server.called = threading.Event()
    set_up(desk, s={"url": f"http://127.0.0.1:{server.server_port}/mcp"})

    def until_offered(request):
        return "Seen." if "s__late" in request.tools else sh(f"echo {request.size}")
    run = desk.run(desk.serve([tool("s__find", zone="süd\n", more={"n": 7})], then=until_offered))
    sent, = (headers for _, headers in server.seen if headers["Mcp-Method"] == "tools/call")
    assert [sent[name] for name in ("MCP-Protocol-Version", "Mcp-Name", "Mcp-Param-Zone",
                                    "Mcp-Param-N", "Mcp-Session-Id")] == [
        "2026-07-28", "find", "=?base64?c8O8ZAo=?=", "7", None]
    assert "s__bad" not in run.server.requests[0].tools and warnings(run).count('"bad"') == 1
