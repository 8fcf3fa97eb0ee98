"""Certificates, and an OpenID Connect issuer on loopback."""

import ipaddress
import ssl
import time
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import jwt
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def self_signed(host):
    """A certificate and its key, as PEM text."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), 1, now - timedelta(hours=1), now + timedelta(days=1)
    )
    subject = x509.IPAddress(ipaddress.ip_address(host)) if host[0].isdigit() else x509.DNSName(host)
    certificate = builder.add_extension(x509.SubjectAlternativeName([subject]), False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem).decode(), private.decode()


class OidcIssuer:
    def __init__(self, folder):
        self.ca_pem, key = self_signed("localhost")
        self._pem_file = folder / "issuer.pem"
        self._pem_file.write_text(self.ca_pem + key)
        self.keys = {}
        self.fetches = 0
        self.rotate("first")

    def rotate(self, key_id):
        self.keys = {key_id: ec.generate_private_key(ec.SECP256R1())}

    def token(self, **changes):
        """A claim that is None is left out."""
        ((key_id, key),) = self.keys.items()
        claims = {"iss": self.url, "aud": "mcp", "sub": "agent", "exp": int(time.time()) + 600} | changes
        return jwt.encode({name: value for name, value in claims.items() if value}, key, "ES256", {"kid": key_id})

    async def _handle(self, request):
        if request.path == "/.well-known/openid-configuration":
            return web.json_response({"issuer": self.url, "jwks_uri": f"{self.url}/keys"})
        self.fetches += 1
        to_jwk = jwt.algorithms.ECAlgorithm.to_jwk
        return web.json_response(
            {"keys": [to_jwk(key.public_key(), True) | {"kid": kid} for kid, key in self.keys.items()]}
        )

    @asynccontextmanager
    async def running(self):
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(self._pem_file)
        runner = web.ServerRunner(web.Server(self._handle), shutdown_timeout=0.01)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
        self.url = f"https://localhost:{runner.addresses[0][1]}"
        try:
            yield self
        finally:
            await runner.cleanup()
