"""What a session keeps when it goes on in another belay, or is handed off."""
import shutil

from harness import Reply, sh, tool


def test_the_model_and_its_server_are_kept(desk):
    other = desk.serve()
    desk.configure(f"[model]\nbase_url = {other.url}\nname = other\n")
    server = desk.run([sh("rm README.md"), "Went on."], expect=4).server
    desk.belay("approve")
    assert desk.belay("run", "-c").out == "Went on.\n"
    desk.belay("run", "-c", "--model", "grander", "More.")
    desk.belay("run", "-c", "--base-url", "nonsense", "More.", expect=2)
    desk.belay("run", "--handoff", "latest")
    assert [request.json["model"] for request in server.requests[2:]] == ["grander"] * 2
    assert not other.requests
    desk.belay("run", "-c", "--base-url", other.url, "Elsewhere.")
    assert other.requests[0].json["model"] == "other"


def test_added_folders_are_kept(desk):
    for name in "lib", "more":
        desk.write({"a": f"in {name}\n"}, desk.home / name)
    desk.run([sh("echo 1 >f")], "--add-dir", desk.home / "lib", "--check",
             f"cat {desk.home}/lib/a")
    desk.belay("verify")
    desk.run([], "-c", "--add-dir", desk.home / "more")
    look = sh(f"cat {desk.home}/lib/a {desk.home}/more/a")
    assert "in lib\nin more" in desk.run([look], "--handoff", "latest").events("result")[0]["text"]
    shutil.rmtree(desk.home / "more")
    assert "is gone" in desk.run([], "-c").events("notice")[0]["text"]
    assert "in lib" not in desk.run([look]).events("result")[0]["text"]


def test_the_cost_budget_is_kept(desk):
    def costly(command):
        return Reply(calls=[sh(command)], usage={"cost": 0.6})
    desk.run([costly("rm README.md")], "--max-cost", "1", expect=4)
    desk.belay("approve")
    run = desk.run([costly(f"echo {n}") for n in range(9)], "-c", task=None, expect=3)
    assert len(run.server.requests) == 1


def test_a_plan_is_approved_without_a_screen(desk):
    run = desk.run([tool("plan", tasks=[{"id": "a"}])], "--mode", "plan", task="Paint the door.")
    assert "--mode normal" in run.events("end")[0]["reason"]
    run = desk.run([sh("echo 1 >door")], "-c", "--mode", "normal", task=None)
    assert "approved" in run.server.requests[0].texts("user")[-1]
    assert desk.belay("show", "report", "--json").json["goal"] == "Paint the door."


def test_handoffs_keep_the_mode_the_messages_and_the_decisions(desk):
    desk.run([sh("echo 1")], "--mode", "strict", expect=4)
    desk.belay("deny", "Never echo.")
    desk.run([sh("echo 2")], "-c", task="And use tabs.", expect=4)
    for _ in range(2):
        desk.run([sh("echo 3")], "--handoff", "latest", task=None, expect=4)
    handoff = desk.belay("show", "handoff").out
    assert all(text in handoff for text in ("Tidy the shop.", "And use tabs.", "Never echo."))


def test_pending_work_in_an_earlier_session_is_named(desk):
    session = desk.run([sh("echo 1 >a")]).session
    assert desk.belay("diff", "--stat").out.split() == ["+1", "-0", "a"]
    desk.run([])
    assert all(session in desk.belay(command).err for command in ("diff", "accept"))


def test_a_mistyped_command_is_no_task(desk):
    assert "`belay sessions`" in desk.belay("sesions", expect=2).err
    assert "`belay show report`" in desk.belay("report", expect=2).err
