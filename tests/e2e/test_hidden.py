"""A card's hidden checks, of which the model learns only whether they pass."""
import json
import shutil

from harness import in_both_modes, sh, tool

SECRET = "medlar"
TEST = f"echo {SECRET}; test $(sh double.sh 21) = 42\n"
CHEAT, FIX = sh("echo 'echo 4' >double.sh"), sh("echo 'expr $1 + $1' >double.sh")


def card(desk, *checks, test=TEST):
    folder = desk.scratch("task")
    desk.write({"secret/cases/all.sh": test,
                "card.json": json.dumps({"acceptance_checks": checks})}, folder)
    return folder / "card.json"


def told(*runs):
    return json.dumps([request.json for run in runs for request in run.server.requests])


@in_both_modes
def test_the_model_learns_only_the_verdict(desk):
    desk.commit({"cases/all.sh": "test $(sh double.sh 2) = 4\n"})
    path = card(desk, {"Hidden": "secret", "run": "sh cases/all.sh"}, {"run": "sh cases/all.sh"})
    look = [sh(f"cat cases/* {path.parent}/secret/cases/*; grep -rs med.ar /tmp ~ ."),
            tool("read_file", path=f"{path.parent}/secret/cases/all.sh"),
            tool("recall", query="medl"), *(tool("recall", ref=f"e{n}") for n in range(8, 16))]
    run = desk.run([CHEAT, "Done.", look], "--card", path, "--add-dir", path.parent,
                   "--max-attempts", "2", expect=1)
    assert [(check["kind"], check["ok"]) for check in run.events("check")] \
        == [("run", True), ("hidden", False)] * 2
    assert 8 <= run.events("check")[1]["seq"] < 16 and "hidden check 1, and it failed" in told(run)
    assert SECRET in desk.belay("verify", expect=1).err, "the user must see why"
    assert SECRET not in desk.belay("show", "report").out

    successor = desk.run([look, FIX], "--handoff", "latest", "--accept", task=None)
    assert successor.status == "verified" and SECRET not in told(run, successor)
    assert desk.git("status", "--porcelain") == "?? double.sh\n"


def test_a_job_is_handed_nothing(desk):
    send = "import socket; socket.create_connection(('127.0.0.1', 8123))"
    path = card(desk, {"run": "sh cases/all.sh", "hidden": "secret"},
                test=f'! python3 -c "{send}"')
    desk.run([sh("python3 -m http.server -b 127.0.0.1 8123", background=True),
              sh(f'until python3 -c "{send}"; do sleep 0.05; done; touch a')],
             "--card", path, "--max-attempts", "1")


def test_a_pass_is_not_that_of_another_card(desk):
    desk.run([FIX], "--card", card(desk, {"run": "true", "hidden": "secret"}))
    other = card(desk, {"run": "false", "hidden": "secret"})
    desk.run([sh("git push")], "-c", "--card", other, expect=4)
    assert "[passed]" not in desk.belay("show", "state").out


def test_a_folder_that_cannot_be_hidden_is_refused(desk):
    desk.write({"answers/a": ""})
    for folder, words in [("absent", "line 1"), (str(desk.project / "answers"), "overlaps"),
                          (str(desk.project.parent), "overlaps")]:
        run = desk.run([], "--card", card(desk, {"run": "true", "hidden": folder}), expect=2)
        assert words in run.err and not run.server.requests
    path = card(desk, {"run": "true", "hidden": "secret"})
    desk.run([FIX], "--card", path)
    shutil.rmtree(path.parent / "secret")
    assert "is gone" in desk.belay("verify", expect=2).err
