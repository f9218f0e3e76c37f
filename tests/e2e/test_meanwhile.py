"""What the user does while the agent waits for something is heard, and applies to what they saw."""
import os
import pty
import re
import threading

from harness import SOURCE, Client, Pause, in_both_modes, sh, tool, wait_for

STATES = ("idle", "model", "command", "check", "gate", "compaction")
NOW, LATER, NO = "served at once", "served after the wait", "refused at once"

# Each request, in the order in which it is sent, with what becomes of it in each of STATES. Its
# fields are a function of the Scene, taken just before it is sent.
REQUESTS = [
    ("status", (NOW,) * 6, lambda s: {}),
    ("show", (NOW,) * 6, lambda s: {"what": "state"}),
    ("diff", (NOW,) * 6, lambda s: {}),
    ("commits", (NOW,) * 6, lambda s: {}),
    ("output", (NOW,) * 6, lambda s: {"ref": f"e{s.client.until('result')['seq']}"}),
    ("set_mode", (NOW,) * 6, lambda s: {"mode": "normal"}),
    ("hosts", (NOW,) * 6, lambda s: {"allow": ["example.org"], "for": "session"}),
    ("set_model", (NOW,) * 6, lambda s: {"model": "scripted"}),
    ("set_limits", (NOW,) * 6, lambda s: {"max_steps": 300}),
    ("answer", (NO,) * 6, lambda s: {"gate": 1, "decision": "yes"}),
    ("shell", (NOW, NOW, NO, NO, NOW, NO), lambda s: {"term": "dumb", "descriptor": s.terminal()}),
    ("undo", (NOW, NO, NO, NO, NO, LATER),
     lambda s: {"record": s.shown.get("record", 0), "step": 1, "files": True,
                "conversation": False}),
    ("run", (NOW, NO, NO, NO, NO, LATER), lambda s: {"command": "true"}),
    ("fork", (NOW, NO, NO, NO, NO, LATER), lambda s: {}),
    ("prove", (NOW, NO, NO, NO, NO, LATER), lambda s: {"verify": False}),
    ("ask_for_tests", (NO,) * 6, lambda s: {"proof": 1}),
    ("sign_off", (NOW, NOW, LATER, LATER, NOW, LATER), lambda s: {"change": s.shown["id"]}),
    ("take_back", (NOW, NOW, LATER, LATER, NOW, LATER), lambda s: {"review": s.review}),
    ("accept", (NOW, NOW, LATER, LATER, NOW, LATER),
     lambda s: {"change": s.shown["id"], "paths": ["a"]}),
    ("reject", (NOW, NOW, LATER, LATER, NOW, LATER),
     lambda s: {"paths": ["b"], "file_ids": [file_id(s.shown, "b")]}),
    ("edit", (NOW, NOW, LATER, LATER, NOW, LATER),
     lambda s: {"path": "c", "file_id": file_id(s.shown, "c"),
                "from": str(s.desk.project / "README.md")}),
    ("draft_commit", (NOW, NOW, LATER, LATER, NOW, LATER), lambda s: {}),
    ("commit", (NOW, NOW, LATER, LATER, NOW, LATER), lambda s: {"message": "Add a"}),
    ("bring_here", (NOW, NOW, LATER, LATER, NOW, LATER), lambda s: {"branch": "main"}),
    ("start_place", (NOW, NOW, LATER, LATER, NOW, LATER), lambda s: {}),
    ("recheck", (NOW, NOW, LATER, LATER, NOW, LATER), lambda s: {}),
    ("installs", (NOW, NOW, LATER, LATER, NOW, LATER), lambda s: {}),
    ("install", (NOW, NOW, LATER, LATER, NOW, LATER), lambda s: {"installs": []}),
    ("verify", (NOW, NOW, LATER, LATER, NOW, LATER), lambda s: {}),
    ("set_check", (NOW, NOW, LATER, LATER, NOW, LATER),
     lambda s: {"command": "true", "remember": False}),
    ("set_plan", (NOW, NOW, LATER, LATER, NOW, LATER), lambda s: {"text": ""}),
    ("fact", (NOW, NOW, LATER, LATER, NOW, LATER), lambda s: {"number": 1, "action": "pin"}),
    ("job", (NOW, NOW, LATER, LATER, NOW, LATER), lambda s: {"job": 1, "stop": True}),
    ("by_task", (NOW, NOW, LATER, LATER, NOW, LATER), lambda s: {"on": False}),
    ("retry_now", (NOW,) * 6, lambda s: {}),
    ("compact", (NOW, NOW, NOW, NOW, NOW, LATER), lambda s: {}),
    ("continue", (NOW, NO, NO, NO, NO, LATER), lambda s: {}),
    ("message", (NOW,) * 6, lambda s: {"text": "Never mind."}),
    ("withdraw", (NOW,) * 6, lambda s: {"through": 10**9}),
    ("seen", (NOW,) * 6,
     lambda s: {"paths": ["c"], "file_ids": [file_id(s.shown, "c")], "seen": True}),
    ("unseen", (NOW,) * 6, lambda s: {}),
    ("comment", (NOW,) * 6, lambda s: {"path": "c", "line": 1, "text": "Why figs?"}),
    ("comments", (NOW,) * 6, lambda s: {}),
    ("edit_comment", (NOW,) * 6, lambda s: {"comment": 1, "text": "Why quince?"}),
    ("send_comments", (NOW,) * 6, lambda s: {}),
    ("delete_comment", (NOW,) * 6, lambda s: {"comment": 1}),
]
# These end the wait, so each has a session of its own in each state.
ENDING_REQUESTS = ["interrupt", "stop"]
# Either leaves nothing for the other, so each has a session of its own too.
ANSWERS_ON_COMMITS = ["take_commits", "reject_commits"]
# Only a task's session takes these, from its parent; see test_by_task.py.
FOR_A_TASK = ["assign", "catch_up"]
# These answer for the whole change; test_landing.py and test_board.py have them.
WHOLE_ANSWERS = ["land", "drop"]
# These need a session that has tries, or is one: see test_tries.py.
OF_TRIES = ["tries", "rank_tries", "appraise", "accept_as_asked"]


