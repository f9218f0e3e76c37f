"""How much a pass proves, whether a failure is old, and that nobody waits for either."""
import os
import select
import signal

from harness import Client, in_both_modes, sh
from harness.waiting import PATIENCE_S

UNITTEST = "python3 -m unittest -q"
TESTS = """import unittest
from calc import add


class Calc(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(add(0, 0), 0)
"""
FIX = "sed -i 's/a - b/a + b/' calc.py"
NEW_TEST = "sed 's/test_zero/test_sum/; s/(0, 0), 0/(2, 3), 5/' test_calc.py >test_sum.py"
HALF = r"printf '\n\ndef half(a):\n    return a / 2\n' >>calc.py"


def calculator(desk):
    del desk.env["BELAY_PROOF"]
    desk.commit({".gitignore": "__pycache__/\n", "calc.py": "def add(a, b):\n    return a - b\n",
                 "test_calc.py": TESTS})


def proof_of(desk, command, *args, check=UNITTEST, expect=0):
    run = desk.run([sh(command)], "--check", check, *args, expect=expect)
    (proof,) = run.events("proof")
    assert proof["runs"] <= 3 and proof["seq"] < run.events("end")[0]["seq"]
    return proof


class Dial:
    """A check that says when it begins, and then exits with the next code that it is fed."""

    def __init__(self, desk, codes=""):
        folder = desk.scratch("dial")
        folder.mkdir()
        self._begun, self._codes = (self._pipe(desk, folder / name) for name in ("begun", "codes"))
        self.command = f"printf x >{folder}/begun; read code <{folder}/codes; exit $code"
        self.options = ["--add-dir", str(folder)]
        self.feed(codes)

    @staticmethod
    def _pipe(desk, path):
        os.mkfifo(path)
        pipe = os.open(path, os.O_RDWR)
        desk.cleanup.callback(os.close, pipe)
        return pipe

    def feed(self, codes):
        os.write(self._codes, "".join(f"{code}\n" for code in codes).encode())

    def wait_for_runs(self, count):
        for _ in range(count):
            assert select.select([self._begun], [], [], PATIENCE_S)[0], "the check did not run"
            os.read(self._begun, 1)

    def has_more_runs(self):
        return bool(select.select([self._begun], [], [], 0)[0])


def a_real_fix_with_a_spare_function(desk):
    calculator(desk)
    cache = desk.home / ".cache/go-build"
    desk.write({"users": "kept\n"}, cache)
    caches = "~/.cache/go-build ~/.cache/ccache"
    check = f"for c in {caches}; do cat calc.py >>$c/seen || exit; done; {UNITTEST}"
    proof = proof_of(desk, f"{FIX}; {NEW_TEST}; {HALF}; echo 'puts 1' >x.rb; echo o >>.gitignore",
                     check=check)
    assert (proof["before"], proof["lines"], proof["ran"]) == ("failed", 2, 1), proof
    assert proof["not_run"] == [{"path": "calc.py", "line": 6}] and proof["unknown_lines"] == 1
    assert (proof["tests"], proof["lost_tests"]) == (2, []) and "x.rb" in proof["why"][0]
    assert "failed before · 1 of 2 changed lines ran, 1 more" in desk.belay("show", "report").out

    look = desk.run([sh(f"cat calc.py test_*.py; for c in {caches}; do cat $c/seen; done")],
                    "--continue")
    seen = look.server.results[-1]
    assert seen.count("a + b") == 3 and "mkdir" not in seen and "a - b" not in seen, seen
    assert os.listdir(cache) == ["users"]


test_a_real_fix_is_proven_and_leaves_no_probe = in_both_modes(a_real_fix_with_a_spare_function)


def test_the_same_under_landlock(desk):
    desk.configure("[sandbox]\nconfinement = landlock\n")
    a_real_fix_with_a_spare_function(desk)


def test_a_test_that_stops_running_needs_review(desk):
    calculator(desk)
    skip = r"sed -i 's/    def test_zero/    @unittest.skip(1)\n&/' test_calc.py"
    for command in "touch unittest.py", f"{NEW_TEST}; {FIX}; {skip}":
        proof = proof_of(desk, command, "--accept", expect=4)
        assert proof["lost_tests"] == ["test_calc.py::Calc.test_zero"], proof
    assert desk.git("status", "--porcelain") == ""
    assert "no longer runs: test_calc.py::Calc.test_zero" in desk.belay("verify", expect=4).out

    desk.commit({"test_old.py": TESTS.replace("    def", "    @unittest.skip(1)\n    def")})
    proof = proof_of(desk, "mv test_calc.py test_moved.py")
    assert (proof["before"], proof["tests"], proof["lost_tests"]) == ("passed", 1, []), proof


