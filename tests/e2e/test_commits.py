"""The agent's commits are a result: they are listed, taken whole or not at all, and taken back."""
import itertools
import shutil

from harness import Skip, in_both_modes, sh

LINES = "".join(f"{n}\n" for n in range(1, 21))
ADD = "echo {0} >{0}; git add {0}; git commit -qm {0};"


def agent(desk, command, *options, expect=0):
    return desk.run([sh(command)], *options, expect=expect).server.results[-1]


def subjects(desk, branch="HEAD"):
    return desk.git("log", "--format=%s", branch).splitlines()[:-1]


def state(desk):
    return desk.shell("git for-each-ref; git status -sb; git ls-files -s; git diff; cat * || :")


def refused(desk, words, *command):
    before = state(desk)
    said = desk.belay(*command or ("accept", "--commits"), expect=1).err
    assert words in said and state(desk) == before, said


def diverge(desk):
    """The user is on work, whose first commit conflicts with main."""
    desk.commit({"f": LINES})
    desk.shell("git branch work; sed -i s/^5$/five/ f; git commit -qam spell; git switch -q work;"
               "sed -i s/^5$/50/ f; git commit -qam grow;" + ADD.format("g"))


REBASE = ("git rebase main; git show main:f | sed s/five/fifty/ >f; git add f;"
          "git rebase --continue")


@in_both_modes
def test_commits_arrive_beside_uncommitted_work_and_go_back(desk):
    desk.commit({"f": LINES, "old": "old\n"})
    agent(desk, f"{ADD.format('a')} sed -i s/^1$/one/ f; git mv old new; git commit -qam b;"
                "echo later >>a; git config alias.x y; mkdir .git/hooks; touch .git/hooks/pre-push")
    desk.shell("sed -i s/^10$/staged/ f; git add f; sed -i s/^20$/unstaged/ f; echo mine >mine")
    before, head = state(desk), desk.git("rev-parse", "HEAD")
    listed = desk.belay("diff", "--commits").out
    assert listed.startswith("branch main: 2 commits") and listed.index("+a") < listed.index("+one")
    assert "1 file is still pending" in desk.belay("accept", "--commits").out
    assert subjects(desk)[:2] == ["b", "a"] and desk.git("status", "-s") == "MM f\n?? mine\n"
    assert "+staged" in desk.git("diff", "--cached") and "+unstaged" in desk.git("diff")
    assert "+later" in desk.belay("diff").out and not desk.belay("diff", "--commits").out
    assert desk.git("rev-parse", f"refs/belay/backup/main-{head[:7]}") == head
    assert "alias" not in desk.read(".git/config") and desk.read(".git/hooks/pre-push") is None
    desk.git("fsck", "--strict")

    desk.belay("undo", "--review")
    assert state(desk) == before and desk.belay("diff", "--commits").out == listed
    assert "b\na\n" in agent(desk, "git log --format=%s;" + ADD.format("c"), "--continue")
    desk.belay("accept", "--commits")
    assert subjects(desk)[:3] == ["c", "b", "a"]


def test_a_rebase_shows_as_what_differs_from_the_old_commits(desk):
    diverge(desk)
    desk.git("branch", "also-there", "main")
    desk.write({"README.md": "mine\n"})
    agent(desk, "git rebase --autostash main")
    refused(desk, "The agent is in the middle of a rebase")
    agent(desk, REBASE, "--continue")
    listed = desk.belay("diff", "--commits").out
    assert "work: 2 commits rewritten as 2 on top of main" in listed, listed
    assert "grow  (differs from" in listed and "g  (same as" in listed
    assert "--5\n-+50\n+-five\n++fifty\n" in listed and "+g" not in listed
    desk.belay("accept", "--commits")
    assert subjects(desk)[:3] == ["g", "grow", "spell"] and desk.read("README.md") == "mine\n"
    assert desk.git("status", "-s") == " M README.md\n"
    assert "fifty" in desk.read("f") and not desk.belay("diff").out


