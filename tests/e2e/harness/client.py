"""A client on a session's socket, and a command that waits until the test lets it go on."""
import json
import os
import re
import socket
from pathlib import Path
from typing import Any, Optional

from .desk import Desk
from .waiting import PATIENCE_S


class Pause:
    """`command` prints `sign` and waits, while it is held. belay needs `options` for that."""

    def __init__(self, desk: Desk) -> None:
        self._file = desk.scratch("pause") / "held"
        self._file.parent.mkdir()
        self.hold()
        self.options, self.sign = ["--add-dir", str(self._file.parent)], "paused-42"
        self.command = (f"if [ -e {self._file} ]; then echo paused-$((6*7)); fi; "
                        f"while [ -e {self._file} ]; do sleep 0.02; done")

    def hold(self) -> None:
        self._file.touch()

    def end(self) -> None:
        self._file.unlink(missing_ok=True)


def session_folder(desk: Desk, session: str) -> Path:
    state = Path(desk.env.get("XDG_STATE_HOME", desk.home / ".local/state"))
    return next(state.glob(f"belay/projects/*/sessions/{session}"))


class Client:
    """Connected, but not yet greeted: see `attach()`. `events` holds all that it has read."""

    def __init__(self, desk: Desk, session: str, joined: Optional[socket.socket] = None) -> None:
        """`joined` is the socket that a server was started with, which needs no greeting."""
        self._desk, self._session, self._requests = desk, session, 0
        self.events: list[Any] = []
        self.socket = joined or socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE_S)
        self._lines = self.socket.makefile("rb")
        desk.cleanup.callback(self.close)
        if joined:
            return
        folder = os.open(session_folder(desk, session), os.O_PATH)
        try:
            self.socket.connect(f"/proc/self/fd/{folder}/socket")
        finally:
            os.close(folder)
        self.token = (session_folder(desk, session) / "token").read_text()

    def close(self) -> None:
        self._lines.close()
        self.socket.close()

    def hello(self, **fields: Any) -> Any:
        self.socket.sendall(json.dumps({"type": "hello", "token": self.token, **fields}).encode()
                            + b"\n")
        return self.read()

    def attach(self, role: str = "screen", from_seq: int = 0) -> "Client":
        # A server names its version to a client of another.
        refusal = Client(self._desk, self._session).hello(version="0")["error"]
        self.version: str = re.findall(r"run by belay (.*?\)), and", refusal)[0]
        welcome = self.hello(version=self.version, role=role, from_seq=from_seq,
                             stops_on_leaving=False, takes_over=False)
        assert welcome["type"] == "welcome", welcome
        return self

    def read(self) -> Optional[Any]:
        """The next event; None once the server has closed the connection."""
        try:
            line = self._lines.readline()
        except ConnectionResetError:
            return None
        if not line.endswith(b"\n"):
            return None
        self.events.append(json.loads(line))
        return self.events[-1]

    def until(self, type: str, since: int = 0, **fields: Any) -> Any:
        """The first such event among `events[since:]` and those to come."""
        while True:
            for event in self.events[since:]:
                if event["type"] == type and fields.items() <= event.items():
                    return event
            since = len(self.events)
            assert self.read(), f"the server left before {type} {fields}: {self.events[-2:]}"

    def send(self, type: str, descriptor: Optional[int] = None, **fields: Any) -> int:
        self._requests += 1
        line = json.dumps({"type": type, "request": self._requests, **fields}).encode() + b"\n"
        if descriptor is None:
            self.socket.sendall(line)
        else:
            socket.send_fds(self.socket, [line], [descriptor])
        return self._requests

    def ask(self, type: str, **fields: Any) -> Any:
        """Sends a request, and returns its "done"."""
        return self.until("done", len(self.events), request=self.send(type, **fields))