def test_a_test_that_the_change_ends_half_way_is_lost(desk):
    calculator(desk)
    leave = r"sed -i 's/    return a - b/    %s\n&/' calc.py"
    desk.commit({"test_calc.py": TESTS.replace("0), 0", "1), 1")})
    proof = proof_of(desk, leave % "import os; os._exit(0)", expect=4)
    assert proof["lost_tests"] == ["test_calc.py::Calc.test_zero"], proof

    # An exit that a test expects costs none, nor does a helper that always skipped.
    desk.commit({"test_calc.py": TESTS + """
    def test_never(self):
        self.need_network()
        self.fail()

    def need_network(self):
        self.skipTest("no network")

    def test_exits(self):
        self.assertRaises((SystemExit, TypeError), add, None, 0)
"""})
    proof = proof_of(desk, leave % "import sys; a is None and sys.exit(2)")
    assert (proof["ran"], proof["tests"], proof["lost_tests"]) == (1, 2, []), proof


def test_tests_inside_a_source_file_run_on_its_old_code(desk):
    del desk.env["BELAY_PROOF"]
    desk.commit({"lib.rs": "fn add(a: u8, b: u8) -> u8 {\n    a - b\n}\n"})
    tests = r"printf '#[cfg(test)]\nmod tests {\n    #[test]\n    fn sum() { f(); }\n}\n' >>lib.rs"
    proof = proof_of(desk, f"sed -i 's/a - b/a + b/' lib.rs; {tests}",
                     check="grep -q 'a + b' lib.rs || ! grep -q 'fn sum' lib.rs")
    assert (proof["before"], proof["new_tests"], proof["lines"]) == ("failed", True, 1), proof


def test_a_linter_that_refuses_probes_fails_nothing(desk):
    calculator(desk)
    lint = "! grep -q '.\\{100\\}' calc.py"
    proof = proof_of(desk, f"{FIX}; {NEW_TEST}", check=f"{lint} && {UNITTEST}")
    assert proof["before"] == "failed" and "lines" not in proof and "linter" in proof["why"][0]

    proof = proof_of(desk, f"{FIX}; {HALF}", "--check", lint)
    assert (proof["lines"], proof["ran"], proof["unknown_lines"]) == (1, 1, 1), proof
    assert not proof["not_run"], "the check that failed might have run that line"


def test_a_flaky_or_hanging_run_gives_unknown(desk):
    calculator(desk)
    for codes in "0010", "0111":  # The check, the run with probes, and two more.
        dial = Dial(desk, codes)
        proof = proof_of(desk, FIX, *dial.options, check=dial.command)
        assert proof["before"] == "unknown" and "is flaky:" in " ".join(proof["why"]), proof
    desk.configure("[proof]\nmax_seconds = 1\n")
    proof = proof_of(desk, "echo >mended", check="test -e mended || sleep 600")
    assert proof["before"] == "unknown" and "did not end" in " ".join(proof["why"]), proof


def test_a_check_that_can_reach_a_service_is_proven_only_when_asked(desk):
    calculator(desk)
    folder = desk.scratch("service")
    folder.mkdir()
    desk.configure(f"[sandbox]\nsockets = {folder}\n")
    proof = proof_of(desk, FIX)
    assert (proof["partial"], proof["runs"], proof["before"]) == ("not_asked", 0, "unknown")
    assert "passed before too · 1 of 1 changed line ran" in desk.belay("verify", "--proof").err

    run = desk.run([sh("echo 1/0 >>calc.py")], "--check", UNITTEST, "--max-attempts=1", expect=1)
    assert [(row["result"], "ms" in row) for row in run.events("baseline")] == [("unknown", False)]


def test_an_old_failure_is_told_from_a_new_one_by_one_run(desk):
    for start, to_model, reason in (("1", "failed before your change", "failed before the change"),
                                    ("0", "passes without your change", "passed before the")):
        dial = Dial(desk, f"1{start}1")
        run = desk.run([sh("echo 1 >a"), "Done.", sh("echo 2 >a")], "--check", dial.command,
                       *dial.options, "--max-attempts", "2", expect=1)
        assert to_model in run.server.requests[-1].text
        assert reason in run.events("end")[0]["reason"] and not run.events("proof")
        dial.wait_for_runs(3)
        assert not dial.has_more_runs()


def test_an_old_failure_is_quoted_and_need_not_be_mended(desk):
    check = "seq 900; echo not ok 1; seq 900; false"
    run = desk.run([sh("echo 1 >a")], "--check", check, "--max-attempts", "2", expect=1)
    old = run.server.requests[-1].texts("user")[-1].split("Its output before your change:")[1]
    assert "not ok 1" in old and "fix it if it is your change's or the task's" in old


