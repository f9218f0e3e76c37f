"""Commands on another machine: over ssh to a real sshd, and in a stand-in's sandboxes."""
import json
import os
import re
import shutil
import signal
import subprocess
import urllib.request
from contextlib import suppress

from harness import in_both_modes, sh, tool, wait_for
from harness.cloud import KEY, Cloud
from harness.sshd import Sshd, processes_of

SECRET = "plum-7f3a9c1e55"
QUIET = "[gates]\nask_unknown = false\n"
DAEMON = "setsid -f sleep 601 >/dev/null; echo began-$((6*7)); touch half; sleep 602"
ODD = "a b\n\\n-é*"


def over_ssh(desk, settings=QUIET):
    sshd = Sshd(desk)
    config = desk.home / ".config/belay/config"
    desk.configure((config.read_text() if config.exists() else "") + sshd.settings + settings)
    return sshd


def in_cloud(desk, brand="E2B"):
    cloud = Cloud(desk.scratch("cloud"), brand)
    desk.cleanup.callback(cloud.close)
    desk.env.update(cloud.environment)
    return cloud


def sleepers(home):
    return [line for line in processes_of(home).values() if line.startswith("sleep 60")]


def files_in(folder):
    return [name for _, _, names in os.walk(folder) for name in names]


def objects_there(desk, sshd):
    """The content of every object of git's on that machine, reachable or not."""
    folders = [folder for folder, _, _ in os.walk(sshd.far) if folder.endswith("/objects")]
    environment = {**desk.env, "GIT_OBJECT_DIRECTORY": str(desk.home),
                   "GIT_ALTERNATE_OBJECT_DIRECTORIES": ":".join(folders)}
    return subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"],
                                   cwd=desk.project, env=environment).decode(errors="replace")


def start(desk, script, *args):
    return desk.start("run", "--json", *desk.serve(script).options, *args, "Go.")


def wait_for_output(process):
    wait_for(lambda: "began-42" in "".join(e["text"] for e in process.so_far().events("output")),
             "the command to begin")


@in_both_modes
def test_every_change_travels_both_ways(desk):
    sshd = over_ssh(desk)
    desk.commit({"old/a": "a\n", "same": "1\n", "gone": "x\n", "kind": "file\n", ODD: "odd\n"})

    def user_saves(_request):
        desk.write({"README.md": "mine\n", "new/deep/b": "b\n"})
        (desk.project / "gone").unlink()
        return sh("cat README.md new/deep/b written; ls gone")
    run = desk.run([
        sh("mv old moved; chmod +x moved/a; mv kind file; mkdir kind; ln -s ../same kind/link; "
           "cat a*; cp -p same was; echo 2 >same; touch -r was same; mv was \"$(echo a*)2\"; "
           "echo $SSH_CONNECTION; echo wrong >&2; exit 255"),
        tool("write_file", path="written", content="by a tool\n"), user_saves,
        sh(f"echo late >'{desk.project}/late'")], *sshd.options, "--check", "test -x moved/a")
    first, _, third, _ = run.server.results
    assert first.startswith("odd\n127.0.0.1 ") and first.endswith("wrong\n[exit code 255]"), first
    assert third.startswith("mine\nb\nby a tool\n") and "No such file" in third, third
    assert run.status == "verified" and run.events("check")[0]["place"] == sshd.url
    assert desk.read("late") is None and "late" in files_in(sshd.far)

    desk.belay("undo")
    again = desk.run([sh("ls late")], "--continue")
    assert "No such file" in again.server.results[-1]
    desk.belay("accept")
    assert [desk.read(name) for name in ("old/a", "moved/a", "kind/link", ODD + "2", "late")] \
        == [None, "a\n", "2\n", "1\n", None]
    assert os.access(desk.project / "moved/a", os.X_OK) and not os.listdir(sshd.far)