def test_commits_can_follow_plain_accepts(desk):
    agent(desk, "echo 1 >a; echo 1 >b")
    desk.belay("accept")
    agent(desk, "echo 2 >a; git add a b; git commit -qm both; echo 2 >b", "--continue")
    assert "--commits" in desk.belay("accept").out
    agent(desk, "echo 3 >a; git commit -qm again a", "--continue")
    desk.belay("accept", "--commits")
    assert subjects(desk) == ["again", "both"] and desk.git("status", "-s") == " M b\n"
    assert (desk.read("a"), desk.read("b")) == ("3\n", "2\n")


def test_what_is_in_the_way_is_named_and_nothing_changes(desk):
    desk.git("branch", "side")
    agent(desk, "git switch -q side;" + ADD.format("s") + "git switch -q main;"
                "echo agent >README.md; git commit -qam edit")
    desk.write({"README.md": "mine\n"})
    refused(desk, "Your uncommitted edits of README.md")
    desk.shell("git add README.md; git show HEAD:README.md >README.md")
    refused(desk, "Your staged edits of README.md")
    desk.shell("git reset -q; git worktree add -q ../other side")
    refused(desk, "side is checked out in another worktree")
    desk.shell("git worktree remove ../other; mkdir .git/rebase-merge")
    refused(desk, "in the middle of a rebase")
    desk.shell("rmdir .git/rebase-merge; touch .git/index.lock")
    refused(desk, "index.lock")
    desk.shell("rm .git/index.lock; git pack-refs --all")
    desk.belay("accept", "--commits")
    assert subjects(desk, "side") == ["s"] and subjects(desk) == ["edit"]
    desk.shell(ADD.format("mine"))
    refused(desk, "Your main has moved meanwhile", "undo", "--review")


def test_commits_outlast_a_commit_of_the_users(desk):
    agent(desk, ADD.format("a"))
    tip = desk.belay("diff", "--commits", "--json").json["rows"][0]["to"]
    desk.shell(ADD.format("mine"))
    refused(desk, "Your main has moved meanwhile")
    run = desk.run([sh(f"rm a; git cherry-pick {tip}")], "--continue")
    assert tip[:12] in run.server.requests[0].text
    desk.belay("accept", "--commits")
    assert subjects(desk) == ["a", "mine"] and desk.git("status", "-s") == ""

    agent(desk, "git switch -qc side;" + ADD.format("b"))
    desk.shell(ADD.format("more"))
    desk.belay("accept", "--commits")
    assert subjects(desk, "side") == ["b", "a", "mine"]


@in_both_modes
def test_the_session_goes_to_the_branch_that_the_agent_made(desk):
    agent(desk, "git switch -qc side;" + ADD.format("a") + "echo later >b")
    before = state(desk)
    for _ in range(2):
        assert "+a" in desk.belay("diff").out and state(desk) == before
        done = desk.belay("accept", "--commits")
        assert "Your files and HEAD stay on main" in done.out and "set aside" not in done.err
        assert subjects(desk, "side") == ["a"] and desk.git("status", "-sb") == "## main\n"
        assert desk.belay("diff", "--stat").out.split() == ["+1", "-0", "b"]
        desk.belay("undo", "--review")
    assert "## side\n?? b\n" in agent(desk, "git status -sb; echo", "--continue")
    desk.belay("accept", "--commits")
    assert "## side\n" in agent(desk, "git add b; git commit -qm b; git status -sb; echo",
                                "--continue", expect=4)
    desk.belay("accept", "--commits")
    desk.git("switch", "-q", "side")
    assert subjects(desk) == ["b", "a"] and not desk.belay("diff").out


def test_commits_are_taken_while_the_user_is_away(desk):
    desk.git("branch", "hotfix")
    agent(desk, ADD.format("a"))
    desk.shell("git switch -q hotfix;" + ADD.format("fix"))
    agent(desk, ADD.format("b"), "--continue", expect=4)
    before = state(desk)
    desk.belay("accept", "--commits")
    desk.belay("undo", "--review")
    assert state(desk) == before
    desk.belay("accept", "--commits")
    assert subjects(desk, "main") == ["b", "a"] and desk.git("status", "-sb") == "## hotfix\n"
    assert not desk.belay("diff").out and desk.read("a") is None


def test_a_session_whose_commits_were_taken_is_accepted(desk):
    agent(desk, ADD.format("a"), "--check", "true")
    desk.belay("accept", "--commits")
    desk.write({"mine": "1\n"})
    assert desk.sessions()[0]["status"] == "accepted"


