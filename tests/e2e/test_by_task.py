"""belay walks the plan, with a session for each task."""
import os
import re
import sqlite3
import threading
from collections import defaultdict
from contextlib import closing

from harness import Pause, in_both_modes, refusal, session_folder, sh, tool, wait_for


def task(name, check=None, after=(), **more):
    return {"id": name, "title": f"Make {name}", "depends_on": list(after),
            **({"check": check} if check else {}), **more}


class Team:
    """A model with a script for the lead and for each task. `asked` has the requests of each."""

    def __init__(self, desk, tasks, lead=(), **scripts):
        self.desk, self.asked = desk, defaultdict(list)
        self.scripts = {"lead": [tool("plan", tasks=tasks), "Planned.", *lead], **scripts}
        self.server = desk.serve(then=self.answer)

    def answer(self, request):
        named = re.search(r"Your task: Make (\w+)", request.text)
        name = named[1] if named else "lead"
        self.asked[name].append(request)
        script, step = self.scripts[name], len(request.texts("assistant"))
        turn = script[step] if step < len(script) else f"{name} is made."
        return turn(request) if callable(turn) else turn

    def plan(self):
        return {row["id"]: row for row in self.desk.belay("show", "plan", "--json").json}

    def statuses(self):
        return {name: row["status"] for name, row in self.plan().items()}

    def run(self, *args, **options):
        return self.desk.run(self.server, "--by-task", *args, **options)

    def start(self, *args):
        self.process = self.desk.start("run", "--json", *self.server.options, *args)
        return self.process

    def after_join(self, name, turn):
        """A turn that waits until a task has joined the view."""
        def wait(_request):
            wait_for(lambda: hasattr(self, "process"), "belay")
            self.process.wait_for_event("call", name="join", subject=f"task {name}: Make {name}")
            return turn
        return wait


def held(desk, turn):
    go = threading.Event()
    desk.cleanup.callback(go.set)
    return go, lambda _request: go.wait() and turn


@in_both_modes
def test_independent_tasks_run_side_by_side_and_join(desk):
    desk.commit({".gitignore": "*.env\nnode_modules\n", "old/file": "old\n", "tool": "true\n"})
    both = threading.Barrier(2)

    def meet(command):
        return lambda _request: (both.wait(60), sh(command))[1]
    install = "mkdir -p node_modules/p; for n in $(seq 300); do echo $n >node_modules/p/$n; done"
    team = Team(desk, [task("apple", "test -f a"), task("berry", "test -f b/b"),
                       task("compote", "test -s c", ["apple"], outputs=["c"]),
                       task("dish", None, ["compote", "berry"])],
                apple=[meet(f"echo a >a; echo key >a.env; chmod +x tool; {install}")],
                berry=[meet("mv old b; mv b/file b/b; ln -s b/b link")],
                compote=[sh("cat a a.env node_modules/p/300 >c")], dish=[sh("cat c link >d")])
    run = team.run("--check", "test -f d")

    assert run.status == "verified" and desk.read("d") is None
    assert team.statuses() == {"apple": "verified", "berry": "verified", "compote": "verified",
                               "dish": "done"}
    brief = team.asked["compote"][0].text
    assert "Tidy the shop" in brief and "apple is made." in brief
    assert not re.search("berry|dish|test -f d", brief) and len(team.asked["lead"]) == 2
    session = team.plan()["apple"]["session"]
    assert "chmod" in desk.belay("show", "trace", "--session", session).out
    assert not desk.belay("diff", "--session", session).out
    desk.belay("accept")
    assert desk.read("d") == "a\nkey\n300\nold\n" and not (desk.project / "old").exists()
    assert os.access(desk.project / "tool", os.X_OK)


def test_a_conflict_goes_back_to_the_agent(desk):
    desk.commit({"list": "start\n"})
    team = Team(desk, [task("apple", "grep apple list"), task("berry", "grep berry list")],
                apple=[sh(r"echo apple >>list; printf 'a\0' >blob; echo a >spot")])
    team.scripts["berry"] = [
        team.after_join("apple", sh(r"echo berry >>list; printf 'b\0' >blob; mkdir spot; >spot/b")),
        "Made.", "I leave the markers.", sh("sed -i '/^[<=>]/d' list")]
    team.start("--by-task", "--accept", "Go.").finish()

    told = team.asked["berry"][2].texts("user")[-1]
    assert "conflict with yours in list." in told and "yours in blob, spot/b, which" in told
    assert "a conflict is left in list" in team.asked["berry"][3].texts("user")[-1]
    assert (desk.read("list"), desk.read("blob"), desk.read("spot")) == (
        "start\nberry\napple\n", "a\0", "a\n")