def file_id(diff, path):
    members = (file["members"] for file in diff["$change"]["files"])
    return next(member[2] for member in members if member[0] == path)


class Scene:
    """A detached session with files, a fact and a job, which then waits in one of STATES."""

    def __init__(self, desk, state):
        self.desk, self.state, self.pause = desk, state, Pause(desk)
        self._go, self._asked = threading.Event(), threading.Event()
        self.pause.end()
        self._go.set()
        card = desk.scratch("card.json")
        card.write_text('{"goal": "Write.", "acceptance_checks": ["It reads well."]}')
        first = [sh("for f in a b c d; do echo $f >$f; done"), tool("remember", fact="Figs fall"),
                 sh("sleep 600", background=True)]
        second = {"model": self._held("Thought."), "command": sh(self.pause.command),
                  "gate": sh("rm README.md")}.get(state, "Nothing.")
        self.server = desk.serve([first, "Written.", second], summary=self._held("Notes."))
        self.session = desk.belay("run", "--detach", *self.server.options, *self.pause.options,
                                  "--card", card, "--check", self.pause.command).out.strip()
        self.client = Client(desk, self.session).attach(from_seq=1)
        self.client.until("end")
        change = self.client.ask("diff")["id"]
        assert self.client.ask("accept", change=change, paths=["d"])["ok"]
        self.review = self.client.until("review")["seq"]
        self.since = len(self.client.events)
        self._begin_wait()

    def _held(self, reply):
        return lambda _request: (self._asked.set(), self._go.wait(), reply)[-1]

    def _begin_wait(self):
        if self.state in ("model", "compaction"):
            self._go.clear()
            self.desk.cleanup.callback(self._go.set)
        if self.state in ("command", "check"):
            self.pause.hold()
        if self.state == "compaction":
            self.began = self.client.send("compact")
        elif self.state != "idle":
            self.client.send("message", text="On.")
        if self.state in ("model", "compaction"):
            wait_for(self._asked.is_set, "the model's request")
        elif self.state == "gate":
            self.gate = self.client.until("approval", self.since)["seq"]
        elif self.state != "idle":
            self.client.until("output", self.since)

    def end_wait(self):
        self._go.set()
        self.pause.end()
        if self.state == "gate":
            assert self.client.ask("answer", gate=self.gate, decision="no")["ok"]

    def terminal(self):
        ours, theirs = pty.openpty()
        self.desk.cleanup.callback(os.close, ours)
        self.desk.cleanup.callback(os.close, theirs)
        os.write(ours, b"exit\n")
        return theirs

    def outcome(self, number):
        """What has become of a request while the wait goes on."""
        while True:
            for event in self.client.events:
                if event.get("request") == number and event["type"] == "deferred":
                    return LATER, event
                if event.get("request") == number:
                    return (NOW if event["ok"] else NO), event
            assert self.client.read()

    def settle(self):
        wait_for(lambda: not self.client.ask("status")["in_turn"], "the turn to end")


