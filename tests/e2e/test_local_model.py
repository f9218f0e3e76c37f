"""The embedded server: its download, its life beside belay's, and how it was built."""
import hashlib
import os
import signal
from pathlib import Path

from harness import Pause, Raw, Skip, session_folder, wait_for
from harness.llama import WEIGHTS, install_llama, is_loaded
from harness.recorder import Recorder

HUB_FILE = "/maker/tiny/resolve/main/tiny.gguf"


def hub(desk, files, digest=hashlib.sha256(WEIGHTS).hexdigest()):
    moved = Raw(b"", 302, {"Location": "/blob", "X-Linked-ETag": f'"{digest}"'})
    server = Recorder(desk, {HUB_FILE: moved, "/blob": iter(files)})
    desk.env["HF_ENDPOINT"] = server.root
    return server


def test_download_asks_first_and_resumes(desk):
    server = hub(desk, [Raw(WEIGHTS[:999], hang_up=True), Raw(WEIGHTS[999:], 206)])
    install_llama(desk)
    model = ["--provider", "local", "--model", "maker/tiny/tiny.gguf"]
    asked = desk.belay("run", *model, "Go.", expect=2)
    assert "belay models --download" in asked.out + asked.err and not server.visits
    assert "is kept" in desk.belay("models", "--download", *model, expect=5).err
    path = desk.belay("models", "--download", "--json", *model).json["path"]
    assert server.at("/blob")[1].headers["range"] == "bytes=999-"
    assert Path(path).read_bytes() == WEIGHTS

    run = desk.belay("run", "--json", *model, "--context-window", "9000", "Go.")
    assert run.events("reply")[0]["text"] == "9000" and not is_loaded(path)


def test_a_damaged_download_is_removed(desk):
    hub(desk, [Raw(WEIGHTS + b"!")])
    assert "damaged" in desk.belay("models", "--download", "maker/tiny/tiny.gguf", expect=5).err
    assert not desk.stored("tiny.gguf*")


def test_the_embedded_server_dies_with_belay(desk):
    install_llama(desk)
    model = desk.root / "own.gguf"
    model.write_bytes(b"GGUF")
    failed = desk.belay("run", "--provider", "local", "--model", model, "Go.", expect=5)
    assert "the file is too short" in failed.out + failed.err

    os.unlink(f"{model}.pid")
    model.write_bytes(WEIGHTS)
    process = desk.start("run", "--json", "--provider", "local", "--model", model,
                         "--check", "sleep 600", "Go.")
    process.wait_for_event("reply")
    assert is_loaded(model)
    process.popen.kill()
    wait_for(lambda: not is_loaded(model), "the server's end")


def test_tries_share_the_embedded_server_and_crash_alone(desk):
    install_llama(desk)
    model, pause = desk.root / "own.gguf", Pause(desk)
    model.write_bytes(WEIGHTS)
    process = desk.start("run", "--json", "--provider", "local", "--model", model, "--tries", "2",
                         "--check", pause.command, *pause.options, "Go.")
    victim = process.wait_for_event("child", action="fork", name="try 1")["child"]
    for name in "try 1", "try 2":
        process.wait_for_event("child", action="step", name=name)
    desk.kill_servers(holding=session_folder(desk, victim) / "lock")
    process.wait_for_event("child", action="end", name="try 1")
    assert is_loaded(model)
    pause.end()
    ranking = process.finish().events("tries")[0]["ranking"]
    assert [(row["name"], row["status"]) for row in ranking] == [("try 2", "verified"),
                                                                 ("try 1", "error")]
    assert Path(f"{model}.loads").read_text() == "." and not is_loaded(model)


def test_tries_outlive_the_embedded_server(desk):
    """Their check fails once the server is dead, so each needs the model again."""
    install_llama(desk)
    model, pause = desk.root / "own.gguf", Pause(desk)
    model.write_bytes(WEIGHTS)
    process = desk.start("run", "--json", "--provider", "local", "--model", model, "--tries", "2",
                         "--max-attempts", "2", "--check", f"{pause.command}; false",
                         *pause.options, "Go.")
    for name in "try 1", "try 2":
        process.wait_for_event("child", action="step", name=name)
    shared = int(Path(f"{model}.pid").read_text())
    os.kill(shared, signal.SIGKILL)
    wait_for(lambda: not Path(f"/proc/{shared}").exists(), "the server's end")
    pause.end()
    done = process.finish(1)
    assert [row["status"] for row in done.events("tries")[0]["ranking"]] == ["failed"] * 2
    assert sum(event["action"] == "step" for event in done.events("child")) == 4
    assert Path(f"{model}.loads").read_text() == "..."


def test_a_slow_build_is_named(desk):
    if not {"avx2", "asimddp"} & {*Path("/proc/cpuinfo").read_text().split()}:
        raise Skip("this processor has no vector instructions to miss")
    install_llama(desk)
    row = desk.doctor()["llama.cpp"]
    assert row["status"] == "limited" and "[local]" in row["fix"]
    model = desk.root / "own.gguf"
    model.write_bytes(WEIGHTS)
    run = desk.belay("run", "--json", "--provider", "local", "--model", model, "Go.")
    assert any("slow build" in notice["text"] for notice in run.events("notice"))
