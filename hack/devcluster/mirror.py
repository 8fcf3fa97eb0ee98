"""An npm registry and a PyPI index for pods: once open over HTTP, once behind TLS and a password."""

import base64
import hashlib
import json
import re
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from urllib.parse import unquote, urlsplit

from hack.devcluster import layout
from hack.devcluster.layout import MIRROR_CA, NODE_ADDRESS, PACKAGES, PKI
from hack.devcluster.process import run

Content = tuple[str, bytes]


def npm_package(name: str, origin: str) -> Content | None:
    versions = json.loads((PACKAGES / "npm/index.json").read_text()).get(name)
    if not versions:
        return None
    for manifest in versions.values():
        manifest["dist"]["tarball"] = f"{origin}/npm/-/{manifest['dist']['tarball']}"
    latest = max(versions, key=lambda version: [int(number) for number in re.findall(r"\d+", version)])
    document = {"name": name, "dist-tags": {"latest": latest}, "versions": versions}
    return "application/json", json.dumps(document).encode()


def pypi_project(name: str) -> Content | None:
    links = [
        f'<a href="../../-/{wheel.name}#sha256={hashlib.sha256(wheel.read_bytes()).hexdigest()}">{wheel.name}</a>'
        for wheel in (PACKAGES / "pypi").iterdir()
        if re.sub(r"[_.]+", "-", wheel.name.partition("-")[0]).lower() == name
    ]
    return ("text/html", "\n".join(["<!DOCTYPE html>", *links]).encode()) if links else None


def find(path: str, origin: str) -> Content | None:
    match path.strip("/").split("/"):
        case ["npm" | "pypi" as ecosystem, "-", filename]:
            file = PACKAGES / ecosystem / filename
            return ("application/octet-stream", file.read_bytes()) if file.is_file() else None
        case ["npm", *name]:
            return npm_package("/".join(name), origin)
        case ["pypi", "simple", project]:
            return pypi_project(project)
    return None


class OpenMirror(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    scheme = "http"

    def do_GET(self) -> None:
        content = find(unquote(urlsplit(self.path).path), f"{self.scheme}://{self.headers['Host']}")
        if content:
            self.reply(200, {"Content-Type": content[0]}, content[1])
        else:
            self.reply(404, {})

    def reply(self, status: int, headers: dict[str, str], body: bytes = b"") -> None:
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


class PrivateMirror(OpenMirror):
    scheme = "https"

    def do_GET(self) -> None:
        login = base64.b64encode(f"{layout.USERNAME}:{layout.PASSWORD}".encode()).decode()
        if self.headers["Authorization"] == f"Basic {login}":
            super().do_GET()
        else:
            self.reply(401, {"WWW-Authenticate": 'Basic realm="mirror"'})


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def server_bind(self) -> None:
        # HTTPServer would look up its own name here, and the node reaches no resolver.
        TCPServer.server_bind(self)


def issue_certificate() -> ssl.SSLContext:
    """Make a private CA and, from it, a certificate for the node's address."""
    request = ["openssl", "req", "-x509", "-days=365", "-noenc", "-newkey=ec", "-pkeyopt=ec_paramgen_curve:P-256"]
    authority = [f"-out={MIRROR_CA}", f"-keyout={PKI / 'mirror-ca.key'}", "-addext=keyUsage=critical,keyCertSign"]
    run(*request, "-subj=/CN=test CA", *authority)
    issuer = [f"-CA={MIRROR_CA}", f"-CAkey={PKI / 'mirror-ca.key'}"]
    extensions = [f"-addext=subjectAltName=IP:{NODE_ADDRESS}", "-addext=basicConstraints=CA:FALSE"]
    run(*request, "-subj=/CN=node", *issuer, *extensions, f"-out={layout.NODE_CERT}", f"-keyout={layout.NODE_KEY}")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(layout.NODE_CERT, layout.NODE_KEY)
    return context


def main() -> None:
    private = Server((NODE_ADDRESS, layout.PRIVATE_MIRROR_PORT), PrivateMirror)
    private.socket = issue_certificate().wrap_socket(private.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=private.serve_forever, daemon=True).start()
    Server((NODE_ADDRESS, layout.MIRROR_PORT), OpenMirror).serve_forever()


if __name__ == "__main__":
    main()
