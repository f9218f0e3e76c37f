"""Facts, notes, handoffs, recall and the bounded context."""
import re
import sqlite3

from harness import refusal, sh, tool


def remember(fact, **more):
    return tool("remember", fact=fact, **more)


def statuses(desk):
    return {row["fact"]: row["status"] for row in desk.belay("show", "state", "--json").json}


def test_a_fact_is_only_as_good_as_its_source(desk):
    desk.commit({"port": "port 80\n"})
    desk.run([tool("read_file", path="port"),
              [remember("port file", source="port:1", quote="port 80"),
               remember("check passes", source="test -f port"),
               remember("guess", source="a feeling"), remember("old", expires="2001-01-01")]],
             "--check", "test -f port")
    assert statuses(desk) == {"port file": "sourced", "check passes": "verified",
                              "guess": "hypothesis", "old": "stale"}
    desk.write({"port": "81\n"})
    assert statuses(desk)["port file"] == statuses(desk)["check passes"] == "stale"
    prompt = desk.run([]).server.requests[0].text
    assert "[hypothesis] guess" in prompt and "] port file" not in prompt
    desk.git("checkout", "-q", "-b", "other")
    assert set(statuses(desk).values()) == {"stale"}


def test_the_model_hears_when_its_own_edit_outdates_a_fact(desk):
    run = desk.run([remember("It is a sample", source="README.md"), sh("echo x > README.md")])
    assert "stale" in run.server.requests[-1].texts("user")[-1]


def test_long_stale_facts_are_collected(desk):
    desk.run([[remember("old", expires="0s"), remember("new", expires="0s")]])
    with sqlite3.connect(next(desk.home.glob(".local/state/belay/*/*/journal.db"))) as db:
        db.execute("UPDATE facts SET stale_since = 1 WHERE fact = 'old'")
    assert statuses(desk) == {"new": "stale"}


def test_preferences_and_the_repositorys_notes_join_the_prompt(desk):
    desk.write({".config/belay/preferences.md": "\ufeffI like tabs.\r\n"}, desk.home)
    desk.commit({"STATE.md": "All is deployed.\n"})
    prompt = desk.run([]).server.requests[0].text
    assert "I like tabs." in prompt and re.search("hypothesis.*\nAll is deployed", prompt)
    assert "All is deployed." in desk.belay("show", "state").out


def test_the_notes_are_real_files(desk):
    desk.run([tool("plan", tasks=[{"id": "a", "title": "Weigh", "status": "done"}]),
              remember("Scales drift", kind="risk"), "It all works."], task="Sell quinces.")
    notes = {path.name: path.read_text() for path in desk.stored("*.md")}
    assert "Weigh" in notes["PLAN.md"] and "Scales drift" in notes["STATE.md"]
    risks = notes["HANDOFF.md"].split("## Open risks")[1]
    assert all(text in risks for text in ("no evidence", "Scales drift", "It all works."))
    assert notes["HANDOFF.md"] == desk.belay("show", "handoff").out


def test_recall_reads_what_was_cut_and_finds_earlier_sessions(desk):
    def read_on(request):
        ref = re.search(r"ref (e\d+)", request.texts("tool")[0])[1]
        return tool("recall", ref=ref, offset=20000, limit=2)
    results = desk.run([sh("seq 40000"), read_on]).server.results
    assert "\n20000\n" not in results[0] and results[1].startswith("20000\n20001\n\n[")
    found = desk.run([tool("recall", query='23456 "OR (')]).server.results[0]
    assert "23456: 23456" in found and "earlier session" in found


def counting(steps):
    return [sh(f"seq {n}000 {n}200") for n in range(1, steps + 1)]


def test_goal_and_plan_outlast_compactions(desk):
    first = [tool("plan", tasks=[{"id": "a", "title": "Count the pears"}])]
    server = desk.serve(first + counting(60), window=8192, summary="Some were counted.")
    run = desk.run(server, "--context-window", "8192", task="Never bruise the quince.", expect=4)
    assert not server.too_long and len(server.summaries) >= 2
    assert all("Never bruise the quince." in r.text for r in server.requests)
    assert all("Count the pears" in r.text for r in server.requests[1:])
    pairs = zip(server.requests, server.requests[1:])
    broken = sum(new.json["messages"][:len(old.json["messages"])] != old.json["messages"]
                 for old, new in pairs)
    assert broken == len(run.events("compaction")) <= 12
    resumed = desk.run([], "-c", "--context-window", "8192",
                       expect=4).server.requests[0].json["messages"]
    last = server.requests[-1].json["messages"]
    assert resumed[:len(last)] == last or "dropped" in resumed[1]["content"]


def test_a_finished_request_is_not_left_as_an_order(desk):
    desk.run([], task="Paint the door.")
    text = desk.run(counting(30), "-c", "--context-window", "8192").server.requests[-1].text
    assert "no longer to be done: Paint the door." in text and text.count("Paint the door") == 1


def test_the_real_window_is_learned_and_kept(desk):
    server = desk.serve(counting(30) + ["Done."] + counting(30), window=6000)
    desk.run(server)
    desk.run(server)
    assert len(server.too_long) == 1 and len(server.requests) == 62


def test_an_overflow_that_names_no_window_is_survived(desk):
    steps = iter(counting(40))

    def turn(request):
        return refusal(400, "prompt is too long") if request.tokens > 7000 else next(steps, "Done.")
    assert desk.run(desk.serve(then=turn)).status == "finished" and next(steps, None) is None


def test_one_huge_step_or_message_still_fits(desk):
    script = [counting(12), tool("write_file", path="big", content="x" * 60000), sh("true")]
    server = desk.serve(script, window=8192)
    desk.run(server, "--context-window", "8192", task="Begin. " + "word " * 9000 + "End.")
    assert not server.too_long and "Begin." in server.requests[-1].text


def test_a_failed_summary_does_not_stop_the_work(desk):
    server = desk.serve(counting(30), summary=refusal(400, "No."))
    assert desk.run(server, "--context-window", "8192").status == "finished" and server.summaries
