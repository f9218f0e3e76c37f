"""An embedding server on loopback, whose model knows a few synonyms."""
import json
import re
import threading
import zlib
from typing import Any, Callable, Optional

from .desk import Desk
from .server import Raw, Server, json_reply, refusal

SYNONYMS = {"automobile": "car", "physician": "doctor", "infant": "baby", "ocean": "sea"}
DIMENSIONS = 500


class Embeddings(Server):
    """`texts` holds all that it was sent. `objection` may answer a request's texts in its place.
    While `open` is clear, requests wait. Another `salt` is another model under the same name."""

    def __init__(self, desk: Desk, model: str = "small", settings: str = "") -> None:
        super().__init__()
        self.path = "/v1/embeddings"
        self.texts: list[str] = []
        self.objection: Callable[[list[str]], Optional[Raw]] = lambda texts: None
        self.salt = 0
        self.open = threading.Event()
        self.open.set()
        self._desk, self._settings = desk, settings
        self.name(model)
        desk.cleanup.callback(self.close)
        desk.cleanup.callback(self.open.set)

    def name(self, model: str) -> None:
        self._desk.configure(f"[model]\nembedding = vectors:{model}\n"
                             f"[provider vectors]\nbase_url = {self.url}\n{self._settings}")

    def vector(self, text: str) -> list[float]:
        numbers = [0.0] * DIMENSIONS
        for word in re.findall(r"[a-z]{3,}", text.lower()):
            place = zlib.crc32(SYNONYMS.get(word, word).encode(), self.salt) % DIMENSIONS
            numbers[place] = 5.0 if word in {*SYNONYMS, *SYNONYMS.values()} else 0.5
        return numbers

    def answer(self, body: bytes, headers: dict[str, str], port: int) -> Raw:
        self.last: Any = json.loads(body)
        self.last_headers, texts = headers, self.last["input"]
        self.texts += texts
        self.open.wait()
        if not all(0 < len(text.encode()) <= 510 for text in texts):
            return refusal(500, "An input is empty, or too large to process.")
        rows = [{"index": n, "embedding": self.vector(text)} for n, text in enumerate(texts)]
        return self.objection(texts) or json_reply({"data": rows[::-1]})
