"""Repositories with settings, filters, hooks and submodules, in the view and in `--commit`."""
import re
import shutil

from harness import Skip, sh

LANDLOCK = "[sandbox]\nconfinement = landlock\n"
PICTURE = b"\x89PNG\0" + bytes(range(256))


def agent(desk, command, *options):
    return desk.run([sh(command)], *options).server.results[-1]


def needs_program(desk, name):
    if not shutil.which(name, path=desk.env["PATH"]):
        raise Skip(f"{name} is not installed")
    desk.env["GIT_CONFIG_NOSYSTEM"] = "1"


def pre_commit(desk, script):
    desk.write({".git/hooks/pre-commit": f"#!/bin/sh\n{script}\n"})
    (desk.project / ".git/hooks/pre-commit").chmod(0o755)


# In the view

def test_commands_get_the_users_settings_and_no_credentials(desk):
    desk.write({".gitconfig": '[user]\nname = "A \\"B\\" C"\nemail = home@example.org\n'
                              '[includeIf "gitdir:~/the shop/"]\npath = work\n'
                              "[core]\nexcludesFile = ~/ignored\nattributesFile = ~/attributes\n"
                              "[commit]\ngpgSign = true\n[credential]\nhelper = !echo private\n"
                              "[http]\nextraHeader = Authorization: private\n"
                              '[url "https://private@example.org/"]\ninsteadOf = ex:\n'
                              '[filter "locked"]\nclean = encrypt -pass pass:private\n',
                "work": "[user]\nemail = work@example.org\n", "ignored": "*.bak\n",
                "attributes": "*.secret filter=locked\n"}, desk.home)
    desk.write({"a.bak": ""})
    said = agent(desk, "git commit -q --allow-empty -m x; git log -1 --format='%an %ae';"
                       "echo [$(git status -s)]; cat ~/.gitconfig; echo 1 > a.secret; git add .")
    assert 'A "B" C work@example.org\n[]' in said and "private" not in said
    assert "clean filter 'locked' failed" in said


def test_a_resumed_session_gets_changed_settings(desk):
    agent(desk, "git config --global alias.own status")
    assert "On branch" in agent(desk, "git own", "--continue")
    desk.git("config", "--global", "user.name", "Renamed")
    assert "Renamed" in agent(desk, "git config user.name", "--continue")


def test_a_filter_that_cannot_run_in_the_view_changes_no_file(desk):
    desk.write({"rot13": "#!/bin/sh\ntr a-z n-za-m\n"}, desk.home)
    desk.shell("chmod +x ~/rot13; for way in clean smudge; do "
               "git config filter.rot.$way ~/rot13; done")
    desk.commit({".gitattributes": "f filter=rot\n", "f": "plain\n"})
    said = agent(desk, "echo > f; git checkout f; cat f; echo plain > f", "--accept")
    assert "smudge filter rot failed" in said and "cynva" not in said


def test_lfs(desk):
    needs_program(desk, "git-lfs")
    desk.shell("git lfs install; git lfs track '*.png'")
    desk.commit({"logo.png": PICTURE})
    for settings in ("", LANDLOCK):
        desk.configure(settings)
        said = agent(desk, "echo oops > logo.png; git checkout logo.png; echo [$(git status -s)]",
                     "--accept")
        assert "[]" in said and (desk.project / "logo.png").read_bytes() == PICTURE
    agent(desk, "cp logo.png new.png; echo more >> logo.png")
    desk.belay("accept", "--commit", "Draw")
    assert desk.git("lfs", "ls-files", "-n").split() == ["logo.png", "new.png"]
    assert desk.git("status", "-s") == ""
    desk.shell("rm *.png; git checkout .")
    assert (desk.project / "logo.png").read_bytes() == PICTURE + b"more\n"


def test_a_linked_worktree_in_each_mode(desk):
    desk.git("worktree", "add", "-q", "-b", "side", desk.home / "side")
    desk.project = desk.home / "side"
    pointer = desk.read(".git")
    for settings, options in ((LANDLOCK, []), ("", ["--continue"]), (LANDLOCK, ["--continue"]),
                              ("", ["--continue", "--workspace", "overlay"])):
        desk.configure(settings)
        run = desk.run([sh("git commit -q --allow-empty -m own && git status -sb")], *options,
                       "--check", "git log --format=%s | grep own")
        assert "## side" in run.server.results[-1] and run.status == "verified"
    desk.belay("accept", "--ignored")
    assert desk.read(".git") == pointer and "own" not in desk.git("log")


# Committing

def test_git_crypt(desk):
    needs_program(desk, "git-crypt")
    desk.shell("git-crypt init; git-crypt export-key ../key")
    rule = "%s filter=git-crypt diff=git-crypt\n"
    desk.commit({".gitattributes": rule % "old.cfg", "old.cfg": "first\n"})
    desk.write({".gitattributes": rule % "old.cfg" + rule % "new.cfg"})
    said = agent(desk, "echo > old.cfg; git checkout old.cfg && echo fish | tee -a old.cfg new.cfg")
    assert "exit code 0" in said
    desk.belay("accept", "--commit", "Keep secrets")
    for name, text in ("old.cfg", "first\nfish\n"), ("new.cfg", "fish\n"):
        assert desk.shell(f"git cat-file blob HEAD:{name}").startswith("\0GITCRYPT")
        assert desk.shell(f"git cat-file --filters HEAD:{name}") == text
    assert desk.git("status", "-s") == " M .gitattributes\n"

    desk.commit({".gitattributes": rule % "*.cfg"})
    desk.shell("git-crypt lock")
    agent(desk, "echo fish > locked.cfg")
    assert "not set up" in desk.belay("accept", "--commit", "More", expect=None).err
    assert "locked.cfg" not in desk.git("ls-tree", "HEAD")


