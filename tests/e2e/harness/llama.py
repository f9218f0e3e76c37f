"""The stand-in for llama-server, which is tests/e2e/llama_server.py, and a model for it."""
import sys
from pathlib import Path

from .desk import SOURCE, Desk
from .waiting import is_running

WEIGHTS = b"GGUF" + bytes(range(256)) * 40


def install_llama(desk: Desk) -> str:
    """Makes the settings that name it the user's, and returns them for a test to add to."""
    program = desk.root / "llama-server"
    program.write_text(f"#!{sys.executable}\n{(SOURCE / 'tests/e2e/llama_server.py').read_text()}")
    program.chmod(0o755)
    settings = f"[local]\nserver = {program}\n"
    desk.configure(settings)
    return settings


def is_loaded(model: Path) -> bool:
    """Whether the server that last loaded this model still runs."""
    return is_running(int(Path(f"{model}.pid").read_text()))
