"""Waiting on a condition, with a limit that only a real hang reaches."""
import os
import random
import time
from pathlib import Path
from typing import Callable, Optional, TypeVar

PATIENCE_S = float(os.environ.get("BELAY_TEST_PATIENCE", "90"))
JITTER = bool(os.environ.get("BELAY_TEST_JITTER"))

T = TypeVar("T")


class Skip(Exception):
    """Raise it, with the reason, where this machine cannot run a test."""


def maybe_pause() -> None:
    """With BELAY_TEST_JITTER, the test too falls behind now and then."""
    if JITTER and random.random() < 0.15:
        time.sleep(random.random() * 0.4)


def is_running(pid: int) -> bool:
    """A process that has ended, but that nobody has waited for, is not."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def wait_for(condition: Callable[[], Optional[T]], what: str) -> T:
    """Returns the condition's first true value."""
    give_up, pause = time.monotonic() + PATIENCE_S, 0.005
    while not (value := condition()):
        if time.monotonic() > give_up:
            raise AssertionError(f"waited {PATIENCE_S:.0f} s in vain for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    maybe_pause()
    return value
