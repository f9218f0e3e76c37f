"""Stands in for llama-server. harness/llama.py installs it.

It answers a chat with the size of its window. With --embeddings it knows only cars. Beside the
model it leaves MODEL.pid, and a dot in MODEL.loads for each start.
"""
import http.server
import json
import os
import re
import sys
from pathlib import Path
from typing import Any


def option(name: str) -> str:
    return sys.argv[sys.argv.index(name) + 1]


def answer(request: Any) -> Any:
    if "--embeddings" not in sys.argv:
        return {"choices": [{"message": {"content": option("--ctx-size")}}]}
    return {"data": [{"embedding": [1, 0] if re.search("car|automobile", text) else [0, 1]}
                     for text in request.get("input", [])]}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        keyed = self.headers.get("Authorization") == "Bearer " + os.environ["LLAMA_API_KEY"]
        self.send_response(200 if keyed or self.path == "/health" else 401)
        self.end_headers()
        self.wfile.write(json.dumps(answer(request)).encode())

    do_POST = do_GET


def main() -> None:
    if "--verbosity" in sys.argv or os.environ.get("LLAMA_ARG_LOG_VERBOSITY") == "4":
        print("system_info: n_threads = 2 | CPU : SSE3 = 1 |", flush=True)
    if "--embeddings" in sys.argv and "--for-chat" in sys.argv:
        sys.exit("the user's arguments are for the chat model")
    model = option("--model")
    if model == "/dev/null":
        sys.exit("there is no model")
    Path(f"{model}.pid").write_text(str(os.getpid()))
    with open(f"{model}.loads", "a") as loads:
        loads.write(".")
    if os.path.getsize(model) < 10:
        sys.exit("the file is too short")
    http.server.HTTPServer((option("--host"), int(option("--port"))), Handler).serve_forever()


main()
