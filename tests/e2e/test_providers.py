"""The rules of hosted providers: their limits, their errors, and what they charge."""
import json
import sys

from harness import Raw, refusal, sse
from harness.formats import (CHAT, DONE, MESSAGES, PNG, RESPONSES, SAID, THINK_AND_READ,
                             assistant_of, calling, chat, messages, response, spoken, talk)
from harness.recorder import Recorder

SOON = {"retry-after-ms": "1"}
MCP = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    arguments = json.dumps(asked.get("params", {}).get("arguments"))
    picture = {"type": "image", "mimeType": "image/png", "data": "iVBORw0KGgoAAAAA"}
    result = {"initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}},
              "tools/list": {"tools": json.loads(sys.argv[1])},
              "tools/call": {"content": [{"type": "text", "text": arguments}]
                             + [picture] * ("fail" in arguments), "isError": "fail" in arguments}}
    if "id" in asked:
        answer = {"result": result[asked["method"]]} if asked["method"] in result \\
            else {"error": {"code": -32601, "message": "Unknown."}}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""


def offer(desk, **schemas):
    tools = json.dumps([{"name": name, "inputSchema": schema} for name, schema in schemas.items()])
    server = {"command": sys.executable, "args": ["-c", MCP, tools]}
    desk.write({".config/belay/mcp.json": json.dumps({"mcpServers": {"x": server}})}, desk.home)
    desk.configure("[rules]\nallow = tool: x__*\n")


def failed(code, message):
    return Raw(sse({"type": "response.failed",
                    "response": {"error": {"code": code, "message": message}}}))


def use(name, **arguments):
    return messages([{"type": "tool_use", "id": "toolu_2", "name": name, "input": arguments}])


def test_a_limit_on_the_reply_that_does_not_fit_is_lowered(desk):
    desk.configure("[model]\nmax_output = 16000\n")
    full = refusal(400, "The maximum context length is 16384 tokens; 16000 are in the completion.")
    run, server = talk(desk, "novita", CHAT, [full, DONE])
    first, second = server.bodies(CHAT)
    assert first["messages"] == second["messages"] and 8000 < second["max_tokens"] < 16000
    assert not run.events("compaction")


def test_too_many_bytes_cost_the_oldest_images(desk):
    desk.commit({"a.png": PNG + b"a", "b.png": PNG + b"b"})
    script = [use("read_file", path="a.png"), use("read_file", path="b.png"),
              refusal(413, "Too big."), SAID]
    run, server = talk(desk, "anthropic", MESSAGES, script)
    results = [turn["content"][0] for turn in server.bodies(MESSAGES)[-1]["messages"][2::2]]
    assert [result["content"][0]["type"] for result in results] == ["text", "image"]
    assert len({event["window"] for event in run.events("context")}) == 1


def test_errors_inside_a_200(desk):
    desk.commit({"shot.png": PNG})
    run, server = talk(desk, "openai", RESPONSES, [
        failed("rate_limit_exceeded", "Please try again in 12ms."),
        failed("image_parse_error", "Cannot read it."), response(spoken("Done."))],
        task="See @shot.png")
    assert [retry["wait_ms"] for retry in run.events("retry")] == [12]
    assert ["input_image" in json.dumps(body) for body in server.bodies(RESPONSES)] == \
        [True, True, False]
    run, server = talk(desk, "openai", RESPONSES,
                       [failed("misalignment_policy_violation", "Its reasoning was flagged.")],
                       expect=5)
    assert len(server.at(RESPONSES)) == 1 and "policy" in run.events("end")[0]["reason"]


def test_an_overloaded_server_gets_more_tries(desk):
    run = desk.run([refusal(529, "Overloaded", headers=SOON)] * 12)
    assert len(run.events("retry")) == 12


def test_strict_tools_are_given_up_after_a_500(desk):
    _, server = talk(desk, "anthropic", MESSAGES, [refusal(500, "Oops", headers=SOON), SAID])
    assert [any("strict" in tool for tool in body["tools"]) for body in server.bodies(MESSAGES)] \
        == [True, False]


def test_thinking_goes_back_only_after_the_same_past(desk):
    def thoughts_sent_on_continuing():
        _, server = talk(desk, "anthropic", MESSAGES, [SAID], "--continue")
        return json.dumps(server.bodies(MESSAGES)).count("c2ln")
    talk(desk, "anthropic", MESSAGES, [THINK_AND_READ, SAID])
    assert thoughts_sent_on_continuing() == 1
    desk.write({"AGENTS.md": "Be brief.\n"})
    assert thoughts_sent_on_continuing() == 0


