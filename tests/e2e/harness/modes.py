"""The sandbox's modes, for tests that need one or go through each."""
from typing import Iterator

from .desk import Desk
from .waiting import Skip

# What `belay doctor` calls each mode, and the settings that choose it.
CONFINED_MODES = {"overlay": "", "copy, no network": "[workspace]\nmode = copy\n",
                  "copy, Landlock": "[sandbox]\nconfinement = landlock\n"}


def needs(desk: Desk, *modes: str) -> None:
    """Skips the test unless the desk's settings give one of these."""
    found = desk.doctor()["sandbox"]["detail"]
    if not any(mode in found for mode in modes):
        raise Skip(found)


def each_confined_mode(desk: Desk, settings: str = "") -> Iterator[str]:
    """Configures each mode that this machine can give in turn. With none, it skips the test."""
    any_given = False
    for mode, text in CONFINED_MODES.items():
        desk.configure(f"{text}[sandbox]\n{settings}")
        if mode in desk.doctor()["sandbox"]["detail"]:
            any_given = True
            yield mode
    if not any_given:
        raise Skip("this machine can confine no command")
