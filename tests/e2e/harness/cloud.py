"""A stand-in for a service that speaks E2B's protocol, and for the daemon in its sandboxes. A
sandbox is a HOME on this machine; its network is a setting that commands can read, and no barrier.

It keeps the daemon's awkward habits: hanging up ends no process, a signal reaches one pid, the end
event waits for the pipes, and an upload sets no mode."""
import base64
import email
import email.policy
import json
import os
import queue
import shutil
import signal
import struct
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import IO, Any, Callable, Optional
from urllib.parse import parse_qs, urlsplit

from .sshd import end_processes

KEY = "e2b_" + "5ca1ab1e" * 5


@dataclass
class Sandbox:
    home: Path
    token: str
    is_alive: bool = True
    processes: dict[int, subprocess.Popen[bytes]] = field(default_factory=dict)

    def set_network(self, allowed: list[str], is_denied: bool) -> None:
        state = " ".join(allowed) or ("off" if is_denied else "on")
        (self.home / "network").write_text(state + "\n")

    def end(self) -> None:
        self.is_alive = False
        end_processes(self.home)
        shutil.rmtree(self.home, ignore_errors=True)


@dataclass
class Sent:
    """A request. `body` is its JSON, without the frame around it; or None."""
    method: str
    path: str
    headers: dict[str, str]
    body: Any


