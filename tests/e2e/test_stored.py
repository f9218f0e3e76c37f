"""What a release stored must open whole in every later one."""
import hashlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import mcp_server
from harness import SOURCE, refusal, sh, tool
from harness.cloud import Cloud
from harness.images import small_root


def unpack_release(desk):
    """Gives the desk what tests/fixtures/make-stores packed. Returns the project's state folder."""
    desk.belay("hosts", "--allow", "example.org")
    own = next(desk.home.glob(".local/state/belay/projects/*"))
    subprocess.run(["tar", "--extract", "--same-permissions", "--xattrs", "--xattrs-include=user.*",
                    "--file", SOURCE / "tests/fixtures/stores-f9e3b8b.tar.gz"],
                   cwd=desk.root, check=True)
    for packed, place in ("project", desk.project), ("state", own.parents[1]):
        shutil.rmtree(place)
        (desk.root / packed).rename(place)
    return (own.parent / "shop").rename(own)


def add_mcp_server(desk):
    server = {"command": sys.executable, "args": [mcp_server.__file__]}
    desk.write({".config/belay/mcp.json": json.dumps({"mcpServers": {"s": server}})}, desk.home)


def make_newer(path):
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA user_version = 99")
        return
    version = r'("version":\s*|"format":\s*|format = |belay origin |belay trust )1\b'
    text, count = re.subn(version, r"\g<1>99", path.read_text())
    assert count == 1, f"{path.name} has no version"
    path.write_text(text)


def all_bytes(folder):
    """SQLite's two side files come and go with any reader."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return {path: path.read_bytes() for path in paths
            if path.is_file() and not path.name.endswith(("-wal", "-shm"))}


def test_a_journal_of_format_1_opens_whole(desk):
    desk.commit({"old/rows": "1\n"})
    desk.belay("run", *desk.server.options, "Make the state folder.")
    state = next(desk.home.glob(".local/state/belay/projects/*"))
    shutil.rmtree(state)
    state.mkdir()
    shutil.copyfile(SOURCE / "tests/fixtures/journal-1.db", state / "journal.db")
    with closing(sqlite3.connect(state / "journal.db")) as db, db:
        # As after a search by that release, whose index holds words and not their stems.
        db.execute("UPDATE indexed SET last = (SELECT max(id) FROM events)")

    plan = desk.belay("show", "plan", "--json").json
    assert [(task["id"], task["status"]) for task in plan] == [("look", "verified"),
                                                               ("tidy", "todo")]
    fact, = desk.belay("show", "state", "--json").json
    assert (fact["fact"], fact["status"]) == ("The README has one line.", "sourced")

    desk.belay("approve")
    run = desk.run([tool("recall", query="quinces")], "-c", "--accept", task=None)
    assert "Tidy the shop." in run.server.requests[0].text
    assert "5000: quince" in run.server.results[-1]
    assert run.status == "verified" and desk.read("old/rows") is None
    with closing(sqlite3.connect(state / "journal.db")) as db:
        # The release can still open it, for someone who goes back or has both installed.
        assert db.execute("PRAGMA user_version").fetchone() == (1,)


def test_the_releases_sessions_open_whole(desk):
    state = unpack_release(desk)
    sessions = {row["goal"]: row["id"] for row in desk.sessions()}
    for mode in "overlay", "copy":
        session = "--session", sessions[f"Turn it, by {mode}."]
        assert desk.belay("diff", *session).out == (desk.root / f"{mode}.diff").read_text()
        assert "The quince is ripe." in desk.belay("show", "state", *session).out
        desk.belay("deny", *session)
        model = state / "sessions" / session[1] / "model"
        server = desk.serve([sh("cat out/o ~/note")])
        model.write_text(re.sub("http://.*", server.url, model.read_text()))
        run = desk.belay("run", "--json", "--resume", session[1])
        assert run.status == "verified" and f"Turn it, by {mode}." in server.requests[0].text
        assert "built\nkept" in server.results[-1]
        desk.belay("undo", "--to", "3", *session)
        desk.belay("accept", *session)
        texts = [desk.read(name) for name in ("a", "link", "moved", "gone", "last", "dir/b")]
        assert texts == ["two\n", "two\n", "x\n", None, None, "b\n"], (mode, texts)
        assert (desk.project / "dir/b").stat().st_mode & 0o100
        desk.git("reset", "-q", "--hard")
        desk.git("clean", "-qfd")


def test_a_restored_session_leaves_the_users_later_work(desk):
    unpack_release(desk)
    desk.git("rm", "-q", "README.md")
    desk.commit({".gitignore": "out/\n*.log\n"})
    for row in desk.belay("sessions", "--json").json:
        mode = re.fullmatch(r"Turn it, by (\w+)\.", row["goal"])
        if mode:
            diff = desk.belay("diff", "--session", row["id"])
            assert diff.out == (desk.root / f"{mode[1]}.diff").read_text(), diff.out
            assert "restored" in diff.err or mode[1] == "overlay", diff.err


def test_the_releases_other_stores_are_read(desk):
    shared, server = unpack_release(desk).parents[1], desk.serve([sh("rm gone")])

    def renewed(path):
        """A window and a catalogue expire, and each is found by a hash of its server's place."""
        return re.sub(r'("time"|"saved"):\d+', rf"\1:{int(time.time())}", path.read_text())
    digest = hashlib.sha256(server.url.encode()).hexdigest()[:16]
    windows, catalogue = shared / "windows.json", next(shared.glob("mcp/*"))
    windows.write_text(re.sub(r"\w+ scripted", f"{digest} scripted", renewed(windows)))
    stored = renewed(catalogue).replace("linger", "only_stored")
    catalogue.unlink()
    add_mcp_server(desk)
    run = desk.run(server)
    assert run.events("model")[0]["window"] == 23456
    assert run.events("result")[0]["ok"] and not run.events("approval"), "the rule is lost"
    next(shared.glob("mcp/*")).write_text(stored)
    assert "s__only_stored" in desk.run([]).server.requests[0].tools

    report = desk.belay("bench", "report", "--json", desk.root / "bench").events("summary")[-1]
    assert [(model["model"], model["passed"]) for model in report["models"]] == [("scripted", 1)]
    terminal = desk.open(*desk.server.options)
    terminal.wait_for("ready")
    terminal.press("Up")
    terminal.wait_for("Water the medlar.")


