"""The check of the layers, on the source and on small trees that break each of its rules."""
import subprocess
import sys

from harness import SOURCE


def check(folder):
    done = subprocess.run([sys.executable, SOURCE / "build-aux/check-layers", folder],
                          capture_output=True, text=True)
    assert done.returncode == bool(done.stdout) and not done.stderr, done.stderr
    return done.stdout


def test_the_source_keeps_to_its_layers(desk):
    assert check(SOURCE) == ""


def test_each_rule_is_held(desk):
    for files, complaint in [
        ({"core/base/a.c": "core/agent/b.h"}, "core/agent lies above core/base"),
        ({"tools/a.c": "core/session/session.h"}, "bars that for tools"),
        ({"core/new/a.c": "core/base/b.h"}, "lies in no layer"),
        ({"core/model/a.c": "curses.h"}, "only tui/terminal"),
        ({"tools/a.c": "tools/b.h", "tools/b.c": "tools/a.h"}, "in a circle"),
        ({"tools/a.c": "b.h", "tools/b.h": "stdio.h"}, "from the top"),
    ]:
        folder = desk.scratch("source")
        desk.write({path: f'#include "{name}"\n' for path, name in files.items()}, folder)
        assert complaint in check(folder), files
