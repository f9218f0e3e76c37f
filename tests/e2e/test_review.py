"""Review and undo through the real program. Each test runs with an overlay and with a copy."""
import itertools
import os
import shutil
import sqlite3
import stat

from harness import BELAY, in_both_modes, sh, tool, wait_for

LINES = "".join(f"line {n}\n" for n in range(1, 41))
TWO_HUNKS = "sed -i 's/line 3\\b/third/; s/line 37/late/' f"
BOTH = LINES.replace("line 3\n", "third\n").replace("line 37", "late")


def agent(desk, *commands, options=()):
    """A step for each command, with a yes at every gate. Returns the last run."""
    resumes = ["-c"] if desk.sessions() else []
    server = desk.serve(sh(step) if isinstance(step, str) else step for step in commands)
    run = desk.run(server, *resumes, *options, expect=None)
    while run.status == "waiting":
        desk.belay("approve")
        run = desk.run(server, "-c", *options, task=None, expect=None)
    assert run.code == 0 and all(event["ok"] for event in run.events("result")), run.out + run.err
    return run


def view(desk, command):
    return agent(desk, command).server.results[-1]


def snapshot(folder):
    """Every file and link outside .git, with its bytes and whether it is executable."""
    return {str(path.relative_to(folder)):
            os.readlink(path) if path.is_symlink()
            else (path.read_bytes(), bool(path.stat().st_mode & stat.S_IXUSR))
            for path in folder.rglob("*")
            if ".git" not in path.parts and (path.is_symlink() or path.is_file())}


def git_state(desk):
    return {path: path.read_bytes() for path in (desk.project / ".git").rglob("*")
            if path.is_file()}


def clone(desk):
    folder = desk.scratch("clone")
    shutil.copytree(desk.project, folder, symlinks=True)
    return folder


def round_trip(desk, command):
    """The patch, an accept, taking it back and undo must all agree with a plain shell."""
    before, plain, patched = snapshot(desk.project), clone(desk), clone(desk)
    desk.shell(command, plain)
    agent(desk, command)
    patch = desk.belay("diff").out
    desk.shell(f"'{BELAY}' diff | git -C {patched} apply --whitespace=nowarn")
    assert snapshot(patched) == snapshot(plain)

    repository = git_state(desk)
    assert snapshot(desk.project) == before
    desk.belay("accept")
    assert snapshot(desk.project) == snapshot(plain) and desk.belay("diff").out == ""
    desk.belay("undo", "--review")
    assert snapshot(desk.project) == before and desk.belay("diff").out == patch
    desk.belay("undo")
    assert desk.belay("diff").out == "" and git_state(desk) == repository


# What a change can be made of

@in_both_modes
def test_odd_names(desk):
    names = (r"""'a b' ' edge ' $'tab\t' $'new\nline' $'bad\xff' 'é"q' 'back\slash' ./-n '*' """
             + "n" * 240)
    desk.shell(f"for n in {names}; do seq 9 | sed \"s/^/${{#n}} $RANDOM/\" >\"$n\"; done")
    desk.commit({})
    round_trip(desk, f"mkdir 'x b'; for n in {names}; do echo 1 >>\"$n\"; echo 2 >\"$n.2\"; done;"
                     r"mv $'bad\xff' $'x b/\xfe'; mv 'a b' 'x b/c d'; rm $'new\nline'; : >'x b/ e'")
    agent(desk, r"echo 1 | tee $'bad\xff' ./-n '*' other")
    desk.belay("accept", "--", os.fsdecode(b"bad\xff"), "-n", "*")
    assert desk.belay("diff").out.count("diff --git") == 1 and desk.read("other") is None


