"""Replies in the three wire formats: Chat Completions, Anthropic's Messages, and Responses."""
from typing import Any, Iterable

from .desk import Desk, Run
from .recorder import Recorder
from .server import Raw, sse

CHAT, MESSAGES, RESPONSES = "/v1/chat/completions", "/v1/messages", "/v1/responses"
READ = {"name": "read_file", "arguments": '{"path":"README.md"}'}
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(40))


def chat(*deltas: Any, usage: Any = None) -> Raw:
    return Raw(sse(*({"choices": [{"delta": delta}]} for delta in deltas),
                   {"choices": [{"finish_reason": "stop"}], "usage": usage}))


def calling(id: Any = "call_1", function: Any = READ, **more: Any) -> Any:
    return {"tool_calls": [{"index": 0, "id": id, "function": function, **more}]}


DONE = chat({"content": "Done."})


def messages(*blocks: Any, usage: Any = None) -> Raw:
    events: list[Any] = [{"type": "message_start", "message": {"usage": usage}}]
    for index, (block, *deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
    return Raw(sse(*events, {"type": "message_delta", "delta": {"stop_reason": "end_turn"},
                             "usage": {"output_tokens": 100}}, {"type": "message_stop"}))


THINK_AND_READ = messages(
    [{"type": "thinking", "thinking": ""}, {"thinking": "Let me "}, {"thinking": "look."},
     {"signature": "c2ln"}],
    [{"type": "redacted_thinking", "data": "hidden"}],
    [{"type": "text", "text": ""}, {"text": "\n"}],
    [{"type": "tool_use", "id": "toolu_1", "name": "read_file", "input": {}},
     {"partial_json": READ["arguments"]}],
    usage={"input_tokens": 100, "cache_read_input_tokens": 1000,
           "cache_creation_input_tokens": 400})
SAID = messages([{"type": "text", "text": "Done."}])


def response(*items: Any) -> Raw:
    usage = {"input_tokens": 900, "output_tokens": 5, "input_tokens_details": {"cached_tokens": 8}}
    return Raw(sse(*({"type": "response.output_item.done", "item": item} for item in items),
                   {"type": "response.completed", "response": {"usage": usage}}))


def spoken(text: str, **more: Any) -> Any:
    return {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed",
            "content": [{"type": "output_text", "text": text, "annotations": []}], **more}


def talk(desk: Desk, provider: str, path: str, replies: Iterable[Any], *args: str, model: str = "m",
         task: str = "Look.", pages: Any = None, expect: int = 0) -> tuple[Run, Recorder]:
    server = Recorder(desk, {path: iter(replies), **(pages or {})})
    run = desk.belay("run", "--json", "--provider", provider, "--base-url", server.url,
                     "--model", model, *args, task, expect=expect)
    return run, server


def assistant_of(body: Any) -> Any:
    return next(message for message in body["messages"] if message["role"] == "assistant")
