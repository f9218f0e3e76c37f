"""A server on loopback that answers any path as told, for wire formats, catalogues and hubs."""
import json
import ssl
from dataclasses import dataclass
from http.server import ThreadingHTTPServer
from typing import Any, Iterator, Optional

from .desk import Desk
from .server import Connection, Raw, json_reply, refusal


@dataclass
class Visit:
    path: str
    headers: dict[str, str]
    json: Any


class Recorder:
    """`pages` maps a path to its answer: a Raw, a value to send as JSON, a function of the Visit
    that returns one, or an iterator of those."""

    def __init__(self, desk: Desk, pages: dict[str, Any],
                 tls: Optional[ssl.SSLContext] = None) -> None:
        self.pages = pages
        self.visits: list[Visit] = []
        self.complaints: list[str] = []
        http = ThreadingHTTPServer(("127.0.0.1", 0), Visitor)
        setattr(http, "owner", self)
        if tls:
            http.socket = tls.wrap_socket(http.socket, server_side=True)
        self.root = f"{'https' if tls else 'http'}://127.0.0.1:{http.server_port}"
        self.url = f"{self.root}/v1"
        desk.listen(http)

    def at(self, path: str) -> list[Visit]:
        return [visit for visit in self.visits if visit.path == path]

    def bodies(self, path: str) -> list[Any]:
        return [visit.json for visit in self.at(path)]

    def answer(self, visit: Visit) -> Raw:
        self.visits.append(visit)
        page = self.pages.get(visit.path, refusal(404, "No such page."))
        if isinstance(page, Iterator):
            page = next(page, refusal(400, "No answer is left."))
        if callable(page):
            page = page(visit)
        return page if isinstance(page, Raw) else json_reply(page)


class Visitor(Connection):
    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        visit = Visit(self.path.partition("?")[0], headers, json.loads(body or "null"))
        self.send(getattr(self.server, "owner").answer(visit))

    do_POST = do_GET