@in_both_modes
def test_links_modes_and_swaps(desk):
    desk.shell("mkdir -p d/e k; seq 9 >d/e/x; seq 20 30 >f; seq 40 50 >k/y; echo 1 | tee g tool ro;"
               ": >empty; chmod +x tool; chmod 444 ro; ln -s k link; ln -s f l2; ln -s none dangle")
    desk.commit({})
    round_trip(desk, "mv f t; mkdir f; mv t f/f; mv d/e/x t; rm -r d; mv t d; rm link l2 empty;"
                     "mkdir link; echo 2 >link/y; echo 3 >l2; mv k k2; ln -s k2 k; ln -sf /etc g;"
                     "ln -sfn other dangle; chmod -x tool; sed -i s/1/2/ ro; ln -s f empty")


@in_both_modes
def test_accept_keeps_permissions(desk):
    desk.shell("umask 077; mkdir private; echo 1 >private/key; echo 1 >f; chmod 640 f")
    agent(desk, "echo 2 | tee -a f private/key; (umask 077; mkdir -p new/deep; echo 1 >new/deep/k)")
    desk.belay("accept")
    assert desk.shell("stat -c %a f private private/key new new/deep new/deep/k").split() == \
        ["640", "700", "600", "700", "700", "600"]


@in_both_modes
def test_line_ends_and_encodings(desk):
    desk.commit({"crlf": LINES.replace("\n", "\r\n"), "mixed": "a\r\nb\nc\rd", "open": "a",
                 "latin": b"caf\xe9\n", "wide": "a\nb\n".encode("utf-16"), "bom": "\ufeffa\n",
                 "late nul": "a\n" * 5000 + "\0\n"})
    round_trip(desk, r"sed -i 's/line 3/third/' crlf; printf 'e\r\n' >>mixed; echo >>open;"
                     r"printf '\xe8\n' | tee -a latin bom 'late nul'; printf 'c\0' >>wide")


@in_both_modes
def test_autocrlf(desk):
    desk.commit({"f": LINES, "gone": "a\n"})
    desk.shell("git config core.autocrlf true; rm f gone; git checkout -q .")
    round_trip(desk, TWO_HUNKS + r"; sed -i 's/line 20\r//' f; rm gone")
    agent(desk, TWO_HUNKS + "; rm gone", options=["--accept"])
    assert desk.read("f") == BOTH.replace("\n", "\r\n") and desk.read("gone") is None
    desk.belay("accept", "--commit", "Reword")
    assert desk.shell("git show HEAD:f | tr '\\r' R") == BOTH and desk.git("status", "-s") == ""


@in_both_modes
def test_filters(desk):
    desk.shell("git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge "
               "'tr a-z n-za-m'; echo '[fgh] filter=rot' >.gitattributes")
    desk.commit({"f": LINES, "g": "done\n", "h": "old\n"})
    desk.write({"h": "uncommitted\n"})
    agent(desk, TWO_HUNKS + "; rm g; git checkout h", options=["--accept"])
    assert [desk.read(name) for name in "fgh"] == [BOTH, None, "uncommitted\n"]
    desk.belay("reject")
    desk.belay("accept", "--commit", "Reword")
    assert "\nguveq\n" in desk.git("show", "HEAD:f") and desk.git("status", "-s") == " M h\n"


@in_both_modes
def test_binaries(desk):
    desk.commit({"image": os.urandom(300_000), "gone": b"\0a", "moved": b"\0b"})
    round_trip(desk, r"printf x | dd of=image seek=9 bs=1 conv=notrunc 2>/dev/null; rm gone;"
                     r"mv moved there; head -c 99999 /dev/zero >zeros")


@in_both_modes
def test_a_file_too_large_for_a_patch(desk):
    agent(desk, "truncate -s 70M huge; echo end >>huge; echo 1 >small")
    diff = desk.belay("diff")
    assert "huge is too large" in diff.err
    desk.git("apply", "--check", input=diff.out)
    desk.belay("accept")
    assert desk.shell("tail -c 4 huge") == "end\n"
    desk.belay("undo", "--review")
    assert desk.read("huge") is None and "end" in view(desk, "tail -c 4 huge")


