"""belay as `make install` leaves it, and the scripts that set it up."""
import shutil
import subprocess

from harness import BELAY, SOURCE, Skip, sh, tool


def call(desk, *command, expect=0, **env):
    done = subprocess.run(command, cwd=desk.project, env={**desk.env, **env}, encoding="utf-8",
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == expect, done.stdout
    return done.stdout


def test_works_from_where_it_is_installed(desk):
    if not (BELAY.parent / "Makefile").exists():
        raise Skip("$BELAY is not in a build folder")
    call(desk, "make", "-C", BELAY.parent, "install-exec-am", "install-data-am",
         f"DESTDIR={desk.root}/stage", "prefix=/opt/b")
    prefix = desk.root / "stage/opt/b"
    belay = prefix / "bin/belay"
    desk.commit({"data/keep": "", "a.py": "def first():\n    pass\n"})
    server = desk.serve([[sh("rm -r data"), tool("outline", path="a.py"), sh("echo 1 >new")]])

    call(desk, belay, "run", *server.options, "--on-approval", "deny", "--check", "test -f new",
         "--accept", "Add a file.")
    assert desk.read("new") == "1\n" and desk.read("data/keep") == ""
    assert "first" in server.results[1]
    assert "0 of 1" in call(desk, belay, "bench", "agentic", "--instances", "1", *server.options)
    assert not list(prefix.rglob("reference"))
    assert (prefix / "share/man/man1/belay.1").exists()
    assert not [*prefix.rglob("belay-jitter*"), *prefix.rglob("belay-breaker")]


def test_other_systems_are_told_what_to_install(desk):
    tools = desk.root / "bin"
    tools.mkdir()
    for name in "awk", "dirname", "ls", "paste", "git":
        (tools / name).symlink_to(shutil.which(name))
    said = call(desk, SOURCE / "build-aux/install-needs", "run", expect=1, PATH=str(tools))
    assert "dnf install bubblewrap python3 ripgrep tar\n" in said


def test_counts_are_true(desk):
    count = SOURCE / "build-aux/count-tests"
    assert call(desk, count, ".", expect=1) == "0 passed, 0 failed\n"
    desk.write({"tests/a.trs": ":test-result: PASS\n:test-result: SKIP\n"})
    assert call(desk, count, ".") == "1 passed, 0 failed, 1 skipped\n"
    desk.write({"tests/b.trs": ":test-result: ERROR\n:global-test-result: ERROR\n"})
    assert call(desk, count, ".", expect=1) == "1 passed, 1 failed, 1 skipped\n"
