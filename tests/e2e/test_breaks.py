"""belay is killed, or a write fails, at a chosen system call. docs/testing.md has the method.

As they stand, these tests break belay at a few named points. BELAY_BREAKS=kill:N makes N seeded
kills in each instead, and BELAY_BREAKS=fail[:REGEX] fails each kind of write in turn."""
import itertools
import os
import random
import re
import shutil
import traceback
from collections import Counter
from contextlib import contextmanager, suppress

from harness import Client, Desk, Skip, sh, tool
from harness.breaker import Broken, Point, points_of
from harness.embeddings import Embeddings
from harness.images import small_root, tar_of
from harness.sshd import Sshd, processes_of
from harness.waiting import wait_for

HOW, _, COUNT = os.environ.get("BELAY_BREAKS", "").partition(":")
SEED = int(os.environ.get("BELAY_SEEDS", "1").partition("-")[0])
MODES = "overlay", "copy"
# SQLite and git name some writes that fail without the reason, and belay passes their words on.
NAMED = "|unable to open database|fatal: .*(unable to|couldn't) (write|create|set)"
CAUSES = {"full": "space|disk is full" + NAMED, "io": "Input/output error|I/O error" + NAMED}


# The user's project

def files_of(root):
    """Every name, kind, executable bit and byte, but for .git and empty folders."""
    found = {}
    for entry in os.scandir(root):
        if entry.is_symlink():
            found[entry.name] = os.readlink(entry)
        elif entry.is_file():
            with open(entry, "rb") as file:
                found[entry.name] = entry.stat().st_mode & 0o100, file.read()
        elif entry.name != ".git" and (inside := files_of(entry)):
            found[entry.name] = inside
    return found


def differing(ours, theirs):
    return {name: (str(ours.get(name))[:80], str(theirs.get(name))[:80])
            for name in {*ours, *theirs} if ours.get(name) != theirs.get(name)}


def furnish(desk, mode, settings=""):
    """The user has staged, unstaged and untracked work, some of it in files that agents change."""
    desk.configure(f"[workspace]\nmode = {mode}\n{settings}"
                   "[gates]\nask_unknown = false\n[rules]\nallow = rm *\n")
    lines = "".join(f"{n}\n" for n in range(20))
    desk.commit({name: name + lines for name in ("a", "b", "c", "d/e", "d/f", "g/h/i")})
    desk.shell("sed -i 1s/^/staged/ a; git add a; sed -i 1s/^/unstaged/ b; echo mine >notes")