@in_both_modes
def test_a_submodule(desk):
    desk.commit({"f": LINES})
    desk.shell("git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib;"
               "git commit -qm lib")
    round_trip(desk, f"{TWO_HUNKS}; cd lib; {TWO_HUNKS}; echo 1 >new")
    agent(desk, f"{TWO_HUNKS}; cd lib; {TWO_HUNKS}")
    assert "submodules: lib/f" in desk.belay("accept", "--commit", "Reword").out
    assert desk.git("status", "-s") == " m lib\n"


# Choosing

@in_both_modes
def test_hunks_and_paths(desk):
    desk.commit({"sub/f": LINES})
    agent(desk, f"cd sub; {TWO_HUNKS}; echo 1 | tee g h")
    desk.belay("accept", "--hunk", "2")
    desk.belay("reject", "--hunk", "1", "-m", "Keep the numbers.")
    desk.belay("accept", "g", cwd=desk.project / "sub")
    assert desk.read("sub/f") == LINES.replace("line 37", "late")
    assert (desk.read("sub/g"), desk.read("sub/h")) == ("1\n", None)
    told = agent(desk).server.requests[0].text
    assert "rejected" in told and "+third" in told and "Keep the numbers." in told

    assert "no hunk 9" in desk.belay("accept", "--hunk", "9", expect=2).err
    assert "sub/typo" in desk.belay("accept", "sub/h", "sub/typo", expect=2).err
    assert "Nothing is pending there" in desk.belay("accept", "sub/g").out
    for _ in range(3):
        desk.belay("undo", "--review")
    assert desk.git("status", "-s") == "" and "third" in view(desk, "cat sub/f")


@in_both_modes
def test_taking_back_spares_later_edits(desk):
    desk.commit({"f": LINES})
    agent(desk, TWO_HUNKS, options=["--accept"])
    desk.write({"f": BOTH.replace("third", "mine")})
    assert "same lines" in desk.belay("undo", "--review", expect=1).err
    desk.write({"f": BOTH.replace("line 20", "mine")})
    desk.belay("undo", "--review")
    assert desk.read("f") == LINES.replace("line 20", "mine")


@in_both_modes
def test_commit_runs_the_users_hooks_and_leaves_their_work(desk):
    desk.commit({"f": LINES})
    desk.shell("mkdir .git/hooks; printf '#!/bin/sh\\necho Not yet; test -e ../ready\\n' "
               ">.git/hooks/pre-commit; chmod +x .git/hooks/*; echo 1 >staged; git add staged;"
               "sed -i 's/line 20/mine/' f")
    agent(desk, TWO_HUNKS + "; echo 'touch ../hooked' >.git/hooks/pre-commit")
    assert "Not yet" in desk.belay("accept", "--commit", "Reword", expect=1).err
    desk.shell("touch ../ready")
    desk.belay("accept", "--commit", "Reword")
    assert desk.git("show", "HEAD:f") == BOTH and desk.git("status", "-s") == " M f\nA  staged\n"
    assert desk.read("../hooked") is None


@in_both_modes
def test_ignored_files(desk):
    desk.commit({".gitignore": "data/\nnode_modules\n"})
    desk.write({"data/old": "mine\n", "node_modules/a/i.js": "mine\n"})
    agent(desk, "echo 1 >data/new; echo 2 >node_modules/a/i.js", "git clean -qfdx")
    diff = desk.belay("diff")
    assert diff.out == "" and "data/old (1, 1 deleted)" in diff.err
    assert desk.sessions()[0]["pending"] == 0
    assert "node_modules/ is not stored" in desk.belay("undo").err
    assert view(desk, "cat data/* node_modules/a/i.js; echo 3 >node_modules/b").startswith(
        "1\nmine\nmine")
    assert "node_modules" in desk.belay("accept").out
    assert "--ignored" in desk.belay("accept", "data/new").out and desk.read("data/new") is None
    desk.belay("accept", "--ignored", "data")
    assert desk.read("data/new") == "1\n" and desk.read("node_modules/b") is None


# The user works on