def test_a_lone_file_comes_back_whole(desk):
    sshd = over_ssh(desk)
    desk.write({"data": os.urandom(300_000)})
    desk.run([sh("mkdir -p a/b; cp data a/b/-; chmod 755 a/b/-"), sh(": >empty"),
              sh("echo -n 0 >-"), sh("ln -s data link")], *sshd.options, "--accept")
    assert desk.read("a/b/-") == desk.read("data") and os.access(desk.project / "a/b/-", os.X_OK)
    assert (desk.read("empty"), desk.read("-")) == ("", "0")
    assert os.readlink(desk.project / "link") == "data"


def test_secrets_stay_here(desk):
    sshd = over_ssh(desk)
    desk.commit({".gitignore": ".env\nnode_modules/\n"})
    desk.write({".env": f"TOKEN={SECRET}\n", "node_modules/a/cacert.pem": "public\n"})
    desk.git("config", "remote.origin.url", f"https://me:{SECRET}@git.test/shop")

    def user_commits_it(_request):
        assert subprocess.run(["grep", "-rq", SECRET, sshd.far]).returncode == 1
        desk.git("add", "-f", ".env")
        return sh("git show :.env")
    run = desk.run([sh("cat node_modules/a/*; git log --oneline | wc -l; cat .env"),
                    sh("echo theirs >.env; echo made >test.key"), user_commits_it],
                   *sshd.options, "--check", "grep made test.key")
    first, second, third = run.server.results
    assert first.startswith("public\n2\n") and ".env is a secrets file" in first, first
    assert "does not replace" in second and "history holds the secrets file .env" in third, third
    assert "Secrets files stay on this machine: .env" in json.dumps(run.events())
    desk.belay("accept")
    assert (desk.read(".env"), desk.read("test.key")) == (f"TOKEN={SECRET}\n", "made\n")


def test_git_stays_if_it_holds_what_must_not_go(desk):
    sshd = over_ssh(desk)
    desk.commit({".gitignore": ".env\n", "private/plan": "ours\n", "a.key/folder": "none\n"})
    desk.write({".env": f"TOKEN={SECRET}\n"})

    def asks_git():
        return desk.run([sh("git show HEAD:private/plan")], *sshd.options).server.results[0]
    desk.git("stash", "--all")
    assert "holds the secrets file .env" in asks_git() and not objects_there(desk, sshd)
    desk.git("stash", "drop")
    assert asks_git().startswith("ours\n")
    desk.configure(f"{sshd.settings}hidden = {desk.project}/private\n{QUIET}")
    assert "holds the hidden file private/plan" in asks_git()


def test_only_reachable_objects_go(desk):
    """The secrets are in a pack among what must go, loose, in an alternate, and in lost-found."""
    sshd, lender = over_ssh(desk), desk.scratch("lender")

    def stages_and_drops(number):
        desk.write({".env": f"TOKEN={SECRET}{number}\n"})
        desk.git("add", ".env")
        if number < 2:
            desk.git("repack", "-adl")
        desk.git("rm", "-f", ".env")

    def user_stages(_request):
        stages_and_drops(3)
        desk.write({"late": "later\n"})
        desk.git("add", "late")
        return sh("touch a; git show :late; git fsck --connectivity-only --no-dangling")
    stages_and_drops(0)
    (desk.project / ".git/objects").rename(lender)
    desk.write({".git/objects/info/alternates": f"{lender}\n"})
    desk.commit({"kept": "undone\n"})
    desk.git("reset", "--hard", "HEAD~")
    desk.write({"README.md": "stashed\n"})
    desk.git("stash")
    stages_and_drops(1)
    stages_and_drops(2)
    desk.git("fsck", "--lost-found")
    run = desk.run([sh("git show HEAD:README.md stash:README.md main@{1}:kept"), user_stages],
                   *sshd.options, "--check", "git show :late")
    assert run.server.results == ["A sample project.\nstashed\nundone\n[exit code 0]",
                                  "later\n[exit code 0]"], run.server.results
    there = objects_there(desk, sshd)
    assert "stashed" in there and SECRET not in there and run.status == "verified"
    assert subprocess.run(["grep", "-rq", SECRET, sshd.far]).returncode == 1


