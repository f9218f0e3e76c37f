"""What belay sends in each wire format, and what it sends back to each kind of server."""
import base64
import json
import re

from harness import refusal
from harness.formats import (CHAT, DONE, MESSAGES, PNG, RESPONSES, SAID, THINK_AND_READ,
                             assistant_of, calling, chat, response, spoken, talk)

THOUGHT = {"type": "thinking", "thinking": "Let me look.", "signature": "c2ln"}
SEALED = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VhbGVk"}


def test_anthropic(desk):
    desk.env["ANTHROPIC_API_KEY"] = "sk-ant-test"
    desk.configure("[model m]\ninput_price = 10\noutput_price = 50\n")
    thinks = {"thinking": {"types": {"adaptive": {"supported": True}}}}
    listing = {"data": [{"id": "m", "max_input_tokens": 200000, "max_tokens": 8000,
                         "capabilities": thinks}]}
    run, server = talk(desk, "anthropic", MESSAGES, [THINK_AND_READ, SAID],
                       pages={"/v1/models": listing})
    visit = server.at(MESSAGES)[1]
    assert visit.headers["x-api-key"] == "sk-ant-test" and "authorization" not in visit.headers
    assert visit.headers["anthropic-version"] == "2023-06-01"
    body = visit.json
    assert body["max_tokens"] == 8000 and body["thinking"]["type"] == "adaptive"
    assert body["cache_control"] == body["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert [turn["role"] for turn in body["messages"]] == ["user", "assistant", "user"]
    thought, hidden, call = body["messages"][1]["content"]
    assert thought == THOUGHT and hidden == {"type": "redacted_thinking", "data": "hidden"}
    assert call["input"] == {"path": "README.md"}
    assert body["messages"][2]["content"][0]["tool_use_id"] == call["id"]
    reply = run.events("reply")[0]
    assert reply["reasoning"] == "Let me look."
    assert (reply["usage"]["input"], reply["usage"]["cached"]) == (1500, 1000)
    assert abs(reply["usage"]["cost"] - (100 * 10 + 1000 + 400 * 12.5 + 100 * 50) / 1e6) < 1e-9


def test_refused_thinking_is_left_out_once(desk):
    stale = refusal(400, "messages.1.content.0: Invalid `signature` in `thinking` block")
    _, server = talk(desk, "anthropic", MESSAGES, [THINK_AND_READ, stale, THINK_AND_READ, SAID])
    kept = [json.dumps(body).count("c2ln") for body in server.bodies(MESSAGES)]
    assert kept == [0, 1, 0, 1]


def test_responses(desk):
    arguments = json.dumps({"path": "README.md", "offset": None, "limit": None})
    call = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "read_file",
            "arguments": arguments}
    remark = spoken("Reading.", phase="commentary")
    run, server = talk(desk, "openai", RESPONSES,
                       [response(SEALED, remark, call), response(spoken("Done."))])
    first, body = server.bodies(RESPONSES)
    assert body["store"] is False and body["include"] == ["reasoning.encrypted_content"]
    assert body["instructions"] and body["prompt_cache_key"] == first["prompt_cache_key"]
    sealed, said, called, result = body["input"][-4:]
    assert (sealed, said) == (SEALED, remark) and called["call_id"] == result["call_id"]
    assert "A sample project." in result["output"]
    read = next(tool for tool in body["tools"] if tool["name"] == "read_file")
    assert read["strict"] and read["parameters"]["required"] == [*read["parameters"]["properties"]]
    assert run.events("reply")[0]["usage"]["cached"] == 8


def test_responses_falls_back_to_chat(desk):
    run, _ = talk(desk, "openai", CHAT, [chat(calling()), DONE])
    assert run.events("result")[0]["ok"]


def test_reasoning_goes_back_as_it_came(desk):
    signed = {"google": {"thought_signature": "c2ln"}}
    pieces = [{"reasoning_details": [{"type": "reasoning.text", **piece}]}
              for piece in ({"text": "a"}, {"text": "b"}, {"signature": "s"})]
    for provider, deltas, expected in [
        ("deepseek", [calling()], {"reasoning_content": ""}),
        ("groq", [{"reasoning": "r"}, calling()], {"reasoning": "r"}),
        ("novita", [{"reasoning_content": "r"}, calling()], {"reasoning_content": "r"}),
        ("chinaapi", [{"content": "<think>r</think>"}, calling()], {}),
        ("openrouter", [*pieces, calling()],
         {"reasoning_details": [{"type": "reasoning.text", "text": "ab", "signature": "s"}]}),
    ]:
        _, server = talk(desk, provider, CHAT, [chat(*deltas), DONE])
        sent = assistant_of(server.bodies(CHAT)[1])
        assert {key: sent[key] for key in sent if "reasoning" in key} == expected, provider
    _, server = talk(desk, "gemini", CHAT,
                     [chat(calling(), {"tool_calls": [{"extra_content": signed}]}), DONE])
    assert assistant_of(server.bodies(CHAT)[1])["tool_calls"][0]["extra_content"] == signed