def test_effort(desk):
    desk.configure("[model]\neffort = none\n")
    refused = refusal(400, '"thinking.type.disabled" is not supported for this model.')
    _, server = talk(desk, "anthropic", MESSAGES, [refused, SAID])
    assert [body.get("thinking") for body in server.bodies(MESSAGES)] == \
        [{"type": "disabled"}, None]


def test_reasoning_in_pieces_goes_back_whole(desk):
    def sent_back(provider, *deltas):
        _, server = talk(desk, provider, CHAT, [chat(*deltas, calling()), DONE])
        return assistant_of(server.bodies(CHAT)[1])
    thinking = [{"type": "thinking", "thinking": [{"type": "text", "text": "ab"}]}]
    assert sent_back("mistral", {"content": thinking})["content"] == thinking
    pieces = [{"reasoning_details": [{"type": "reasoning.summary", "summary": "a", "index": index}]}
              for index in (0, 0, 1)]
    details = sent_back("openrouter", *pieces)["reasoning_details"]
    assert [detail["summary"] for detail in details] == ["aa", "a"]
    pieces = [{"thinking_blocks": [{"type": "thinking", "thinking": text, "signature": signature}]}
              for text, signature in (("a", ""), ("b", ""), ("ab", "s"))]
    assert sent_back("chinaapi", *pieces)["thinking_blocks"] == \
        [{"type": "thinking", "thinking": "ab", "signature": "s"}]


def test_costs(desk):
    described = {"id": "m", "cost": {"input": 1, "output": 10, "tiers": [
        {"tier": {"type": "context", "size": 5000}, "input": 2, "output": 20}]}}
    counts = {"prompt_tokens": 1000, "completion_tokens": 100}
    broken = Raw(sse({"choices": [], "usage": counts},
                     {"error": {"message": "Try again in 1ms."}}))
    for before, usage, dollars in [
        ([], {}, 0.002), ([], {"total_tokens": 1200}, 0.003), ([], {"prompt_tokens": 6000}, 0.014),
        ([], {"cost": 0.5, "cost_details": {"upstream_inference_cost": 0.5}}, 0.5),
        ([], {"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}, 2.1),
        ([broken], {}, 0.004),
    ]:
        reply = chat({"content": "Done."}, usage={**counts, **usage})
        run, _ = talk(desk, "openrouter", CHAT, [*before, reply],
                      pages={"/v1/models": {"data": [described]}})
        assert abs(run.events("reply")[0]["usage"]["cost"] - dollars) < 1e-9, usage


def test_a_null_that_means_something_reaches_the_tool(desk):
    offer(desk, put={"type": "object", "properties": {"owner": {"type": ["string", "null"]}}})
    call = {"type": "function_call", "call_id": "c", "name": "x__put",
            "arguments": '{"owner":null}'}
    run, _ = talk(desk, "openai", RESPONSES, [response(call), response(spoken("Done."))])
    assert '{"owner": null}' in run.events("result")[0]["text"]


def test_the_picture_of_an_error_follows_its_result(desk):
    offer(desk, put={"type": "object"})
    _, server = talk(desk, "anthropic", MESSAGES, [use("x__put", how="fail"), SAID])
    result, picture = server.bodies(MESSAGES)[1]["messages"][-1]["content"]
    assert result["is_error"] and [part["type"] for part in result["content"]] == ["text"]
    assert picture["type"] == "image"


def test_a_tool_that_the_server_refuses_is_left_out(desk):
    offer(desk, image={"type": "object"}, b={"type": "object"}, c={"type": "object"})

    def fussy(visit):
        names = [tool["function"]["name"] for tool in visit.json["tools"]]
        if "x__image" in names:
            return refusal(400, "Invalid schema for function 'x__image': no such format.")
        if "x__c" in names:
            return refusal(400, "Invalid 'tools': array too long. Expected an array with maximum "
                           f"length {len(names) - 1}.")
        return DONE
    run, server = talk(desk, "chinaapi", CHAT, [fussy] * 3)
    assert server.bodies(CHAT)[-1]["tools"][-1]["function"]["name"] == "x__b"
    first, second = (notice["text"] for notice in run.events("notice") if "x__" in notice["text"])
    assert "x__image" in first and "x__c" in second


def test_ollama_fills_its_window_with_a_cut_prompt(desk):
    server = Recorder(desk, {
        "/v1/models": {"data": [{"id": "m"}]},
        "/api/ps": {"models": [{"name": "m", "context_length": 8192}]},
        CHAT: chat({"content": "Done."}, usage={"prompt_tokens": 8191})})
    run = desk.belay("run", "--json", "--provider", "ollama", "--base-url", server.url, "Go.",
                     expect=5)
    assert "truncated" in run.out and not run.events("reply")
