"""`verified` holds for the user's files, in every place that says it."""
import ctypes
import json
import os
import select

from harness import in_both_modes, sh, wait_for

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


def test_a_pass_that_prints_failures_gets_a_warning(desk):
    counts = "Tests failed: 2", "10 failed", "1 failing", "Failures: 3"
    others = "Tests failed: 0; 0 failed; 2 xfailed; expected failures: 1; port:80 failed"
    checks = [*(f"echo '{text}'" for text in (*counts, others)), "echo 4 failed; seq 200"]
    run = desk.run([sh("touch a")], *(word for check in checks for word in ("--check", check)))
    warnings = [event["text"] for event in run.events("notice") if "exited with 0" in event["text"]]
    assert run.status == "verified" and [text.split('"')[1] for text in warnings] == list(counts)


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
    advice = desk.belay("diff").err
    assert "accept --install" in advice and "--ignored" not in advice
    assert "npm install" not in desk.belay("accept", "note", "--install").out
    run = desk.belay("accept")
    assert "`npm install`. New: b 2." in run.out and "--install" in run.err
    assert desk.read("node_modules/b/package.json") is None
    run = desk.belay("accept", "--install")
    assert "installed" in run.out and "is gone" not in run.out + run.err
    assert "New: b 2." in run.out and "--install" not in run.out + run.err
    assert desk.read("node_modules/b/package.json")
    assert "`npm install` succeeded." in desk.belay("show", "trace").out
    assert "installed" not in desk.belay("accept", "--install").out
    desk.belay("verify")


def test_the_screen_offers_the_install_for_the_packages_that_it_shows(desk):
    start_node(desk)
    server = desk.serve([sh(ask_for(a="1", b="2")), "Added."])
    screen = desk.open(*server.options, "Go.")
    screen.wait_for("Added.", "finished")
    screen.submit("/accept")
    screen.wait_for("Install outside the sandbox")
    desk.write({"package.json": json.dumps({"dependencies": {"a": "1", "b": "2", "c": "3"}})})
    screen.press("Down", "Enter")
    screen.wait_for("nothing was run")
    screen.submit("/install")
    screen.wait_for("Install outside the sandbox", "New: b 2, c 3.")
    screen.press("Down", "Enter")
    screen.wait_for("Ran `npm install`")
    assert desk.read("node_modules/c/package.json")


def test_an_install_that_fails_is_an_error(desk):
    start_node(desk)
    desk.run([sh(ask_for(a="latest"))])
    run = desk.belay("accept", "--install", expect=1)
    assert "ValueError" in run.out + run.err and "latest" in desk.read("package.json")


def statuses(desk):
    return {desk.sessions()[0]["status"],
            desk.belay("show", "report").out.split("\n")[0].split()[-1],
            desk.belay("show", "handoff").out.split("\n")[2].split()[-1].rstrip(".")}


def test_every_heading_goes_stale_together(desk):
    desk.commit({"a": "yes\n", "b": "1\n2\n3\n4\n5\n"})
    desk.run([sh("echo 6 >>b")], "--check", "grep -q yes a")
    assert statuses(desk) == {"verified"}
    desk.write({"a": "no\n"})
    assert statuses(desk) == {"stale"}
    desk.belay("verify", expect=1)
    assert statuses(desk) == {"failed"}
    desk.write({"a": "yes\n"})
    assert statuses(desk) == {"verified"}
    desk.write({"b": "0\n1\n2\n3\n4\n5\n"})
    assert statuses(desk) == {"stale"}
    desk.belay("verify")
    desk.belay("accept")
    assert statuses(desk) == {"verified"}
    desk.write({"b": "other\n"})
    assert statuses(desk) == {"accepted"}


def test_the_screen_goes_stale_past_the_watched_folders(desk):
    desk.configure("[workspace]\nwatched_folders = 1\n")
    desk.commit({"deep/er/a": "yes\n"})
    server = desk.serve([sh("echo 1 >b")])
    screen = desk.open(*server.options, "--check", "grep -q yes deep/er/a", "Go.")
    screen.wait_for("verified")
    desk.write({"deep/er/a": "no\n"})
    screen.wait_for("stale")
    assert statuses(desk) == {"stale"}
    desk.belay("accept")
    wait_for(lambda: "accepted" in screen.screen().split("\n")[0], "the header to say so")


def test_prune_removes_what_no_session_owns(desk):
    desk.run([sh("echo 1 >a")])
    sessions = next(desk.home.glob(".local/state/belay/projects/*/sessions"))
    desk.write({"0badf00d/workspace/copy/project/files/big": "x"}, sessions)
    desk.belay("sessions", "--prune", "--days", "0")
    assert len(list(sessions.iterdir())) == 1 and "+1" in desk.belay("diff").out


def test_a_first_check_has_its_files_read_while_the_model_thinks(desk):
    desk.commit({"data/rows.bin": b"\0rows"})
    libc, closed_after_reading = ctypes.CDLL(None), 0x10
    inotify = libc.inotify_init()
    desk.cleanup.callback(os.close, inotify)
    assert libc.inotify_add_watch(inotify, bytes(desk.project / "data/rows.bin"),
                                  closed_after_reading) >= 0

    def think(_):
        wait_for(lambda: select.select([inotify], [], [], 0)[0], "the file to be read")
        return sh("touch a")
    assert desk.run([think], "--check", "test -e a").status == "verified"
