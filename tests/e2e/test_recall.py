"""Recall by meaning, and a person's search."""
import fcntl
import sqlite3
from contextlib import closing
from pathlib import Path

from harness import API_KEY, Client, Embeddings, Pause, Raw, refusal, sh, tool, wait_for
from harness.llama import WEIGHTS, install_llama

FACT = "The car is parked behind the barn."


def state(desk):
    return next(desk.home.glob(".local/state/belay/projects/*"))


def examined(desk):
    return desk.doctor()["recall"]


def recalled(desk, query):
    """What the model gets, in a new session."""
    return desk.run([tool("recall", query=query)]).server.results[0]


def search(desk, query):
    found = desk.belay("recall", "--json", query).json
    return [(hit["by"], "\n".join(line["text"] for line in hit["lines"]))
            for hit in found["hits"]], found.get("note", "")


def count_vectors(desk):
    with closing(sqlite3.connect(state(desk) / "vectors.db")) as db:
        return db.execute("SELECT count(*) FROM vectors").fetchone()[0]


def test_facts_messages_summaries_and_failures_are_found_by_meaning(desk):
    server, sent = Embeddings(desk, settings='body = {"dimensions": 500}\n'), []
    noise = "seq -f 'line %g went well' 400"
    script = [tool("remember", fact=FACT), sh(f"{noise}; echo ERROR: no doc''tor came; {noise}"),
              *[sh(f"seq {n}000 {n}300") for n in range(1, 12)],
              lambda request: sent.extend(server.texts) or "Done."]
    run = desk.run(desk.serve(script, summary="We crossed the sea."), "--context-window", "8192",
                   task="Mind the baby. " + "Take your time. " * 60)
    assert any("summary" in event for event in run.events("compaction"))
    assert not sent, "it embedded during a step"
    assert (server.last["model"], server.last["dimensions"]) == ("small", 500)

    queries = {"automobile": FACT, "infant": "1: Mind the baby.", "ocean": "We crossed the sea.",
               "physician": "401: ERROR: no doctor came"}
    results = desk.run([[tool("recall", query=query) for query in queries]]).server.results
    for result, expected in zip(results, queries.values(), strict=True):
        head, first = result.split("\n")[:2]
        assert head.endswith("an earlier session, found by meaning)") and expected in first, result
    assert server.texts.count(FACT) == 1 and "exit code" not in "".join(server.texts)


def test_meaning_adds_to_words_and_facts_lead(desk):
    desk.run([[sh(f"echo the automobile, number $((100+{n}))") for n in range(9)],
              sh("echo A c''ar."), tool("remember", fact="A car, they say."),
              [sh(f"echo other words {n * 'x'}") for n in range(3, 9)]])
    by_words, _ = search(desk, "automobile")
    Embeddings(desk)
    desk.belay("recall", "--embed")
    both, note = search(desk, "automobile")
    assert len(by_words) == 8 and set(by_words) < set(both) and not note
    assert both[:2] == [by_words[0], ("meaning", "A car, they say.")]
    assert search(desk, "physician") == ([], "")


def test_a_server_that_fails_leaves_words_and_says_so(desk):
    server = Embeddings(desk)
    server.objection = lambda texts: refusal(503, "Asleep.")
    run = desk.run([tool("remember", fact=FACT)])
    assert run.events()[-1]["type"] == "end" and "words still works" in run.err
    result = recalled(desk, "barn")
    assert FACT in result and "unavailable" in result and "Asleep." in result
    assert "Asleep." in desk.belay("recall", "--embed", expect=5).err

    server.objection = lambda texts: None
    assert search(desk, "automobile") == ([("meaning", FACT)], "")
    for body in (b"<html>", b'{"data":[{"embedding":[1]}]}', b'{"data":[[],[]]}',
                 b'{"data":[{"embedding":[1]},{"embedding":[1,2]}]}',
                 b'{"data":[{"embedding":[1]},{"embedding":["1"]}]}',
                 b'{"data":[{"embedding":[1],"index":7},{"embedding":[1]}]}'):
        server.objection = lambda texts: Raw(body)
        hits, note = search(desk, "barn")
        assert hits == [("words", FACT)] and "a vector for each text" in note, body
    server.objection = lambda texts: None
    assert examined(desk)["status"] == "ok"
    server.objection = lambda texts: refusal(400, "No.")
    assert examined(desk)["status"] == "limited"
    server.close()
    hits, note = search(desk, "barn")
    assert hits == [("words", FACT)] and "No answer came from" in note
    row = examined(desk)
    assert row["status"] == "limited" and "No answer came from" in row["fix"]

    desk.configure("[model]\nembedding = anthropic:any\n[provider anthropic]\n"
                   f"base_url = {server.url}\n")
    assert "has no embeddings" in search(desk, "barn")[1]
    assert "has no embeddings" in desk.belay("doctor", expect=None).out


