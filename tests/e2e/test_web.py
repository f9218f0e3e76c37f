"""fetch_url and search_web, against the test's own servers on loopback."""
import gzip
import itertools
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from json import dumps
from urllib.parse import parse_qs, urlsplit

from harness import tool

HTML = {"Content-Type": "text/html; charset=UTF-8"}


class Site(ThreadingHTTPServer):
    """`pages` maps a path to (status, headers, pieces of the body)."""

    def __init__(self, desk, pages):
        super().__init__(("127.0.0.1", 0), Page)
        self.pages, self.visits = pages, []
        self.place = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.place}"
        desk.listen(self)

    def handle_error(self, *_):
        pass  # belay hangs up on an endless page.


class Page(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.visits.append(self)
        status, headers, pieces = self.server.pages.get(urlsplit(self.path).path, (404, {}, []))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.writelines(pieces)


def fetch(url):
    return tool("fetch_url", url=url)


def approve(desk, script=()):
    desk.belay("approve")
    return desk.run(script, "--continue", task=None, expect=None)


def test_a_host_asks_once_and_a_private_one_must_be_named(desk):
    site = Site(desk, {"/": (200, HTML, ["<h1>Grüße</h1><script>x()</script>".encode()])})
    unnamed = desk.run([fetch(site.url)])
    assert "private address" in unnamed.server.results[0] and not unnamed.events("approval")
    gate, = desk.run([fetch(site.url)], task=f"Read {site.url}.", expect=4).events("approval")
    assert gate["kind"] == "network" and site.place in gate["subject"] and not site.visits
    run = approve(desk, [fetch(f"{site.url}/gone")])
    page, gone = run.server.results
    assert run.code == 0 and "untrusted" in page and page.endswith("# Grüße") and "404" in gone


def test_a_redirect_is_judged_like_any_visit(desk):
    other = Site(desk, {"/": (200, {}, [b"arrived"])})
    site = Site(desk, {"/": (302, {"Location": "/next"}, []),
                       "/next": (301, {"Location": other.url}, [])})
    desk.run([fetch(site.url)], task=f"Read {site.url}", expect=4)
    assert "private address" in approve(desk).server.results[0]
    desk.run([fetch(site.url)], task=f"Read {site.url} and {other.url}", expect=4)
    run = approve(desk, [fetch(site.url)])
    assert f"fetch {other.url}" in run.server.results[0] and not other.visits
    assert other.place in run.events("approval")[-1]["subject"]
    assert approve(desk).server.results[-1].endswith("arrived")


def test_odd_pages(desk):
    site = Site(desk, {
        "/endless": (200, {}, itertools.repeat(b"more " * 20_000)),
        "/packed": (200, {"Content-Encoding": "gzip"}, [gzip.compress(b"unpacked")]),
        "/latin": (200, {"Content-Type": 'text/plain; charset="ISO-8859-1"'}, [b"gr\xfcn"]),
        "/blob": (200, {"Content-Type": "application/zip"}, [b"PK\0\0"]),
        "/loop": (302, {"Location": "/loop"}, []),
        "/file": (302, {"Location": (desk.project / "README.md").as_uri()}, [])})
    desk.configure(f"[web]\nprivate_hosts = 127.0.0.1\n[rules]\nallow = web: {site.place}\n")
    results = desk.run([[fetch(site.url + path) for path in site.pages]]).server.results
    wanted = ["first 5 MiB", "unpacked", "grün", "not text", "redirects more", "no http or https"]
    for words, result in zip(wanted, results, strict=True):
        assert words in result, result[:300]


def test_searxng_and_research_first(desk):
    found = {"results": [{"title": "Owls", "url": "https://example.org/o", "content": "They hoot"}]}
    site = Site(desk, {"/search": (200, {}, [dumps(found).encode()])})
    desk.configure(f"[web]\nsearch_url = {site.url}/\nresearch_first = yes\n")
    write = tool("write_file", path="owl", content="x")
    server = desk.run([write, tool("search_web", query="owl & lärk"), write], "--accept").server
    assert "Research first" in server.requests[0].text and "search_web" in server.results[0]
    assert "untrusted" in server.results[1] and "example.org/o\nThey hoot" in server.results[1]
    assert parse_qs(urlsplit(site.visits[0].path).query) == {"format": ["json"],
                                                             "q": ["owl & lärk"]}
    assert desk.read("owl") == "x"
    site.pages["/search"] = (403, {}, [])
    assert "search.formats" in desk.run([tool("search_web", query="owl")]).server.results[0]


def test_brave(desk):
    found = {"web": {"results": [{"title": "Owls", "url": "https://example.org/o"}]}}
    site = Site(desk, {"/search": (200, {}, [dumps(found).encode()])})
    desk.configure(f"[web]\nsearch = brave\nsearch_url = {site.url}\n")
    keyless = desk.run([])
    assert "search_web" not in keyless.server.requests[0].tools and "BRAVE_API_KEY" in keyless.out
    desk.env["BRAVE_API_KEY"] = "brave-0123456789"
    assert "1. Owls" in desk.run([tool("search_web", query="owl")]).server.results[0]
    assert site.visits[0].headers["X-Subscription-Token"] == "brave-0123456789"
