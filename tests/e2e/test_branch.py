"""A session keeps to its branch while the user works on another."""
from harness import in_both_modes, sh


def make_hotfix(desk):
    desk.git("config", "user.name", "Test")
    desk.git("config", "user.email", "test@example.org")
    desk.commit({"f": "main\n"})
    desk.git("checkout", "-qb", "hotfix")
    desk.commit({"f": "hotfix\n"})
    desk.git("checkout", "-q", "main")


def work_while_away(desk, *options):
    def switch(_request):
        desk.git("checkout", "-q", "hotfix")
        return sh("cat f a")
    make_hotfix(desk)
    return desk.run([sh("echo 1 >a"), switch], "--check", "grep main f", *options, expect=4)


def add_hook(desk, name, text):
    desk.write({f".git/hooks/{name}": f"#!/bin/sh\n{text}\n"})
    (desk.project / ".git/hooks" / name).chmod(0o755)


@in_both_modes
def test_the_change_is_committed_on_its_own_branch(desk):
    run = work_while_away(desk, "--accept")
    assert "main\n1" in run.server.results[1] and "stays on main" in run.server.requests[2].text
    assert "it is verified" in run.events("end")[0]["reason"]
    assert desk.sessions()[0]["branch"] == "main"

    add_hook(desk, "pre-commit", "touch ran")
    add_hook(desk, "commit-msg", 'grep -q ^Add "$1" && echo "Trailer: yes" >>"$1"')
    desk.belay("accept", "--branch", "main", expect=2)
    desk.belay("accept", "--branch", "main", "--commit", "refused", expect=1)
    said = desk.belay("accept", "--branch", "main", "--commit", "Add a").out
    assert "review: commit on main" in desk.belay("show", "trace").out
    assert "checks passed on its content" in said and "pre-commit hook did not run" in said
    assert desk.git("log", "-1", "--format=%B", "main").split() == "Add a Trailer: yes".split()
    assert desk.git("status", "-sb") == "## hotfix\n" and desk.belay("diff").out == ""


def test_a_plain_accept_brings_it_here_and_claims_no_check(desk):
    work_while_away(desk)
    said = desk.belay("accept").out
    assert "from main to hotfix" in said and "not a checked revision" in said
    assert desk.read("a") == "1\n" and desk.read("f") == "hotfix\n"
    assert desk.sessions()[0]["branch"] == "hotfix"


def test_a_commit_on_a_new_branch_is_signed_and_names_what_it_lacks(desk):
    make_hotfix(desk)
    desk.write({"needed": "1\n"})
    desk.run([sh("echo 1 >a")], "--check", "cat a needed")
    desk.git("config", "commit.gpgSign", "true")
    desk.git("config", "gpg.program", "false")
    assert "sign" in desk.belay("accept", "--branch", "quince", "--commit", "a", expect=1).err
    desk.git("config", "commit.gpgSign", "false")
    said = desk.belay("accept", "--branch", "quince", "--commit", "a").out
    assert "uncommitted work (such as needed)" in said


def test_the_work_pauses_if_its_branch_is_gone(desk):
    def switch(_request):
        desk.git("checkout", "-q", "hotfix")
        desk.git("branch", "-D", "main")
        return sh("true")
    make_hotfix(desk)
    run = desk.run([sh("touch made"), switch], expect=4)
    assert "hotfix" in run.events("end")[0]["reason"] and len(run.server.requests) == 2
    assert desk.run([], "--continue", task=None).status == "finished"


def test_it_goes_along_only_to_a_branch_that_was_made_from_its_own(desk):
    desk.shell("git checkout -qb work; git tag v1; git remote add origin ../remote;"
               "for name in main two his/work; do git update-ref refs/remotes/origin/$name @; done")
    desk.run([sh("echo 1 >a")])
    for commands, branch in (("git checkout main; git checkout -b hotfix", "work"),
                             ("git checkout work; git switch -c other main", "work"),
                             ("git checkout work; git switch -c fix origin/main", "work"),
                             ("git checkout work; git switch -c his origin/his/work", "work"),
                             ("git checkout work; git switch -c patch v1", "work"),
                             ("git checkout v1; git switch -c later", "work"),
                             ("git checkout work; git checkout -b one; git switch -c two", "two"),
                             ("git switch -c three origin/two", "three"),
                             ("git switch -c four $(git rev-parse @)", "four")):
        desk.shell(commands)
        desk.belay("run", "--continue", *desk.server.options, "Go on.", expect=None)
        assert desk.sessions()[0]["branch"] == branch, commands


def test_the_screen_offers_both_ways(desk):
    make_hotfix(desk)
    server = desk.serve([sh("echo 1 >a"), "Made a.", sh("echo 2 >b"), "Made b."])
    screen = desk.open(*server.options, "Go.")
    screen.wait_for("Made a.")
    desk.git("checkout", "-q", "hotfix")
    screen.wait_for("main (you: hotfix)")
    screen.submit("/accept")
    screen.wait_for("Commit all of it on main")
    screen.press("Down", "Enter")
    screen.wait_for("Commit the pending change on main", "type over it")
    screen.press("Enter")
    screen.wait_for("Committed 1 file on main")
    assert desk.git("show", "main:a") == "1\n" and desk.read("a") is None

    screen.submit("More.")
    screen.wait_for("Made b.")
    screen.submit("/branch")
    screen.wait_for("Bring it here")
    screen.press("Down", "Down", "Down", "Enter")
    screen.wait_until_gone("(you: hotfix)")
    screen.submit("/accept")
    screen.wait_for("Accepted: b")
    assert desk.git("status", "-s") == "?? b\n"


def test_the_model_hears_that_the_user_is_back(desk):
    work_while_away(desk)
    desk.git("checkout", "-q", "main")
    run = desk.run([sh("true")], "--continue")
    assert run.server.requests[-1].text.count("The user is back on main") == 1