def test_a_newer_store_is_refused_and_left_whole(desk):
    desk.belay("hosts", "--allow", "example.org")
    add_mcp_server(desk)
    desk.run([sh("echo 1 >a"), sh("rm README.md")], "--add-dir", desk.root, expect=4)
    desk.belay("approve", "--always")
    state = next(desk.home.glob(".local/state/belay/projects/*"))
    session, shared = next(state.glob("sessions/*")), state.parents[1]

    for path in (state / "journal.db", state / "allowed.json", state / "hosts.json",
                 session / "workspace/ledger.db", session / "folders", session / "model"):
        with closing(sqlite3.connect(path if path.suffix == ".db" else ":memory:")) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        old = path.read_bytes()
        make_newer(path)
        newer, run = path.read_bytes(), desk.run([], "--continue", task=None, expect=None)
        said = run.out + run.err
        assert run.code and "newer belay" in said and path.name in said, (path, said)
        assert path.read_bytes() == newer, path
        path.write_bytes(old)

    # belay can do without these.
    desk.write({"history.json": '{"version":1}'}, state)
    desk.write({"windows.json": '{"version":1}'}, shared)
    paths = [state / "origin", state / "history.json", shared / "windows.json",
             *shared.glob("mcp/*")]
    for path in paths:
        make_newer(path)
    newer = [path.read_text() for path in paths]
    too_long = refusal(400, "This model's maximum context length is 23456 tokens.",
                       "context_length_exceeded")
    terminal = desk.open(*desk.serve([too_long, "Gladly."]).options, "--context-window", "99k")
    terminal.wait_for("ready")
    terminal.submit("Water the medlar.")
    terminal.wait_for("Gladly.")
    assert "s__echo" in desk.server.requests[0].tools and len(paths) == 4
    assert [path.read_text() for path in paths] == newer


def test_no_command_touches_a_newer_session(desk):
    desk.run([sh("echo 1 >a")], "--check", "true")
    state = next(desk.home.glob(".local/state/belay/projects/*"))
    layer = next(state.glob("sessions/*/workspace"))
    commands = [("diff",), ("accept",), ("accept", "--verify"), ("reject",), ("undo",), ("verify",),
                ("run", "--handoff", "latest", *desk.server.options, "Go."), ("say", "Go.")]
    for path, folder, more in [(layer / "ledger.db", layer, []),
                               (state / "journal.db", state, [("sessions",), ("recall", "a")])]:
        make_newer(path)
        before = all_bytes(folder)
        for command in commands + more:
            run = desk.belay(*command, expect=None)
            assert run.code and "newer belay" in run.err and path.name in run.err, (command, run)
        desk.belay("sessions", "--prune", "--days", "0", expect=None)
        desk.wait_for_no_servers()
        now = all_bytes(folder)
        assert now == before, dict(now.items() ^ before.items()).keys()
    assert desk.read("a") is None


def test_newer_records_of_places_and_trust_are_refused(desk):
    def refused(path, *command):
        old = path.read_text()
        make_newer(path)
        newer, run = path.read_text(), desk.belay(*command, expect=None)
        assert run.code and f"{path.name} is from a newer belay" in run.err, (path, run.err)
        desk.belay("sessions", "--prune", "--days", "0")
        assert path.read_text() == newer
        path.write_text(old)

    desk.write({".belay/config": "[agent]\nmax_steps = 9\n"})
    desk.belay("trust")
    refused(*desk.stored("trust"), "trust")

    desk.run([sh("touch a")], "--image", f"dir:{small_root(desk)}", "--check", "true")
    refused(*desk.stored("pin.json"), "verify")
    refused(*desk.home.glob(".cache/belay/images/*/image.json"), "verify")

    cloud = Cloud(desk.scratch("cloud"), "E2B")
    desk.cleanup.callback(cloud.close)
    desk.env.update(cloud.environment)
    desk.run([sh("touch b")], "--remote", "e2b", "--check", "true")
    copy, = desk.stored("copy.json")
    refused(copy, "verify")
    copy.with_name("sandbox.json").write_text('{"format":1}')
    refused(copy.with_name("sandbox.json"), "verify")
