"""The sandbox as a user meets it. tests/unit/test-sandbox.c holds it to each claim in each mode."""
import fcntl
import re
import socket
import urllib.request

from harness import in_both_modes, sh, tool, wait_for
from harness.modes import each_confined_mode, needs

SERVER = "exec python3 -m http.server --bind 127.0.0.1 0"
FETCH = ("python3 -c 'import urllib.request as r; "
         "print(r.urlopen(\"http://127.0.0.1:%s/page\").read())'")


def block_bubblewrap(desk):
    """As Docker and Ubuntu 24.04 do."""
    desk.write({"bin/bwrap": "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1\n"}, desk.home)
    (desk.home / "bin/bwrap").chmod(0o755)
    desk.env["PATH"] = f"{desk.home}/bin:{desk.env['PATH']}"


def test_doctor_names_the_cause_and_the_fix(desk):
    block_bubblewrap(desk)
    rows = desk.doctor()
    assert rows["sandbox"]["status"] != "ok" and rows["sandbox"]["fix"]
    assert "bwrap: No permissions" in rows["sandbox"]["detail"]
    assert rows["grammars"]["status"] == rows["state"]["status"] == "ok"

    desk.env.update(PATH="/nowhere", XDG_STATE_HOME=str(desk.project / "README.md"))
    text = desk.belay("doctor", expect=1).out
    assert "Install the package ripgrep" in text and "XDG_STATE_HOME" in text


def test_landlock_does_the_main_job(desk):
    block_bubblewrap(desk)
    needs(desk, "copy, Landlock")
    desk.write({"secret": "private"}, desk.home)
    run = desk.run([sh("echo made > made; git status --short"),
                    sh(f"cat '{desk.home}/secret'; echo x > '{desk.project}/direct'")],
                   "--check", "test -e made")
    assert run.status == "verified" and "?? made" in run.server.results[0]
    assert "private" not in run.server.results[1]
    assert desk.read("made") is None and desk.read("direct") is None
    desk.belay("accept")
    assert desk.read("made") == "made\n"


def assert_state_is_unreadable(desk, state, *options, settings=""):
    """No command, check or file tool reads this project's journal or another's token."""
    token = state / "belay/projects/other-1234/sessions/1/token"
    desk.write({token: "pass" "word", state / "beside": "visible"})
    look = (f"cat '{token}' '{state}'/belay/projects/*/journal.db; "
            f"grep -rs 'pass[w]ord' . '{state}'; cat '{state}/beside' .state/beside")
    for mode in each_confined_mode(desk, settings):
        run = desk.run([sh(look), tool("read_file", path=str(token)),
                        tool("search_files", pattern="pass[w]ord", path=str(state)),
                        tool("read_file", path=str(state / "beside"))],
                       *options, "--check", f"{look}; true")
        seen = [*run.server.results, run.events("check")[-1]["output"]]
        assert all("visible" in seen[i] for i in (0, 3, 4)), (mode, seen)
        assert not any("password" in text or "SQLite" in text for text in seen), (mode, seen)


def test_the_state_folder_is_unreadable_in_an_added_folder(desk):
    state = desk.home / ".local/state"
    assert_state_is_unreadable(desk, state, "--add-dir", desk.home)
    assert_state_is_unreadable(desk, state, settings="read_only = ~/.local/state\n")


def test_the_state_folder_is_unreadable_in_the_project(desk):
    desk.commit({".gitignore": ".state\n"})
    desk.env["XDG_STATE_HOME"] = str(desk.project / ".state")
    assert_state_is_unreadable(desk, desk.project / ".state")


def test_the_state_folder_cannot_be_named(desk):
    projects = desk.home / ".local/state/belay/projects"
    desk.run([])
    assert "kept from commands" in desk.run([], "--add-dir", projects, expect=2).err
    assert "journals" in desk.run([], cwd=projects, expect=2).err
    desk.configure(f"[sandbox]\nsockets = {projects}\n")
    assert "state folder" in desk.run([], expect=2).err


