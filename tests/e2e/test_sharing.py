"""Sessions share the machine and the provider."""
import http.client
import signal
import socket
import threading
from contextlib import closing, suppress
from urllib.parse import urlsplit

from harness import Client, Pause, Skip, refusal, sh, wait_for


def start(desk, server, *args):
    return desk.start("run", "--json", *server.options, *args, "Go.")


def test_checks_take_turns_and_a_killed_holder_frees_its_slot(desk):
    desk.configure("[machine]\nmax_checks = 1\n")
    pause = Pause(desk)
    holder = start(desk, desk.serve([sh("touch a")]), *pause.options, "--check", pause.command)
    holder.wait_for_event("status", status="checking")
    leaver, stayer = (start(desk, desk.serve([sh("touch b")]), "--check", "true") for _ in "12")
    for waiter in leaver, stayer:
        assert "max_checks" in waiter.wait_for_event("status", status="queued")["detail"]

    leaver.popen.send_signal(signal.SIGINT)
    assert not leaver.finish(130).events("check") and not stayer.so_far().events("check")
    holder.popen.kill()
    assert stayer.finish().status == "verified"


def test_requests_take_turns_at_each_provider(desk):
    desk.configure("[machine]\nmax_requests = 1\n")
    go = threading.Event()
    desk.cleanup.callback(go.set)
    server = desk.serve([lambda _request: go.wait() and "Done."])
    first = start(desk, server)
    server.wait_for_request(1)
    screen = desk.open(*server.options, "Go.")
    screen.wait_for("queued", "gets 1 request at once")
    assert desk.run(["Another provider is free."]).status == "finished"
    assert len(server.requests) == 1

    go.set()
    first.finish()
    screen.wait_for("finished")


def test_one_429_makes_all_wait(desk):
    server = desk.serve([refusal(429, "Later", headers={"Retry-After": "500"})])
    start(desk, server).wait_for_event("retry")
    screen = desk.open(*server.options, "Go.")
    screen.wait_for("limited the rate", "Trying again in")
    assert len(server.requests) == 1

    screen.press("Enter")
    screen.wait_for("finished")


def served_urls(desk, session):
    with closing(Client(desk, session)) as client:
        client.attach().ask("status")
        jobs = [event["jobs"] for event in client.events if event["type"] == "jobs"]
        return jobs[-1][0]["urls"] if jobs and jobs[-1] else []


def name_at(url):
    """None while nothing serves there."""
    with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection, \
            suppress(ConnectionError):
        connection.request("GET", "/name")
        return connection.getresponse().read().decode()


def served_name(desk, session):
    """None until the session's job is up, and while it is started again."""
    with suppress(ConnectionError):
        return next(map(name_at, served_urls(desk, session)), None)


def test_two_sessions_serve_the_same_port(desk):
    sessions = {}
    for name in "first", "second":
        server = desk.serve([sh(f"echo {name} >name"),
                             sh("python3 -m http.server 8123 -b 127.0.0.1", background=True)])
        sessions[name] = desk.detach(server, task="Go.")
        desk.belay("wait", "--session", sessions[name])
    for name, session in sessions.items():
        assert wait_for(lambda: served_name(desk, session), f"the {name} server") == name + "\n"

    second = sessions["second"]
    url = wait_for(lambda: served_urls(desk, second), "its address")[0]
    desk.open("board").wait_for(url)
    desk.belay("reject", "--session", second)
    wait_for(lambda: "404" in (name_at(url) or ""), "the server to start again at that address")


def test_a_mode_with_shared_ports_says_so(desk):
    desk.configure("[sandbox]\nconfinement = landlock\n")
    if "Landlock version" not in desk.belay("doctor", expect=None).out:
        raise Skip("no Landlock")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        bind = f"import socket; socket.create_server(('127.0.0.1', {taken.getsockname()[1]}))"
        run = desk.run([sh(f'python3 -c "{bind}"')])
    assert "share the machine's ports in this sandbox mode" in run.events("result")[0]["summary"]
    assert "Choose a different one" in run.server.results[0]
