"""A certificate for a server on loopback."""
import ssl
from pathlib import Path

from .desk import Desk


def self_signed(desk: Desk, address: str = "127.0.0.1") -> tuple[ssl.SSLContext, Path]:
    """What the server needs, and the certificate that a client must trust."""
    folder = desk.scratch("tls")
    desk.write({"settings": "[req]\ndistinguished_name = name\n[name]\n"}, folder)
    desk.shell("openssl req -x509 -config settings -newkey ed25519 -nodes -subj /CN=test"
               f" -addext subjectAltName=IP:{address} -keyout key -out certificate", folder)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "certificate", folder / "key")
    return context, folder / "certificate"