@in_both_modes
def test_edits_between_steps_are_merged(desk):
    desk.commit({"f": LINES})

    def save(_request):
        desk.write({"f": LINES.replace("line 20", "mine")})
        return sh("grep -v line f")
    assert "third\nmine\nlate" in agent(desk, TWO_HUNKS, save).server.results[-1]
    desk.belay("undo")
    assert desk.belay("diff").out == "" and "mine" in view(desk, "cat f")


@in_both_modes
def test_an_edit_during_a_command_is_never_lost(desk):
    desk.commit({"f": LINES, "g": LINES})
    server = desk.serve([sh("sed -i s/line.3$/third/ g"), sh(
        "echo agent | tee -a [f] g new; until test -e /tmp/go; do sleep 0.02; done")])
    process = desk.start("run", "--json", *server.options, "--accept", "Go.")
    wait_for(lambda: "agent" in str(process.so_far().events("output")), "the command to start")
    mine = LINES.replace("line 20", "mine")
    desk.write({"f": mine, "g": mine})
    process.popen.terminate()
    process.finish(130)
    assert ": f." in desk.belay("accept", expect=1).err  # unnamed, so its base is unknown
    assert desk.read("f") == mine and desk.read("new") == "agent\n"
    assert desk.read("g") == mine.replace("line 3\n", "third\n") + "agent\n"


@in_both_modes
def test_a_conflict_waits_for_the_agent(desk):
    desk.commit({"f": LINES})
    agent(desk, TWO_HUNKS + "; echo 1 >g")
    mine = LINES.replace("line 3\n", "mine\n")
    desk.write({"f": mine})
    assert "conflict" in desk.belay("accept", expect=1).err
    assert (desk.read("f"), desk.read("g")) == (mine, "1\n")
    assert "Conflict in f" in agent(desk, "sed -i '/^[<=>]/d' f").server.requests[0].text
    desk.belay("accept")
    assert desk.read("f") == BOTH.replace("third\n", "third\nmine\n")


@in_both_modes
def test_nothing_is_accepted_onto_another_branch(desk):
    desk.commit({"f": LINES})
    desk.shell("git checkout -qb other; git rm -q f; git commit -qm gone; git checkout -q main")

    def switch(_request):
        desk.git("checkout", "-q", "other")
        return sh("echo 1 >meant-for-main")
    run = desk.run([sh(TWO_HUNKS), switch], "--accept", expect=4)
    assert run.status == "waiting" and desk.git("status", "-s") == ""
    desk.git("checkout", "-q", "main")
    desk.belay("accept")
    assert desk.read("f") == BOTH


# git in the view

@in_both_modes
def test_a_hard_reset_is_not_accepted_unseen(desk):
    desk.commit({"f": LINES, "deleted": "1\n", "tool": "1\n", "old": LINES[50:]})
    desk.shell("sed -i 's/line 20/mine/' f; rm deleted; chmod +x tool; echo 2 | tee staged notes;"
               "git add staged; git mv old new")
    before = snapshot(desk.project)
    agent(desk, f"git reset -q --hard; git clean -qf; {TWO_HUNKS}", options=["--accept"])
    assert snapshot(desk.project) == {**before, "f": (BOTH.replace("line 20", "mine").encode(), 0)}
    assert desk.belay("diff").err.count("would revert your own") == 6


@in_both_modes
def test_a_stash_lasts_until_the_users_head_moves(desk):
    desk.commit({"f": LINES})
    git = "git -c user.name=Agent -c user.email=agent@example.org"
    agent(desk, f"{TWO_HUNKS}; {git} stash -q", "git stash drop -q")
    desk.belay("undo")
    assert "stash@{0}" in view(desk, "git stash list") and desk.git("stash", "list") == ""
    desk.commit({"g": "1\n"})
    aside = desk.belay("diff").err.split("To see them: ")[1]
    assert "+third" in desk.shell(aside.split("\n")[0] + " -p -m")
    assert "HEAD moved" in agent(desk).server.requests[0].text


