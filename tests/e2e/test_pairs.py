"""Seven features, two at a time: a pair goes from a task to an accept, or is refused at once."""
import itertools
import json
import os
import re
import subprocess
import threading

from harness import sh, tool, wait_for
from harness.images import add_program, add_python, small_root
from harness.sshd import Sshd

CHECK = "for t in test_*.py; do python3 -BS $t || exit 1; done"
SPARE_FUNCTION = r"def half(a):\n    return a / 2\n"
# The weak model passes the project's one test, and the strong one brings a second.
WORK = {"weak": {"fix": "sed -i 's/a - b/5/' calc.py", "cover": "true"},
        "strong": {"fix": f"sed -i s/-/+/ calc.py; printf '{SPARE_FUNCTION}' >>calc.py",
                   "cover": "sed 's/2, 3/1, 2/; s/5/3/' test_add.py >test_more.py"}}


class Job:
    """The same for all pairs, but for how its features have it asked for and answered."""

    def __init__(self, desk, mode):
        self.desk, self.settings = desk, f"[workspace]\nmode = {mode}\n"
        self.goal, self.models, self.options = "Mend the sum.", ["strong"], []
        self.is_in_place = "true"  # The steps and the user's check begin with this command.
        self.by_task, self.last_steps, self.accept = False, [], "--verify"
        self.may_answer = threading.Event()
        desk.cleanup.callback(self.may_answer.set)
        desk.commit({"calc.py": "def add(a, b):\n    return a - b\n",
                     "test_add.py": "from calc import add\nassert add(2, 3) == 5\n"})

    def answer(self, request):
        self.may_answer.wait()
        steps = {name: sh(f"{self.is_in_place} && {{ {command}; }} && touch {name}-made")
                 for name, command in WORK[request.json["model"]].items()}
        if named := re.search(r"Your task: Make (\w+)", request.text):
            script = [steps[named[1]]]
        elif self.by_task:
            tasks = [{"id": name, "title": f"Make {name}", "check": f"ls {name}-made"}
                     for name in steps]
            script = [tool("plan", tasks=tasks), "Planned.", *self.last_steps]
        else:
            script = [*steps.values(), *self.last_steps]
        return (script[len(request.texts("assistant")):] or ["Done."])[0]

    def start(self, expect):
        desk, card = self.desk, self.desk.scratch("card.json")
        desk.configure(self.settings)
        card.write_text(json.dumps({"goal": self.goal, "candidate_model": self.models}))
        if "--detach" not in self.options:
            self.may_answer.set()
        return desk.belay("run", "--json", "--base-url", desk.serve(then=self.answer).url, "--card",
                          card, "--check", f"{self.is_in_place} && {CHECK}", *self.options,
                          expect=expect)

    def finish(self):
        run = self.start(expect=0)
        if "--detach" in self.options:
            self.detached = run.json["session"], self.desk.sessions()
            self.may_answer.set()
            run = self.desk.belay("wait", "--json", run.json["session"])
        self.run = run


# A feature prepares the job, yields, looks at the finished run, yields, and looks after the accept.

def detach(job):
    job.options += ["--detach"]
    yield
    session, listed = job.detached
    assert [row["status"] for row in listed if row["id"] == session] == ["running"], listed
    yield
    job.desk.wait_for_no_servers()


def tries(job):
    job.models.insert(0, "weak")
    job.options += ["--tries", "2"]
    yield
    best, other = job.run.events("tries")[-1]["ranking"]
    assert best["model"] == "strong" and other["status"] == "verified", (best, other)
    assert "Fails with the new tests of try 2." in other["why"], other
    assert "Dropped try 1" in job.desk.belay("tries", "--keep", "best").out
    yield
    assert not job.desk.belay("diff", "--commits", "--session", other["session"]).out


def by_task(job):
    job.by_task = True
    job.options += ["--by-task"]
    yield
    plan = job.desk.belay("show", "plan", "--json").json
    assert [task["status"] for task in plan] == ["verified", "verified"], plan
    for task in plan:
        trace = job.desk.belay("show", "trace", "--session", task["session"]).out
        assert set(re.findall(r"touch (\w+)-made", trace)) == {task["id"]}, trace
    yield


def proof(job):
    del job.desk.env["BELAY_PROOF"]
    yield
    trace = job.desk.belay("show", "trace").out
    assert "failed before · 1 of 2 changed lines ran\n  Never ran: calc.py:4." in trace, trace
    yield


def commits(job):
    job.goal += " Then commit."
    job.last_steps.append(sh("git add -A && git commit -qm Mend"))
    job.accept = "--commits"
    yield
    assert "branch main: 1 commit" in job.desk.belay("diff", "--commits", "--stat").out
    assert "Mend" not in job.desk.git("log", "--all")
    yield
    assert job.desk.git("log", "-1", "--format=%s %ae", "--name-only").split() == [
        "Mend", "test@example.org", "calc.py", "cover-made", "fix-made", "test_more.py"]
    assert job.desk.git("status", "--short") == ""
    job.desk.git("fsck", "--strict")


def image(job):
    root = small_root(job.desk)
    add_program(root, "git")
    add_python(root)
    (root / "bin/sed").symlink_to("busybox")
    job.options += ["--image", f"dir:{root}"]
    job.is_in_place = "grep -q quince /name"
    yield
    assert f"the image dir:{root}" in job.run.events("end")[-1]["reason"]
    yield


def ssh(job):
    sshd = Sshd(job.desk)
    job.settings += sshd.settings + "[gates]\nask_unknown = false\n"
    job.options += sshd.options
    job.is_in_place = 'test -n "$SSH_CONNECTION"'
    yield
    assert sshd.url in job.run.events("end")[-1]["reason"]
    yield
    wait_for(lambda: not os.listdir(sshd.far), "the copies on the other machine to go")


FEATURES = detach, tries, by_task, proof, commits, image, ssh
REFUSED = {(image, ssh): "name two places"}
IN_CI = {(detach, proof, "copy"), (tries, commits, "overlay"), (by_task, ssh, "copy"),
         (proof, image, "overlay"), (image, ssh, "overlay")}


def play(desk, mode, *features):
    job = Job(desk, mode)
    parts = [feature(job) for feature in features]

    def next_stage():
        for part in parts:
            next(part, None)

    next_stage()
    if features in REFUSED:
        assert REFUSED[features] in job.start(expect=2).err
        assert not desk.server.requests and desk.sessions() == []
        return
    job.finish()
    assert job.run.status == "verified" and desk.git("status", "--short") == ""
    next_stage()
    desk.belay("accept", job.accept)
    subprocess.run(["sh", "-c", f"ls fix-made cover-made test_more.py && {CHECK}"], check=True,
                   cwd=desk.project, env=desk.env, stdout=subprocess.DEVNULL)
    assert not desk.belay("diff").out and not desk.belay("diff", "--commits").out
    next_stage()


def add_test(first, second, mode):
    if os.environ.get("BELAY_PAIRS") == "all" or (first, second, mode) in IN_CI:
        name = f"test_{first.__name__}_and_{second.__name__}_in_{mode}_mode"
        globals()[name] = lambda desk: play(desk, mode, first, second)


for pair in itertools.combinations(FEATURES, 2):
    add_test(*pair, "overlay")
    add_test(*pair, "copy")
