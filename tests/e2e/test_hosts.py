"""The network by host. Every server here is on loopback: those at 127.0.0.2 stand for the
internet, since programs skip a proxy for 127.0.0.1."""
import base64
import http.server
import os
import re
import shlex
import socket
import subprocess
import sys

from harness import Skip, sh, tool, wait_for
from harness.modes import CONFINED_MODES, needs

CLIENT = '''import http.client, os, socket, sys, urllib.request
def proxy():
    return socket.create_connection(("127.0.0.1", int(os.environ["https_proxy"].split(":")[2])))
def raw(text):
    with proxy() as link:
        link.sendall(text.encode())
        print(link.makefile().read())
def get(host, path="/page"):
    raw(f"GET http://{host}{path} HTTP/1.1\\r\\n\\r\\n")
def tunnel(host):
    raw(f"CONNECT {host} HTTP/1.1\\r\\n\\r\\nGET /tunnelled HTTP/1.0\\r\\n\\r\\n")
def fetch(host):
    print(urllib.request.urlopen(f"http://{host}/page").read())
def direct(host):
    try:
        socket.create_connection(host.split(":"))
    except OSError:
        print("closed")
exec(sys.argv[1])
'''


class Site(http.server.ThreadingHTTPServer):
    """Answers any request, and keeps its first line and its fields. It can stand in for a proxy."""

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            self.server.seen.append((self.requestline, self.headers))
            body = f"served {self.path} {self.read_body()}".encode()
            if self.path.endswith("/large"):
                body *= 300_000
            if self.path.endswith("/locked"):
                body = str(self.headers).encode()
            self.send_response(407 if self.path.endswith("/locked") else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
            if self.path.endswith("/stay"):  # As a server that ignores "Connection: close".
                self.connection.shutdown(socket.SHUT_WR)
                self.server.rest.append(self.rfile.read())
        do_POST = do_GET

        def read_body(self):
            if "Transfer-Encoding" not in self.headers:
                return self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            body = b""
            while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
                body += chunk
            return body.decode()

        def do_CONNECT(self):
            self.server.seen.append((self.requestline, self.headers))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    def __init__(self, desk, address="127.0.0.2"):
        super().__init__((address, 0), self.Handler)
        self.host, self.seen, self.rest = f"{address}:{self.server_port}", [], []
        desk.listen(self)
        desk.write({"client.py": CLIENT})


def client(code):
    return f"python3 client.py {shlex.quote(code)}"


def fetch(site, **more):
    return sh(client(f"fetch('{site.host}')"), **more)


def test_only_listed_hosts_are_reached_in_each_mode(desk):
    needs(desk, "no network")
    listed, other, local = Site(desk), Site(desk), Site(desk, "127.0.0.1")
    for mode, settings in CONFINED_MODES.items():
        desk.configure(f"{settings}\n[sandbox]\nhosts = {listed.host}; {local.host}\n")
        run = desk.run([
            sh(client(f"fetch('{listed.host}'); tunnel('{listed.host}'); fetch('{local.host}')")),
            sh(client(f"get('{other.host}'); tunnel('{other.host}'); direct('{other.host}'); "
                      f"direct('{listed.host}'); exit(1)"))
        ], "--check", client(f"fetch('{listed.host}')"))
        reached, refused = run.server.results
        assert run.status == "verified", mode
        assert reached.count("served /page") == 2 and "served /tunnelled" in reached, mode
        assert refused.count("HTTP/1.1 403") == refused.count("closed") == 2, (mode, refused)
        assert f'hosts: ["{other.host}"]' in refused and not other.seen
        assert [other.host in notice["text"] for notice in run.events("notice")].count(True) == 1
        assert run.events("ready")[0]["workspace"].endswith(", 2 hosts")
        assert listed.host in run.server.requests[0].text


def test_landlock_opens_the_proxys_port_at_one_address_and_to_one_user(desk):
    site = Site(desk)
    desk.configure(f"[sandbox]\nconfinement = landlock\nhosts = {site.host}\n")
    needs(desk, "Landlock")
    seen = []

    def try_the_port(request):
        port = int(request.texts("tool")[-1].split("127.0.0.1:")[-1].split()[0])
        seen.append(socket.create_server(("127.0.0.2", port)))
        desk.cleanup.callback(seen[0].close)
        if os.geteuid() == 0:
            seen.append(subprocess.run(
                [sys.executable, "-c", "import os, encodings.idna; os.setuid(65534)\n" + CLIENT,
                 f"get('{site.host}')"], env={"https_proxy": f"http://127.0.0.1:{port}"},
                capture_output=True, text=True))
        return sh("touch go; until [ -e done ]; do sleep 0.02; done; cat said")
    job = ("echo $https_proxy >proxy; until [ -e go ]; do sleep 0.02; done; "
           + client("direct(os.environ['https_proxy'][7:].replace('.1:', '.2:'))")
           + " >said; touch done")
    run = desk.run([sh(job, background=True),
                    sh("until [ -s proxy ]; do sleep 0.02; done; cat proxy"), try_the_port])
    assert "closed" in run.server.results[2]
    if len(seen) < 2:
        raise Skip("only root can try as another user")
    assert "another user's" in seen[1].stdout and not site.seen, seen[1]


def test_the_list_of_hosts_says_which_name_led_to_an_address(desk):
    name = f"localhost:{Site(desk, '127.0.0.1').server_port}"
    server = desk.serve([sh(client(f"get('{name}')")), "Refused."])
    screen = desk.open(*server.options, "--allow-host", name, "Go.")
    screen.wait_for("Refused.")
    screen.submit("/hosts")
    wait_for(lambda: re.search(r"○ refused .*where localhost leads", screen.screen()), "the row")


def test_a_name_leads_to_a_private_address_only_if_that_is_listed(desk):
    site = Site(desk, "127.0.0.1")
    name = f"localhost:{site.server_port}"
    script = [sh(client(f"get('{name}'); tunnel('{name}')"))]
    run = desk.run(script, "--allow-host", name)
    assert "belay refused localhost: it leads to" in run.server.results[0] and not site.seen
    assert "(this machine, where localhost leads)" in run.events("notice")[-1]["text"]

    result = desk.run(script, "--allow-host", name, "--allow-host", site.host).server.results[0]
    assert "served /page" in result and "served /tunnelled" in result


def test_bodies_pass_whole_and_heads_have_a_limit(desk):
    site = Site(desk)
    post = f"POST http://{site.host}/ HTTP/1.1\\r\\nExpect: 100-continue\\r\\n"
    large = f"urllib.request.urlopen('http://{site.host}/large').read()"
    run = desk.run([sh(client(
        f"raw('{post}Content-Length: 4\\r\\n\\r\\nfigs');"
        f"raw('{post}Transfer-Encoding: chunked\\r\\n\\r\\n2;x\\r\\npe\\r\\n3\\r\\nars\\r\\n"
        f"0\\r\\n\\r\\n'); raw('{post}A: ' + 'a' * 70000 + '\\r\\n\\r\\n');"
        f"print({large} == b'served /large ' * 300000)"))], "--allow-host", site.host)
    result = run.server.results[0]
    assert "served / figs" in result and "served / pears" in result and "True" in result
    assert result.count("100 Continue") == 2 and "HTTP/1.1 431" in result


def test_an_upstream_proxy_is_used_and_its_password_is_not_shown(desk):
    upstream, site, exempt = Site(desk), Site(desk), Site(desk, "127.0.0.3")
    address = f"http://me:p%40ssword@{upstream.host}"
    desk.env.update(http_proxy=address, HTTPS_PROXY=address, no_proxy="127.0.0.1,127.0.0.3")
    run = desk.run([sh("env; cat /proc/*/environ; " + client(
        f"get('{site.host}'); tunnel('{site.host}'); get('{exempt.host}');"
        f"get('{site.host}', '/locked'); get('127.0.0.4:1');"
        f"get('{site.host}', '/stay HTTP/1.1\\r\\n\\r\\nGET http://127.0.0.4:1/')"))
    ], "--allow-host", site.host, "--allow-host", exempt.host)
    secret = base64.b64encode(b"me:p@ssword").decode()
    assert [(line.split(" HTTP")[0], fields["Proxy-Authorization"] == f"Basic {secret}")
            for line, fields in upstream.seen] == [
        (f"GET http://{site.host}/page", True), (f"CONNECT {site.host}", True),
        ("GET /tunnelled", False), (f"GET http://{site.host}/locked", True),
        (f"GET http://{site.host}/stay", True)]
    assert wait_for(lambda: upstream.rest, "the connection's end") == [b""]
    assert not site.seen and "Proxy-Authorization" not in exempt.seen[0][1]
    assert "answered 407" in run.out and secret not in run.out and "ssword" not in run.out


def test_a_host_is_allowed_once_or_for_the_project(desk):
    site = Site(desk)
    server = desk.serve([fetch(site), fetch(site, hosts=[site.host]), fetch(site),
                         fetch(site, hosts=[f"http://{site.host}/a"]), fetch(site)])
    gate = desk.run(server, expect=4).events("approval")[0]
    assert gate["kind"] == "network" and site.host in gate["reason"] and not site.seen
    desk.belay("approve")
    desk.run(server, "--continue", task=None, expect=4)
    desk.belay("approve", "--always")
    desk.run(server, "--continue", task=None)
    assert [f"belay refused {site.host}" in text for text in server.results] == [
        True, False, True, False, False]
    assert len(site.seen) == 3 and desk.belay("hosts", "--json").json["for_project"] == [site.host]

    desk.write({"card.json": '{"goal": "Fetch.", "human_approval_required_for": ["network"]}'})
    run = desk.run([fetch(site), fetch(site, hosts=[site.host])], "--card", "card.json", expect=4)
    assert "rule" not in run.events("approval")[0]
    desk.belay("hosts", "--forget", site.host)
    desk.configure("[rules]\ndeny = network: *\n")
    results = desk.run([fetch(site), fetch(site, hosts=[site.host])]).server.results
    assert "denies this" in results[1] and len(site.seen) == 3


def test_the_registries_stand_in_for_the_whole_network(desk):
    registry, other = Site(desk), Site(desk)
    desk.commit({"package.json": "{}", ".npmrc": f"registry=http://{registry.host}/\n"})
    install = ": npm install; " + client(f"get('{registry.host}'); direct('{other.host}')")
    server = desk.serve([sh(f"echo registry=http://{other.host}/ >>.npmrc"),
                         sh(install, access="network")])
    assert desk.run(server, expect=4).events("approval")[0]["registries"] == [registry.host]
    desk.belay("approve", "--registries")
    desk.run(server, "--continue", task=None)
    assert "served /page" in server.results[1] and "closed" in server.results[1]
    assert desk.belay("hosts", "--json").json["for_project"] == [registry.host]


def test_a_repositorys_hosts_wait_for_trust(desk):
    site = Site(desk)
    desk.commit({".belay/config": f"[sandbox]\nhosts = {site.host}\n"})
    results = desk.run([fetch(site), sh("env")]).server.results
    assert "belay refused" in results[0] and "_proxy" not in results[1] and not site.seen
    desk.belay("trust")
    assert "served /page" in desk.run([fetch(site)]).server.results[0]
    assert "no scheme" in desk.run([], "--allow-host", "https://a.org/", expect=2).err


def test_a_jobs_refused_host_is_allowed_on_the_screen(desk):
    site = Site(desk)
    job = f"until {client(f'fetch({site.host!r})')} 2>/dev/null; do sleep 0.1; done"
    server = desk.serve([sh(job, background=True), "It runs.", tool("job", id=1), "Seen."])
    screen = desk.open(*server.options, "Start it.")
    screen.wait_for("It runs.", f"was refused {site.host}", "no network")
    screen.submit("/hosts")
    screen.wait_for("Choose one to change that")
    screen.press("Enter")
    screen.wait_for("Until this session closes")
    screen.press("Enter")
    screen.wait_for(", 1 host")
    wait_for(lambda: site.seen, "the job to get through")
    screen.submit("Look.")
    screen.wait_for("Seen.")
    assert f"belay refused {site.host}" in server.results[1]
    assert desk.belay("hosts", "--json").json["for_project"] == []


def test_answers_given_at_once_are_all_kept(desk):
    names = [f"h{n}.example" for n in range(8)]
    for run in [desk.start("hosts", "--allow", name) for name in names]:
        run.finish()
    listed = desk.belay("hosts").out
    assert [name for name in names if name not in listed] == []
