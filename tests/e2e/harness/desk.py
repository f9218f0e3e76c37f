"""One user's desk: a HOME, a git project in it, and the belays that a test starts there."""
import fnmatch
import json
import os
import signal
import socketserver
import subprocess
import tempfile
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterable, Mapping, Optional, Union

from .server import Server
from .terminal import Terminal
from .waiting import JITTER, PATIENCE_S, Skip, maybe_pause, wait_for

SOURCE = Path(__file__).resolve().parents[3]
BELAY = Path(os.environ.get("BELAY", SOURCE / "build" / "belay")).resolve()
FOLDER = os.environ.get("BELAY_TEST_FOLDER", "/var/tmp")
API_KEY = "sk-test-0d1e2f3a4b5c6d7e8f90"
SANITIZERS = ("ASAN_OPTIONS", "LSAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS")
SANITIZER_EXIT = 86
BACKGROUND = [b"--serve", b""], [b"verify", b"--stale"]
GIT_CONFIG = "[user]\nname = Test\nemail = test@example.org\n[init]\ndefaultBranch = main\n"

Argument = Union[str, Path]
Files = Mapping[str, Union[str, bytes]]


def parse_events(text: str) -> list[Any]:
    return [json.loads(line) for line in text.split("\n")[:-1]]


@dataclass
class Run:
    """A belay that has exited."""
    code: int
    out: str
    err: str
    server: Server

    @property
    def json(self) -> Any:
        return json.loads(self.out)

    def events(self, type: Optional[str] = None) -> list[Any]:
        return [event for event in parse_events(self.out) if type in (None, event["type"])]

    @property
    def status(self) -> str:
        return str(self.events("end")[-1]["status"])

    @property
    def session(self) -> str:
        return str(self.events("end")[-1]["session"])


class Process:
    """A belay that may still be running. `popen.stdin` is a pipe if `input` was None."""

    def __init__(self, desk: "Desk", args: Iterable[Argument], cwd: Path,
                 input: Optional[str]) -> None:
        self._desk, self._args = desk, [str(arg) for arg in args]
        self._out, self._err, source = (desk.scratch(name) for name in ("out", "err", "in"))
        source.write_text(input or "")
        maybe_pause()
        with self._out.open("wb") as out, self._err.open("wb") as err, source.open() as given:
            self.popen = subprocess.Popen([str(BELAY), *self._args], cwd=cwd, env=desk.env,
                                          stdin=subprocess.PIPE if input is None else given,
                                          stdout=out, stderr=err, start_new_session=True)

    def so_far(self) -> Run:
        out, err = (path.read_bytes().decode(errors="replace") for path in (self._out, self._err))
        return Run(self.popen.returncode, out, err, self._desk.server)

    def wait_for_event(self, type: str, **fields: Any) -> Any:
        def found() -> Any:
            ended, run = self.popen.poll() is not None, self.so_far()
            matches = [event for event in run.events(type) if fields.items() <= event.items()]
            assert matches or not ended, f"belay exited {run.code} before {type}: {run.err}"
            return matches[0] if matches else None
        return wait_for(found, f"the event {type} {fields}")

    def finish(self, expect: Optional[int] = 0) -> Run:
        self.popen.wait(PATIENCE_S)
        run = self.so_far()
        assert expect in (None, run.code), \
            f"belay {self._args} exited {run.code}, not {expect}\n{run.out[-1500:]}{run.err}"
        return run

    def close(self) -> None:
        self.popen.kill()
        self.popen.communicate()
        run = self.so_far()
        assert run.code != SANITIZER_EXIT, f"a sanitizer stopped belay {self._args}\n{run.err}"


def _open_files(pid: int) -> list[str]:
    links = []
    with suppress(OSError):
        for name in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                links.append(os.readlink(f"/proc/{pid}/fd/{name}"))
    return links


