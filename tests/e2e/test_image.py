"""Commands run with an image as their root, and review works as ever."""
import json
import os
import signal
import subprocess
from pathlib import Path

from harness import BELAY, Skip, in_both_modes, sh, tool, wait_for
from harness.images import Registry, only_programs, small_root, tar_of, unpacked_images

RENAMER = '#include <stdio.h>\nint main(int n, char **a) { return n < 3 || rename(a[1], a[2]); }\n'


def results(run):
    return [event["text"] for event in run.events("result")]


def progress(run):
    return "\n".join(event["text"] for event in run.events("progress"))


@in_both_modes
def test_image_is_the_root(desk):
    root = small_root(desk)
    desk.env["CFLAGS"] = "-I/on/this/machine"
    run = desk.run([sh("cat /name README.md >made; ls /usr; id -u; echo $HOME$CFLAGS"),
                    tool("search_files", pattern="quince"), "Done."],
                   "--image", f"dir:{root}", "--check", "cat /name made")
    assert run.status == "verified" and desk.read("made") is None
    assert "0\n/root\n" in results(run)[0] and "No such file" in results(run)[0]
    assert "made:1:quince" in results(run)[1]
    assert "no bash" in run.server.requests[0].text
    assert run.events("ready")[0]["workspace"].startswith(f"image {root.name}, ")
    place = f"the image dir:{root} ({unpacked_images(desk)[0][:12]})"
    assert run.events("check")[0]["place"] == place and place in run.events("end")[0]["reason"]

    desk.belay("verify")
    root.rename(desk.scratch("gone"))
    assert f"no folder \"{root}\"" in desk.belay("verify", expect=2).err
    assert str(root) in desk.run(["Done."], "--continue", expect=2).err
    desk.belay("accept")
    assert desk.read("made") == "quince\nA sample project.\n"


def test_what_is_installed_lasts_for_the_session(desk):
    root = small_root(desk)
    image = ["--image", f"dir:{root}"]
    first = desk.run([sh("echo plum >/tool && chown 7:7 /tool && touch made"), "Done."], *image,
                     "--check", "cat /tool && touch /by-the-check")
    assert first.status == "verified" and not (root / "tool").exists()
    assert first.events("check")[0]["place"].endswith("as this session changed it")

    desk.run([sh("cat /tool /by-the-check", access="network")], "--continue", expect=4)
    desk.belay("approve")
    again = desk.run(["Done."], "--continue", task=None)
    assert "plum" in results(again)[0] and "No such file" in results(again)[0]
    successor = desk.run([sh("cat /tool"), "Done."], "--handoff", "latest")
    assert "plum" in results(successor)[0]
    assert "No such file" in results(desk.run([sh("cat /tool"), "Done."], *image))[0]
    assert len(unpacked_images(desk)) == 1


def test_fork_keeps_the_image_and_what_was_installed(desk):
    desk.run([sh("rm /name; echo plum >/tool"), "Done."], "--image", f"dir:{small_root(desk)}")
    terminal = desk.open("--continue", *desk.serve([]).options, size=(70, 24))
    terminal.wait_for("image 1-root")
    terminal.submit("/fork")
    terminal.wait_for("a fork of")
    desk.end_all()
    sessions = desk.sessions()
    assert len(sessions) == 2
    for session in sessions:
        text = results(desk.run([sh("cat /tool /name"), "Done."], "--resume", session["id"]))[-1]
        assert "plum" in text and "quince" not in text


def test_a_task_that_passed_by_its_own_install_is_not_verified(desk):
    tasks = [{"id": "a", "title": "Make a", "check": "cat a /tool"}]

    def run_by_task(lead):
        def answer(request):
            script = ([sh("touch a /tool"), "Made."] if "Your task: Make a" in request.text else
                      [sh(lead), tool("plan", tasks=tasks), "Planned."])
            return script[min(len(request.texts("assistant")), len(script) - 1)]
        run = desk.run(desk.serve(then=answer), "--by-task", "--image", f"dir:{root}", expect=None)
        return run, desk.belay("show", "plan", "--json").json[0]["status"]

    root = small_root(desk)
    run, status = run_by_task("ls")
    assert status == "failed" and [check["ok"] for check in run.events("check")] == [False]
    assert any("has not come back" in notice["text"] for notice in run.events("notice"))
    assert run_by_task("touch /tool")[1] == "verified"


def test_a_narrow_header_names_the_image(desk):
    root = small_root(desk).rename(desk.scratch("debian-bookworm"))
    desk.run([sh("touch made"), "Done."], "--image", f"dir:{root}", "--check", "cat made")
    terminal = desk.open("--continue", *desk.serve([]).options, size=(50, 24))
    terminal.wait_for(f"image {root.name}", "verified")