def test_a_refused_text_holds_up_no_other(desk):
    server, limits = Embeddings(desk), [refusal(429, "Slow down.", headers={"retry-after-ms": "1"})]

    def objection(texts):
        if len(texts) > 3 or any(len(text) > 100 or "forbidden" in text for text in texts):
            return refusal(400, "No.")
        return limits.pop() if limits else None
    server.objection = objection
    run = desk.run([sh("echo forbidden"), sh("echo The doc''tor $(seq 90)"),
                    tool("remember", fact=FACT)])
    assert "warning" not in run.err
    assert search(desk, "automobile") == ([("meaning", FACT)], "")
    assert "The doctor 1 2" in search(desk, "physician")[0][0][1]


def test_a_change_of_model_is_said_and_mended(desk):
    server = Embeddings(desk)
    desk.run([tool("remember", fact=FACT)])
    for change, said in ((lambda: server.name("large"), "changed from small to large"),
                         (lambda: setattr(server, "salt", 1), "behind the name large has changed")):
        change()
        by_meaning, by_words = desk.run([[tool("recall", query="automobile"),
                                          tool("recall", query="barn")]]).server.results
        assert FACT not in by_meaning and FACT in by_words and said in by_words
        desk.belay("recall", "--embed")
        assert search(desk, "automobile") == ([("meaning", FACT)], "")
    server.salt = 0
    assert search(desk, "automobile")[0] == [("meaning", FACT)]
    assert server.texts.count(FACT) == 3, "the model before is kept"
    with closing(sqlite3.connect(state(desk) / "vectors.db")) as db:
        assert db.execute("SELECT count(DISTINCT model) FROM vectors").fetchone() == (2,)


def test_secrets_are_masked_before_they_are_sent(desk):
    # It is no secret yet when it is journalled, and it stands across the cut between two passages.
    secret, own_key = "hunter2-" + "q7" * 10, "own-key-of-the-embedder"
    desk.run([f"{'x' * 390}{secret} is it, with {API_KEY} and {own_key}"], task=f"Use {secret}.")
    desk.write({".env": f"DB_PASSWORD={secret}\n"})
    server = Embeddings(desk, settings=f"key_command = echo {own_key}\n")
    search(desk, f"where is {secret}")
    recalled(desk, f"and {secret}")
    sent = "\n".join(server.texts)
    assert "where is [masked DB_PASSWORD]" in sent and "and [masked DB_PASSWORD]" in sent
    assert not [part for part in ("hunter2", "q7q7", API_KEY, own_key) if part in sent]
    assert server.last_headers["authorization"] == f"Bearer {own_key}"


def test_a_session_embeds_between_turns_and_never_waits_for_it(desk):
    server, pause = Embeddings(desk), Pause(desk)
    server.open.clear()
    model = desk.serve([tool("remember", fact=FACT), "Done.", sh(pause.command), "The sea."])
    session = desk.detach(model, *pause.options, task="Go.")
    wait_for(lambda: server.texts, "the first request to embed")
    client = Client(desk, session).attach()
    client.ask("message", text="Go on.")
    client.until("output")
    with (state(desk) / "vectors.lock").open() as lock:
        def has_stopped():
            try:
                return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB) or True
            except BlockingIOError:
                return False
        wait_for(has_stopped, "the turn to stop the embedding")
    assert len(server.texts) == 1
    server.open.set()
    pause.end()
    client.close()
    desk.wait_for_no_servers()
    assert FACT in server.texts and "The sea." in server.texts