def test_changing_provider_half_way(desk):
    talk(desk, "anthropic", MESSAGES, [THINK_AND_READ, refusal(401, "No.")], expect=5)
    _, server = talk(desk, "mistral", CHAT, [DONE], "--continue", task="Go on.")
    [body] = server.bodies(CHAT)
    roles = " ".join(message["role"] for message in body["messages"])
    assert "tool assistant user" in roles and "stream_options" not in body
    id = assistant_of(body)["tool_calls"][0]["id"]
    assert re.fullmatch("[A-Za-z0-9]{9}", id) and json.dumps(body).count(id) == 2
    assert "c2ln" not in json.dumps(body) and "Let me look" not in json.dumps(body)


def test_a_refusal_teaches_a_quirk(desk):
    desk.configure("[model]\nmax_output = 500\n")
    run, server = talk(desk, "chinaapi", CHAT, [
        refusal(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
        refusal(400, "Function tools with reasoning_effort are not supported for m."),
        refusal(422, "Extra inputs are not permitted: stream_options"), chat(calling()), DONE])
    last = server.bodies(CHAT)[-1]
    assert last["max_completion_tokens"] == 500 and last["reasoning_effort"] == "none"
    assert not {"max_tokens", "stream_options"} & {*last} and not run.events("retry")


def test_images(desk):
    desk.commit({"shot.png": PNG})
    encoded = base64.b64encode(PNG).decode()
    look = calling(function={"name": "read_file", "arguments": '{"path":"shot.png"}'})
    _, server = talk(desk, "chinaapi", CHAT, [chat(look), DONE])
    result, shown = server.bodies(CHAT)[1]["messages"][-2:]
    assert isinstance(result["content"], str) and shown["role"] == "user"
    assert shown["content"][1]["image_url"]["url"] == f"data:image/png;base64,{encoded}"

    _, server = talk(desk, "anthropic", MESSAGES, [SAID], task="See @shot.png")
    blocks = server.bodies(MESSAGES)[0]["messages"][0]["content"]
    assert [block["source"]["data"] for block in blocks if block["type"] == "image"] == [encoded]

    _, server = talk(desk, "openai", RESPONSES, [response(spoken("Done."))], task="See @shot.png")
    assert server.bodies(RESPONSES)[0]["input"][-1]["content"][1]["image_url"].endswith(encoded)

    run, server = talk(desk, "chinaapi", CHAT, [refusal(400, "m does not support images"), DONE],
                       task="See @shot.png")
    assert "cannot see images" in run.out and encoded not in json.dumps(server.bodies(CHAT)[1])


def test_llama_cpp_is_held_to_a_call_by_a_schema(desk):
    desk.configure("[model]\nweak = true\n")
    printed = '{"name": "read_file", "arguments": {"path":"README.md"}}'
    texts = ['Use read_file(path="README.md").', printed, "Done."]
    run, server = talk(desk, "llama.cpp", CHAT, [chat({"content": text}) for text in texts],
                       pages={"/props": {"default_generation_settings": {"n_ctx": 16384}}})
    free, held, after = server.bodies(CHAT)
    assert "response_format" not in free and "response_format" not in after
    assert held["tools"] == free["tools"] and "tool_choice" not in held
    assert len(held["response_format"]["json_schema"]["schema"]["anyOf"]) == len(held["tools"])
    assert "'access'" in str(held["tools"]) and "'access'" not in str(held["response_format"])
    assert run.events("result")[0]["ok"] and str(desk.project) not in str(free["messages"])


def test_tools_go_as_text_where_the_template_has_none(desk):
    props = {"default_generation_settings": {"n_ctx": 16384},
             "chat_template_caps": {"supports_tool_calls": False}}
    printed = '{"name": "read_file", "arguments": {"path":"README.md"}}'
    texts = [printed, printed[:-3], '{"answer": "It is a \\"sample\\"."}']
    run, server = talk(desk, "llama.cpp", CHAT, [chat({"content": text}) for text in texts],
                       pages={"/props": props})
    assert [result.get("error") for result in run.events("result")] == [None, "malformed"]
    assert run.events("reply")[-1]["text"] == 'It is a "sample".'
    body = server.bodies(CHAT)[1]
    assert "tools" not in body and "edit_file" in body["messages"][0]["content"]
    choices = body["response_format"]["json_schema"]["schema"]["anyOf"]
    assert choices[0]["properties"]["name"] == {"const": "read_file"}
    call, result = body["messages"][-2:]
    assert call == {"role": "assistant", "content": printed}
    assert result["role"] == "user" and "A sample project." in result["content"]