def test_what_fails_once_merged_stays_out_and_blocks_only_its_dependants(desk):
    team = Team(desk, [task("apple", "test -f a && ! test -f c"),
                       task("berry", "test -f b && ! test -f a"), task("cherry", "test -f c"),
                       task("jam", "true", ["berry"]), task("pie", "test -f p", ["apple"])],
                apple=[sh("touch a")], pie=[sh("touch p")], jam=[sh("touch j")])
    team.scripts["berry"] = [team.after_join("apple", sh("touch b"))]
    team.scripts["cherry"] = [team.after_join("apple", sh("touch c"))]
    run = team.start("--by-task", "--accept", "--check", "test -f p", "Go.").finish(4)

    assert run.status == "needs_review" and desk.read("a") is None
    assert team.statuses() == {"apple": "verified", "berry": "blocked", "cherry": "blocked",
                               "jam": "todo", "pie": "verified"}
    assert "the check of task apple" in team.plan()["cherry"]["why"]
    assert re.findall(r"attempt (\d) of 3", team.asked["berry"][-1].text) == ["2", "3"]
    assert re.findall(r"diff --git a/(\w+)", desk.belay("diff").out) == ["a", "p"]
    board = desk.open("board", size=(80, 24))
    board.wait_for("needs review", "main · tasks berry, cherry")
    board.press("q")
    board.wait_for_exit()

    asked = len(team.server.requests)
    team.start("--continue").finish(4)
    assert len(team.server.requests) == asked
    team.start("--continue", "Try once more.").finish(4)
    assert "Task berry is blocked" in team.asked["lead"][-1].text
    assert "Try once more." in team.asked["berry"][-1].text


def test_a_kill_redoes_no_finished_task(desk):
    go, late = held(desk, "Made.")
    team = Team(desk, [task("apple", "test -f a"), task("berry", "test -f b"),
                       task("jam", "test -f j", ["apple", "berry"])],
                apple=[sh("echo a >>a")], berry=[sh("echo b >>b"), late], jam=[sh("cat a b >>j")])
    process = team.start("--by-task", "Go.")
    process.wait_for_event("call", name="join")
    wait_for(lambda: len(team.asked["berry"]) == 2, "berry's second step")
    process.popen.kill()
    wait_for(lambda: not desk.session_servers(), "the tasks' sessions to stop")
    berry = process.wait_for_event("child", task="berry")["child"]
    assert "The belay that ran it ended" in desk.belay("show", "trace", "--session", berry).out

    go.set()
    team.start("--continue", "--accept").finish()
    assert desk.read("j") == "a\nb\n" and len(team.asked["apple"]) == 2


def test_a_crash_is_restarted_and_a_provider_error_stops_only_its_task(desk):
    def crash(_request):
        team.scripts["apple"] = [sh("touch a")]
        folder = session_folder(desk, team.process.wait_for_event("child", task="apple")["child"])
        desk.kill_servers(holding=folder / "lock")
        return "Never heard."
    team = Team(desk, [task("apple", "test -f a"), task("berry", "test -f b")],
                apple=[crash], berry=[refusal(400, "No berries today.")])
    run = team.start("--by-task", "Go.").finish(5)

    assert re.match("Task berry: .*No berries", run.events("end")[-1]["reason"])
    assert team.statuses() == {"apple": "verified", "berry": "todo"}
    team.scripts["berry"] = [sh("touch b")]
    team.start("--continue").finish()


def test_gates_of_checks_and_of_tasks_reach_the_user(desk):
    desk.configure("[rules]\nask = grep\n")
    team = Team(desk, [task("apple", "grep a a")], apple=[sh("echo a >a; rm README.md")])
    assert team.run(expect=4).events("approval")[0]["subject"] == "grep a a"
    desk.belay("approve")
    assert "task apple" in team.start("--continue").finish(4).events("approval")[0]["reason"]
    desk.belay("approve")
    team.start("--continue", "--accept").finish()
    assert desk.read("a") == "a\n" and desk.read("README.md") is None


def test_the_user_edits_and_switches_branch_meanwhile(desk):
    desk.commit({"list": "1\n2\n3\n4\n5\n6\n7\n8\n9\n"})

    def edit(_request):
        desk.commit({"list": desk.read("list").replace("5", "five")})
        return sh("sed -i s/9/nine/ list")

    def leave(_request):
        desk.git("checkout", "-q", "other")
        return sh("cp list copy")
    desk.git("branch", "other", "HEAD~")
    desk.configure("[agent]\nmax_tasks = 1\n")
    team = Team(desk, [task("apple", "grep one list"), task("berry", "grep nine list"),
                       task("jam", "cmp list copy", ["berry"])],
                apple=[sh("sed -i s/1/one/ list")], berry=[edit], jam=[leave])
    assert team.run(expect=4).status == "waiting"

    desk.git("checkout", "-q", "main")
    desk.belay("accept")
    assert desk.read("copy") == desk.read("list") == "one\n2\n3\n4\nfive\n6\n7\n8\nnine\n"