# Evidence

@in_both_modes
def test_evidence_follows_content(desk):
    desk.commit({"f": LINES})
    agent(desk, TWO_HUNKS, options=["--check", "grep -q third f; echo junk >junk; grep -q late f"])
    assert "differ from the checked revision" in desk.belay("accept", "--hunk", "1").out
    desk.belay("reject")
    assert "failed" in desk.belay("verify", expect=1).out
    desk.belay("undo", "--review")
    assert desk.belay("accept").out == "Accepted: f.\n"
    agent(desk, "echo 1 >g")
    desk.write({"mine": "1\n"})
    assert "not a checked revision" in desk.belay("accept").out and desk.read("junk") is None


@in_both_modes
def test_accepting_changed_tests_signs_them_off(desk):
    desk.commit({"test_a.sh": "exit 1\n"})
    run = desk.run([sh("echo true >test_a.sh")], "--check", "sh test_a.sh", "--accept", expect=4)
    assert run.status == "needs_review" and "would revert" not in desk.belay("diff").err
    assert "test_a.sh" in desk.belay("diff").err
    desk.belay("accept")
    assert desk.sessions()[0]["status"] == "accepted"
    assert "verified" in desk.belay("verify").out


# Going back

@in_both_modes
def test_undo_to_any_step(desk):
    agent(desk, "echo 1 >log", "cat log", tool("write_file", path="d/new", content="x\n"),
          "echo 4 >>log; mv d e")
    assert "+4" in desk.belay("diff", "--step", "4").out
    desk.belay("undo", "--to", "3")
    assert "b/d/new" in desk.belay("diff").out and "+4" not in desk.belay("diff").out
    desk.belay("undo", "--to", "1", "--conversation")
    run = agent(desk, "ls")
    assert "d/new" not in run.server.requests[0].text
    assert run.server.results[-1].split()[:2] == ["README.md", "log"]
    desk.belay("undo", "--to", "99", expect=2)
    desk.belay("diff", "--step", "99", expect=2)
    desk.belay("undo", "--to", "0")
    assert desk.belay("diff").out == "" and "nothing to undo" in desk.belay("undo").out


@in_both_modes
def test_a_handoff_takes_over_the_layer(desk):
    session = agent(desk, "echo 1 >a").session
    desk.run([sh("cp a b")], "--handoff", session)
    assert sorted(row["pending"] for row in desk.sessions()) == [0, 2]
    desk.belay("undo")
    desk.belay("accept")
    assert (desk.read("a"), desk.read("b")) == ("1\n", None)


@in_both_modes
def test_any_session_mends_an_accept_that_was_killed(desk):
    desk.commit({"a": "0\n", "b": "0\n"})
    before = snapshot(desk.project)
    session = agent(desk, "echo 1 | tee a b").session
    for nth in itertools.count(1):
        desk.env["BELAY_FAULT"] = f"kill:{nth}"
        desk.belay("accept", expect=-9)
        del desk.env["BELAY_FAULT"]
        if desk.read("a") != desk.read("b"):
            break
        desk.belay("diff")
    assert desk.run([sh("cat a b")]).server.results[0].startswith("0\n0")
    assert snapshot(desk.project) == before
    desk.belay("accept", "--session", session)
    assert desk.read("a") == desk.read("b") == "1\n"


def test_a_newer_format_is_refused(desk):
    agent(desk, "echo 1 >a")
    ledger = sqlite3.connect(desk.stored("ledger.db")[0], isolation_level=None)
    desk.cleanup.callback(ledger.close)
    current = ledger.execute("PRAGMA user_version").fetchone()[0]
    ledger.execute(f"PRAGMA user_version = {current + 1}")
    for command in "diff", "accept", "undo":
        run = desk.belay(command, expect=None)
        assert run.code > 0 and "newer belay" in run.err
    ledger.execute(f"PRAGMA user_version = {current}")
    assert "+1" in desk.belay("diff").out
