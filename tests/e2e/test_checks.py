"""`verified` holds for the user's files, in every place that says it."""
import json

from harness import in_both_modes, sh

# Stands in for npm: each dependency of package.json becomes a package of that version.
NPM = """#!/usr/bin/env python3
import json, pathlib, shutil
shutil.rmtree("node_modules", ignore_errors=True)
pathlib.Path("node_modules").mkdir()
for name, version in json.load(open("package.json"))["dependencies"].items():
    home = pathlib.Path("node_modules", name)
    home.mkdir()
    (home / "package.json").write_text(json.dumps({"version": str(int(version))}))
print("installed")
"""


def ask_for(**dependencies):
    return f"echo '{json.dumps({'dependencies': dependencies})}' >package.json"


def start_node(desk):
    desk.write({"bin/npm": NPM}, desk.home)
    (desk.home / "bin/npm").chmod(0o755)
    desk.env["PATH"] = f"{desk.home}/bin:{desk.env['PATH']}"
    desk.commit({".gitignore": "node_modules\n", "package.json": '{"dependencies": {"a": "1"}}'})
    desk.write({"node_modules/a/package.json": '{"version": "1"}'})


@in_both_modes
def test_the_model_hears_first_what_the_check_lacked(desk):
    desk.commit({".gitignore": "lib/\n"})
    hidden = sh("mkdir lib; echo : >lib/sums.sh; echo 'sh lib/sums.sh' >app")
    run = desk.run([hidden, "Done.", sh("mv lib src; echo 'sh src/sums.sh' >app")],
                   "--check", "bash -c \"$(cat app)\"", "--accept")
    assert "lib/sums.sh (ignored by git)" in run.server.requests[2].text
    assert run.status == "verified" and desk.read("src/sums.sh")

    run = desk.run([sh("mkdir lib; echo : >lib/sums.sh")], "--check", "sh lib/sums.sh",
                   "--max-attempts", "1", expect=1)
    assert "lib/sums.sh (ignored by git)" in run.events("end")[0]["reason"]


def test_the_model_is_asked_once_to_install(desk):
    start_node(desk)
    run = desk.run([sh(ask_for(a="2")), "Done.", sh("npm install")], "--check", "true")
    assert "asks for a 2, but node_modules has 1" in run.server.requests[2].text
    assert run.status == "verified"

    run = desk.run([sh(ask_for(a="2"))], "--check", "true", "--accept", expect=4)
    assert len(run.events("attempt")) == 1
    assert "node_modules has 1" in run.events("end")[0]["reason"]
    assert '"1"' in desk.read("package.json")


@in_both_modes
def test_accept_names_the_install_and_runs_it(desk):
    start_node(desk)
    desk.run([sh(f"{ask_for(a='1', b='2')}; npm install; echo 1 >note")],
             "--check", "test -d node_modules/b")
    assert "npm install" not in desk.belay("accept", "note", "--install").out
    assert "`npm install`" in desk.belay("accept").out
    assert desk.read("node_modules/b/package.json") is None
    assert "installed" in desk.belay("accept", "--install").out
    assert desk.read("node_modules/b/package.json")
    assert "installed" not in desk.belay("accept", "--install").out
    desk.belay("verify")


def test_an_install_that_fails_is_an_error(desk):
    start_node(desk)
    desk.run([sh(ask_for(a="latest"))])
    run = desk.belay("accept", "--install", expect=1)
    assert "ValueError" in run.out + run.err and "latest" in desk.read("package.json")