def after(desk, command):
    """The files as they would be if the user had run the command."""
    copy = desk.scratch("copy")
    shutil.copytree(desk.project, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    desk.shell(command, copy)
    return files_of(copy)


class Tally:
    """A long run goes on after a failure, and says at its end what it did."""

    def __init__(self):
        self.counts, self.failures = Counter(), 0

    @property
    def total(self):
        return sum(self.counts.values())

    @contextmanager
    def trial(self, describe):
        try:
            yield
        except Exception as failure:
            if not HOW or isinstance(failure, Skip):
                raise AssertionError(describe()) if isinstance(failure, AssertionError) else failure
            self.failures += 1
            text = "".join(traceback.format_exception(failure, limit=-1))[-900:]
            print(f"# FAILED {describe()}\n#   " + text.replace("\n", "\n#   "), flush=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if HOW:
            print(f"# {dict(self.counts)}, {self.failures} failed", flush=True)
        assert not self.failures


# Scenes that are played again from one stored state for each break

def play(desk, scene, *named):
    """`scene(desk, mode)` sets the desk up, and returns belay's arguments and a judge of what a
    broken run leaves. Each of `named` is a kind of break and a point."""
    if not HOW:
        return replay(desk, scene, MODES[0], Tally(), lambda _: named)
    tally, chance = Tally(), random.Random(SEED)

    def kills(log):
        points, goal = points_of(log), tally.counts["kill"] + int(COUNT) // len(MODES)
        # Each kind of point comes once before any comes twice.
        chance.shuffle(points)
        turns = Counter()
        points.sort(key=lambda point: turns.update([point.pattern]) or turns[point.pattern])
        for point in itertools.cycle(points):
            if tally.counts["kill"] == goal:
                return
            yield "kill", point

    def failures(log):
        points = [point for point in points_of(log) if not point.pattern.endswith(" socket")]
        for pattern, count in Counter(point.pattern for point in points).items():
            if pattern not in failed and re.search(COUNT, pattern):
                failed.add(pattern)
                for how in "full", "io":
                    if how == "io" or not re.search(" (rename|remove|truncate) ", pattern):
                        yield how, Point(pattern, chance.randint(1, count))

    failed = set()
    with tally:
        for mode in MODES:
            own = Desk()
            with own.cleanup:
                replay(own, scene, mode, tally, kills if HOW == "kill" else failures)


def replay(desk, scene, mode, tally, choose):
    args, judge = scene(desk, mode)
    stored, log = desk.scratch("home"), []
    desk.shell(f"chmod -R u+rwX ~; cp -a ~ {stored}")

    def run(how, point):
        desk.shell(f"cd /; chmod -R u+rwX ~; rm -r ~; cp -a {stored} ~")
        return broken.arm(how, point).start(*args).finish()

    broken = Broken(desk)
    if HOW:
        judge(run("kill", Point(nth=0)))
        log = broken.log
    for how, point in choose(log):
        with tally.trial(lambda: f"{mode}: {how} at {point}: {broken.broke_at}"):
            ended = run(how, point)
            assert broken.broke_at or HOW, "belay did not come to that point"
            tally.counts[how if broken.broke_at else "not reached"] += 1
            said = ended.err + ended.out[-3000:]
            assert ended.code < 128 or (how, ended.code) == ("kill", 137), (ended.code, said)
            if how == "io" and " remove the shop/" in (broken.broke_at or ""):
                # What belay or git could not remove is for the user to delete.
                with suppress(OSError):
                    os.unlink(desk.home / broken.broke_at.split(" ", 2)[2])
            judge(ended)
            assert how == "kill" or not ended.code or re.search(CAUSES[how], said), said[-600:]


def landing(desk, mode):
    """Two changes pass alone and fail together. One lands, and the other is checked again."""
    furnish(desk, mode)
    work = "echo 1 | tee -a a b >first; rm -r d; echo 2 >d"
    check = "--check", "! ls first second"
    other = desk.run([sh("echo 2 | tee -a c >second")], *check).session
    own = desk.run([sh(work)], *check).session
    before, landed = files_of(desk.project), after(desk, work)
    patches = {name: desk.belay("diff", "--session", name).out for name in (own, other)}
    args = "accept", "--verify", "--session", own

    def judge(ended):
        # The other session is the first to open, so it is the one to mend.
        assert desk.belay("diff", "--session", other).out == patches[other]
        files, pending = files_of(desk.project), desk.belay("diff", "--session", own).out
        assert (files, pending) in [(landed, "")] + [(before, patches[own])] * bool(ended.code)
        if pending:
            Broken(desk).start(*args).finish()
        assert Broken(desk).start("accept", "--verify", "--session", other).finish().code == 1
        assert files_of(desk.project) == landed
    return args, judge


def take(desk, mode):
    furnish(desk, mode)
    work = "echo 1 | tee -a b c >new; rm -r d"
    commit = ("git reset -q; sed -i 1s/unstaged// b; git add -A b c d new; git commit -qm one;"
              "git branch side; git tag v1; sed -i 1s/^/unstaged/ b")
    desk.run([sh(f"{work}; {commit}")])

    def state():
        return files_of(desk.project), desk.shell(
            "git for-each-ref refs/heads refs/tags; git ls-files -s; git cat-file -t HEAD;"
            "find .git -name '*.lock'")
    before, expected, taken = state(), after(desk, work), []

    def judge(ended):
        waiting = desk.belay("diff", "--commits", "--stat").out
        if waiting:
            assert ended.code and state() == before
            desk.belay("accept", "--commits")
        taken.append(state())
        assert taken[-1] == taken[0] and taken[0][0] == expected
        assert desk.shell("git status -s; git log --format=%s -1 side; git rev-list --objects "
                          "--all --quiet") == "M  a\n M b\n?? notes\none\n"
    return ("accept", "--commits"), judge


class Crew:
    """A model for any number of agents. Each appends 1, 2 and 3 to a file with its own name."""

    def __init__(self, desk, plan=()):
        self.desk, self.plan, self.ended_well = desk, plan, set()
        self.options = desk.serve(then=self.answer).options

    def answer(self, request):
        task = re.search(r"Your task: Make (\w+)", request.text)
        name, results = task[1] if task else request.json["model"], request.texts("tool")
        if self.plan and not task:
            is_planned = any("cut short" not in text for text in results)
            return "Planned." if is_planned else tool("plan", tasks=self.plan)
        self.ended_well |= set(re.findall(r"wrote (\w+ \d)", "".join(
            text for text in results if not re.search("cut short|belay|were dropped", text))))
        step = len(results) + 1
        return "Done." if step > 3 else sh(
            f"echo {step} >>{name}.log; printf 'wrote %s %d' {name} {step}")

    def judge_work(self, text, name):
        """No step ran twice, none that the model saw end is lost, and a break costs at most one."""
        steps = re.findall(r"^\+?(\d)$", text, re.M)
        assert steps == sorted(set(steps)) and len(steps) >= 2, (name, text)
        assert {step for step in "123" if f"{name} {step}" in self.ended_well} <= set(steps)

    def go_on(self, ended, args):
        """Resumes the session, or starts anew if its task was never stored. Returns its id."""
        row = next((row for row in self.desk.belay("sessions", "--json").json
                    if row["goal"] == "Go."), None)
        assert row or ended.code, "belay said that it had started, and the task is gone"
        if row and row["status"] == "verified":
            return row["id"]
        again = ("run", "--json", "--resume", row["id"], *self.options[:2]) if row else \
            [arg.replace("--detach", "--json") for arg in args]
        run = Broken(self.desk).start(*again).finish()
        assert run.code == 0 and run.status == "verified", run.err + run.out[-500:]
        return run.session


def turn(desk, crew, names, *options):
    before = files_of(desk.project)
    args = ("run", *crew.options, "--check", "ls *.log", *options, "Go.")

    def judge(ended):
        try:
            assert files_of(desk.project) == before
            desk.belay("accept", "--session", crew.go_on(ended, args))
            files = files_of(desk.project)
            for name in names:
                crew.judge_work(files.pop(f"{name}.log")[1].decode(), name)
            assert files == before
        finally:
            crew.ended_well.clear()
    return args, judge


def detached(desk, mode):
    furnish(desk, mode, "[landing]\nrecheck_hours = 0\n")
    return turn(desk, Crew(desk), ["scripted"], "--detach")


def tasks(desk, mode):
    furnish(desk, mode, "[landing]\nrecheck_hours = 0\n")
    plan = [{"id": name, "title": f"Make {name}", "check": f"ls {name}.log"}
            for name in ("apple", "berry")]
    return turn(desk, Crew(desk, plan), ["apple", "berry"], "--json", "--by-task")


def remote(desk, mode):
    sshd = Sshd(desk)
    furnish(desk, mode, f"{sshd.settings}[landing]\nrecheck_hours = 0\n")
    args, judge = turn(desk, Crew(desk), ["scripted"], "--json", *sshd.options)

    def judge_both_ends(ended):
        wait_for(lambda: not processes_of(sshd.home), "the other machine's processes to end")
        judge(ended)
    return args, judge_both_ends


def tries(desk, mode):
    furnish(desk, mode)
    crew, before, card = Crew(desk), files_of(desk.project), desk.scratch("card.json")
    card.write_text('{"goal": "Go.", "candidate_model": ["apple", "berry"]}')
    args = "run", "--json", *crew.options[:2], "--card", card, "--check", "ls *.log"

    def judge(ended):
        try:
            ranked = [event["ranking"] for event in ended.events("tries")]
            if not ranked or any(row["status"] != "verified" for row in ranked[-1]):
                parent = re.search(r'"session":"(\w+)"', ended.out)
                again = ("run", "--json", "--resume", parent[1], *crew.options[:2]) \
                    if ended.events("user") or ended.events("received") else args
                run = Broken(desk).start(*again).finish()
                assert run.code == 0, run.err + run.out[-500:]
                ranked = [event["ranking"] for event in run.events("tries")]
            assert sorted((row["model"], row["status"]) for row in ranked[-1]) == \
                [("apple", "verified"), ("berry", "verified")], ranked
            for row in ranked[-1]:
                crew.judge_work(desk.belay("diff", "--session", row["session"]).out, row["model"])
            assert files_of(desk.project) == before
        finally:
            crew.ended_well.clear()
    return args, judge


def hosts(desk, _mode):
    desk.belay("hosts", "--allow", "old.example")

    def judge(ended):
        listed = desk.belay("hosts").out
        assert "old.example" in listed and (ended.code or "new.example" in listed), listed
    return ("hosts", "--allow", "new.example"), judge


def vectors(desk, _mode):
    desk.run([tool("remember", fact="The car is in the barn.")])
    Embeddings(desk)

    def judge(_ended):
        desk.belay("recall", "--embed")
        assert "barn" in desk.belay("recall", "automobile").out
    return ("recall", "--embed"), judge


def image(desk, mode):
    """Half of an image must never pass for the whole."""
    furnish(desk, mode)
    tar = desk.scratch("root.tar")
    tar.write_bytes(tar_of({"last": "plum\n"}, small_root(desk)))
    options, before = ("--image", f"tar:{tar}"), files_of(desk.project)
    args = "run", "--json", *desk.serve(then="Done.").options, *options, "--check", "cat /last", "."

    def judge(_ended):
        assert files_of(desk.project) == before
        assert desk.belay(*args).events("check")[0]["output"].startswith("plum")
    return args, judge


def test_a_host_that_is_allowed(desk):
    play(desk, hosts, ("full", Point("hosts write */hosts.json*")))


def test_vectors(desk):
    play(desk, vectors, ("kill", Point("recall write */vectors.db*", 2)))


def test_an_image(desk):
    play(desk, image, ("full", Point("* write */images/*/last")))


def test_a_landing(desk):
    play(desk, landing, ("kill", Point("accept rename the shop/b")),
         ("full", Point("accept write the shop/.belay-*", 2)))


def test_a_take_of_commits(desk):
    play(desk, take, ("kill", Point("accept rename the shop/.git/refs/heads/side")),
         ("io", Point("accept create */unchecked/refs/heads/side")))


def test_a_detached_turn(desk):
    play(desk, detached, ("kill", Point("--serve create */store/*", 2)))


def test_tries(desk):
    play(desk, tries, ("kill", Point("run create */ledger.db", 2)))


def test_a_fork_that_fails_names_the_first_cause(desk):
    if HOW:
        raise Skip("the long runs of tries come to this point")
    replay(desk, tries, "copy", Tally(), lambda _: [("io", Point("run mkdir */.git/refs", 2))])


def test_tasks(desk):
    play(desk, tasks, ("kill", Point("run * */apple.log")))


def test_a_remote_step(desk):
    play(desk, remote, ("kill", Point("run * */scripted.log", 2)),
         ("kill", Point("run write */view-*/.belay-*", 3)))


def test_a_temporary_file_that_stays_is_named(desk):
    desk.run([sh("echo more >>README.md")])
    broken = Broken(desk).arm("io", Point("accept remove the shop/.belay-*"))
    ended = broken.start("accept").finish()
    left, = desk.project.glob(".belay-*")
    assert ended.code == 0 and left.name in ended.err + ended.out, ended


def test_a_change_of_model_keeps_one(desk):
    desk.run([])
    broken = Broken(desk).arm("kill", Point("run write */model*"))
    assert broken.start("run", "--continue", "--model", "other", "Go.").finish().code == 137
    kept, = desk.stored("model")
    assert "scripted" in kept.read_text()


# A random walk of reviews, in which the server that mends after one kill gets the next

class Walk:
    """A session with a seeded change, which is pending, accepted or rejected."""
    EDITS = ["echo 1 >>a", "sed -i 9d b", "rm c", "rm -r d; echo 2 >d", "chmod +x g/h/i",
             "mv g/h g/j", "mkdir -p k/l; echo 3 >k/l/m", "ln -s a n", "printf '\\0\\1' >o",
             "rm -f c; mkdir c; echo 4 >c/p", "seq 30 >q", "echo 5 >>README.md"]

    def __init__(self, desk, seed):
        self.desk, self.chance, mode = desk, random.Random(seed), MODES[seed % 2]
        self.settings = {("workspace", "mode"): mode, ("landing", "recheck_hours"): "0"}
        if mode == "copy":  # A review runs no command, and the sandbox is half the cost of a start.
            self.settings["sandbox", "confinement"] = "none"
        furnish(desk, mode, "[landing]\nrecheck_hours = 0\n")
        work = "; ".join(edit for edit in self.EDITS
                         if edit == self.EDITS[0] or self.chance.random() < 0.5)
        self.before, self.changed = files_of(desk.project), after(desk, work)
        self.session = desk.belay("run", "--detach", *desk.serve([sh(work), self.hold]).options,
                                  "Go.").out.strip()
        self.client = Client(desk, self.session).attach("script")
        self.version = self.client.version
        self.client.until("end")
        self.whole = self.client.ask("diff", use="name")["id"]
        assert self.client.ask("reject", change=self.whole)["ok"]
        self.none = self.client.ask("diff", use="name")["id"]
        self.state, self.doing = "rejected", "beginning"

    def hold(self, _request):
        """The turn lasts until the client is there, and so does the server."""
        wait_for(lambda: hasattr(self, "version"), "the client")
        return "Done."

    def next_move(self):
        """A request, the command for it, and the state to which it leads."""
        if self.state != "pending":
            review = self.client.ask("status")["last_review"]
            return ("take_back", {"review": review}), ("undo", "--review"), "pending"
        move = self.chance.choice(["accept", "accept", "reject"])
        return (move, {"change": self.whole}), (move,), f"{move}ed"

    def user_saves(self):
        text = f"{self.chance.random()}\n"
        self.desk.write({"notes": text})
        self.before["notes"] = self.changed["notes"] = 0, text.encode()

    def judge(self, *allowed):
        pending = self.client.ask("diff", use="name")["id"]
        states = {"pending": (self.before, self.whole), "accepted": (self.changed, self.none),
                  "rejected": (self.before, self.none)}
        found = files_of(self.desk.project), pending
        assert found in [states[name] for name in allowed], {
            name: (states[name][1] == pending, differing(states[name][0], found[0]))
            for name in allowed}
        self.state = next(name for name in allowed if states[name] == found)


def walks(desk, step, few, each):
    """`step(walk, tally, goal)` kills until the tally is at the goal. A walk has `each` kills."""
    if HOW == "fail":
        raise Skip("it only kills")
    seed, goal, walk = SEED, int(COUNT) if HOW else few, None
    with Tally() as tally:
        while tally.total < goal:
            own = Desk() if HOW else desk
            with tally.trial(lambda: f"seed {seed}, {walk and walk.doing}"), own.cleanup:
                walk = Walk(own, seed)
                step(walk, tally, min(goal, tally.total + each))
            seed += 1


def kill_servers(walk, tally, goal):
    desk, points, allowed = walk.desk, {}, [walk.state]
    walk.client.close()
    wait_for(lambda: not desk.session_servers(), "the first server to end")
    while True:
        broken = Broken(desk)
        walk.client = broken.serve(walk.session, walk.version, walk.settings)
        walk.judge(*allowed)
        if tally.total >= goal:
            walk.client.close()
            return broken.finish()
        (move, fields), _, target = walk.next_move()
        kind = move, walk.state
        # The first move of each kind is not broken, and shows how many points it has.
        nth = walk.chance.randint(1, points[kind]) if kind in points else 0
        walk.doing = f"{move} from {walk.state} at {nth}"
        broken.arm("kill", Point(nth=nth))
        walk.client.send(move, **fields)
        done = next((event for event in iter(walk.client.read, None) if event["type"] == "done"),
                    None)
        assert not done or done["ok"], done
        walk.client.close()
        broken.finish()
        points.setdefault(kind, len(broken.log))
        walk.doing += f": {broken.broke_at}"
        tally.counts[move] += bool(broken.broke_at)
        allowed = [target] if done else [walk.state, target]
        walk.user_saves()
        if broken.broke_at and tally.total < goal and walk.chance.random() < 0.3:
            mender = Broken(desk).arm("kill", Point("* */*", walk.chance.randint(1, 30)))
            mender.serve(walk.session, walk.version, walk.settings).close()
            mender.finish()
            walk.doing += f", then {mender.broke_at}"
            tally.counts["opening"] += bool(mender.broke_at)


def kill_clients(walk, tally, goal):
    servers, points = walk.desk.session_servers(), {}
    while tally.total < goal:
        _, command, target = walk.next_move()
        nth = walk.chance.randint(1, points[command]) if command in points else 0
        broken = Broken(walk.desk).arm("kill", Point(nth=nth)).start(*command)
        ended = broken.finish()
        points.setdefault(command, len(broken.log))
        walk.doing = f"{command} at {nth}: {broken.broke_at}"
        assert ended.code == (137 if broken.broke_at else 0), ended.err
        tally.counts[command[0]] += bool(broken.broke_at)
        # This waits its turn behind whatever the client had sent.
        walk.client.ask("installs")
        walk.judge(*[walk.state] * bool(ended.code), target)
        walk.client.events.clear()
    assert walk.desk.session_servers() == servers


def test_a_server_during_reviews(desk):
    walks(desk, kill_servers, few=6, each=50)


def test_a_client_during_reviews(desk):
    walks(desk, kill_clients, few=4, each=100)