def test_a_filter_runs_at_the_root_and_must_succeed(desk):
    desk.commit({"encrypt": "test -e ../key && tr a-z n-za-m\n", ".gitattributes": "f filter=x\n"})
    desk.git("config", "filter.x.clean", "sh ./encrypt")
    agent(desk, "echo plain > f; chmod +x f")
    assert "filter 'x' failed" in desk.belay("accept", "--commit", "Add", expect=1).err
    desk.write({"key": ""}, desk.home)
    desk.belay("accept", "--commit", "Add")
    assert desk.git("cat-file", "blob", "HEAD:f") == "cynva\n" and desk.git("status", "-s") == ""


def test_uncommitted_rules_for_line_ends_apply(desk):
    desk.write({"sub/.gitattributes": "*.bat text eol=crlf\n"})
    agent(desk, r"printf 'a\r\n' > sub/a.bat")
    desk.belay("accept", "--commit", "Add")
    assert desk.shell("git cat-file blob HEAD:sub/a.bat") == "a\n"
    assert desk.git("status", "-s") == "?? sub/.gitattributes\n"


def test_folders_files_and_links_change_places(desk):
    desk.commit({"old/f": "1\n", "was-file": "2\n", "was-folder/g": "3\n"})
    agent(desk, "mv old new; ln -s new old; mv was-file x; mv was-folder was-file; mv x was-folder")
    desk.belay("accept", "--commit", "Move")
    assert desk.git("ls-tree", "-r", "--name-only", "HEAD").split() == \
        ["README.md", "new/f", "old", "was-file/g", "was-folder"]
    assert desk.git("status", "-s") == ""


def test_a_hook_that_mends_and_refuses(desk):
    pre_commit(desk, "git show :f | grep -q ' $' && { sed -i 's/ *$//' f; exit 1; };"
                     "test -e ../ready || { echo Not ready; exit 1; }")
    agent(desk, "echo 'x  ' > f")
    assert "Not ready" in desk.belay("accept", "--commit", "Add", expect=1).err
    desk.write({"ready": ""}, desk.home)
    desk.belay("accept", "--commit", "Add")
    agent(desk, "echo 'y  ' >> f")
    assert "A hook changed" in desk.belay("accept", "--commit", "Add more").out
    assert desk.git("show", "HEAD:f") == "x\ny\n" and desk.git("status", "-s") == ""


def test_a_hook_that_stages(desk):
    pre_commit(desk, "sed -i 's/ *$//' f; echo 1 > version; git add f version")
    desk.shell("echo 1 > mine; git add mine")
    agent(desk, "echo 'x  ' > f")
    desk.belay("accept", "--commit", "Add")
    assert desk.git("show", "HEAD:f") == "x\n" and desk.git("status", "-s") == "A  mine\n"


# Submodules

def with_library(desk):
    """Gives the project the submodule `lib`, at the first of its two commits."""
    desk.shell("git config --global protocol.file.allow always; git init -q ../library;"
               "for n in 1 2; do (cd ../library; echo $n > version; git add .; git commit -qm $n);"
               "done; git submodule -q add ~/library lib; git -C lib checkout -q HEAD~;"
               "git commit -qam Library")


def arrives_whole(desk, command, then):
    """The rest is accepted, and the command that belay names gives the user the submodule."""
    agent(desk, f"{command} && echo 1 >> notes", "--add-dir", desk.home / "library")
    run = desk.belay("accept")
    assert desk.git("status", "-s") == "?? notes\n", run.out
    desk.shell(re.search("then accept again: (.*)", run.out + run.err)[1])
    assert "stays pending" not in desk.belay("accept").err
    desk.shell(f"{then}; git submodule foreach 'test -z \"$(git status -s)\"'; rm notes;"
               "git commit -qam Next --allow-empty")


def test_a_submodule_arrives_whole(desk):
    with_library(desk)
    desk.shell("git clone -q . ../fresh")
    desk.project = desk.home / "fresh"
    arrives_whole(desk, "git submodule update --init; mkdir lib/empty", "grep 1 lib/version")
    arrives_whole(desk, "git -C lib checkout -q origin/main", "grep 2 lib/version")
    arrives_whole(desk, "git mv lib 'new lib'", "grep 2 'new lib/version'; test ! -e lib")
    arrives_whole(desk, f"git submodule add {desk.home}/library more; git -C more checkout HEAD~",
                  "grep 1 more/version; git submodule status more")
    arrives_whole(desk, "git rm -q more", "test ! -e more/version")


def test_the_files_of_a_submodule_can_be_taken_alone(desk):
    with_library(desk)
    for command, paths, version in (("echo 3 > version; git commit -qam 3", [], "3\n"),
                                    ("git checkout -qf origin/main", ["lib"], "2\n")):
        agent(desk, f"cd lib; {command}")
        run = desk.belay("accept", *paths)
        assert "not what the agent did to its git state" in run.out + run.err
        assert desk.read("lib/version") == version
        desk.git("-C", "lib", "checkout", "-q", ".")
