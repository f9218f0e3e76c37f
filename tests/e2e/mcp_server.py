"""A small MCP server with tools that misbehave. Run as a program it speaks on stdio."""
import json
import os
import signal
import subprocess
import sys
from typing import Any

PAGES = {None: (["echo", "environment", "dotted.name"], "2"),
         "2": (["fail", "die", "hang", "flood", "linger", "grow", "order"], None)}
STATELESS = os.environ.get("REVISION") == "2026-07-28"
META = "io.modelcontextprotocol/"
FORM = {"message": "Which fruit?", "requestedSchema": {
    "required": ["kind", "count"], "properties": {
        "kind": {"type": "string", "oneOf": [{"const": "p", "title": "Plum"}]},
        "count": {"type": "integer", "maximum": 9},
        "ripe": {"type": "boolean", "default": True}}}}
listening = not STATELESS


def send(**message: Any) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def order(params: Any) -> Any:
    """Asks the user what its arguments say, or else FORM, and returns their answer."""
    request = {"method": "elicitation/create", "params": params["arguments"] or FORM}
    if not STATELESS:
        send(id="ask", **request)
        return said(json.dumps(next(reply["result"] for reply in map(json.loads, sys.stdin)
                                    if reply.get("id") == "ask")))
    if params.get("requestState") == "asked":
        return said(json.dumps(params["inputResponses"]["ask"]))
    return {"resultType": "input_required", "inputRequests": {"ask": request},
            "requestState": "asked"}


def said(text: str, **more: Any) -> Any:
    return {"content": [{"type": "text", "text": text}], **more}


def call(name: str, arguments: Any) -> Any:
    if name == "grow":
        PAGES[None][0][0] = "grown"
        if listening:
            send(method="notifications/tools/list_changed")
    if name == "die":
        sys.exit("out of cheese")
    while name == "flood":
        sys.stdout.write("x" * 100_000)
    if name == "linger":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        child = subprocess.Popen(["sleep", "300"])
        with open(arguments["file"], "w") as file:
            file.write(f"{os.getpid()} {child.pid}\n")
    if name in ("hang", "linger"):
        signal.pause()
    return said(json.dumps(dict(os.environ)) if name == "environment"
                else str(arguments.get("text", name)), isError=name == "fail")


def answer(message: Any) -> str:
    result: Any
    params = message.get("params", {})
    if STATELESS != (META + "protocolVersion" in params.get("_meta", {})):
        return json.dumps({"jsonrpc": "2.0", "id": message["id"],
                           "error": {"code": -32601, "message": "Not in this revision."}})
    if message["method"] == "server/discover":
        result = {"supportedVersions": ["2026-07-28"],
                  "capabilities": {"tools": {"listChanged": True}}}
    elif params.get("name") == "order":
        result = order(params)
    elif message["method"] == "initialize":
        result = {"protocolVersion": os.environ.get("REVISION", "2025-06-18"),
                  "capabilities": {"tools": {}}}
    elif message["method"] == "tools/list":
        names, cursor = PAGES[params.get("cursor")]
        result = {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in names],
                  "nextCursor": cursor}
    else:
        result = call(params["name"], params["arguments"])
    return json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result})


if __name__ == "__main__":
    with open(os.path.expanduser("~/starts"), "a") as starts:
        starts.write("+")
    print("A banner that is not JSON.")
    for message in map(json.loads, sys.stdin):
        if message.get("method") == "subscriptions/listen":
            listening = True
        elif message.get("method") == "server/discover" and "ON_PROBE" in os.environ:
            if os.environ["ON_PROBE"] == "exit":
                sys.exit("The handshake must come first.")
        elif "id" in message and "method" in message:
            # The server's ids are its own, and may equal the client's.
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "method": "ping"}))
            print(answer(message), flush=True)