def send_every_request(desk, state):
    scene, deferred = Scene(desk, state), []
    client = scene.client
    scene.shown = client.ask("diff")
    for name, outcomes, fields in REQUESTS:
        number = client.send(name, **fields(scene))
        outcome, event = scene.outcome(number)
        assert outcome == outcomes[STATES.index(state)], f"{name} was {outcome}: {event}"
        deferred += [number] if outcome == LATER else []
        if state == "idle":
            scene.settle()
    answered = [event["request"] for event in client.events if event["type"] == "done"]
    assert not set(deferred) & set(answered) and (desk.read("a") is None) == bool(deferred)
    assert "Why quince?" in desk.belay("show", "trace", "--json", "--session", scene.session).out

    scene.end_wait()
    for number in deferred:
        assert client.until("done", request=number)["ok"], client.until("done", request=number)
    scene.settle()
    assert (desk.read("a"), desk.read("d")) == ("a\n", None)
    assert desk.git("log", "-1", "--format=%s") == "Add a\n"
    patch = desk.belay("diff", "--session", scene.session).out
    assert "+A sample" in patch and "+d" in patch and "+b" not in patch and "deleted" not in patch
    assert "Why quince?" in scene.server.requests[-1].text


def end_the_wait(desk, state, name):
    scene = Scene(desk, state)
    client = scene.client
    assert client.ask(name, **({"if_alone": False} if name == "stop" else {}))["ok"]
    if state == "compaction":
        assert client.until("done", request=scene.began)["exit_code"] == 130
    elif state != "idle":
        # Stopping leaves a gate to be answered later.
        waits = (name, state) == ("stop", "gate")
        assert client.until("end", scene.since)["status"] == ("waiting" if waits else "interrupted")
    scene.pause.end()
    if name == "interrupt":
        assert client.ask("verify")["ok"], "the interrupt outlasted its work"
        assert client.ask("stop", if_alone=False)["ok"]
    assert "stopped" in client.until("fatal")["error"]
    assert "+a" in desk.belay("diff").out


for _state in STATES:
    globals()[f"test_every_request_during_{_state}"] = \
        lambda desk, state=_state: send_every_request(desk, state)
    for _name in ENDING_REQUESTS:
        globals()[f"test_{_name}_during_{_state}"] = \
            lambda desk, state=_state, name=_name: end_the_wait(desk, state, name)


def test_the_table_has_every_request(desk):
    listed = (SOURCE / "docs/events.md").read_text().split("## Requests")[1]
    assert sorted(re.findall(r"(?m)^\| `(\w+)`", listed)) == \
        sorted([row[0] for row in REQUESTS] + ENDING_REQUESTS + ANSWERS_ON_COMMITS + FOR_A_TASK
               + WHOLE_ANSWERS + OF_TRIES)


def attached(desk, script, *args):
    """A detached session, and a screen's connection to it from before its first step."""
    go = threading.Event()
    server = desk.serve([lambda _request: go.wait() and script[0], *script[1:]])
    session = desk.detach(server, *args, task="Go.")
    client = Client(desk, session).attach()
    go.set()
    return client


def test_an_answer_on_commits_waits_for_a_command_and_is_for_what_was_shown(desk):
    for name in ANSWERS_ON_COMMITS:
        pause = Pause(desk)
        client = attached(desk, [sh(f"git branch {name}"), sh(f"{pause.command}; git tag later")],
                          *pause.options)
        client.until("output")
        number = client.send(name, commits=client.ask("commits")["commits"]["id"])
        client.until("deferred", request=number)
        pause.end()
        assert "moved on" in client.until("done", request=number)["error"]
        assert name not in desk.git("branch")


def test_an_accept_must_name_what_was_shown(desk):
    client = attached(desk, [sh("echo 1 >a; echo 1 >b")])
    client.until("end")
    shown = client.ask("diff")
    ids = [file_id(shown, "a"), file_id(shown, "b")]
    for fields in [{}, {"paths": ["a"]}, {"change": "unheard of"}, {"file_ids": ids},
                   {"change": shown["id"], "paths": []}, {"change": shown["id"], "hunk": 0},
                   {"change": shown["id"], "first_line": 0, "line_count": 1},
                   {"change": shown["id"], "path": "a"},
                   {"paths": ["a", "b"], "file_ids": ids[:1]}]:
        assert not client.ask("accept", **fields)["ok"], fields
    assert client.ask("run", command="echo 2 >b")["ok"]
    for fields in [{"change": shown["id"]}, {"paths": ["a", "b"], "file_ids": ids},
                   {"change": shown["id"], "hunk": 1}]:
        assert client.ask("accept", **fields)["exit_code"] == 1, fields
    assert (desk.read("a"), desk.read("b")) == (None, None)