def test_vectors_follow_the_journal(desk):
    Embeddings(desk)
    desk.run([tool("remember", fact=FACT), sh("echo The doc''tor is in.")])
    before = count_vectors(desk)
    desk.belay("sessions", "--prune", "--days", "0")
    assert count_vectors(desk) == 1 < before, "only the fact outlives its session"
    hit, = desk.belay("recall", "--json", "automobile").json["hits"]
    assert desk.belay("recall", "--ref", hit["ref"]).out == FACT + "\n"

    # The new session's events get the ids that the removed ones had.
    desk.run([sh("echo The s''ea is calm.")])
    assert "The sea is calm." in search(desk, "ocean")[0][0][1]
    # As a belay that knows no vectors corrects a fact and removes a session.
    with closing(sqlite3.connect(state(desk) / "journal.db")) as db:
        db.executescript("UPDATE facts SET fact = 'The baby sleeps.', time = time + 1;"
                         "DELETE FROM events; DELETE FROM sessions")
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
    assert [search(desk, query)[0] for query in ("automobile", "ocean", "infant", "sleeping")] == [
        [], [], [("meaning", "The baby sleeps.")], [("words", "The baby sleeps.")]]
    assert count_vectors(desk) == 1 and search(desk, "leep") == ([], "")

    with closing(sqlite3.connect(state(desk) / "vectors.db")) as db:
        db.execute("PRAGMA user_version = 99")
    stored = (state(desk) / "vectors.db").read_bytes()
    hits, note = search(desk, "baby")
    assert hits == [("words", "The baby sleeps.")] and "newer belay" in note
    assert (state(desk) / "vectors.db").read_bytes() == stored


def test_the_local_server_embeds_and_is_stopped(desk):
    desk.write({"tiny.gguf": WEIGHTS}, desk.root)
    settings = install_llama(desk) + "arguments = --for-chat\n[model]\n"
    desk.configure(f"{settings}embedding = local:maker/tiny/tiny.gguf\n")
    assert "belay models --download" in desk.run([tool("remember", fact=FACT)]).err
    desk.configure(f"{settings}embedding = local:{desk.root}/tiny.gguf\n")
    assert search(desk, "automobile") == ([("meaning", FACT)], "")
    assert not Path("/proc", (desk.root / "tiny.gguf.pid").read_text()).exists()


def test_a_person_searches(desk):
    assert "Nothing was found" in desk.belay("recall", "car").err
    assert "QUERY" in desk.belay("recall", expect=2).err
    assert "[model]" in desk.belay("recall", "--embed", expect=2).err
    server = Embeddings(desk)
    desk.run([sh("echo The doc''tor is in; seq 7000 7200; echo Knock''ing")])
    head, line = desk.belay("recall", "physician").out.split("\n")[:2]
    assert head.endswith("run_command, by meaning") and line == "  1: The doctor is in"
    assert "Knocking" in desk.belay("recall", "--ref", head.split()[0]).out
    assert "no ref" in desk.belay("recall", "--ref", "e1", expect=None).err

    server.objection = lambda texts: refusal(503, "Asleep.")
    model = desk.serve(["Gladly."])
    terminal = desk.open("recall", "the", "old", "days", *model.options)
    terminal.wait_for("Gladly.", "Asleep.")
    assert "recall the old days" in model.requests[0].text
    server.objection = lambda texts: None
    terminal.submit("/recall physician")
    terminal.wait_for("Recall: physician", "≈", "The doctor is in")
    terminal.press("Enter")
    terminal.wait_for(f"{head.split()[0]}: run_command", "7010")
    terminal.press("q")
    terminal.wait_for("Recall: physician")
    terminal.press("C-o")
    terminal.wait_for(f"(recall ref {head.split()[0]})")