def test_the_screen_shows_who_is_on_what(desk):
    pause = Pause(desk)
    go, late = held(desk, sh("touch b"))
    team = Team(desk, [task("apple", "test -f a"), task("berry", "test -f b")],
                apple=[sh(f"touch a; {pause.command}")], berry=[late])
    screen = desk.open(*team.server.options, *pause.options, "--mode", "plan", "Go.",
                       size=(160, 40))
    screen.wait_for("to approve", "finished")
    screen.submit("/by-task")
    screen.wait_for("0/2 by task")
    screen.submit("/plan approve")
    wait_for(lambda: team.asked["apple"] and team.asked["berry"], "both agents")
    plan = team.plan()
    screen.wait_for(f"{plan['apple']['session']} $ touch a", f"{plan['berry']['session']} thinking")

    screen.submit("Use ripe fruit.")
    wait_for(lambda: "ripe" in desk.belay("show", "trace").out, "the message")
    go.set()
    pause.end()
    screen.wait_for("2/2 by task")
    assert all("Use ripe fruit." in team.asked[name][-1].text for name in ("apple", "berry"))


def test_a_detached_run_leaves_the_commit_to_the_lead(desk):
    team = Team(desk, [task("apple", "test -f a")], lead=[sh("git add -A; git commit -qm Apple")],
                apple=[sh("touch a")])
    desk.belay("run", "--detach", "--by-task", *team.server.options, "Make it, and commit.")
    desk.belay("wait")
    desk.belay("accept", "--commits")
    assert desk.git("log", "-1", "--format=%s", "--name-only").split() == ["Apple", "a"]


def test_one_budget_covers_the_lead_and_its_tasks(desk):
    team = Team(desk, [task("apple", "test -f a"), task("berry", "test -f b")],
                apple=[sh("touch a")], berry=[sh("touch b")])
    assert team.run("--max-steps", "3", expect=3).status == "budget"
    assert len(team.server.requests) == 3
    team.start("--continue", "--max-steps", "20").finish()
    assert len(team.server.requests) == 6


def test_a_lead_that_waits_holds_no_slot(desk):
    desk.configure("[machine]\nmax_checks = 1\nmax_requests = 1\n[agent]\nby_task = true\n")
    team = Team(desk, [task("apple", "test -f a"), task("berry", "test -f b")],
                apple=[sh("touch a")], berry=[sh("touch b")])
    assert desk.run(team.server, "--check", "test -f a -a -f b").status == "verified"


def test_a_plan_that_came_first_has_its_checks_approved(desk):
    desk.configure("[rules]\nask = grep\n")
    tasks = [task("apple", "grep a a")]
    team = Team(desk, tasks, lead=["I will not ask."], apple=[sh("echo a >a")])
    desk.run(team.server, expect=4)
    team.start("--continue", "--by-task").finish(4)
    assert "Call plan" in team.asked["lead"][-1].text and not team.asked["apple"]
    assert "needs your approval" in team.plan()["apple"]["why"]


def test_a_hidden_check_is_hidden_from_tasks(desk):
    folder = desk.scratch("card")
    desk.write({"secret/all.sh": "test -f a # medlar\n", "card.json":
                '{"acceptance_checks": [{"run": "sh all.sh", "hidden": "secret"}]}'}, folder)
    look = sh(f"cat {folder}/card.json {folder}/secret/all.sh; touch a")
    team = Team(desk, [task("apple", "test -f a")], apple=[look, "Made.", look])
    run = team.run("--card", folder / "card.json", "--add-dir", folder)
    assert run.status == "verified"

    child = team.plan()["apple"]["session"]
    wait_for(lambda: not desk.session_servers(), "the sessions to close")
    with closing(sqlite3.connect(desk.stored("journal.db")[0])) as db, db:  # As a prune does.
        db.execute("DELETE FROM events WHERE session = ?", [run.events("end")[-1]["session"]])
    team.start("--resume", child, "--accept", "Look again.").finish()
    assert desk.read("a") is None, "a task's part was accepted by itself"
    results = team.asked["apple"][-1].texts("tool")
    assert len(results) == 2 and all("acceptance_checks" in result for result in results)
    assert "medlar" not in "".join(results)
