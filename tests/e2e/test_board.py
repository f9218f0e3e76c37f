"""The board shows every session as it is now, and a person can steer them all from it."""
import fcntl
import os
import re
import signal
import socket
import sqlite3
import time
from contextlib import closing, contextmanager
from pathlib import Path

from harness import Client, Pause, Reply, session_folder, sh, tool, wait_for
from harness.waiting import PATIENCE_S

SMALL = (80, 24)
LINES = "".join(f"line {n}\n" for n in range(1, 31))


def detach(desk, script, task, *args, **options):
    return desk.detach(script, *args, task=task, **options)


def entry(screen, task):
    """The two lines of the session with that task."""
    lines = screen.screen().split("\n")
    return next(("\n".join(lines[n:n + 2]) for n, line in enumerate(lines) if task in line), "")


def see(screen, task, *texts):
    wait_for(lambda: all(text in entry(screen, task) for text in (task, *texts)),
             f"{texts} beside {task}")


def select(screen, task):
    see(screen, task)
    screen.press("/")
    screen.wait_for("Search")
    screen.type(task)
    screen.press("Enter")
    screen.wait_until_gone("Search")
    see(screen, task, "›")


def confirm(screen, title, key="y"):
    """A key that follows another at once decides nothing, so it is pressed until it counts."""
    screen.wait_for(title)

    def is_decided():
        time.sleep(0.4)
        if title in screen.screen():
            screen.press(key)
            return False
        return True
    wait_for(is_decided, f"{title} to be answered")


def test_it_follows_sessions_and_answers_a_gate(desk):
    pause = Pause(desk)
    detach(desk, [sh(pause.command)], "Older work", *pause.options)
    screen = desk.open("board", size=SMALL)
    see(screen, "Older work", "running", "main", "run_command if")
    detach(desk, [Reply("It is outdated.", [sh("rm README.md")], usage={"cost": 0.25}),
                  Reply("Gone.", usage={"cost": 0.25})], "Remove it")
    see(screen, "Remove it", "waiting", "rm README.md", "$0.25")
    assert re.search(r"(?s)Needs you.*Remove it.*Working.*Older work", screen.screen())

    screen.type(" y")  # In one write, so the y is what a sentence would give.
    screen.wait_for("Approve deleting?", "At stake", "Press it again")
    screen.press("Down")
    screen.wait_for("said: It is outdated.")
    confirm(screen, "Approve deleting?")
    see(screen, "Remove it", "finished", "1 file −1", "$0.50")
    pause.end()
    see(screen, "Older work", "finished")
    assert desk.read("README.md")


def test_it_starts_tasks_shows_their_clash_and_lands_both(desk):
    desk.commit({"f": LINES})

    def model(request):
        if "conflict in f" in request.texts()[-1]:
            return sh("sed -i '/^[<=>]\\{7\\}/d' f")
        if request.texts("assistant"):
            return "Done."
        word, line = re.findall(r"Put (\w+) on (\d+)", request.text)[0]
        return sh(f"sed -i '{line}s/.*/{word}/' f")
    screen = desk.open("board", *desk.serve(then=model).options, "--check", "true", size=SMALL)
    screen.wait_for("no session yet")
    for task in "Put fig on 3", "Put plum on 3", "Put pear on 25":
        screen.press("n")
        screen.wait_for("A new task")
        screen.submit(task)
        screen.wait_until_gone("A new task")
        see(screen, task, "verified", "1 file +1 −1")
    see(screen, "Put fig", "same lines")
    assert "same lines" in entry(screen, "Put plum") and "same" not in entry(screen, "Put pear")

    for task in "Put fig", "Put pear", "Put plum":
        if task == "Put plum":
            wait_for(lambda: any("conflict in f" in r.text for r in desk.server.requests), "it")
            see(screen, task, "verified", "1 file +1 ")
        select(screen, task)
        screen.press("a")
        screen.wait_for("Accept it?", *(["the same lines at f:3", "+ fig"] * (task == "Put fig")))
        confirm(screen, "Accept it?")
        see(screen, task, "accepted")
        if task == "Put fig":
            wait_for(lambda: "›" not in entry(screen, "Put fig"), "the selection to move on")
    assert {"fig", "plum", "pear"} <= set(desk.read("f").split())
    assert "While you were away" not in desk.run(["Hello."]).err