def test_musl_root_renames_folders(desk):
    root = small_root(desk)
    subprocess.run(["musl-gcc", "-xc", "-", "-o", root / "bin/renamer"], input=RENAMER, text=True,
                   check=True)
    loader, = Path("/lib").glob("ld-musl-*.so.1")
    desk.write({str(loader)[1:]: loader.read_bytes()}, root)
    (root / str(loader)[1:]).chmod(0o755)
    desk.commit({"old/a": "a\n"})
    run = desk.run([sh("renamer old new"), "Done."], "--image", f"dir:{root}", "--accept")
    assert run.events("result")[0]["ok"] and desk.read("new/a") == "a\n", results(run)
    # An old glibc refuses to start any program if the preload asks for a version that it lacks.
    assert b"GLIBC_" not in (BELAY.parent / "belay-rename.so").read_bytes()


def test_image_that_cannot_start_names_the_cause(desk):
    roots = {name: desk.scratch(name) for name in ("empty", "foreign", "unloadable", "tar")}
    roots["empty"].mkdir()
    for name, shell in ("foreign", b"\x7fELF" + bytes(60)), ("unloadable", b"#!/lib/gone\n"):
        desk.write({"bin/sh": shell}, roots[name])
        (roots[name] / "bin/sh").chmod(0o755)
    roots["tar"].write_text("This is no archive.\n" * 100)
    only_programs(desk)
    for image, cause in ((f"dir:{roots['empty']}", "no /bin/sh"), ("dir:/", "own images"),
                         (f"dir:{roots['foreign']}", "processor"), ("-rm", "not an image's name"),
                         (f"dir:{roots['unloadable']}", "loader"), ("debian", "podman or skopeo"),
                         (f"tar:{roots['tar']}", "archive"), ("devcontainer", "has no .devc")):
        run = desk.run([sh("touch made")], f"--image={image}", "--check", "true", expect=2)
        assert cause in run.err and image in run.err and not run.server.requests, run.err
    desk.configure("[sandbox]\nconfinement = landlock\n")
    image = ["--image", f"dir:{small_root(desk)}"]
    assert "needs bubblewrap" in desk.run([], *image, "--detach", expect=2).err
    assert "needs bubblewrap" in desk.belay("doctor", *image, expect=1).out
    assert desk.sessions() == []


def test_nothing_in_an_image_reaches_this_machine(desk):
    outside, tar = desk.scratch("outside"), desk.scratch("root.tar")
    outside.mkdir()
    root = small_root(desk)
    tar.write_bytes(tar_of({"../../../../../../escaped": "x"}, root))
    assert "escaped" in desk.run([], "--image", f"tar:{tar}", expect=2).err
    assert not unpacked_images(desk)

    # bubblewrap has this machine's root at /oldroot while it makes the mount points.
    links = {name: f"-> /oldroot{outside}" for name in ("run", "var", "tmp", "proc", "dev")}
    tar.write_bytes(tar_of({"out": f"-> {outside}", "etc": f"-> {outside}", **links}, root))
    run = desk.run([sh(f"touch made /tmp/a && mv /run /ran && ln -s /oldroot{outside} /run"),
                    "Done."], "--image", f"tar:{tar}", "--check", "cat made")
    assert run.events("result")[0]["ok"] and run.status == "verified"
    desk.belay("verify")
    assert not list(outside.iterdir())


def test_skopeo_pulls_layers_and_prune_frees_them(desk):
    only_programs(desk, "skopeo", "tmux", "sh", "stty", "cat")
    registry, base = Registry(desk), tar_of({"old": "x"}, small_root(desk))
    registry.push([base, tar_of({".wh.old": "", "name": "pear\n"})], ["FRUIT=fig", "PATH=/bin"])
    look = [sh("cat /name /old; echo $FRUIT; touch made"), "Done."]
    assert "manifest unknown" in desk.run([], "--image", registry.name + "0", expect=2).err

    registry.flows.clear()
    started = desk.start("run", "--json", *desk.serve(look).options, "--image", registry.name, "Go")
    wait_for(lambda: any("/blobs/" in path for path in registry.asked), "the pull")
    assert "Pulling" in started.wait_for_event("progress")["text"]
    started.popen.send_signal(signal.SIGINT)
    started.finish(130)
    assert not unpacked_images(desk)

    terminal = desk.open(*desk.serve(look).options, "--image", registry.name, "Go")
    terminal.wait_for("Pulling", " preparing")
    terminal.press("Escape")
    terminal.wait_for("interrupted")
    desk.end_all()

    registry.flows.set()
    run = desk.run(look, "--image", registry.name)
    assert "pear\nfig\n" in results(run)[0] and "No such file" in results(run)[0]
    assert "layer 2 of 2" in progress(run)
    registry.asked.clear()
    assert "pear" in results(desk.run(look, "--image", registry.name))[0] and not registry.asked

    desk.belay("reject")
    desk.belay("sessions", "--prune", "--days", "0")
    assert len(unpacked_images(desk)) == 1  # The first session has a change pending.
    desk.belay("reject")
    desk.belay("sessions", "--prune")
    assert len(unpacked_images(desk)) == 1
    assert "1 unpacked image" in desk.belay("sessions", "--prune", "--days", "0").err
    assert not list(desk.home.glob(".cache/belay/images/*/root"))