def test_an_added_folder_is_at_its_relative_path(desk):
    desk.write({"lib/a": "beside\n"}, desk.home)
    desk.write({"far/lib/b": "further\n"}, desk.root)
    look = "cat ../lib/a ../../far/lib/b && ! touch ../lib/new"
    for mode in each_confined_mode(desk):
        for beside in (desk.home / "lib", desk.home):
            run = desk.run([sh(look)], "--add-dir", beside, "--add-dir", desk.root / "far/lib",
                           "--check", look)
            assert "beside\nfurther" in run.server.results[0] and run.status == "verified", mode


def test_a_project_entered_through_a_link_keeps_that_path(desk):
    needs(desk, "no network")
    link = desk.home / "short"
    link.symlink_to(desk.project)
    desk.commit({"env/bin/tool": "#!/bin/sh\ncat $VIRTUAL_ENV/mark\n", "env/mark": "old"})
    (desk.project / "env/bin/tool").chmod(0o755)
    desk.env.update(PWD=str(link), VIRTUAL_ENV=f"{link}/env",
                    PATH=f"{link}/env/bin:{desk.env['PATH']}")
    for mode in each_confined_mode(desk):
        run = desk.run([sh("echo new > env/mark")], "--check", "tool | grep new", cwd=link)
        assert run.status == "verified", mode


def test_unconfined_commands_ask_first(desk):
    desk.configure("[sandbox]\nconfinement = none\n")
    run = desk.run([sh(f"touch '{desk.project}/direct'")], expect=4)
    assert run.status == "waiting" and desk.read("direct") is None


def test_a_job_serves_commands_and_the_user(desk):
    needs(desk, "no network")
    desk.write({"page": "first"})
    seen = []

    def script():
        yield sh(SERVER, background=True)
        yield sh("until grep -q ' 0A ' /proc/net/tcp; do sleep 0.05; done")
        while not (address := re.search(r"port (\d+); the user opens (\S+)",
                                        desk.server.results[-1])):
            yield [sh("sleep 0.2"), tool("job")]
        seen.append(urllib.request.urlopen(address[2] + "page").read())
        yield from [sh(FETCH % address[1]), tool("job", id=1, stop=True), tool("job", id=7)]

    *_, fetched, stopped, unknown = desk.run(script()).server.results
    assert seen == [b"first"] and "first" in fetched
    assert "ended" in stopped and "GET /page" in stopped and "no job 7" in unknown


def test_a_job_restarts_when_the_user_edits(desk):
    needs(desk, "overlay")
    desk.write({"page": "first\n"})

    def user_saves(_request):
        desk.write({"page.new": "second\n"})
        (desk.project / "page.new").rename(desk.project / "page")
        return sh("cat page; until grep -q second /tmp/seen; do sleep 0.05; done; cat /tmp/seen")

    run = desk.run([sh("cat page >> /tmp/seen; sleep 300", background=True),
                    sh("until test -s /tmp/seen; do sleep 0.05; done"), user_saves])
    assert "second\nfirst\nsecond\n" in run.server.results[2]
    assert "restarted" in run.server.requests[-1].text


@in_both_modes
def test_a_hidden_path_may_come_or_be_replaced_later(desk):
    needs(desk, "no network")
    desk.write({"docs/page": "page\n"}, desk.home)
    with open(desk.home / ".config/belay/config", "a") as config:
        config.write("[sandbox]\nhidden = keys/token; ~/docs/token\n")
    look = f"cat keys/token '{desk.home}'/docs/* 2>/dev/null; true"

    def user_saves(*folders):
        def turn(_request):
            for folder in folders:
                desk.write({"new": "quince\n"}, folder)
                (folder / "new").rename(folder / "token")
            return sh(look)
        return turn

    both = user_saves(desk.project / "keys", desk.home / "docs")
    run = desk.run([sh("true"), both, both, tool("read_file", path="keys/token"),
                    sh("sleep 300", background=True), user_saves(desk.home / "docs"), both],
                   "--add-dir", desk.home / "docs", "--check", look)
    results = run.server.results
    assert all("page" in results[n] for n in (1, 2, 5, 6)) and "is hidden" in results[3], results
    assert "quince" not in run.out, results


