"""Signing in to an MCP server, whose authorization server is on the same port."""
import base64
import hashlib
import json
import re
import secrets
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.parse import parse_qsl, urlencode, urlsplit
from urllib.request import ProxyHandler, build_opener

import mcp_server
from harness import in_both_modes, sh, tool, wait_for


class Site(ThreadingHTTPServer):
    def __init__(self, desk, **entry):
        super().__init__(("127.0.0.1", 0), Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.resource = {"resource": f"{self.origin}/mcp", "scopes_supported": ["read"],
                         "authorization_servers": [f"{self.origin}/realm"]}
        self.metadata = {"issuer": f"{self.origin}/realm",
                         "code_challenge_methods_supported": ["S256"],
                         **{f"{name}_endpoint": f"{self.origin}/{name}" for name in
                            ("authorization", "token", "registration", "revocation")}}
        self.access = self.refresh = None
        self.asked, self.grants, self.lifetime = {}, [], 3600
        desk.listen(self)
        desk.write({".config/belay/mcp.json": json.dumps(
            {"mcpServers": {"s": {"url": f"{self.origin}/mcp", **entry}}})}, desk.home)


class Handler(BaseHTTPRequestHandler):
    server: Site

    def log_message(self, *_):
        pass

    def reply(self, status, body, challenge=None):
        self.send_response(status)
        if challenge is not None:
            self.send_header("WWW-Authenticate", f'Bearer realm="a, scope=b"{challenge}')
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def do_GET(self):
        pages = {"/.well-known/oauth-protected-resource/mcp": self.server.resource,
                 "/realm/.well-known/openid-configuration": self.server.metadata}
        self.reply(200 if self.path in pages else 404, pages.get(self.path, ""))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/registration":
            self.reply(201, {**json.loads(body), "client_id": "made"})
        elif self.path == "/revocation":
            self.server.access = self.server.refresh = None
            self.reply(200, "")
        elif self.path == "/token":
            self.give_tokens(dict(parse_qsl(body)))
        else:
            self.serve_tools(json.loads(body))

    def give_tokens(self, form):
        site = self.server
        digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        proof = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        site.grants.append({**form, "basic": self.headers["Authorization"]})
        if form["resource"] != f"{site.origin}/mcp" or not (
                form["refresh_token"] == site.refresh if "refresh_token" in form
                else (form["code"], proof) == ("c+1", site.asked["code_challenge"])):
            return self.reply(400, {"error": "invalid_grant"})
        site.access, site.refresh = secrets.token_hex(), secrets.token_hex()
        self.reply(200, {"access_token": site.access, "refresh_token": site.refresh,
                         "token_type": "bearer", "expires_in": site.lifetime})

    def serve_tools(self, message):
        site, name = self.server, message.get("params", {}).get("name")
        if self.headers["Authorization"] != f"Bearer {site.access}":
            return self.reply(401, "", "")
        if name == "fail" and "write" not in site.asked["scope"]:
            return self.reply(403, "", ', error="insufficient_scope", scope="write"')
        if name == "echo":
            message["params"]["arguments"]["text"] = f"You are {site.access}."
        self.reply(200, mcp_server.answer(message) if "id" in message else "")


def visit(address):
    try:
        return build_opener(ProxyHandler({})).open(address).status
    except HTTPError as refusal:
        return refusal.code


def sign_in(desk, site, expect=0, paste=False, **changes):
    login = desk.start("mcp", "login", "s", input=None if paste else "")

    def shown():
        assert login.popen.poll() is None, login.so_far().err
        return re.search(r"http\S+\n", login.so_far().err)
    address = wait_for(shown, "the address")[0]
    site.asked = dict(parse_qsl(urlsplit(address).query))
    back = site.asked["redirect_uri"] + "?"
    assert visit(back + "code=stray&state=other") == 404
    back += urlencode({"code": "c+1", "state": site.asked["state"], **changes})
    if paste:
        login.popen.stdin.write(back.encode() + b"\n")
        login.popen.stdin.flush()
    else:
        assert visit(back) == 200
    return login.finish(expect)


def call(desk, name="echo"):
    desk.configure("[rules]\nallow = tool: s__*\n")
    return desk.run([tool(f"s__{name}")])


def state(desk):
    return desk.belay("mcp", "list", "--json").json[0]["sign_in"]


def test_a_sign_in_lasts_until_the_sign_out(desk):
    site = Site(desk)
    assert "belay mcp login s" in desk.run([]).out and state(desk) == "not signed in"
    sign_in(desk, site)
    assert (site.asked["scope"], site.asked["client_id"]) == ("read", "made")
    assert call(desk).server.results[0].startswith("You are") and state(desk) == "signed in"
    assert "signed in" in desk.belay("mcp", "list").out
    assert "not revoked" not in desk.belay("mcp", "logout", "s").err and site.access is None
    assert "s__echo" not in desk.run([]).server.requests[0].tools and state(desk) == "not signed in"


@in_both_modes
def test_tokens_reach_neither_the_model_nor_a_command(desk):
    site = Site(desk)
    sign_in(desk, site, paste=True)
    stored, = desk.home.glob(".local/state/belay/mcp-tokens/*.json")
    assert site.access in stored.read_text() and stored.stat().st_mode & 0o777 == 0o600
    run = desk.run([sh(f"wc -c <{stored}"), tool("read_file", path=str(stored))], "--add-dir",
                   desk.home, "--on-approval", "deny")
    assert [event["ok"] for event in run.events("result")] == [False, False]
    run = call(desk)
    assert "You are" in run.out and site.access not in run.out + run.server.requests[-1].text


def test_a_token_is_renewed_when_it_expires_or_is_refused(desk):
    site = Site(desk)
    site.lifetime = 1e-9
    sign_in(desk, site)
    site.lifetime = 3600
    assert "You are" in call(desk).out and len(site.grants) == 2
    site.access = "withdrawn"
    desk.configure("[rules]\nallow = tool: s__*\n")
    others = [desk.start("run", "--json", *desk.serve([tool("s__echo")]).options, "Go.")
              for _ in range(3)]
    assert all("You are" in other.finish().out for other in others) and len(site.grants) == 3
    site.access = site.refresh = "withdrawn"
    assert "belay mcp login s" in call(desk).server.results[0] and state(desk) == "not signed in"


def test_the_next_sign_in_asks_for_the_rights_that_a_call_lacked(desk):
    site = Site(desk, oauth={"clientId": "mine", "clientSecret": "s e"})
    sign_in(desk, site)
    assert site.grants[0]["basic"] == "Basic " + base64.b64encode(b"mine:s%20e").decode()
    assert "more rights" in call(desk, "fail").server.results[0]
    sign_in(desk, site)
    assert site.asked["scope"] == "read write"


def test_an_unsafe_sign_in_is_refused(desk):
    site = Site(desk)
    for document, key, value, words in (
            (site.resource, "resource", f"{site.origin}/m", "not its own address"),
            (site.metadata, "issuer", site.origin, "another issuer"),
            (site.metadata, "code_challenge_methods_supported", ["plain"], "PKCE"),
            (site.metadata, "token_endpoint", "ftp://127.0.0.1/token", "not an https address")):
        kept, document[key] = document[key], value
        assert words in desk.belay("mcp", "login", "s", expect=1).err
        document[key] = kept
    assert "did not come from" in sign_in(desk, site, 1, iss=site.origin).err
    site.metadata["authorization_response_iss_parameter_supported"] = True
    assert "did not come from" in sign_in(desk, site, 1).err and not site.grants
    assert "no MCP server t" in desk.belay("mcp", "login", "t", expect=2).err
