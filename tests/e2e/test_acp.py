"""belay acp, as an editor drives it."""
import json
import sys

import mcp_server
from harness import Raw, refusal, sh, sse, tool, wait_for

WRITE = tool("edit_file", path="README.md", old_string="sample", new_string="tidy")


class Editor:
    def __init__(self, desk, script, *options):
        self.desk, self.count, self.read, self.updates, self.asked = desk, 0, 0, [], []
        self.belay = desk.start("acp", *desk.serve(script).options, *options, cwd=desk.root,
                                input=None)
        assert self.ask("initialize", protocolVersion=2)["protocolVersion"] == 1

    def send(self, **message):
        self.belay.popen.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.belay.popen.stdin.flush()

    def begin(self, method, **params):
        self.count += 1
        self.send(id=self.count, method=method, params=params)

    def finish(self, choices=()):
        """Reads up to the response, and answers each request with the next of `choices`."""
        choices = iter(choices)
        while True:
            message, = wait_for(lambda: self.belay.so_far().out.split("\n")[:-1][self.read:][:1],
                                "a message from belay")
            message, self.read = json.loads(message), self.read + 1
            if "method" not in message:
                return message.get("result", message.get("error"))
            if "id" not in message:
                self.updates.append(message["params"]["update"])
                continue
            self.asked.append(message["params"])
            choice = next(choices)
            self.send(id=message["id"], result={"outcome": {
                "outcome": "selected" if choice else "cancelled", "optionId": choice}})

    def ask(self, method, **params):
        self.begin(method, **params)
        return self.finish()

    def open(self, servers=()):
        self.session = self.ask("session/new", cwd=str(self.desk.project),
                                mcpServers=servers)["sessionId"]
        return self

    def begin_prompt(self, text):
        self.begin("session/prompt", sessionId=self.session,
                   prompt=[{"type": "text", "text": text}])

    def prompt(self, text, *choices):
        self.begin_prompt(text)
        return self.finish(choices).get("stopReason")

    def of_kind(self, kind):
        return [update for update in self.updates if update["sessionUpdate"] == kind]

    def said(self, kind="agent_message_chunk"):
        return "".join(update["content"]["text"] for update in self.of_kind(kind))


def test_the_change_is_applied_only_when_the_editor_accepts_its_diff(desk):
    plan = tool("plan", tasks=[{"id": "a", "title": "Tidy", "status": "doing"}])
    editor = Editor(desk, [plan, WRITE], "--check", "grep tidy README.md").open()
    assert editor.prompt("Tidy.", "later") == "end_turn"
    assert editor.of_kind("plan")[0]["entries"][0]["status"] == "in_progress"
    assert "verified" in editor.said() and desk.read("README.md") == "A sample project.\n"
    assert {"type": "diff", "path": str(desk.project / "README.md"),
            "oldText": "A sample project.\n",
            "newText": "A tidy project.\n"} in editor.asked[0]["toolCall"]["content"]
    assert editor.prompt("/review", "accept") == "end_turn"
    assert desk.read("README.md") == "A tidy project.\n"


def test_gates_are_requests_for_permission(desk):
    editor = Editor(desk, [sh("rm README.md"), sh("rm -f README.md")]).open()
    assert editor.prompt("Clear out.", "no", "yes", "reject") == "end_turn"
    assert "rm README.md" in editor.asked[0]["toolCall"]["title"]
    ends = [update["status"] for update in editor.of_kind("tool_call_update")]
    assert ends[0] == "failed" and "completed" in ends[1:]
    assert desk.read("README.md") and editor.prompt("/review") == "end_turn"


def test_cancel_while_the_model_thinks_at_a_gate_and_at_once(desk):
    def stall(_):
        yield sse({"choices": [{"index": 0, "delta": {"content": "Hm"}}]})
        desk.server.closing.wait()
    editor = Editor(desk, [Raw(stall(0)), sh("rm README.md"), Raw(stall(0))]).open()
    editor.begin_prompt("Think.")
    desk.server.wait_for_request(1)
    editor.send(method="session/cancel", params={"sessionId": editor.session})
    assert editor.finish() == {"stopReason": "cancelled"}
    assert editor.prompt("Delete.", None) == "cancelled"
    editor.begin_prompt("Think again.")
    editor.send(method="session/cancel", params={"sessionId": editor.session})
    assert editor.finish() == {"stopReason": "cancelled"}