def test_an_accept_leaves_what_came_later(desk):
    client = attached(desk, [sh("echo 1 >a")])
    client.until("end")
    shown = client.ask("diff")["id"]
    client.ask("run", command="echo 1 >late")
    assert "late" in client.ask("accept", change=shown)["text"]
    assert (desk.read("a"), desk.read("late")) == ("1\n", None)


def test_going_back_and_approving_name_their_objects(desk):
    client = attached(desk, [sh("echo 1 >a; echo 1 >b"),
                             tool("plan", tasks=[{"id": "t", "title": "T"}])])
    client.until("end")
    shown = client.ask("diff")
    client.ask("run", command="echo 1 >c")
    assert not client.ask("undo", record=shown["record"], files=True, conversation=False)["ok"]
    assert "moved on" in client.ask("sign_off", change=shown["id"])["error"]
    assert not client.ask("set_plan", approve=client.until("plan")["seq"] - 1)["ok"]
    client.ask("accept", change=shown["id"], paths=["a"])
    first = client.until("review")["seq"]
    client.ask("accept", change=shown["id"], paths=["b"])
    assert not client.ask("take_back", review=first)["ok"]
    assert desk.read("b") == "1\n" and "+++ b/c" in desk.belay("diff").out


@in_both_modes
def test_a_refusal_undoes_its_own_step_whatever_happened_since(desk):
    desk.commit({"keep": "precious\n", "tidy": "rm keep\n"})
    client = attached(desk, [sh("echo 1 >a"), sh("sh tidy")])
    gate = client.until("approval", after=True)
    assert client.ask("edit", path="a", file_id=file_id(client.ask("diff"), "a"),
                      **{"from": str(desk.project / "README.md")})["ok"]
    client.ask("answer", gate=gate["seq"], decision="no")
    client.until("end")
    patch = desk.belay("diff").out
    assert "precious" not in patch and "+A sample" in patch


@in_both_modes
def test_a_command_sees_what_the_user_saved_at_its_gate(desk):
    desk.commit({"notes": "1\n2\n3\n4\n5\n", "old": "x\n"})
    server = desk.serve([sh("sed -i s/1/one/ notes"),
                         tool("edit_file", path="notes", old_string="3", new_string="three")])
    desk.configure((desk.home / ".config/belay/config").read_text() + "[gates]\nmode = strict\n")
    # With no screen nothing watches the tree, so only the call itself can notice the edit.
    desk.belay("run", "--detach", *server.options, "Go.")
    desk.belay("wait", expect=4)
    desk.belay("approve")
    desk.belay("wait", expect=4)
    desk.write({"notes": "1\n2\n3\n4\n5\n3 again\n"})
    desk.belay("approve")
    desk.belay("wait")
    assert "three" not in desk.belay("diff").out, "it edited content that the user had replaced"


def test_a_check_runs_again_when_the_user_saved_during_it(desk):
    pause = Pause(desk)
    check = f"grep good mine && {{ {pause.command}; }}"
    for saved, code, status in ("bad\n", 1, "failed"), ("still good\n", 0, "verified"):
        pause.hold()
        desk.write({"mine": "good\n"})
        process = desk.start("run", "--json", *desk.serve([sh("echo 1 >a")]).options,
                             *pause.options, "--max-attempts", "1", "--check", check, "Go.")
        wait_for(lambda: any(pause.sign in event["text"]
                             for event in process.so_far().events("output")), "the check")
        desk.write({"mine": saved})
        pause.end()
        run = process.finish(code)
        assert run.status == status and run.events("check")[-1]["ok"] == (code == 0)


def test_an_earlier_check_runs_again_when_the_user_saved_during_a_later_one(desk):
    pause = Pause(desk)
    process = desk.start("run", "--json", *desk.serve([sh("echo 1 >a")]).options, *pause.options,
                         "--check", "test -e a", "--check", pause.command, "Go.")
    wait_for(lambda: any(pause.sign in event["text"]
                         for event in process.so_far().events("output")), "the second check")
    desk.write({"mine": "new\n"})
    pause.end()
    assert process.finish().status == "verified"


