"""A real sshd on loopback, with keys and a HOME of its own."""
import getpass
import os
import shlex
import socket
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from .desk import Desk
from .waiting import PATIENCE_S


class Sshd:
    """Give belay `options`, and `settings` as the user's. The sessions' copies go in `far`.

    It listens itself and starts `sshd -i` for each connection. So its port is never free for
    another program to take, and it can break a link."""

    def __init__(self, desk: Desk) -> None:
        self.folder = desk.scratch("sshd")
        self.far, self.home = self.folder / "far", self.folder / "home"
        self.home.mkdir(parents=True)
        for name in "host", "user":
            subprocess.run(["ssh-keygen", "-qN", "", "-t", "ed25519", "-f", self.folder / name],
                           check=True)
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._links: list[tuple[socket.socket, subprocess.Popen[bytes]]] = []
        self.refuses = False
        self.port = self._listener.getsockname()[1]
        (self.folder / "sshd").write_text(
            f"HostKey {self.folder}/host\nAuthorizedKeysFile {self.folder}/user.pub\n"
            f"StrictModes no\nPermitUserRC no\nSetEnv HOME={self.home}\n")
        (self.folder / "ssh").write_text(
            f"IdentityFile {self.folder}/user\nIdentitiesOnly yes\nLogLevel error\n"
            f"UserKnownHostsFile {self.folder}/known\nStrictHostKeyChecking accept-new\n"
            "KexAlgorithms curve25519-sha256\n")
        self.command = ["ssh", "-F", str(self.folder / "ssh")]
        self.settings = f"[sandbox]\nssh_command = {shlex.join(self.command)}\n"
        self.url = f"ssh://{getpass.getuser()}@127.0.0.1:{self.port}{self.far}"
        self.options = ["--remote", self.url]
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()
        desk.cleanup.callback(self._close)

    def _serve(self) -> None:
        with suppress(OSError):
            while True:
                link, _ = self._listener.accept()
                if self.refuses:
                    link.close()
                    continue
                self._links.append((link, subprocess.Popen(
                    ["/usr/sbin/sshd", "-i", "-E", self.folder / "log", "-f", self.folder / "sshd"],
                    stdin=link.fileno(), stdout=link.fileno(), stderr=subprocess.DEVNULL,
                    env={"LANG": "C"})))

    def break_links(self) -> None:
        for link, _ in list(self._links):
            with suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)

    def _close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._listener.close()
        self.break_links()
        for link, server in self._links:
            server.wait(PATIENCE_S)
            link.close()
        end_processes(self.home)


def processes_of(home: Path) -> dict[int, str]:
    """The living processes that have this HOME, with their command lines."""
    found = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            if f"HOME={home}".encode() in Path(f"/proc/{name}/environ").read_bytes().split(b"\0"):
                found[int(name)] = Path(f"/proc/{name}/cmdline").read_text().replace("\0", " ")
    return found


def end_processes(home: Path) -> None:
    while left := processes_of(home):
        for pid in left:
            with suppress(ProcessLookupError):
                os.kill(pid, 9)
