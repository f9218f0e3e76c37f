"""Sessions are not lost when their project moves, or when old ones are pruned."""
import subprocess

from harness import sh, wait_for


def leave_work(desk, command="echo an hour >work"):
    desk.run([sh(command)])
    desk.wait_for_no_servers()


def move(desk, name, command="mv"):
    old, desk.project = desk.project, desk.home / name
    desk.project.parent.mkdir(exist_ok=True)
    subprocess.run([*command.split(), old, desk.project], check=True)
    return old


def test_sessions_follow_a_renamed_project(desk):
    leave_work(desk)
    old = move(desk, "renamed")
    old.symlink_to(desk.project)
    diff = desk.belay("diff")
    assert "+an hour" in diff.out and f"was at {old}" in diff.err
    assert "was at" not in desk.belay("accept", old / "work").err
    assert desk.read("work") == "an hour\n"


def test_sessions_follow_a_copy_only_once_the_original_is_gone(desk):
    leave_work(desk)
    old = move(desk, "copy", "cp -a")
    assert desk.belay("diff").out == ""
    subprocess.run(["rm", "-rf", old], check=True)
    assert "+an hour" in desk.belay("diff").out


def test_a_new_clone_is_only_told_of_the_old_sessions(desk):
    leave_work(desk)
    old = move(desk, f"elsewhere/{desk.project.name}", "git clone -q")
    subprocess.run(["rm", "-rf", old], check=True)
    diff = desk.belay("diff")
    assert diff.out == "" and str(old) in diff.err


def test_an_open_session_stays_where_it_is_until_it_ends(desk):
    server = desk.serve([sh("echo an hour >work"), sh("echo started; sleep 60")])
    process = desk.start("run", "--json", *server.options, "Go.")
    wait_for(lambda: "started" in str(process.so_far().events("output")), "the command to start")
    move(desk, "renamed")
    assert "will follow" in desk.belay("diff").err
    process.popen.terminate()
    process.finish(None)
    wait_for(lambda: "+an hour" in desk.belay("diff").out, "the sessions to follow")


def test_prune_spares_ignored_source_but_not_build_output(desk):
    desk.commit({".gitignore": "lib/\n__pycache__/\n"})
    leave_work(desk, "mkdir -p app/lib; echo source >app/lib/sums.py")
    leave_work(desk, "mkdir __pycache__; echo cache >__pycache__/a.pyc")
    assert desk.belay("diff").err == ""
    desk.belay("sessions", "--prune", "--days", "0")
    assert len(desk.sessions()) == 1
    desk.belay("accept", "--ignored")
    assert desk.read("app/lib/sums.py") == "source\n"