class Cloud(ThreadingHTTPServer):
    """`environment` leads belay or an SDK to it. A request for which `refuses` holds gets HTTP
    500. A sandbox expires when the test ends it, and never by the clock."""

    def __init__(self, folder: Path, brand: str = "E2B") -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.brand = folder, brand
        self.sandboxes: dict[str, Sandbox] = {}
        self.requests: list[Sent] = []
        self.refuses: Callable[[Sent], bool] = lambda _request: False
        url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {f"{brand}_API_URL": url, f"{brand}_SANDBOX_URL": url,
                            f"{brand}_API_KEY": KEY}
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Clients hang up whenever they like."""

    def sent(self, ending: str) -> list[Any]:
        return [request.body for request in self.requests if request.path.endswith(ending)]

    def living(self, id: str) -> Optional[Sandbox]:
        sandbox = self.sandboxes.get(id)
        return sandbox if sandbox and sandbox.is_alive else None

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        for sandbox in self.sandboxes.values():
            sandbox.end()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Cloud

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _read_body(self) -> bytes:
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def _reply(self, status: int, value: Any = None) -> None:
        body = b"" if value is None else value if isinstance(value, bytes) \
            else json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _refuse(self, status: int, message: str) -> None:
        self._reply(status, {"code": status, "message": message})

    def _handle(self) -> None:
        raw, path, kind = self._read_body(), urlsplit(self.path).path, self.headers["Content-Type"]
        body = json.loads(raw[5:]) if kind == "application/connect+json" \
            else json.loads(raw) if kind == "application/json" and raw else None
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(sent := Sent(self.command, path, headers, body))
        if self.server.refuses(sent):
            self._refuse(500, "Not now")
        elif "/sandboxes" in path:
            self._serve_api(path, body)
        else:
            self._serve_daemon(path, body, raw)

    do_GET = do_POST = do_PUT = do_DELETE = _handle

    def _serve_api(self, path: str, body: Any) -> None:
        cloud = self.server
        if self.headers["X-API-Key"] != KEY:
            return self._refuse(401, f"Invalid API key {self.headers['X-API-Key']}")
        if path == ("/v2/sandboxes" if cloud.brand == "E2B" else "/sandboxes"):
            return self._create(body)
        id, _, action = path.removeprefix("/sandboxes/").partition("/")
        if not (sandbox := cloud.living(id)):
            return self._refuse(404, f"Sandbox {id} not found")
        if (self.command, action) == ("DELETE", ""):
            sandbox.end()
        elif (self.command, action) == ("PUT", "network"):
            sandbox.set_network(body.get("allowOut", []), "0.0.0.0/0" in body.get("denyOut", []))
        elif (self.command, action) != ("POST", "timeout"):
            return self._refuse(404, "No such call")
        self._reply(204)

    def _create(self, body: Any) -> None:
        id = f"i{os.urandom(8).hex()}"
        sandbox = Sandbox(self.server.folder / id, os.urandom(8).hex())
        sandbox.home.mkdir(parents=True)
        sandbox.set_network([], body.get("allow_internet_access") is False)
        self.server.sandboxes[id] = sandbox
        is_secure = self.server.brand == "E2B" or body.get("secure")
        self._reply(201, {"sandboxID": id, "clientID": "c1", "templateID": body["templateID"],
                          "envdVersion": "0.6.13", "domain": "sandboxes.test",
                          "envdAccessToken": sandbox.token if is_secure else None})

    def _serve_daemon(self, path: str, body: Any, raw: bytes) -> None:
        sandbox = self.server.living(self.headers.get(f"{self.server.brand}-Sandbox-Id", ""))
        if not sandbox or self.headers[f"{self.server.brand}-Sandbox-Port"] != "49983":
            self._refuse(502, "The sandbox was not found")
        elif path == "/health":
            self._reply(204)
        elif self.headers["X-Access-Token"] != sandbox.token:
            self._refuse(401, "Unauthorized access")
        elif path == "/files":
            self._serve_file(sandbox.home / parse_qs(urlsplit(self.path).query)["path"][0], raw)
        elif path == "/process.Process/Start":
            self._start(sandbox, body)
        elif not (process := sandbox.processes.get(body["process"]["pid"])):
            self._reply(404, {"code": "not_found", "message": "process not found"})
        elif path == "/process.Process/SendSignal":
            process.send_signal(signal.Signals[body["signal"].removeprefix("SIGNAL_")])
            self._reply(200, {})
        else:
            assert process.stdin and path == "/process.Process/SendInput"
            process.stdin.write(base64.b64decode(body["input"]["stdin"]))
            process.stdin.flush()
            self._reply(200, {})

    def _serve_file(self, file: Path, raw: bytes) -> None:
        if self.command == "GET":
            return self._reply(200, file.read_bytes()) if file.is_file() \
                else self._refuse(404, f"path '{file}' does not exist")
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        form: Any = email.message_from_bytes(head + raw, policy=email.policy.HTTP)
        (part,) = form.iter_parts()
        assert part.get_param("name", header="Content-Disposition") == "file"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(part.get_payload(decode=True))
        self._reply(200, [{"name": file.name, "type": "file", "path": str(file)}])

    def _frame(self, value: Any, flags: int = 0) -> None:
        text = json.dumps(value).encode()
        frame = struct.pack(">BI", flags, len(text)) + text
        last_chunk = b"0\r\n\r\n" if flags else b""
        with suppress(OSError):
            self.wfile.write(b"%x\r\n%s\r\n%s" % (len(frame), frame, last_chunk))

    def _start(self, sandbox: Sandbox, body: Any) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/connect+json")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        asked = body["process"]
        try:
            process = subprocess.Popen(
                [asked["cmd"], *asked.get("args", [])], cwd=asked.get("cwd") or sandbox.home,
                env={"HOME": str(sandbox.home), "PATH": "/usr/bin:/bin", **asked.get("envs", {})},
                stdin=subprocess.PIPE if body.get("stdin", True) else subprocess.DEVNULL,
                stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)
        except OSError as failure:
            return self._frame({"error": {"code": "invalid_argument", "message": str(failure)}}, 2)
        sandbox.processes[process.pid] = process
        self._frame({"event": {"start": {"pid": process.pid}}})
        self._follow(process)
        del sandbox.processes[process.pid]
        self._frame({}, 2)

    def _follow(self, process: subprocess.Popen[bytes]) -> None:
        events: queue.Queue[Any] = queue.Queue()

        def read(name: str, pipe: IO[bytes]) -> None:
            while piece := os.read(pipe.fileno(), 32768):
                events.put({"event": {"data": {name: base64.b64encode(piece).decode()}}})
            events.put(None)
        for stream in ("stdout", process.stdout), ("stderr", process.stderr):
            threading.Thread(target=read, args=stream, daemon=True).start()
        for _ in range(2):
            while event := events.get():
                self._frame(event)
        code = process.wait()
        end: dict[str, Any] = {"exitCode": max(code, -1), "exited": code >= 0,
                               "status": f"exit status {code}" if code >= 0 else "signal: killed"}
        end["error"] = end["status"] if code else ""
        self._frame({"event": {"end": {key: value for key, value in end.items() if value}}})
