"""What a release stored must open whole in every later one."""
import shutil
import sqlite3
from contextlib import closing

from harness import SOURCE, tool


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