def test_a_kill_at_any_write_takes_all_or_nothing(desk):
    agent(desk, ADD.format("a") + "git branch side")
    before = state(desk)
    for number in itertools.count(1):
        desk.env["BELAY_FAULT"] = f"kill:{number}"
        desk.belay("accept", "--commits", expect=None)
        del desk.env["BELAY_FAULT"]
        if not desk.belay("diff", "--commits", "--stat").out:
            break
        assert state(desk) == before, number
    assert number > 6 and subjects(desk, "side") == subjects(desk) == ["a"]
    assert desk.git("status", "-s") == ""


def test_the_users_git_signs_them_under_the_users_name(desk):
    if not shutil.which("ssh-keygen"):
        raise Skip("ssh-keygen is not installed")
    desk.shell("ssh-keygen -q -t ed25519 -N '' -f ~/key; git config gpg.format ssh;"
               "git config user.signingKey ~/key; git config commit.gpgSign true;"
               "echo test@example.org $(cat ~/key.pub) >~/signers;"
               "git config gpg.ssh.allowedSignersFile ~/signers")
    agent(desk, "git -c user.name=Bot commit -q --allow-empty -m own;"
                "git commit -q --allow-empty --author='Ann <ann@example.org>' -m picked;"
                "git tag -am one v1")
    assert "as Test <test@example.org> with your signature" in desk.belay("diff", "--commits").err
    desk.shell("mv ~/key ~/away")
    refused(desk, "No commit was taken")
    desk.shell("mv ~/away ~/key")
    desk.belay("accept", "--commits")
    assert desk.git("log", "-2", "--format=%G? %an %cn") == "G Ann Test\nG Test Test\n"
    assert desk.git("describe") == "v1\n" and not desk.belay("diff", "--commits").out
    assert desk.git("rev-parse", "HEAD") in agent(desk, "git rev-parse HEAD; echo", "--continue")


def test_forged_objects_and_settings_in_the_view_do_not_get_out(desk):
    agent(desk, "git config core.fsmonitor 'touch ~/ran'; mkdir d; echo x >d/config; git add d;"
                "tree=$(git ls-tree $(git write-tree) | sed 's/\\td$/\\t.git/' | git mktree);"
                "git update-ref HEAD $(git commit-tree -p HEAD -m planted $tree)")
    refused(desk, "hasDotgit")
    agent(desk, "echo a >a; git add a; git commit -qm a;"
                "file() { echo .git/objects/${1:0:2}/${1:2}; };"
                "cp -f $(file $(echo b | git hash-object -w --stdin)) $(file $(git rev-parse :a))")
    refused(desk, "git refuses what the agent left")
    assert not (desk.home / "ran").exists()


def test_rejected_commits_leave_their_files_pending(desk):
    agent(desk, "git switch -qc side;" + ADD.format("a"))
    desk.belay("reject", "--commits", "-m", "Not yet.")
    assert "+a" in desk.belay("diff").out and not desk.belay("diff", "--commits").out
    desk.belay("undo", "--review")
    assert "## side\n" in agent(desk, "git status -sb; echo", "--continue")
    assert "side: new, 1 commit on top of main" in desk.belay("diff", "--commits").out


def test_a_reject_is_not_for_work_that_came_after_the_listing(desk):
    def look_then(command):
        def reply(_request):
            desk.belay("diff", "--commits")
            return sh(command)
        return reply

    def reject(_request):
        answers.append(desk.belay("reject", "--commits", expect=None))
        return sh("true")

    answers = []
    diverge(desk)
    desk.run([sh("true"), look_then("git rebase main"), reject,
              sh("git rebase --abort;" + ADD.format("a")),
              look_then("git switch -q --detach;" + ADD.format("b")), reject])
    assert ["have moved on" in answer.err for answer in answers] == [True, True], answers
    assert "and 1 commit on no branch" in desk.belay("reject", "--commits").out