class Desk:
    """`project` is a repository with one commit. Change `env` before starting belay."""

    def __init__(self) -> None:
        self.cleanup = ExitStack()
        # The sandbox has a /tmp of its own, which would hide a project there.
        self._folder = tempfile.TemporaryDirectory(prefix="belay-e2e-", dir=FOLDER)
        self.root = Path(self._folder.name)
        self.cleanup.callback(lambda: wait_for(self._try_to_remove, f"{self.root} to be removed"))
        self.cleanup.callback(self._check_sanitizers)
        self.home = self.root / "home"
        self.project = self.home / "the shop"
        self.project.mkdir(parents=True)
        self.env = {"HOME": str(self.home), "PATH": "/usr/local/bin:/usr/bin:/bin",
                    "LANG": "C.UTF-8", "TERM": "xterm-256color", "OPENAI_API_KEY": API_KEY,
                    "G_DEBUG": "fatal-criticals", "G_SLICE": "always-malloc",
                    "BELAY_PROOF": "never",  # Its extra runs are for the tests that are about them.
                    "BELAY_CHECK_EVENTS": str(self.root / "unlisted-events")}
        if JITTER:
            self.env["LD_PRELOAD"] = str(BELAY.parent / "belay-jitter.so")
        self.cleanup.callback(self._check_events)
        self.cleanup.callback(self._stop_servers)
        for name in SANITIZERS:
            self.env[name] = (f"{os.environ.get(name, '')}:exitcode={SANITIZER_EXIT}"
                              f":log_path={self.root}/sanitizer")
        self.terminals: list[Terminal] = []
        self._server: Optional[Server] = None
        self._names = 0
        (self.home / ".gitconfig").write_text(GIT_CONFIG)
        self.git("init", "-q", "--template=")
        self.commit({"README.md": "A sample project.\n"})

    def _check_sanitizers(self) -> None:
        reports = [path.read_text(errors="replace") for path in self.root.glob("sanitizer.*")]
        assert not any("ERROR" in text or "WARNING: Thread" in text or "runtime error" in text
                       for text in reports), "\n".join(reports)

    def _check_events(self) -> None:
        path = self.root / "unlisted-events"
        assert not path.exists(), f"core/protocol lacks a row or a field: {path.read_text()}"

    def session_servers(self) -> list[int]:
        """The process ids of the sessions' servers that were started from this desk, and of the
        belays that an accept starts to check the other sessions."""
        mark, found = f"BELAY_CHECK_EVENTS={self.root}/unlisted-events".encode(), []
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if ((folder / "cmdline").read_bytes().split(b"\0")[1:3] in BACKGROUND
                        and mark in (folder / "environ").read_bytes().split(b"\0")):
                    found.append(int(folder.name))
        return found

    def wait_for_no_servers(self) -> None:
        """Until all of session_servers() have ended by themselves."""
        wait_for(lambda: not self.session_servers(), "the sessions' servers to end by themselves")

    def kill_servers(self, holding: Optional[Path] = None) -> None:
        """All of session_servers(), or those that have this file open."""
        for pid in self.session_servers():
            if not holding or str(holding) in _open_files(pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    def _stop_servers(self) -> None:
        def gone() -> bool:
            servers = self.session_servers()
            for pid in servers:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGTERM)
            return not servers
        wait_for(gone, "the sessions' servers to end")

    def _try_to_remove(self) -> bool:
        """A belay that another was just starting can slip past _stop_servers(), and write on."""
        try:
            self._folder.cleanup()
        except OSError:
            self._stop_servers()
        return not self.root.exists()

    def end_all(self) -> None:
        """Closes the screens and stops the servers, so that no session is open anywhere."""
        for terminal in self.terminals:
            terminal.signal(signal.SIGTERM)
            terminal.wait_for_exit()
        self._stop_servers()
        wait_for(lambda: not any(row["open"] for row in self.sessions()), "the sessions to be free")

    def stored(self, pattern: str = "*") -> list[Path]:
        """belay's files whose names match. Unlike Path.rglob(), it passes over a folder that belay
        removes meanwhile."""
        return [Path(folder, name) for folder, _, names in os.walk(self.home / ".local")
                for name in fnmatch.filter(names, pattern)]

    def scratch(self, name: str) -> Path:
        """An unused path outside HOME."""
        self._names += 1
        return self.root / f"{self._names}-{name}"

    def write(self, files: Files, folder: Optional[Path] = None) -> None:
        for name, content in files.items():
            path = (folder or self.project) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name: str) -> Optional[str]:
        """A file of the real tree, line ends and all; None if it is not there."""
        path = self.project / name
        return path.read_bytes().decode(errors="surrogateescape") if path.exists() else None

    def git(self, *args: Argument, input: str = "") -> str:
        return subprocess.run(["git", *args], cwd=self.project, env=self.env, input=input,
                              stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout

    def shell(self, command: str, folder: Optional[Path] = None) -> str:
        """The user runs a command, which must succeed. Returns its output, line ends and all."""
        done = subprocess.run(["bash", "-ec", command], cwd=folder or self.project, env=self.env,
                              capture_output=True)
        assert done.returncode == 0, f"{command}\n{done.stderr.decode(errors='replace')}"
        return done.stdout.decode(errors="surrogateescape")

    def commit(self, files: Files) -> None:
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "-q", "-m", "Change the sample")

    def configure(self, text: str) -> None:
        """Writes the user's settings."""
        self.write({".config/belay/config": text}, self.home)

    def listen(self, server: socketserver.BaseServer) -> None:
        """Has a server of the test's own answer in a thread, until the test ends."""
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self.cleanup.callback(server.server_close)
        self.cleanup.callback(server.shutdown)

    def serve(self, script: Iterable[Any] = (), **options: Any) -> Server:
        """Starts a Server, which is `server` from now on."""
        server = self._server = Server(script, **options)

        def close() -> None:
            server.close()
            assert not server.complaints, f"the model server objects: {server.complaints[0]}"
        self.cleanup.callback(close)
        return server

    @property
    def server(self) -> Server:
        return self._server or self.serve()

    def start(self, *args: Argument, cwd: Optional[Path] = None,
              input: Optional[str] = "") -> Process:
        """Starts `belay ARGS` without a terminal."""
        process = Process(self, args, cwd or self.project, input)
        self.cleanup.callback(process.close)
        return process

    def belay(self, *args: Argument, expect: Optional[int] = 0, **options: Any) -> Run:
        """Runs `belay ARGS` to its end. `expect` is the exit code, or None for any."""
        return self.start(*args, **options).finish(expect)

    def run(self, script: Union[Server, Iterable[Any]], *args: Argument,
            task: Optional[str] = "Tidy the shop.", **options: Any) -> Run:
        """`belay run --json ARGS TASK` against a script, or a server from serve()."""
        self._server = script if isinstance(script, Server) else self.serve(script)
        return self.belay("run", "--json", *self.server.options, *args, *([task] if task else []),
                          **options)

    def detach(self, script: Union[Server, Iterable[Any]], *args: Argument,
               task: str = "Tidy.", **options: Any) -> str:
        """As run(), with --detach. Returns the session's id."""
        self._server = script if isinstance(script, Server) else self.serve(script)
        return self.belay("run", "--detach", *self.server.options, *args, task,
                          **options).out.strip()

    def sessions(self) -> Any:
        """The rows of `belay sessions`."""
        return self.belay("sessions", "--json").json

    def doctor(self, expect: Optional[int] = None) -> dict[str, Any]:
        """The rows of `belay doctor`, by name."""
        return {row["name"]: row for row in self.belay("doctor", "--json", expect=expect).json}

    def open(self, *args: Argument, size: tuple[int, int] = (120, 36),
             cwd: Optional[Path] = None) -> Terminal:
        """Starts `belay ARGS` in tmux. For a model, pass `*desk.serve(script).options`."""
        terminal = Terminal([str(BELAY), *map(str, args)], self.scratch("terminal"),
                            cwd or self.project, self.env, size)

        def close() -> None:
            assert terminal.close() != SANITIZER_EXIT, "a sanitizer stopped belay in tmux"
        self.cleanup.callback(close)
        self.terminals.append(terminal)
        return terminal


def in_both_modes(test: Callable[[Desk], None]) -> Callable[[Desk], None]:
    """Runs a test with an overlay, then on a second desk with a copy."""
    def run(first: Desk) -> None:
        second = Desk()
        with second.cleanup:
            for desk, mode in (first, "overlay"), (second, "copy"):
                desk.configure(f"[workspace]\nmode = {mode}\n")
                try:
                    test(desk)
                except Skip:
                    raise
                except Exception as failure:
                    raise AssertionError(f"in {mode} mode") from failure
    return run
