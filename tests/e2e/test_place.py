"""A session's place is chosen once, and one that cannot start is never replaced by another."""
from harness import sh


def test_two_places_are_refused(desk):
    run = desk.run([sh("touch made")], "--image", "debian", "--remote", "ssh://far", expect=2)
    assert "--image and --remote" in run.err
    desk.configure("[sandbox]\nimage = debian\nremote = ssh://far\n")
    assert "two places" in desk.run([sh("touch made")], expect=2).err
    assert desk.sessions() == []


def test_unknown_place_is_no_fallback(desk):
    desk.configure("[sandbox]\nremote = ftp://far\n")
    assert "ftp://far" in desk.run([sh("touch made")], expect=2).err
    rows = desk.doctor(expect=1)
    assert rows["place"]["status"] == "problem"
    assert desk.run(["Done."], "--remote", "").status == "finished"


def test_session_keeps_this_machine(desk):
    desk.commit({".belay/config": "[sandbox]\nremote = ftp://far\n"})
    assert desk.run([sh("touch made"), "Done."]).status == "finished"  # It is not trusted yet.
    desk.belay("trust")
    run = desk.run([sh("test -e made"), "Done."], "--continue")
    assert run.events("result")[-1]["ok"] and "on this machine" in run.err
    assert "--handoff" in desk.run([], "--continue", "--image", "debian", expect=2).err