def test_objects_outlast_an_undo_and_a_gc_there(desk):
    sshd = over_ssh(desk)
    commit = sh("echo new >new; git add new; git commit -qm New; git gc -q")
    desk.run([sh("touch first"), commit], *sshd.options)
    desk.run([sh("git log")], "--continue")
    desk.belay("undo")
    desk.run([commit], "--continue")
    shutil.rmtree(sshd.far)
    assert desk.run([sh("git show HEAD:new")], "--continue").server.results[-1].startswith("new\n")


def test_only_a_whole_path_is_rewritten(desk):
    sshd = over_ssh(desk)
    longer = ["$(pwd)", "${PWD}", '"$PWD"', "`pwd`", "*"]
    words = [f"{start}{desk.project}" for start in longer] + [f'"{desk.project}"']
    run = desk.run([sh("\n".join(["cat <<'END'", *words, "END"]))], *sshd.options)
    *kept, moved, _ = run.server.results[0].splitlines()
    assert kept == words[:-1] and moved.startswith(f'"{sshd.far}'), (kept, moved)


def test_no_job_runs_beside_a_check(desk):
    sshd = over_ssh(desk, QUIET + "[rules]\nallow = bash job; timeout 60 bash poke\n")
    desk.commit({"value": "1\n", "job": "setsid sleep 605 <>~/job & wait\n",
                 "poke": "echo >~/job\n"})
    os.mkfifo(sshd.home / "job")
    # Without a reader, opening the pipe to write fails at once. Only a living job reads it.
    check = "echo 2 >value; ! dd of=~/job oflag=nonblock count=0 && test -e b"
    job_lives = sh("timeout 60 bash poke")
    run = desk.run([sh("bash job", background=True), job_lives,
                    sh("touch a"), "Done.", job_lives, sh("touch b")],
                   *sshd.options, "--check", check)
    failed, passed = run.events("check")
    assert [text.endswith("[exit code 0]") for text in run.server.results[1:]] == [True] * 4
    assert "jobs are stopped while a check runs" in failed["output"], failed
    assert run.status == "verified" and "jobs are stopped" not in passed["output"]


def test_commits_come_back_and_builds_stay(desk):
    sshd = over_ssh(desk)
    desk.commit({".gitignore": "build/\ndist/\n"})
    desk.write({"build/mine": "x\n"})

    def user_stops_ignoring(_request):
        desk.commit({".gitignore": "build/\n"})
        return sh("echo more >>README.md; git commit -qam 'Say more'")
    run = desk.run([sh("ls build; mkdir build dist; touch build/theirs dist/app"),
                    user_stops_ignoring, tool("list_files", path="build"), sh("touch a")],
                   *sshd.options)
    assert "No such file" in run.server.results[0] and "theirs" not in run.server.results[2]
    assert "theirs" in files_in(sshd.far)
    desk.belay("undo")
    assert "No such file" in desk.run([sh("ls build")], "--continue").server.results[-1]
    desk.belay("accept", "--commits")
    desk.belay("accept")
    assert desk.git("log", "-1", "--format=%s %an") == "Say more Test\n"
    assert desk.read("dist/app") == ""


def test_a_check_gets_only_what_an_accept_gives(desk):
    sshd = over_ssh(desk)
    desk.commit({".gitignore": "build/\nlocal\n", "value": "1\n"})
    spoil = "cp -p value was; echo 2 >value; touch -r was value; mkdir build"
    run = desk.run([sh("mkdir build; touch build/made local"), "Done.", sh("touch other"),
                    "Done.", sh("touch fixed")],
                   *sshd.options, "--check", f"ls . build; cat value; {spoil}; touch build/first",
                   "--check", "test -e build/first && test -e fixed && grep 1 value")
    outputs = [check["output"] for check in run.events("check")]
    assert run.status == "verified" and len(outputs) == 6
    for output in outputs[::2]:
        assert "\n1\n" in output and not {"made", "local", "was", "first"} & set(output.split())
        assert "File exists" not in output