def test_a_rejected_rebase_comes_back_though_the_refs_were_packed(desk):
    kinds = [""]
    if "--ref-format" in desk.shell("git init -h 2>&1 || :"):
        kinds.append("--ref-format=reftable")
    for number, kind in enumerate(kinds):
        desk.shell(f"git init -q -b main {kind} ../{number}")
        desk.project = desk.project.parent / str(number)
        diverge(desk)
        agent(desk, f"git switch -qc side; {ADD.format('a')} git gc -q; git rebase main")
        desk.belay("reject", "--commits")
        if not kind:
            desk.shell("git branch mine; git pack-refs --all")
        desk.belay("undo", "--review")
        said = agent(desk, f"git status; {REBASE}; git branch; git log --format=%s", "--continue")
        assert "both modified" in said and "* side" in said and "a\ng\ngrow\nspell" in said, said
        assert kind or "mine" in said, said
    if kind:
        agent(desk, "git switch -q --detach;" + ADD.format("b"), "--continue")
        desk.belay("reject", "--commits")
        desk.git("branch", "mine")
        assert "could not bring back 1 commit on no branch" in desk.belay("undo", "--review").out
        assert "* work" in agent(desk, "git branch", "--continue")


def test_commits_that_change_no_file_are_work_until_their_step_is_undone(desk):
    agent(desk, "git commit -q --amend -m reworded")
    assert desk.sessions()[0]["commits"] == "1 commit on main"
    assert "-Change the sample\n+reworded\n" in desk.belay("diff", "--commits").out
    assert "`belay diff --commits`" in desk.belay("diff").err
    desk.belay("undo")
    assert "No commits are waiting" in desk.belay("accept", "--commits").out


def test_a_split_loses_nothing_and_the_notes_say_that_it_waits(desk):
    desk.shell("echo a >a; echo b >b; git add a b; git commit -qm both")
    run = desk.run([sh("git reset -q HEAD~;" + ADD.format("a") + ADD.format("b"))], "--check", ":")
    assert run.events("end")[0]["reason"].endswith("commits wait")
    assert "both  (replaced)" in desk.belay("diff", "--commits", "--stat").out
    for page in "state", "handoff", "report":
        text = desk.belay("show", page).out
        assert "- 2 commits on main (not yet taken" in text, text
        assert page == "state" or "`belay accept --commits`" in text, text
    desk.belay("accept", "--commits")
    text = desk.belay("show", "handoff").out
    assert "The user took 2 commits on main." in text and "not yet taken" not in text, text

    agent(desk, "git reset -q --hard HEAD~;" + ADD.format("c"))
    assert "b  (dropped)" in desk.belay("diff", "--commits", "--stat").out


def test_a_submodules_move_has_its_own_diff_and_its_commit_arrives(desk):
    desk.shell("git init -q ../lib; git -C ../lib commit -q --allow-empty -m first;"
               "git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm lib")
    agent(desk, f"(cd lib; {ADD.format('inner')}); git commit -qam bump")
    listed = desk.belay("diff", "--commits").out
    assert "submodule lib: moved from" in listed and "+++ b/lib/inner" in listed, listed
    assert "git submodule update" in desk.belay("accept", "--commits").out
    desk.git("submodule", "-q", "update", "--no-fetch")
    assert desk.read("lib/inner") == "inner\n" and desk.git("status", "-s") == ""


def test_other_kinds_of_repository(desk):
    first = desk.project
    kinds = ["git worktree add -q ../0", "git init -q --object-format=sha256 ../1"]
    if "--ref-format" in desk.shell("git init -h 2>&1 || :"):
        kinds.append("git init -q --ref-format=reftable ../2")
    for number, command in enumerate(kinds):
        desk.project = first
        desk.shell(command)
        desk.project = first.parent / str(number)
        before = state(desk)
        agent(desk, ADD.format("a"))
        desk.belay("accept", "--commits")
        assert desk.git("log", "-1", "--format=%s") == "a\n" and desk.git("status", "-s") == ""
        desk.belay("undo", "--review")
        assert state(desk) == before and "+a" in desk.belay("diff", "--commits").out, command


