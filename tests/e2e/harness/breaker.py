"""Runs belay under tests/support/breaker.c, which kills it or fails a write at a chosen point."""
import json
import os
import re
import select
import socket
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable, Mapping, Optional

from .client import Client
from .desk import BELAY, SANITIZER_EXIT, Argument, Desk, Run
from .waiting import PATIENCE_S, Skip

UNSUPPORTED = 125
# What differs from run to run in a path, and folders whose many entries are all made alike.
VARIABLE = re.compile(r"(?<=/projects/)[^/]+|(?<=/live/).+|(?<=/shared-1/).+"
                      r"|(?<=/sandbox/caches/).+|(?<=/sandbox/home/).+|(?<=/sandbox/shm/).+"
                      r"|(?<=/objects/)\w\w\b.*|(?<=tmp_\w{3}_)\w+|(?<=tmp_\w{4}_)\w+"
                      r"|[0-9a-f-]{8,}\b|(?<=[.-])(?=\w*[A-Z0-9])\w{6}\b|\d+")


@dataclass(frozen=True)
class Point:
    """The `nth` of the calls that `pattern` matches; see breaker.c."""
    pattern: str = "*"
    nth: int = 1


def points_of(log: Iterable[str]) -> list[Point]:
    """A log's calls, named so that another run finds them again."""
    seen: Counter[str] = Counter()
    points = []
    for line in log:
        pattern = VARIABLE.sub("*", line)
        seen[pattern] += 1
        points.append(Point(pattern, seen[pattern]))
    return points


class Broken:
    """A belay under the breaker. Points count from `arm()` on."""

    def __init__(self, desk: Desk) -> None:
        self._desk, self._nth = desk, 0
        self._plan, self._log, self._out, self._err = (
            desk.root / f"breaker-{name}" for name in ("plan", "log", "out", "err"))
        self._plan.unlink(missing_ok=True)
        self.log: list[str] = []

    def arm(self, how: str, point: Point) -> "Broken":
        self._nth, draft = point.nth, self._plan.with_suffix(".draft")
        draft.write_text(f"{how} {point.nth} {point.pattern}\n")
        draft.rename(self._plan)
        return self

    def start(self, *args: Argument, before: Iterable[str] = (), **options: Any) -> "Broken":
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self._popen = subprocess.Popen(
                [*before, BELAY.with_name("belay-breaker"), f"{self._desk.home}/", self._plan,
                 self._log, BELAY, *args], cwd=self._desk.project, env=self._desk.env,
                **{"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err, **options})
        return self

    def serve(self, session: str, version: str, settings: Mapping[tuple[str, str], str]) -> Client:
        """Starts the session's server as a client does (core/session/launch.c), and is that one."""
        ours, theirs = socket.socketpair()
        hello = {"type": "hello", "token": "", "version": version, "role": "script", "from_seq": 0,
                 "stops_on_leaving": False, "takes_over": False}
        launch = self._desk.root / "breaker-launch"
        rows = [{"group": group, "key": key, "value": value}
                for (group, key), value in settings.items()]
        launch.write_text(json.dumps({"hello": hello, "session": session, "settings": rows}))
        with theirs:
            self.start("--serve", stdin=theirs, before=[
                "sh", "-c", 'exec "$@" 3<&0 4<"$0" </dev/null', str(launch)])
        return Client(self._desk, session, ours)

    def finish(self) -> Run:
        """Waits for belay and for all that it has started, so none of that is left running."""
        with open(os.pidfd_open(self._popen.pid)) as ended:
            # It is a whole run, each of whose writes waits for another process.
            in_time = select.select([ended], [], [], 4 * PATIENCE_S)[0]
        left = "" if in_time else self._end_descendants(self._popen.pid)
        code = self._popen.wait()
        if code == UNSUPPORTED:
            raise Skip("this kernel lets no program supervise another's system calls")
        out, err = (path.read_text(errors="replace") for path in (self._out, self._err))
        self.log = self._log.read_text(errors="replace").splitlines()
        assert in_time, f"still running:\n{left}{out[-1500:]}{err}"
        assert code != SANITIZER_EXIT, err
        return Run(code, out, err, self._desk.server)

    def _end_descendants(self, pid: int) -> str:
        folder = Path(f"/proc/{pid}")
        said = (folder / "cmdline").read_text().replace("\0", " ")[:200] + "\n"
        for child in (folder / f"task/{pid}/children").read_text().split():
            said += self._end_descendants(int(child))
        os.kill(pid, 9)
        return said

    @property
    def broke_at(self) -> Optional[str]:
        """The point, if belay came to it."""
        return self.log[-1] if self._nth and len(self.log) == self._nth else None