@in_both_modes
def test_a_hidden_path_restarts_a_job_only_to_be_covered(desk):
    needs(desk, "no network")
    desk.commit({".gitignore": "build/\n*.db\n"})
    desk.write({"build/page": "page\n", "rows.db": ""})
    desk.write({"docs/log": "", ".git-credentials": ""}, desk.home)
    with open(desk.home / ".config/belay/config", "a") as config:
        config.write("[sandbox]\nhidden = build/token; rows.db; ~/docs/token; ~/docs/log\n")
    # A copy does not get the new file of a build folder while a job runs, and so needs no cover.
    is_overlay = ("overlay" in (desk.home / ".config/belay/config").read_text()
                  and "overlay" in desk.doctor()["sandbox"]["detail"])

    def look(starts):
        return sh(f"until test $(cat /tmp/starts 2>/dev/null | wc -l) -ge {starts}; do "
                  "sleep 0.05; done; "
                  f"cat build/* rows.db '{desk.home}'/docs/* 2>/dev/null; "
                  "readlink /proc/self/ns/pid | cmp - /tmp/box && wc -l </tmp/starts")

    def script():
        yield sh("readlink /proc/self/ns/pid >/tmp/box; echo >>/tmp/starts; " + SERVER,
                 background=True)
        yield look(1)
        for path in desk.project / "rows.db", desk.home / "docs/log":
            with open(path, "a") as file:
                file.write("quince\n")
        desk.write({"new": "quince\n"}, desk.home)
        (desk.home / "new").rename(desk.home / ".git-credentials")
        yield look(1)
        desk.write({"docs/token": "quince\n"}, desk.home)
        yield look(2)
        desk.write({"build/token": "quince\n"})
        yield look(2 + is_overlay)

    results = desk.run(script(), "--add-dir", desk.home / "docs").server.results
    assert results[1:] == [f"page\n{starts}\n[exit code 0]"
                           for starts in (1, 1, 2, 2 + is_overlay)], results


def test_a_check_reaches_a_named_port(desk):
    needs(desk, "no network", "copy, Landlock")
    with socket.create_server(("127.0.0.1", 0)) as database:
        port = database.getsockname()[1]
        check = ("--check", f": < /dev/tcp/127.0.0.1/{port}", "--max-attempts", "1")
        assert desk.run([], *check, expect=1).status == "failed"
        desk.configure(f"[sandbox]\nports = {port}\n")
        assert desk.run([], *check).status == "verified"


def test_a_wrong_port_is_one_clear_line(desk):
    desk.configure("[sandbox]\nports = 5432, 6379\n")
    assert "semicolons" in desk.run([sh("true")], expect=2).err


def test_a_flood_is_stopped_and_the_run_goes_on(desk):
    needs(desk, "no network", "copy, Landlock")
    desk.configure("[sandbox]\nmax_output_mib = 8\n")
    run = desk.run([sh("yes | head -c 100M"), sh("echo after")])
    assert "max_output_mib" in run.server.results[0] and "after" in run.server.results[1]


def test_nothing_outlives_a_kill(desk):
    needs(desk, "no network", "copy, Landlock")
    desk.write({"shared/held": ""}, desk.home)
    hold = f"setsid flock -s '{desk.home}/shared/held' sh -c 'touch $0; sleep 300' %s & wait"
    server = desk.serve([sh(hold % "job", background=True), sh(hold % "command")])
    belay = desk.start("run", "--json", *server.options, "--add-dir", desk.home / "shared", "Hold.")

    def is_free():
        with open(desk.home / "shared/held") as held:
            try:
                return fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB) is None
            except BlockingIOError:
                return False

    wait_for(lambda: desk.stored("command"), "the command to start")
    assert not is_free()
    belay.popen.kill()
    wait_for(is_free, "the job and the command to end")