def test_a_push_takes_two_approvals_even_where_a_rule_allows_it(desk):
    desk.shell("git init -q --bare ../remote; git remote add origin ../remote")
    desk.configure("[rules]\nallow = git push origin *\n")
    server = desk.serve([sh("git commit -q --allow-empty -m first"), sh("git push origin main")])
    desk.belay("run", "--detach", *server.options, "Commit it, and push.")
    waiting = desk.belay("wait", expect=4).err
    assert "`belay accept --commits`" in waiting and " first\n" in waiting, waiting
    desk.belay("accept", "--commits")
    desk.belay("approve")
    desk.belay("wait")
    assert subjects(desk, "origin/main") == ["first"]
    assert "cherry-pick" in server.requests[0].text


def test_on_the_screen_each_commit_has_its_diff_and_a_gate_offers_them(desk):
    diverge(desk)
    desk.shell("git init -q --bare ../remote; git remote add origin ../remote")
    server = desk.serve([sh(REBASE), sh("git push origin work"), "Pushed."])
    terminal = desk.open(*server.options)
    terminal.submit("Rebase it, and push.")
    terminal.wait_for_question("Take the commits first", "grow (differs from")
    terminal.press("r")
    terminal.wait_for("reads them", "┃ git push origin work")
    terminal.press("H")
    terminal.wait_for("git range-diff", "+fifty")
    terminal.press(".")
    terminal.wait_for("Its patch and its message are those of")
    terminal.press("T")
    terminal.wait_for("Took 2 commits on work", "Here, u takes back")
    terminal.press("u")
    terminal.wait_for("back where they were")
    terminal.press("i")
    for key, result in ("t", "Took 2 commits on work"), ("y", "Pushed."):
        terminal.wait_for_question("no, and say why")
        terminal.press(key)
        terminal.wait_for(result)
    assert subjects(desk, "origin/work")[:3] == ["g", "grow", "spell"]
    assert "before they answered your last call" in server.requests[-1].text


def test_a_conflict_left_open_is_not_accepted_unseen_and_a_key_gives_it_up(desk):
    diverge(desk)
    before = state(desk)
    run = desk.run([sh("git rebase main")], "--check", ":", "--accept", expect=None)
    assert "f holds conflict markers" in run.events("end")[-1]["reason"]
    assert "f holds conflict markers" in desk.belay("diff").err
    terminal = desk.open("--resume", run.session)
    terminal.wait_for("for review")
    terminal.press("F4")
    terminal.wait_for("gives that up")
    terminal.press("X")
    terminal.wait_for("tell the agent why")
    terminal.press("Enter")
    terminal.wait_for("Rejected a rebase that was not finished", "half-way")
    terminal.press("A")
    terminal.wait_for("f holds conflict markers", "Accept all the same")
    assert state(desk) == before


def test_commits_on_no_branch_are_rejected_by_themselves(desk):
    agent(desk, "git switch -q --detach;" + ADD.format("a"))
    assert "No commits are waiting" in desk.belay("accept", "--commits").out
    assert "Rejected 1 commit on no branch" in desk.belay("reject", "--commits").out
    assert "## main\n" in agent(desk, "git status -sb; echo", "--continue")


def test_during_a_turn_only_the_commits_that_were_printed_are_taken(desk):
    server = desk.serve([sh(ADD.format("a")), sh("rm README.md"), sh(ADD.format("b")),
                         sh("rm ./README.md")])
    desk.belay("run", "--detach", *server.options, "Tidy the shop.")
    desk.belay("wait", expect=4)
    refused(desk, "Look at `belay diff --commits` first")
    desk.belay("diff", "--commits")
    desk.belay("deny")
    desk.belay("wait", expect=4)
    refused(desk, "have moved on since they were shown")
    assert "cherry-pick" not in server.requests[0].text


def test_the_report_names_the_commits_that_were_taken(desk):
    desk.run([sh(ADD.format("quince"))], task="Add a quince.")
    desk.belay("accept", "--commits")
    desk.run([sh(ADD.format("plum"))], "--continue", task="Add a plum.")
    desk.belay("accept", "--commits")
    taken = "- 1 commit on main (taken into the user's repository)\n  - "
    report = desk.belay("show", "report").out
    assert f"{taken}quince\n{taken}plum\n" in report and "- Add a quince. (an earlier" in report
    desk.belay("undo", "--review")
    desk.belay("reject", "--commits")
    report = desk.belay("show", "report").out
    assert f"{taken}quince\n" in report and f"{taken}plum" not in report
