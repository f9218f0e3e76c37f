"""A model server on loopback that plays a script."""
import json
import threading
import traceback
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Iterable, Iterator, Optional, Union

from .rules import objections
from .waiting import wait_for


@dataclass
class Call:
    """A tool call. `arguments` goes out as it is, so it may be broken."""
    name: str
    arguments: str


@dataclass
class Reply:
    """A reply with more than a text or calls. `usage` is laid over the counted tokens."""
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    reasoning: str = ""
    usage: dict[str, Any] = field(default_factory=dict)


@dataclass
class Raw:
    """An HTTP reply as given. A body that is a generator goes out piece by piece, and may wait
    between pieces. With `hang_up` the connection drops before the body is complete."""
    body: Union[bytes, Iterable[bytes]]
    status: int = 200
    headers: dict[str, str] = field(default_factory=lambda: {"Content-Type": "text/event-stream"})
    hang_up: bool = False


def tool(name: str, /, **arguments: Any) -> Call:
    return Call(name, json.dumps(arguments))


def sh(command: str, **more: Any) -> Call:
    return tool("run_command", command=command, **more)


def sse(*events: Any) -> bytes:
    """Server-sent events; each is a string, or a value to send as JSON."""
    texts = (event if isinstance(event, str) else json.dumps(event) for event in events)
    return "".join(f"data: {text}\n\n" for text in texts).encode()


def json_reply(value: Any, status: int = 200) -> Raw:
    return Raw(json.dumps(value).encode(), status, {"Content-Type": "application/json"})


def refusal(status: int, message: str, code: Optional[str] = None,
            headers: Optional[dict[str, str]] = None) -> Raw:
    reply = json_reply({"error": {"message": message, "code": code}}, status)
    reply.headers.update(headers or {})
    return reply


@dataclass
class Request:
    """A request that belay sent. `port` is the client's: equal ports mean one connection."""
    json: Any
    size: int
    headers: dict[str, str]
    port: int

    def texts(self, *roles: str) -> list[str]:
        """The text of each message, or of those with one of `roles`."""
        contents = [message.get("content") or "" for message in self.json["messages"]
                    if not roles or message["role"] in roles]
        return [content if isinstance(content, str)
                else "".join(part.get("text", "") for part in content) for content in contents]

    @property
    def text(self) -> str:
        return "\n".join(self.texts())

    @property
    def tools(self) -> list[str]:
        offered = [] if self.json.get("tool_choice") == "none" else self.json.get("tools", [])
        return [entry["function"]["name"] for entry in offered]

    @property
    def tokens(self) -> int:
        return self.size // 4


class Server:
    """Each request that offers tools takes the next turn of `script`: a text, a Call, a list of
    Calls, a Reply, a Raw, or a function of the Request that returns one. Past the script's end the
    turn is `then`. A request without tools, as for a summary, gets the turn `summary`.

    A request that a real server would refuse gets a 400, and fails the test."""

    def __init__(self, script: Iterable[Any] = (), *, window: Optional[int] = None,
                 then: Any = "Done.", summary: Any = "The work so far went well.") -> None:
        self.requests: list[Request] = []
        self.summaries: list[Request] = []
        self.too_long: list[Request] = []
        self.complaints: list[str] = []
        self.pages: dict[str, Any] = {"/v1/models": {"data": [{"id": "scripted"}]}}
        self.path = "/v1/chat/completions"  # What answer() answers.
        self.closing = threading.Event()
        self._script, self._then, self._summary, self._window = iter(script), then, summary, window
        self._lock = threading.Lock()
        self._http = Listener(self)
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        self.options = ["--base-url", self.url, "--model", "scripted"]
        threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    @property
    def results(self) -> list[str]:
        """The tool results in the newest request, oldest first."""
        return self.requests[-1].texts("tool")

    def wait_for_request(self, count: int) -> Request:
        wait_for(lambda: len(self.requests) >= count, f"request number {count}")
        return self.requests[count - 1]

    def answer(self, body: bytes, headers: dict[str, str], port: int) -> Raw:
        if objection := next(objections(body), None):
            self.complaints.append(objection)
            return refusal(400, objection, "invalid_request_error")
        request = Request(json.loads(body), len(body), headers, port)
        if self._window and request.tokens > self._window:
            self.too_long.append(request)
            return refusal(400, f"This model's maximum context length is {self._window} tokens, "
                           f"and you sent {request.tokens}.", "context_length_exceeded")
        with self._lock:
            (self.requests if request.tools else self.summaries).append(request)
            turn = next(self._script, self._then) if request.tools else self._summary
            number = len(self.requests)
        if callable(turn):
            turn = turn(request)
        return turn if isinstance(turn, Raw) else encode(as_reply(turn), request, number)


def as_reply(turn: Union[str, Call, list[Call], Reply]) -> Reply:
    if isinstance(turn, Reply):
        return turn
    if isinstance(turn, str):
        return Reply(turn)
    return Reply(calls=turn if isinstance(turn, list) else [turn])


def deltas(reply: Reply, number: int) -> Iterator[dict[str, Any]]:
    if reply.reasoning:
        yield {"reasoning_content": reply.reasoning}
    yield {"role": "assistant", "content": reply.text}
    for index, call in enumerate(reply.calls):
        half = len(call.arguments) // 2
        yield {"tool_calls": [{"index": index, "id": f"call{number}x{index}", "type": "function",
                               "function": {"name": call.name,
                                            "arguments": call.arguments[:half]}}]}
        yield {"tool_calls": [{"index": index, "function": {"arguments": call.arguments[half:]}}]}


def encode(reply: Reply, request: Request, number: int) -> Raw:
    choices: list[dict[str, Any]] = [{"delta": delta} for delta in deltas(reply, number)]
    choices.append({"delta": {}, "finish_reason": "tool_calls" if reply.calls else "stop"})
    usage = {"prompt_tokens": request.tokens, "completion_tokens": 10, **reply.usage}
    return Raw(sse(*({"choices": [{"index": 0, **choice}]} for choice in choices),
                   {"choices": [], "usage": usage}, "[DONE]"))


class Listener(ThreadingHTTPServer):
    def __init__(self, owner: Server) -> None:
        super().__init__(("127.0.0.1", 0), Connection)
        self.owner = owner


class Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Listener

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:
            pass  # belay was interrupted or killed.
        except Exception:
            self.server.owner.complaints.append("the script failed: " + traceback.format_exc())

    def do_GET(self) -> None:
        page = self.server.owner.pages.get(self.path, refusal(404, "No such page."))
        self.send(page if isinstance(page, Raw) else json_reply(page))

    def do_POST(self) -> None:
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size)
        if len(body) < size:
            raise ConnectionAbortedError
        if self.path != self.server.owner.path:
            return self.do_GET()
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.send(self.server.owner.answer(body, headers, self.client_address[1]))

    def send(self, reply: Raw) -> None:
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Transfer-Encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in [reply.body] if isinstance(reply.body, bytes) else reply.body:
            if piece:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        if reply.hang_up:
            raise ConnectionAbortedError
        self.wfile.write(b"0\r\n\r\n")