def test_it_opens_a_session_sends_messages_and_drops(desk):
    pause = Pause(desk)
    asking = detach(desk, [sh("touch a"), "First.", "Second."], "Make a", "--check", "test -f a")
    its_model = desk.server
    desk.belay("wait", asking)
    dropped = detach(desk, [sh("touch b"), sh(pause.command)], "Make b", *pause.options)
    screen = desk.open("board", *its_model.options, "--check", "false")
    see(screen, "Make b", "run_command if", "1 file")
    see(screen, "Make a", "verified")
    desk.write({"README.md": "Edited.\n"})
    see(screen, "Make a", "stale")

    select(screen, "Make a")
    screen.press("m")
    screen.wait_for("A message for")
    screen.submit("And again")
    assert "And again" in its_model.wait_for_request(3).text
    see(screen, "Make a → And again", "verified")
    screen.press("Enter")
    screen.wait_for("Second.", "Context", "verified")
    screen.press("F7")
    see(screen, "And again", "this one", "›")

    select(screen, "Make b")
    screen.press("a")
    screen.wait_for("Its agent is still working", "No check is set")
    screen.press("n")
    screen.wait_until_gone("Accept it?")
    screen.press("x")
    screen.wait_for("Drop it?", f"--session {dropped}`")
    confirm(screen, "Drop it?")
    see(screen, "Make b", "dropped")
    wait_for(lambda: not any(row["open"] for row in desk.belay("sessions", "--json").json
                             if row["id"] == dropped), "its server to end")
    assert desk.belay("diff", "--session", dropped).out == "" and desk.read("b") is None
    desk.belay("undo", "--review", "--session", dropped)
    assert f"--session {dropped}` takes it back" in desk.belay("accept", "--session", dropped).err
    see(screen, "Make b", "accepted")
    screen.press("q")
    screen.wait_for("Second.", "Context")


def test_a_change_that_went_back_says_so_and_still_has_its_check(desk):
    pause = Pause(desk)
    session = detach(desk, [sh("touch a"), "Made.", sh(pause.command)], "Make a", *pause.options,
                     "--check", "! test -f b")
    desk.belay("wait", session)
    desk.write({"b": ""})
    screen = desk.open("board", size=SMALL)
    see(screen, "Make a", "stale")
    screen.press("a")
    confirm(screen, "Accept it?")
    see(screen, "Make a", "running", "sent back")
    screen.press("a")
    screen.wait_for("Its agent is still working", "if its checks")


def test_the_sheet_warns_of_conflict_markers(desk):
    desk.run([sh("printf '<<<<<<< ours\\na\\n=======\\nb\\n>>>>>>> theirs\\n' >f")], task="Merge")
    screen = desk.open("board", size=SMALL)
    see(screen, "Merge", "1 file")
    screen.press("a")
    screen.wait_for("Accept it?", "conflict markers to f")


def answer_on_the_board(desk, choices, typed):
    """Returns what the agent is told."""
    server = desk.serve([tool("ask_user", question="Which fruit?", choices=choices)])
    screen = desk.open(*server.options, "Pick one.")
    screen.wait_for("Which fruit?")
    screen.press("F7")
    see(screen, "Pick one.", "waiting")
    screen.press("Space")
    screen.wait_for(f"2. {choices[1]}")
    screen.press("y")
    screen.wait_for("number of a choice")
    screen.press(typed, "Enter")
    return server.wait_for_request(2).texts("tool")[-1]


def test_a_question_is_answered_by_number(desk):
    assert "Plums" in answer_on_the_board(desk, ["Figs", "Plums"], "2")


def test_a_number_that_is_a_choice_means_itself(desk):
    assert answer_on_the_board(desk, ["2", "Plums"], "2") == "2"


def test_it_lists_all_projects_and_sees_a_kill(desk):
    pause, other = Pause(desk), desk.home / "garden"
    desk.write({"seeds": "1\n"}, other)
    desk.run([sh("touch a")], task="In the shop \x1b[2J")
    screen = desk.open("board", size=SMALL)
    see(screen, "In the shop")
    detach(desk, [sh(pause.command)], "In the garden", *pause.options, cwd=other)
    desk.run([sh("touch b")], task="Later in the shop")
    see(screen, "Later in the shop")
    assert "garden" not in screen.screen()
    screen.press("p")
    see(screen, "In the garden", "running", "garden")
    desk.kill_servers()
    see(screen, "In the garden", "interrupted", "ended during its turn")
    screen.press("q")
    assert screen.wait_for_exit() == 0 and screen.restored