def test_a_question_is_answered_by_the_next_prompt(desk):
    editor = Editor(desk, [tool("ask_user", question="Which shelf?")]).open()
    assert editor.prompt("Tidy.") == "end_turn" and "Which shelf?" in editor.said()
    assert editor.prompt("The top one.") == "end_turn"
    assert "The top one." in desk.server.results[0]


def test_load_replays_a_session_of_belay_run(desk):
    session = desk.run([WRITE, "All tidy."]).session
    editor = Editor(desk, [])
    listed, = editor.ask("session/list", cwd=str(desk.project))["sessions"]
    editor.session = listed["sessionId"]
    assert editor.session == session
    assert "modes" in editor.ask("session/load", sessionId=session, cwd=str(desk.project),
                                 mcpServers=[])
    assert editor.said("user_message_chunk") == "Tidy the shop." and "All tidy." in editor.said()
    assert editor.of_kind("tool_call")[0]["kind"] == "edit"
    assert editor.prompt("More?", "accept") == "end_turn"
    assert "All tidy." in desk.server.requests[0].text and "tidy" in desk.read("README.md")


def test_the_editors_mcp_servers_and_attachments(desk):
    editor = Editor(desk, [tool("ed__environment")]).open([
        {"name": "ed", "command": sys.executable, "args": [mcp_server.__file__],
         "env": [{"name": "FLAVOUR", "value": "plum"}]}])
    editor.begin("session/prompt", sessionId=editor.session, prompt=[
        {"type": "resource_link", "name": "r", "uri": (desk.project / "README.md").as_uri()},
        {"type": "resource", "resource": {"uri": "untitled:1", "text": "Unsaved words"}}])
    assert editor.finish(["yes"]) == {"stopReason": "end_turn"}
    assert "A sample project." in desk.server.requests[0].text
    assert "Unsaved words" in desk.server.requests[0].text and "plum" in desk.server.results[0]


def test_errors_are_answered_and_the_end_of_input_ends_it(desk):
    editor = Editor(desk, [refusal(401, "Wrong key.")]).open()
    editor.belay.popen.stdin.write(b"\r\n{broken\n")
    editor.belay.popen.stdin.flush()
    assert editor.finish()["code"] == -32700
    assert editor.ask("session/fly")["code"] == -32601
    assert editor.ask("session/new", cwd="relative")["code"] == -32602
    assert editor.ask("session/prompt", sessionId="none", prompt=[])["code"] == -32602
    assert "code" in editor.ask("session/load", sessionId="none", cwd=str(desk.project))
    editor.begin_prompt("Go.")
    assert "Wrong key." in editor.finish()["message"]
    assert editor.prompt("Again.") == "end_turn"
    editor.belay.popen.communicate()
    editor.belay.finish()


def test_an_overwrite_shows_what_it_replaces(desk):
    desk.commit({"blob": b"\0\1"})
    script = [tool("write_file", path=path, content=content)
              for path, content in (("a.txt", "one\n"), ("a.txt", "two\n"), ("blob", "three\n"))]
    editor = Editor(desk, script).open()
    editor.prompt("Write.", "reject")
    new, again, blob = (call["content"][0] for call in editor.of_kind("tool_call")[:3])
    assert new.get("oldText") is None and again["oldText"] == "one\n" and blob["type"] != "diff"


def test_an_editor_is_told_of_commits_that_change_no_file(desk):
    editor = Editor(desk, [sh("git commit -q --amend -m reworded")]).open()
    assert editor.prompt("Reword it.") == "end_turn"
    assert "The agent has made 1 commit on main" in editor.said()


def test_an_editor_is_told_what_a_pass_proves(desk):
    desk.env["BELAY_PROOF"] = "always"
    editor = Editor(desk, [sh("echo 1 >a")], "--check", "test -e a")
    editor.open()
    editor.prompt("Go.", "later")
    assert "Proof: failed before" in editor.said()
