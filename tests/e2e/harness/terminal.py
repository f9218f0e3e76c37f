"""A program on a real terminal, in a tmux server of its own."""
import os
import shlex
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Optional

from .waiting import wait_for

# The shell outlives the program, so that the screen it left behind can still be read.
WRAPPER = """trap : INT; stty -g >{0}/before
sh -c 'echo $$ >"$0"/pid; exec "$@"' {0} {1}
code=$?; stty -g >{0}/after; echo $code >{0}/exit; exec cat"""


class Terminal:
    def __init__(self, command: list[str], folder: Path, cwd: Path, env: dict[str, str],
                 size: tuple[int, int]) -> None:
        self._folder, self._env = folder, env
        folder.mkdir()
        (folder / "conf").write_text("set -g status off\nset -s escape-time 0\n")
        self.tmux("new-session", "-d", "-x", str(size[0]), "-y", str(size[1]), "-c", str(cwd),
                  "sh", "-c", WRAPPER.format(shlex.quote(str(folder)), shlex.join(command)))
        self.pid = int(wait_for(lambda: self._noted("pid"), "the program to start"))

    def _noted(self, name: str) -> str:
        path = self._folder / name
        return path.read_text() if path.exists() else ""

    def tmux(self, *args: str, input: str = "") -> str:
        server = ["tmux", "-u", "-f", f"{self._folder}/conf", "-S", f"{self._folder}/socket"]
        return subprocess.run([*server, *args], env=self._env, input=input, check=True,
                              stdout=subprocess.PIPE, encoding="utf-8", errors="replace").stdout

    def screen(self, colours: bool = False) -> str:
        return self.tmux("capture-pane", "-p", *(["-e"] if colours else []))

    def wait_for(self, *texts: str) -> str:
        """Returns the screen once it shows all of `texts` together."""
        def showing() -> Optional[str]:
            ended, screen = self.exit_code is not None, self.screen()
            if all(text in screen for text in texts):
                return screen
            assert not ended, f"it exited {self.exit_code} without showing {texts}"
            return None
        return wait_for(showing, f"{texts} on the screen")

    def wait_until_gone(self, text: str) -> None:
        wait_for(lambda: text not in self.screen(), f"{text!r} to leave the screen")

    def wait_for_question(self, *texts: str) -> None:
        """Also until it takes keys, which a new gate or question does not."""
        self.wait_for(*texts)
        self.wait_until_gone("in a moment")

    def press(self, *keys: str) -> None:
        """Keys by tmux's names: y, Enter, Escape, F4, C-j, BTab."""
        self.tmux("send-keys", *keys)

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in text.encode()))

    def submit(self, text: str) -> None:
        """Types a line, and presses Enter once its end shows."""
        # Before the program has drawn, the terminal would turn Enter into Ctrl+J.
        wait_for(lambda: self.screen().strip(), "the first frame")
        self.type(text)
        self.wait_for(text.split()[-1][-20:])
        self.press("Enter")

    def paste(self, text: str) -> None:
        self.tmux("load-buffer", "-", input=text)
        self.tmux("paste-buffer", "-p")

    def resize(self, columns: int, rows: int) -> None:
        self.tmux("resize-window", "-x", str(columns), "-y", str(rows))

    @property
    def exit_code(self) -> Optional[int]:
        noted = self._noted("exit")
        return int(noted) if noted else None

    def wait_for_exit(self) -> int:
        return int(wait_for(lambda: self._noted("exit"), "the program to exit"))

    @property
    def restored(self) -> bool:
        """Whether the program, which has exited, left the terminal as it found it."""
        modes = self.tmux("display", "-p", "#{alternate_on}#{cursor_flag}#{mouse_any_flag}")
        return self._noted("before") == self._noted("after") and modes.strip() == "010"

    def signal(self, number: int) -> None:
        if self.exit_code is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def close(self) -> int:
        try:
            self.signal(signal.SIGTERM)
            return self.wait_for_exit()
        finally:
            self.signal(signal.SIGKILL)
            with suppress(subprocess.CalledProcessError):  # It may have ended with its shell.
                self.tmux("kill-server")