def orchard(pause, *names):
    """A model that plans a task for each fruit. The pear's waits for `pause`."""
    def answer(request):
        task = re.search(r"Your task: Grow a (\w+)", request.text)
        if request.texts("assistant"):
            return "Done."
        if not task:
            return tool("plan", tasks=[{"id": name[0], "title": f"Grow a {name}"}
                                       for name in names])
        return sh(f"touch {task[1]}") if task[1] != "pear" else Reply(
            "", [sh("touch pear"), sh("rm README.md"), sh(pause.command)])
    return answer


def test_tasks_show_below_their_lead_and_land_only_through_it(desk):
    pause = Pause(desk)
    screen = desk.open("board", size=SMALL)
    desk.belay("run", "--detach", *desk.serve(then=orchard(pause, "fig", "pear")).options,
               *pause.options, "--by-task", "--check", "test -f fig", "Plant")
    see(screen, "└ task f: Grow a fig", "joined")
    assert "1 file" not in entry(screen, "Grow a fig") and "Your task" not in screen.screen()
    see(screen, "Plant", "waiting", "rm README.md")
    screen.wait_for("1 needs you")
    screen.press("Space")
    confirm(screen, "Approve deleting?")
    see(screen, "Grow a pear", "run_command if", " file")
    see(screen, "Plant", "running", "task p")

    select(screen, "Grow a pear")
    assert "a accept" not in screen.screen()
    pear = entry(screen, "Grow a pear").split("\n")[1].split()[1]
    select(screen, "Plant")
    screen.press("x")
    confirm(screen, "Drop it?")
    see(screen, "Plant", "dropped")
    screen.wait_for("1 done")
    assert "one task of" in desk.belay("accept", "--verify", "--session", pear, expect=2).err
    assert desk.read("pear") is None


def test_each_try_has_its_own_tasks_below_it(desk):
    screen = desk.open("board", size=SMALL)
    desk.run(desk.serve(then=orchard(None, "fig")), "--tries", "2", "--by-task",
             "--check", "test -f fig", task="Plant")
    see(screen, "Plant", "ranked")
    screen.wait_for(", the best: Plant", "1 needs you")
    wait_for(lambda: screen.screen().count("joined") == 2, "both tasks")
    assert re.findall(r"(?<=\w) +└ (?:try \d|task f)", screen.screen()) == [
        "     └ try 1", "         └ task f", "     └ try 2", "         └ task f"]
    assert "same lines" not in screen.screen()


def test_a_key_drops_the_other_tries(desk):
    model = desk.serve(then=lambda request: "Done." if request.texts("tool") else sh("touch a"))
    desk.run(model, "--tries", "3", "--check", "test -f a", task="Plant")
    screen = desk.open("board", size=SMALL)
    for name in "try 1, the best: Plant", "try 2: Plant", "try 3: Plant":
        see(screen, name, "verified")
    screen.press("Down", "Down")
    see(screen, "try 2: Plant", "›")
    screen.press("D")
    confirm(screen, "Keep try 2, and drop the others?")
    for name in "try 1, the best: Plant", "try 3: Plant":
        see(screen, name, "dropped")
    see(screen, "try 2: Plant", "verified", "1 file")
    assert "D drop the rest" not in screen.screen()
    screen.press("Home")
    see(screen, "ranked", "›", "try 1 ranks first")
    screen.press("a")
    screen.wait_for("Accept it?", "Task      try 2")
    screen.press("n")
    screen.wait_until_gone("Accept it?")
    assert {row["name"]: row["status"] for row in desk.belay("sessions", "--json").json
            if "name" in row} == {"try 1": "dropped", "try 2": "verified", "try 3": "dropped"}
    desk.write({"README.md": "Edited.\n"})
    see(screen, "try 2: Plant", "stale")
    screen.press("q")
    screen.wait_for_exit()
    assert "verified" in desk.belay("verify", "--stale").out  # It takes only a try that is kept.


def test_accept_on_a_parent_is_for_the_best_try_and_says_when_that_needs_review(desk):
    desk.commit({"test_a.sh": "exit 1\n"})
    model = desk.serve(
        then=lambda request: "Done." if request.texts("tool") else sh("echo true >test_a.sh"))
    desk.run(model, "--tries", "2", "--check", "sh test_a.sh", task="Plant", expect=4)
    screen = desk.open("board", size=SMALL)
    see(screen, "try 1, the best: Plant", "needs review")
    see(screen, "ranked", "›")
    screen.press("a")
    screen.wait_for("Review it first", "try 1", "accept it in Diff", "Enter open")
    assert "y accept" not in screen.screen()


