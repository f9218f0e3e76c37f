"""Small images that take no download, and a registry on loopback to pull them from."""
import hashlib
import io
import json
import os
import platform
import re
import shutil
import socket
import subprocess
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Iterable, Mapping, Optional

from .desk import Desk

APPLETS = "sh cat chmod chown cp grep id ln ls mkdir mv rm sleep touch".split()
MANIFEST = "application/vnd.oci.image.manifest.v1+json"
PROCESSOR = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())


def add_program(root: Path, name: str, to: Optional[str] = None) -> None:
    """Copies a program of this machine's into a root, with its libraries."""
    program = shutil.which(name, path="/usr/bin:/bin")
    assert program, f"{name} is not installed"
    needs = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    for source, target in [(program, to or f"bin/{name}"),
                           *((path, path[1:]) for path in re.findall(r"(/\S+) \(0x", needs))]:
        (root / target).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, root / target)


def add_python(root: Path) -> None:
    """This machine's python3, with only so much of its library that `python3 -S` starts."""
    add_program(root, "python3", "usr/bin/python3")
    needs = subprocess.run(
        ["/usr/bin/python3", "-ISc", "import os, sys, encodings.ascii\n"
         "for module in sys.modules.values(): print(getattr(module, '__file__', ''))"],
        capture_output=True, text=True, check=True).stdout
    for path in needs.split():
        (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / path[1:])


def small_root(desk: Desk) -> Path:
    """busybox, and no bash, git or ripgrep. Its /name holds "quince"."""
    root = desk.scratch("root")
    add_program(root, "busybox")
    for applet in APPLETS:
        (root / "bin" / applet).symlink_to("busybox")
    (root / "name").write_text("quince\n")
    return root


def tar_of(files: Mapping[str, str], root: Optional[Path] = None) -> bytes:
    """All of `root`, and then `files`. A text that starts with "-> " makes a link."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as tar:
        if root:
            tar.add(root, ".")
        for name, text in files.items():
            entry, content = tarfile.TarInfo(name), text.encode("latin-1")
            if text.startswith("-> "):
                entry.type, entry.linkname = tarfile.SYMTYPE, text[3:]
            else:
                entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return data.getvalue()


def unpacked_images(desk: Desk) -> list[str]:
    return [path.parent.name for path in desk.home.glob(".cache/belay/images/*/image.json")]


def only_programs(desk: Desk, *names: str) -> None:
    """Leaves the other engines off belay's PATH, so that none of this machine's is asked."""
    folder = desk.scratch("bin")
    folder.mkdir()
    for name in ("bwrap", "cp", "git", "head", "rg", "tar", *names):
        (folder / name).symlink_to(shutil.which(name, path=desk.env["PATH"] + ":/usr/bin") or name)
    desk.env["PATH"] = str(folder)


class Registry(ThreadingHTTPServer):
    """Serves one image, `name`. `asked` has the paths, and a blob waits while `flows` is clear."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(("127.0.0.1", 0), RegistryConnection)
        address = f"127.0.0.1:{self.server_port}"
        self.name = f"{address}/shop/tools:1"
        self.asked: list[str] = []
        self.parts: dict[str, bytes] = {}
        self.flows = threading.Event()
        self.flows.set()
        desk.write({".config/containers/registries.conf":
                    f'[[registry]]\nlocation = "{address}"\ninsecure = true\n'}, desk.home)
        desk.listen(self)
        desk.cleanup.callback(self.flows.set)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client first tries TLS, and one that is interrupted hangs up."""

    def _store(self, kind: str, content: bytes) -> dict[str, Any]:
        digest = "sha256:" + hashlib.sha256(content).hexdigest()
        self.parts[digest] = content
        return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": digest,
                "size": len(content)}

    def push(self, layers: Iterable[bytes], environment: Iterable[str] = ()) -> None:
        stored = [self._store("layer.v1.tar", layer) for layer in layers]
        config = {"architecture": PROCESSOR, "os": "linux", "config": {"Env": list(environment)},
                  "history": [{"created_by": "a test"} for _ in stored],
                  "rootfs": {"type": "layers", "diff_ids": [layer["digest"] for layer in stored]}}
        self.parts["1"] = json.dumps({
            "schemaVersion": 2, "mediaType": MANIFEST, "layers": stored,
            "config": self._store("config.v1+json", json.dumps(config).encode())}).encode()
        self._store("manifest.v1+json", self.parts["1"])


class RegistryConnection(BaseHTTPRequestHandler):
    server: Registry

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def handle(self) -> None:
        if self.connection.recv(1, socket.MSG_PEEK) == b"G":  # Anything else is TLS.
            super().handle()

    def do_GET(self) -> None:
        self.server.asked.append(self.path)
        if "/blobs/" in self.path:
            self.server.flows.wait()
        found = b"{}" if self.path == "/v2/" else self.server.parts.get(os.path.basename(self.path))
        body = found or b'{"errors":[{"code":"MANIFEST_UNKNOWN","message":"manifest unknown"}]}'
        self.send_response(200 if found else 404)
        self.send_header("Content-Type",
                         MANIFEST if found and "/manifests/" in self.path else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