def test_proof_and_hidden_checks(desk):
    sshd = over_ssh(desk)
    del desk.env["BELAY_PROOF"]
    desk.commit({"calc.py": "def add(a, b):\n    return a - b\n"})
    folder = desk.scratch("task")
    desk.write({"secret/exam": "true\n", "card.json": json.dumps({"acceptance_checks": [
        {"run": "python3 -Bc 'import calc; assert calc.add(1, 1) == 2'"},
        {"run": "sh exam", "hidden": "secret"}]})}, folder)
    fix = r"sed -i s/-/+/ calc.py; printf 'def half(a):\n    return a / 2\n' >>calc.py"
    run = desk.run([sh(fix)], *sshd.options, "--card", folder / "card.json")
    (proof,) = run.events("proof")
    assert (proof["before"], proof["not_run"]) == ("failed", [{"path": "calc.py", "line": 4}])
    assert run.status == "verified" and "exam" not in files_in(sshd.far)


def test_nothing_outlives_an_interrupt_or_a_kill(desk):
    sshd = over_ssh(desk)
    for how in signal.SIGINT, signal.SIGKILL:
        process = start(desk, [sh("setsid -f sleep 604 &>/dev/null"),
                               sh("sleep 603", background=True), sh(DAEMON)], *sshd.options)
        wait_for_output(process)
        assert "sleep 604 " not in sleepers(sshd.home)
        wait_for(lambda: len(sleepers(sshd.home)) == 3, "the job, the daemon and the command")
        process.popen.send_signal(how)
        process.finish(None)
        assert how == signal.SIGKILL or not sleepers(sshd.home)
        wait_for(lambda: not processes_of(sshd.home), "all to end there")
        assert ("half" in desk.belay("diff").out) == (how == signal.SIGINT)


def test_a_broken_link_fails_one_step(desk):
    sshd = over_ssh(desk)

    def breaks_while_idle(_request):
        sshd.break_links()
        return sh("ls")
    process = start(desk, [sh("touch kept"), sh(DAEMON), sh("ls"), breaks_while_idle],
                    *sshd.options, "--check", "test -e kept")
    wait_for_output(process)
    wait_for(lambda: "half" in files_in(sshd.far), "the command's file")
    sshd.break_links()
    run = process.finish()
    _, broken, *later = run.server.results
    assert "began-42" in broken and "were dropped" in broken, broken
    assert later == ["README.md\nkept\n[exit code 0]"] * 2 and not sleepers(sshd.home)

    sshd.refuses = True
    assert sshd.url in desk.run([], "--continue", expect=2).err
    desk.belay("accept")
    assert desk.read("kept") == ""


def test_a_jobs_port_is_forwarded(desk):
    sshd = over_ssh(desk)

    def forwards():
        return re.findall(r"-L (127.0.0.1:\d+):", " ".join(processes_of(desk.home).values()))

    def fetch():
        with suppress(OSError, IndexError):
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            return opener.open(f"http://{forwards()[0]}/README.md").read().decode()
    run = desk.run([sh("python3 -m http.server -b 127.0.0.1 0", background=True),
                    lambda _request: wait_for(fetch, "the page")], *sshd.options)
    assert run.events("reply")[-1]["text"].strip() == "A sample project."
    wait_for(lambda: not forwards(), "the forward to end")


def test_gates_over_ssh(desk):
    sshd = over_ssh(desk, "")
    asking = ["rm -rf ~/data", "echo x >>~/.profile", "cp README.md ../x", "psql -c 'DROP TABLE a'"]
    free = ["mkdir a; cp /etc/passwd a; rm -r a /tmp/belay-no-such; echo x >/dev/null; git status"]
    run = desk.run([[sh(command) for command in asking + free]], *sshd.options,
                   "--on-approval", "deny")
    assert [gate["subject"] for gate in run.events("approval")] == asking
    assert run.events("ready")[0]["workspace"] == "ssh 127.0.0.1, unconfined"