def test_saved_image_is_unpacked_by_layers(desk):
    tar, secret = desk.scratch("saved.tar"), desk.scratch("secret.tar")
    layer = tar_of({}, small_root(desk))
    parts = {"manifest.json": json.dumps([{"Config": "c.json", "Layers": ["a/layer.tar"]}]),
             "c.json": json.dumps({"config": {"Env": ["FRUIT=fig"]}})}
    tar.write_bytes(tar_of({**parts, "a/layer.tar": layer.decode("latin-1")}))
    run = desk.run([sh("echo $FRUIT; cat /name"), "Done."], "--image", f"tar:{tar}")
    assert "fig\nquince" in results(run)[0]
    secret.write_bytes(layer)
    tar.write_bytes(tar_of({**parts, "a/layer.tar": f"-> {secret}"}))
    assert "a/layer.tar" in desk.run([], "--image", f"tar:{tar}", expect=2).err


def test_image_for_another_system_is_named_as_such(desk):
    tar = desk.scratch("saved.tar")
    index = {"manifests": [{"digest": "sha256:1", "platform": platform} for platform in (
        {"os": "windows", "architecture": "amd64"}, {"os": "linux", "architecture": "wasm"})]}
    tar.write_bytes(tar_of({"index.json": json.dumps(index), "oci-layout": "{}"}))
    assert "no image for Linux on" in desk.run([], "--image", f"tar:{tar}", expect=2).err


def use_own_podman(desk):
    if os.geteuid() != 0:
        raise Skip("rootless podman needs subordinate ids, and leaves a process behind")
    folder = desk.scratch("podman")
    desk.write({"storage.conf": f'[storage]\ndriver = "vfs"\ngraphroot = "{folder}/graph"\n'
                                f'runroot = "{folder}/run"\n',
                "containers.conf": f'[engine]\ntmp_dir = "{folder}/tmp"\nlock_type = "file"\n'
                                   'cgroup_manager = "cgroupfs"\nevents_logger = "none"\n'
                                   f'[network]\nnetwork_config_dir = "{folder}/net"\n'}, folder)
    desk.env.update(CONTAINERS_STORAGE_CONF=f"{folder}/storage.conf",
                    CONTAINERS_CONF=f"{folder}/containers.conf")
    desk.configure("[sandbox]\nengine = podman\n")


def test_no_engine_is_asked_before_trust(desk):
    only_programs(desk, "skopeo")
    registry = Registry(desk)
    registry.push([tar_of({}, small_root(desk))], ["PATH=/bin"])
    desk.commit({".devcontainer.json": json.dumps({"image": registry.name})})
    look = [sh("cat /name"), "Done."]
    assert "belay trust" in desk.run(look, "--image", "devcontainer", expect=2).err
    assert not registry.asked
    desk.belay("trust")
    assert "quince" in results(desk.run(look, "--image", "devcontainer"))[0]


def test_devcontainer_waits_for_trust_and_stays_off_this_machine(desk):
    use_own_podman(desk)
    registry = Registry(desk)
    registry.push([tar_of({}, small_root(desk))], ["PATH=/bin"])
    run = desk.run([sh("cat /name"), "Done."], "--image", registry.name)
    assert "quince" in results(run)[0] and "with podman" in progress(run)

    desk.commit({"note": "copied\n", ".devcontainer/Dockerfile":
                 f"FROM {registry.name} AS dev\nARG KIND\nENV KIND=$KIND\nCOPY note /\n"
                 "FROM scratch\n",
                 ".devcontainer/devcontainer.json": "\ufeff" + r"""{ // "image": "no", \
                 "build": {"dockerfile": "Dockerfile", "context": "..", "target": "dev",
                           "args": {"KIND": "a//b\\"}, }, /* , */
                 "initializeCommand": "touch on-host", "features": {"node": {}},
                 "containerEnv": {"KEY": "${localEnv:OPENAI_API_KEY:none}"},
                 "remoteEnv": {"PATH": "${containerEnv:PATH}:/opt"},
                 "onCreateCommand": ["sh", "-c", "echo once >>/log"],
                 "postCreateCommand": {"a": "echo twice >>/log; exit 3"},
                 }""".replace("\n", "\r\n")})
    look = [sh('cat /note /log; echo "$KIND" $KEY $PATH'), "Done."]
    assert "belay trust" in desk.run(look, "--image", "devcontainer", expect=2).err
    assert "COPY note" in desk.belay("trust").out
    run = desk.run(look, "--image", "devcontainer")
    assert "copied\nonce\ntwice\na//b\\ none /bin:/opt\n" in results(run)[-1], results(run)
    assert "initializeCommand is ignored" in progress(run) and "features is" in progress(run)
    assert "setup failed" in run.server.requests[0].text and desk.read("on-host") is None

    desk.write({".devcontainer/Dockerfile": f"FROM {registry.name}\nENV KIND=other\n"})
    assert results(desk.run(look, "--continue"))[-1] == results(run)[-1]
    assert "belay trust" in desk.run(look, "--image", "devcontainer", expect=2).err
    assert "other" in results(desk.run(look, "--image", "dockerfile:.devcontainer"))[-1]
    assert not subprocess.check_output(["podman", "ps", "-aq"], env=desk.env)