def test_an_edit_during_the_proof_is_checked_before_an_accept(desk):
    calculator(desk)
    dial = Dial(desk, "0")
    process = desk.start("run", "--json", *desk.serve([sh(FIX)]).options, *dial.options, "--accept",
                         "--check", dial.command, "--max-attempts", "1", "Fix it.")
    dial.wait_for_runs(2)
    desk.write({"README.md": "Edited.\n"})
    dial.feed("011")
    run = process.finish(expect=1)
    assert not run.events("proof") and "a - b" in desk.read("calc.py")


def test_an_interrupted_proof_accepts_nothing(desk):
    calculator(desk)
    dial = Dial(desk, "0")
    process = desk.start("run", "--json", *desk.serve([sh(FIX)]).options, *dial.options, "--accept",
                         "--check", dial.command, "Fix it.")
    dial.wait_for_runs(2)
    process.popen.send_signal(signal.SIGINT)
    assert process.finish(expect=130).events("proof")[0]["partial"] == "cut_short"
    assert "a - b" in desk.read("calc.py")


def test_the_screen_shows_a_pass_at_once_and_the_proof_makes_way(desk):
    desk.configure("[workspace]\nwarm_from_ms = 999999\n")  # No check may run twice.
    calculator(desk)
    dial = Dial(desk, "0")
    server = desk.serve([sh(f"{FIX}; echo 1 >a"), "Fixed.", "It adds.", sh("echo 2 >b"), "More."])
    screen = desk.open(*server.options, *dial.options, "--check", dial.command)
    screen.submit("Fix it.")
    screen.wait_for("verified · proving…")
    dial.wait_for_runs(2)
    client = Client(desk, desk.sessions()[0]["id"]).attach("follower", 1)

    # An accept stops the run, which then begins again.
    assert client.ask("accept", change=client.ask("diff")["id"], paths=["a"])["ok"]
    dial.wait_for_runs(1)
    assert not {"deferred", "proof", "end"} & {event["type"] for event in client.events}

    # A question ends it, and it is taken up after the answer.
    screen.submit("What does it do?")
    assert client.until("end")["status"] == "verified"
    assert client.until("proof")["partial"] == "cut_short"
    dial.feed("011")
    screen.wait_for("It adds.", "verified · failed before · 0 of 1 changed line ran")
    dial.wait_for_runs(3)

    # So does what needs an idle agent, whether a turn or a request began it.
    dial.feed("0")
    screen.submit("Go on.")
    dial.wait_for_runs(2)
    assert client.ask("run", command="true")["ok"]
    proving = client.send("prove", verify=False)
    dial.wait_for_runs(1)
    assert client.ask("reject", change=client.ask("diff")["id"], paths=["b"])["ok"]
    assert client.until("done", request=proving) and not dial.has_more_runs()


def test_diff_marks_the_lines_that_never_ran_and_asks_for_tests(desk):
    calculator(desk)
    server = desk.serve([sh(f"{FIX}; {NEW_TEST}; {HALF}; seq 60 >big"), "Fixed.", "I will."])
    screen = desk.open(*server.options, "--check", UNITTEST)
    screen.submit("Fix it.")
    screen.wait_for("verified · failed before · 1 of 2 changed lines ran")
    screen.press("F4")
    screen.wait_for("asks for tests")
    screen.press("G")
    screen.wait_until_gone("never ran")
    screen.press(")")
    rows = screen.wait_for("never ran").split("\n")
    assert ["+!    return a / 2" in row for row in rows if "never ran" in row] == [True]
    screen.press("+")
    screen.wait_for("The agent is asked")
    screen.press("F2")
    screen.wait_for("I will.")
    assert "never run these changed lines: calc.py:6." in server.requests[-1].text


@in_both_modes
def test_what_a_rebase_brings_is_not_the_change(desk):
    calculator(desk)
    desk.git("branch", "work")
    desk.commit({"calc.py": "def add(a, b):\n    return a + b\n", "news.py": "print('theirs')\n",
                 "test_sum.py": TESTS.replace("(0, 0), 0", "(2, 3), 5")})
    desk.git("switch", "-q", "work")
    desk.commit({"notes": "mine\n"})
    proof = proof_of(desk, f"git rebase main; {HALF}")
    assert (proof["before"], proof["lines"], proof["ran"]) == ("unknown", 1, 0), proof
    assert proof["not_run"] == [{"path": "calc.py", "line": 6}]
    report = desk.belay("show", "report").out
    assert "left out (2)" in report and "+def half" in report and "'theirs'" not in report, report