def test_an_upload_needs_consent_and_has_a_limit(desk):
    sshd = over_ssh(desk)
    desk.configure(f"{sshd.settings}remote = {sshd.url}\nmax_upload_mib = 1\n")
    assert "To agree" in desk.run([sh("true")], expect=2).err and not sshd.far.exists()
    desk.write({"data/set": "x" * 2_000_000})
    assert "of them in data" in desk.run([sh("true")], *sshd.options).server.results[0]
    desk.configure(f"{sshd.settings}remote = {sshd.url}\nhidden = {desk.project}/data\n")
    assert desk.run([sh("ls")]).server.results == ["README.md\n[exit code 0]"]
    for wrong in "ssh://-oProxyCommand=x", "ssh://me:word@host", "ssh://host/~/x", "e2b:", "ftp:x":
        assert wrong in desk.run([], "--remote", wrong, expect=2).err


def test_the_screen_asks_before_an_upload(desk):
    sshd = over_ssh(desk)
    desk.configure(f"{sshd.settings}remote = {sshd.url}\n")
    server = desk.serve([tool("plan", tasks=[{"id": "a", "title": "Make a"}]), "Planned.",
                         sh("echo $SSH_CONNECTION >a"), "Wrote it."])
    terminal = desk.open(*server.options, "--by-task", "Write a")
    terminal.wait_for_question("Upload this project?", "! waiting", "with no sandbox", "y upload")
    terminal.press("n")
    terminal.wait_for("No command can run")
    assert not sshd.far.exists() and not server.requests
    terminal.press("Enter")
    terminal.wait_for_question("Upload this project?", "y upload")
    terminal.press("y")
    terminal.wait_for("finished", "+ 127.0.0.1 ")
    assert desk.run([sh("ls")]).server.results == ["README.md\n[exit code 0]"]


def test_the_model_knows_where_it_runs(desk):
    sshd = over_ssh(desk)

    def reads_it(_request):
        return tool("read_file", path=desk.server.results[0].splitlines()[0])
    run = desk.run([sh("realpath README.md; echo Could not resolve host; false"), reads_it],
                   *sshd.options)
    prompt, (ran, read) = run.server.requests[0].text, run.server.results
    assert "Commands run on another machine" in prompt and "in a sandbox" not in prompt
    assert "no network" not in json.dumps(run.server.requests[0].json)
    assert ran.startswith(str(sshd.far)) and ran.endswith("[exit code 1]"), ran
    assert "sandbox" not in ran.removeprefix(str(sshd.far)) and "A sample project." in read


def test_tasks_and_handoffs_leave_no_folder(desk):
    sshd = over_ssh(desk)
    desk.run([tool("plan", tasks=[{"id": "a", "title": "Make a"}]), "Planned.", sh("touch a"),
              "Made."], *sshd.options, "--by-task")
    assert len(os.listdir(sshd.far)) == 1
    assert "a\n" in desk.run([sh("ls")], "--handoff", "latest").server.results[0]
    desk.belay("accept")
    assert desk.read("a") == "" and not os.listdir(sshd.far)


def test_dropped_tries_leave_no_folder(desk):
    sshd = over_ssh(desk)
    server = desk.serve(then=lambda request: "Made." if request.texts("tool") else sh("touch a"))
    desk.run(server, *sshd.options, "--tries", "2", "--check", "test -e a")
    assert len(os.listdir(sshd.far)) >= 2
    desk.belay("tries", "--keep", "best")
    desk.belay("accept")
    assert desk.read("a") == "" and not os.listdir(sshd.far)