def test_what_came_while_the_model_thought_follows_its_reply(desk):
    go = threading.Event()
    client = attached(desk, [sh("echo 1 >a"), lambda _request: go.wait() and "All done."])
    desk.server.wait_for_request(2)
    assert client.ask("reject", change=client.ask("diff")["id"])["ok"]
    go.set()
    client.until("end")
    last_two = desk.server.requests[-1].texts()[-2:]
    assert last_two[0] == "All done." and "rejected this change" in last_two[1]


def test_a_message_outlasts_a_kill_during_a_command(desk):
    pause = Pause(desk)
    process = desk.start("run", "--json", *desk.serve([sh(pause.command)]).options, *pause.options,
                         "Go.")
    process.wait_for_event("output")
    desk.belay("say", "Mind the quince.")
    process.popen.kill()
    process.popen.wait()
    run = desk.run([], "--continue", task=None)
    assert run.server.requests[0].text.count("Mind the quince.") == 1


def test_a_message_during_the_last_check_is_worked_on(desk):
    pause = Pause(desk)
    process = desk.start("run", "--json", *desk.serve(["Done.", sh("echo 1 >late")]).options,
                         *pause.options, "--check", pause.command, "Go.")
    process.wait_for_event("output", id="check")
    desk.belay("say", "One more thing.")
    pause.end()
    assert process.finish().status == "verified" and "late" in desk.belay("diff").out


def test_a_plan_edited_at_the_gate_of_a_check_stands(desk):
    task = {"id": "t", "title": "T", "check": "rm README.md", "status": "done"}
    client = attached(desk, [tool("plan", tasks=[{"id": "t", "title": "Quince"}]),
                             tool("plan", tasks=[task])])
    gate = client.until("approval")
    source = client.ask("show", what="plan_source")["text"]
    assert client.ask("set_plan", text=source.replace("Quince", "Medlar"))["ok"]
    client.ask("answer", gate=gate["seq"], decision="yes")
    client.until("end")
    assert "Medlar" in client.ask("show", what="plan")["text"]


def test_interrupting_a_command_of_ones_own_spares_the_next_message(desk):
    client, pause = attached(desk, ["Hello."]), "trap '' TERM; echo paused; sleep 600"
    client.until("end")
    since = len(client.events)
    client.send("run", command=pause)
    client.until("output", since)
    client.send("interrupt")
    client.send("message", text="And the quince?")
    assert client.until("end", since)["status"] == "finished"


def test_wait_ends_when_the_message_that_it_waits_for_is_withdrawn(desk):
    client = attached(desk, ["Hello."])
    client.until("end")
    client.send("run", command="echo paused; sleep 600")
    client.until("output")
    client.ask("message", text="And the quince?")
    waiter = desk.start("wait", "--json")
    waiter.wait_for_event("status")
    client.ask("withdraw", through=10**9)
    assert waiter.finish().status == "finished"


def test_an_edit_of_the_plan_changes_only_what_was_edited(desk):
    task = {"id": "a", "title": "Quince", "check": "true\nfalse", "outputs": ["figs, dried"]}
    client = attached(desk, [tool("plan", tasks=[task])])
    client.until("end")
    source, since = client.ask("show", what="plan_source")["text"], len(client.events)
    assert client.ask("set_plan", text=source.replace("Quince", "Medlar"))["ok"]
    edited = client.until("plan", since)["tasks"][0]
    assert {key: edited[key] for key in task} == {**task, "title": "Medlar"}
    assert edited.get("check_by") != "user"


def test_verify_heeds_a_task_that_fails_the_users_check(desk):
    client = attached(desk, [sh("echo 1 >a"), "Done.",
                             tool("plan", tasks=[{"id": "t", "status": "done"}])],
                      "--check", "true", "--max-attempts", "1")
    client.until("end")
    assert client.ask("set_plan", text="[t]\ncheck = test -e mended\n")["ok"]
    since = len(client.events)
    client.ask("message", text="Go on.")
    assert client.until("end", since, status="failed")
    assert client.ask("verify")["status"] == "failed"
    assert client.ask("show", what="plan")["tasks"][0]["tries"] == 1
    desk.write({"mended": ""})
    assert client.ask("verify")["status"] == "verified"


def test_prove_runs_the_hooks_for_finishing(desk):
    desk.write({".gitignore": "untidy\n"})
    desk.configure("[hook lint]\nwhen = before_finish\nrun = echo Untidy; test ! -e untidy\n")
    client = attached(desk, [sh("echo 1 >a"), "Done."], "--check", "true")
    assert client.until("end", status="verified")
    desk.write({"untidy": ""})
    assert client.ask("prove", verify=False)["status"] == "failed"
