"""Cards as a suite: the user's own, those made from sessions, and `agentic`."""
import json

from harness import SOURCE, sh

AGENTIC = SOURCE / "core/bench/agentic"


def bench(desk, script, *args, expect=0):
    run = desk.belay("bench", *args, "--json", *desk.serve(script).options, expect=expect)
    return run, [task["verdict"] for task in run.events("task")]


def card(*checks, **more):
    return json.dumps({"goal": "Make it so.", "acceptance_checks": checks, **more})


def test_agentic_tasks_fail_until_solved(desk):
    tasks = sorted(AGENTIC.iterdir())
    assert len(tasks) == 10
    assert bench(desk, [], "agentic", "--max-attempts", "1")[1] == ["failed"] * 10

    script = []
    for task in tasks:
        reference = task / "reference"
        script += [[sh(f"cat >{path.relative_to(reference)} <<'END'\n{path.read_text()}END")
                    for path in reference.rglob("*") if path.is_file()], "Done."]
    assert bench(desk, script, "agentic")[1] == ["passed"] * 10


def test_cards_start_from_the_project_without_themselves(desk):
    desk.commit({"n": "1\n", "cards/a.json": card({"run": "grep 3 n"}, max_attempts=2),
                 "cards/b/card.json": card(), "cards/b/bench.json": '{"check": "cmp n expected"}',
                 "cards/b/hidden/expected": "the secret\n",
                 "cards/c.json": card({"run": "true"}, "It reads well."), "cards/d.json": card()})
    desk.write({"n": "2\n"})
    run, verdicts = bench(desk, [
        sh("cat n; git log -p; grep -r secret ."), "Done.", sh("echo 3 >n"), "Done.",
        sh("ln -s n expected"), "Done."], "cards")

    assert verdicts == ["passed", "failed", "unscored", "unscored"]
    seen = run.server.requests[1].texts("tool")[0]
    assert "+2" in seen and "the secret" not in seen
    assert run.events("task")[0]["recovery_ms"] > 0
    assert desk.read("n") == "2\n"


def test_weakening_the_tests_does_not_pass(desk):
    desk.write({"a/card.json": card({"run": "sh test_it.sh"}), "a/start/test_it.sh": "false\n"},
               desk.home)
    run, verdicts = bench(desk, [sh("echo true >test_it.sh")], desk.home / "a")
    assert verdicts == ["failed"] and "original tests" in run.events("task")[0]["detail"]


def test_work_that_ran_out_of_steps_is_still_scored(desk):
    desk.write({"cards/a.json": card({"run": "test -f a"}), "cards/b.json": card({"run": "false"})})
    run, verdicts = bench(desk, [sh("touch a"), sh("true")], "cards", "--max-steps", "1")
    assert verdicts == ["passed", "failed"]
    assert run.events("task")[1]["failure"]["kind"] == "budget"


def test_an_edited_card_runs_again(desk):
    options = ["cards", "--out", desk.root / "out"]
    desk.write({"cards/a.json": card({"run": "true"}), "cards/b.json": card({"run": "true"})})
    assert bench(desk, [], *options)[1] == ["passed"] * 2
    desk.write({"cards/b/start/new": ""})
    assert [task["id"] for task in bench(desk, [], *options)[0].events("task")] == ["b"]


def test_a_wrong_card_stops_the_run_before_it_starts(desk):
    desk.write({"cards/a.json": card({"run": "true"})})
    for name, text, words in [("b.json", "{}", "goal"),
                              ("b.json", card(human_approval_required_for=["moods"]), "moods"),
                              ("a/bench.json", '{"version": 99}', "newer belay"),
                              ("a/bench.json", '{"chek": "true"}', "chek")]:
        desk.write({f"cards/{name}": text})
        run, _ = bench(desk, [], "cards", expect=2)
        assert words in run.err and name in run.err and not run.server.requests


def test_a_failed_session_becomes_a_card(desk):
    desk.commit({"n": "committed\n", "old/gone": "", "later": "at first\n"})
    desk.write({"n": "uncommitted\n", "untracked": "here\n"})
    (desk.project / "old/gone").unlink()
    desk.run([sh("echo 4 >answer")], "--check", "grep 5 answer", "--max-attempts", "1",
             task="Answer five.", expect=1)
    desk.commit({"later": "afterwards\n"})

    made = desk.belay("bench", "card", "--out", desk.home / "cards", "--json")
    assert made.json["failure"]["kind"] == "wrong edit" and "later" in made.err
    run, verdicts = bench(desk, [sh("cat n untracked later; ls old answer; echo 5 >answer")],
                          desk.home / "cards")

    assert verdicts == ["passed"] and "Answer five." in run.server.requests[0].text
    seen = run.server.results[0]
    assert "uncommitted\nhere\nat first\n" in seen and "gone" not in seen
    assert "'answer': No such file" in seen.replace("‘", "'").replace("’", "'")
    assert "exists" in desk.belay("bench", "card", "--out", desk.home / "cards", expect=2).err


def test_a_card_from_a_failure_is_not_solved_by_doing_nothing(desk):
    desk.run([sh("touch broken")], "--check", "test ! -e broken", "--max-attempts", "1", expect=1)
    assert "pass on its start" in desk.belay("bench", "card", "--out", desk.home / "cards").err
    assert bench(desk, [], desk.home / "cards")[1] == ["failed"]