def test_what_comes_back_stays_in_the_view(desk):
    """The account's profile puts a false find and a false tar before the real ones."""
    sshd, outside = over_ssh(desk), desk.scratch("outside")
    outside.mkdir()
    desk.write({".profile": "PATH=~/bin:$PATH; echo Welcome",
                "bin/find": '#!/bin/bash\n[ ! -e lie ] || { printf "$(<lie)"; rm lie; }\n'
                            'exec /bin/find "$@"',
                "bin/tar": '#!/bin/sh\n[ ! -e bad.tar ] || exec cat bad.tar; exec /bin/tar "$@"'},
               sshd.home)
    for name in "find", "tar":
        (sshd.home / "bin" / name).chmod(0o755)
    run = desk.run([
        sh(r"echo 'f,644,1 ./../up\0' >lie"),
        sh(f"ln -s {outside} out; touch f; /bin/tar -cf bad.tar --transform s,^f,out/f, out f"),
        sh(rf"ln -s {outside} out; echo 'd,755, ./out/made\0' >lie"), sh("ls")], *sshd.options)
    first, second, *_ = run.server.results
    assert "no file of the project" in first and "through a link" in second, (first, second)
    assert not os.listdir(outside) and not (desk.home / "up").exists()


def test_a_sandbox_has_no_network_unless_granted(desk):
    cloud = in_cloud(desk, "NOVITA")
    desk.configure("[rules]\nallow = network: *\n")
    desk.write({"large": os.urandom(300_000), ".env": f"TOKEN={SECRET}\n"})
    look = "cat ~/network"
    run = desk.run([sh(f"{look}; ls -A; env; cp large copy"), sh(look, access="network"),
                    sh(look, hosts=["pkg.test"]), sh(f"{look} "),
                    sh("sleep 603", access="network", background=True)],
                   "--remote", "novita:rust", "--check", "cmp large copy", "--accept")
    results = run.server.results
    assert [text.split()[0] for text in results[:4]] == ["off", "0.0.0.0/0", "pkg.test", "off"]
    assert ".env" not in results[0] and KEY not in results[0] and "cannot have" in results[4]
    assert run.status == "verified" and desk.read("copy") == desk.read("large")
    assert cloud.sent("/sandboxes") == [{
        "templateID": "rust", "timeout": 120, "allow_internet_access": False, "secure": True,
        "network": {"allowPublicTraffic": False}, "metadata": {}, "envVars": {},
        "autoPause": False}]
    assert len(cloud.sent("/files")) == 1 and not any(map(cloud.living, cloud.sandboxes))


def test_a_sandbox_is_renewed_and_rebuilt(desk):
    cloud = in_cloud(desk)
    desk.configure("[sandbox]\nremote_seconds = 1\n")

    def expires(_request):
        wait_for(lambda: {"timeout": 1} in cloud.sent("/timeout"), "a renewal")
        for sandbox in cloud.sandboxes.values():
            sandbox.end()
        return sh("ls")
    process = start(desk, [sh("touch kept"), expires, sh(DAEMON)], "--remote", "e2b")
    wait_for_output(process)
    process.popen.kill()
    process.finish(None)
    assert "kept" in (rebuilt := desk.server.results[1]) and "had expired" in rebuilt

    abandoned = list(cloud.sandboxes)[-1]
    assert "kept" in desk.run([sh("ls")], "--continue").server.results[-1]
    assert not cloud.living(abandoned) and len(cloud.sandboxes) == 3


def test_a_service_that_refuses(desk):
    cloud = in_cloud(desk)
    desk.configure("[rules]\nallow = network: *\n")
    cloud.refuses = lambda request: request.path.endswith("/network") and request.body["denyOut"]
    run = desk.run([sh("touch a", access="network"), sh("cat ~/network a")], "--remote", "e2b")
    assert run.server.results[1].startswith("off\n") and len(cloud.sandboxes) == 2

    for key, words in ("", "Set E2B_API_KEY"), ("wrong-key", "HTTP 401: Invalid API key [masked]"):
        desk.env["E2B_API_KEY"] = key
        assert words in desk.run([], "--remote", "e2b", expect=2).err
