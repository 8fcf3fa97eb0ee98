"""The webhook's serving certificate. Each has a CA of its own, whose key is thrown away after one signature."""

import base64
import ssl
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

LIFETIME = timedelta(days=90)
RENEW_BEFORE = timedelta(days=30)
_CLOCK_SKEW = timedelta(hours=1)


class UnusableCertificateError(Exception):
    pass


@dataclass(frozen=True)
class TlsCredentials:
    """The three entries of a TLS Secret, as PEM."""

    certificate: bytes
    key: bytes
    authority: bytes

    @classmethod
    def issue(cls, host: str, now: datetime) -> Self:
        authority_key, key = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())
        issuer = _name(f"tollscan webhook CA {x509.random_serial_number() % 2**32:08x}")
        common = (
            x509.CertificateBuilder()
            .issuer_name(issuer)
            .not_valid_before(now - _CLOCK_SKEW)
            .not_valid_after(now + LIFETIME)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key()), False)
        )
        authority = _for_key(common, issuer, authority_key, is_authority=True)
        leaf = (
            _for_key(common, _name("tollscan webhook"), key, is_authority=False)
            .add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), False)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), False)
        )
        return cls(
            to_pem([leaf.sign(authority_key, hashes.SHA256())]),
            key.private_bytes(
                serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            ),
            to_pem([authority.sign(authority_key, hashes.SHA256())]),
        )

    @classmethod
    def from_secret(cls, data: Mapping[str, str]) -> Self:
        return cls(*(base64.b64decode(data.get(entry) or "") for entry in ("tls.crt", "tls.key", "ca.crt")))

    def to_secret(self) -> dict[str, str]:
        entries = {"tls.crt": self.certificate, "tls.key": self.key, "ca.crt": self.authority}
        return {entry: base64.b64encode(pem).decode() for entry, pem in entries.items()}

    @property
    def expires_at(self) -> datetime:
        return x509.load_pem_x509_certificate(self.certificate).not_valid_after_utc

    def check(self, host: str, now: datetime, *, own_authority: bool) -> None:
        """Raises UnusableCertificateError unless it can serve `host` now."""
        if not self.certificate:
            raise UnusableCertificateError("it holds no certificate")
        try:
            leaf = x509.load_pem_x509_certificate(self.certificate)
            key = serialization.load_pem_private_key(self.key, password=None)
            names = leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
            if own_authority:
                leaf.verify_directly_issued_by(x509.load_pem_x509_certificate(self.authority))
        except (ValueError, TypeError, UnsupportedAlgorithm, InvalidSignature, x509.ExtensionNotFound):
            raise UnusableCertificateError("its certificate, key or CA is damaged") from None
        if key.public_key() != leaf.public_key():
            raise UnusableCertificateError("its key is not the certificate's")
        if host not in names.get_values_for_type(x509.DNSName):
            raise UnusableCertificateError(f"its certificate is not for {host}")
        if now >= leaf.not_valid_after_utc:
            raise UnusableCertificateError("its certificate has expired")


class ServingContext:
    """A TLS context whose certificate can be replaced. Open connections are left alone."""

    def __init__(self) -> None:
        self.credentials: TlsCredentials | None = None
        self.listener = self._current = _server_context()
        self.listener.sni_callback = self._choose

    def serve(self, credentials: TlsCredentials) -> None:
        context = _server_context()
        # The ssl module loads keys only from files.
        with tempfile.NamedTemporaryFile() as file:
            file.write(credentials.key + b"\n" + credentials.certificate)
            file.flush()
            try:
                context.load_cert_chain(file.name)
            except ssl.SSLError as error:
                raise UnusableCertificateError(f"OpenSSL refuses it: {error.reason}") from None
        self.credentials, self._current = credentials, context

    def _choose(self, connection: ssl.SSLSocket | ssl.SSLObject, _name: str | None, _listener: object) -> None:
        connection.context = self._current


def from_pem(pem: bytes) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(pem)
    except ValueError:
        return []


def to_pem(certificates: Iterable[x509.Certificate]) -> bytes:
    return b"".join(certificate.public_bytes(serialization.Encoding.PEM) for certificate in certificates)


def _server_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    return context


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _for_key(
    builder: x509.CertificateBuilder, subject: x509.Name, key: ec.EllipticCurvePrivateKey, *, is_authority: bool
) -> x509.CertificateBuilder:
    usage = x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=is_authority,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    return (
        builder.subject_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .add_extension(x509.BasicConstraints(ca=is_authority, path_length=0 if is_authority else None), True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
        .add_extension(usage, True)
    )