def test_a_check_does_not_make_old_work_recent(desk):
    session = desk.run([sh("touch a")], "--check", "true", task="Old").events("end")[0]["session"]
    with closing(sqlite3.connect(session_folder(desk, session).parents[1] / "journal.db")) as db:
        db.execute("UPDATE events SET json = json_set(json, '$.time',"
                   " json_extract(json, '$.time') - 4 * 86400000)")
        db.commit()
    desk.belay("verify")
    desk.open("board", size=SMALL).wait_for("Left pending days ago", "verified")


def test_a_server_that_hangs_is_marked_and_holds_nothing_up(desk):
    session = desk.run([sh("touch a")], task="Hung work").events("end")[0]["session"]
    (session_folder(desk, session) / "token").write_text("none")
    (session_folder(desk, session) / "socket").unlink(missing_ok=True)
    folder = os.open(session_folder(desk, session), os.O_PATH)
    desk.cleanup.callback(os.close, folder)
    screen = desk.open("board", size=SMALL)
    see(screen, "Hung work", "finished")
    with socket.socket(socket.AF_UNIX) as hung:
        hung.bind(f"/proc/self/fd/{folder}/socket")
        hung.listen()
        screen.press("Enter")
        see(screen, "Hung work", "does not answer")
        screen.press("n")
        screen.wait_for("A new task")
        screen.press("Escape")
        screen.wait_until_gone("A new task")
    screen.wait_until_gone("its server does not answer")
    see(screen, "Hung work", "finished")

    # With a beacon that says that it listens, nobody has to act on it first.
    project = session_folder(desk, session).parents[1]
    (session_folder(desk, session) / "socket").unlink()
    with socket.socket(socket.AF_UNIX) as hung, \
            open(project.parents[1] / f"live/{project.name}.{session}", "wb", 0) as beacon:
        hung.bind(f"/proc/self/fd/{folder}/socket")
        hung.listen()
        fcntl.lockf(beacon, fcntl.LOCK_EX)
        beacon.write(b'{"format": 1, "listens": true}')
        see(screen, "Hung work", "its server does not answer")


def test_a_suspended_server_is_named_at_once(desk):
    pause = Pause(desk)
    detach(desk, [sh(pause.command)], "Frozen work", *pause.options)
    screen = desk.open("board")
    see(screen, "Frozen work", "run_command if")
    for server in desk.session_servers():
        os.kill(server, signal.SIGSTOP)
        desk.cleanup.callback(os.kill, server, signal.SIGCONT)
    screen.press("S")
    screen.wait_for("Nothing was sent.", "which is suspended")
    see(screen, "Frozen work", "its server does not answer")


def test_a_silent_server_is_marked_without_being_acted_on(desk):
    pause, other = Pause(desk), desk.run([sh("touch a")]).events("end")[0]["session"]
    session = detach(desk, [sh(pause.command)], "Frozen work", *pause.options)
    client = Client(desk, session).attach(from_seq=1)
    client.until("call")
    server = client.socket.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED)  # Its first field.
    desk.cleanup.callback(os.kill, server, signal.SIGCONT)

    @contextmanager
    def suspended():
        """The journal is locked meanwhile, so that the server is not stopped with that lock."""
        with closing(sqlite3.connect(desk.stored("journal.db")[0], PATIENCE_S)) as journal:
            journal.execute("BEGIN IMMEDIATE")
            os.kill(server, signal.SIGSTOP)
            wait_for(lambda: "State:\tT" in Path(f"/proc/{server}/status").read_text(), "its stop")
        yield
        see(screen, "Frozen work", "its server does not answer")
        select(screen, "Frozen work")
        screen.press("Space")
        screen.wait_for("it is suspended or hangs")
        os.kill(server, signal.SIGCONT)
        screen.wait_until_gone("does not answer")
        screen.press("q")
        screen.wait_until_gone("Lately")

    with suspended():
        screen = desk.open("board", size=SMALL)
    with suspended():
        desk.belay("reject", "--session", other)


def test_an_open_sheet_follows_its_session_but_takes_no_answer_to_a_new_gate(desk):
    pause = Pause(desk)
    detach(desk, [sh(pause.command), sh("rm README.md")], "Watched work", *pause.options)
    screen = desk.open("board", size=SMALL)
    see(screen, "Watched work", "run_command if")
    screen.press("Space")
    screen.wait_for("Lately")
    pause.end()
    assert "y once" not in screen.wait_for("It now waits for you", "run_command rm README.md")
    screen.press("q")
    screen.wait_until_gone("Lately")
    screen.press("Space")
    screen.wait_for("Approve deleting?", "y once")
