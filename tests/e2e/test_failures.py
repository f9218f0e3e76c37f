"""Model servers that refuse, fail, stall, or cut requests short."""
import json
import signal
import socket

from harness import API_KEY, Raw, Reply, refusal, sh, sse
from harness.server import json_reply

SOON = {"retry-after-ms": "1"}
PART = sse({"choices": [{"delta": {"content": "Half a "}}]})


def test_passing_failures_are_retried_in_sight(desk):
    delayed = [{"error": {"message": "Quota exceeded", "details": [{"retryDelay": "0.002s"}]}}]
    run = desk.run([refusal(529, "Overloaded", headers=SOON), json_reply(delayed, 429),
                    refusal(400, "Odd", headers={"x-should-retry": "true", **SOON}), "Done."])
    retries = run.events("retry")
    assert [retry["wait_ms"] for retry in retries] == [1, 2, 1]
    assert "Overloaded" in retries[0]["reason"] and "Quota exceeded" in retries[1]["reason"]
    assert len({request.port for request in run.server.requests}) == 1
    assert "expect" not in run.server.requests[0].headers


def test_a_broken_stream_is_retried_and_nothing_of_it_kept(desk):
    run = desk.run([Raw(PART, hang_up=True), "Whole."])
    assert [reply["text"] for reply in run.events("reply")] == ["Whole."]


def test_retries_end(desk):
    run = desk.run(desk.serve(then=refusal(500, "Busy", headers=SOON)), expect=5)
    assert len(run.server.requests) == 6 and "Busy" in run.events("end")[0]["reason"]


def test_final_failures_name_the_fix(desk):
    daily = [{"error": {"message": "Quota", "details": [{"quotaId": "RequestsPerDay"}]}}]
    for reply, fix in [
        (refusal(401, f"Wrong key {API_KEY}"), "OPENAI_API_KEY"),
        (refusal(429, "No credit", "insufficient_quota"), "Add credit"),
        (refusal(402, "Pay"), "Add credit"),
        (refusal(429, "Request too large for m on tokens per min"), "--context-window"),
        (refusal(429, "Later", headers={"Retry-After": "3600"}), "60 minutes"),
        (json_reply(daily, 429), "quota is used up"),
        (refusal(500, "tools param requires --jinja flag"), "with --jinja"),
        (Raw(b"<html>", headers={}), "--base-url"),
        (Raw(sse({"error": {"code": 401, "message": "No"}})), "OPENAI_API_KEY"),
    ]:
        run = desk.run([reply], expect=5)
        assert len(run.server.requests) == 1 and fix in run.events("end")[0]["reason"], fix
        assert API_KEY not in run.out + run.err


def test_unreachable_server(desk):
    desk.configure("[model]\nretries = 1\n")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}/v1"
        run = desk.belay("run", "--base-url", f"http://me:hunter2@{address}", "--model", "m", "Go.",
                         expect=5)
    assert f"Cannot reach http://{address}" in run.out + run.err
    assert "hunter2" not in run.out + run.err


def test_stalls(desk):
    def silent():
        yield PART
        desk.server.closing.wait()

    def only_alive():
        while not desk.server.closing.wait(0.02):
            yield b": alive\n\n"
    desk.configure("[model]\nstall_seconds = 0.2\nretries = 0\n")
    for body in silent, only_alive:
        assert "stalled" in desk.run([Raw(body())], expect=5).events("end")[0]["reason"]


def test_an_endless_reply_is_stopped(desk):
    def flood():
        while True:
            yield sse({"choices": [{"delta": {"tool_calls": [
                {"function": {"arguments": "x" * 500000}}]}}]})
    assert "size limit" in desk.run([Raw(flood())], expect=5).events("end")[0]["reason"]


def test_interrupting_the_wait_for_a_retry(desk):
    server = desk.serve([refusal(429, "Later", headers={"Retry-After": "119"})])
    process = desk.start("run", "--json", *server.options, "Go.")
    process.wait_for_event("retry")
    process.popen.send_signal(signal.SIGINT)
    assert process.finish(130).status == "interrupted"


def test_a_call_that_the_server_threw_away(desk):
    lost = {"error": {"message": "Failed", "code": "tool_use_failed",
                      "failed_generation": '<function=run_command>{"command": ls'}}
    run = desk.run([json_reply(lost, 400)])
    assert "not well formed" in run.server.results[0]


def test_a_learned_window_is_kept(desk):
    full = {"error": {"type": "exceed_context_size_error", "message": "Full", "n_ctx": 9000}}
    server = desk.serve([sh("seq 900"), sh("seq 901"), json_reply(full, 400)])
    desk.run(server, "--context-window", "200000", expect=None)
    listed = desk.belay("models", "--json", *server.options, "--context-window", "200000").json
    assert listed[0]["window"] == 9000


def test_silent_truncation_is_noticed(desk):
    def counted_up_to_4096(request):
        step = len(desk.server.requests)
        return Reply(calls=[sh(f"seq {step}000 {step}700")],
                     usage={"prompt_tokens": min(request.tokens, 4090)})
    run = desk.run([counted_up_to_4096] * 12, "--context-window", "100000")
    assert "OLLAMA_CONTEXT_LENGTH" in json.dumps(run.events("notice"))
    assert run.server.requests[-1].tokens <= 4096
