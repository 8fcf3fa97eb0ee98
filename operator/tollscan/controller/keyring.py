"""The signing key and the published public keys. A new key is published well before it signs."""

import asyncio
import base64
import logging
from collections.abc import Callable
from datetime import datetime

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from tollscan.api import names
from tollscan.api.times import parse_duration, parse_time, utc_now
from tollscan.controller import events, metrics
from tollscan.controller.config import OperatorConfig
from tollscan.controller.events import Event
from tollscan.kube.client import Kube, Object
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import CONFIG_MAPS, SECRETS
from tollscan.verdict.keys import (
    InvalidKeyError,
    distinct,
    key_id,
    load_private_key,
    private_pem,
    public_pem,
    published_keys,
)

logger = logging.getLogger(__name__)

OWN_SECRET = "tollscan-signing-key"
SECRET_KEY = "key.pem"
_PUBLISHED_AT = f"{names.GROUP}/published-at"
_LABELS = {"app.kubernetes.io/managed-by": "tollscan"}
_POLL_SECONDS = 3


class Keyring:
    def __init__(self, kube: Kube, config: OperatorConfig) -> None:
        self._kube = kube
        self._namespace = config.namespace
        self._is_own = not config.signing.existing_secret
        self._secret_name = config.signing.existing_secret or OWN_SECRET
        self._publish_delay = parse_duration(config.signing.publish_delay)
        self._signing: Ed25519PrivateKey | None = None
        self._fault: str | None = None
        self.trusted: list[Ed25519PublicKey] = []
        self.loaded = asyncio.Event()

    @property
    def signing(self) -> Ed25519PrivateKey:
        assert self._signing, "nothing is reconciled before `loaded` is set"
        return self._signing

    @property
    def fault(self) -> str | None:
        """Why there is no key to sign with."""
        return None if self._signing else self._fault

    async def run(self, on_change: Callable[[], None]) -> None:
        while True:
            before = self._key_ids()
            try:
                await self._sync()
                self._fault = None
            except InvalidKeyError as error:
                await self._report_fault(f"the signing key in Secret {self._secret_name} is unusable: {error}")
            except ApiError as error:
                logger.warning("could not read or publish the keys", extra={"error": error.message})
            metrics.SIGNING_KEY_USABLE.set(self._fault is None)
            if self._signing and self._key_ids() != before:
                self.loaded.set()
                on_change()
            await asyncio.sleep(_POLL_SECONDS)

    def _key_ids(self) -> tuple[str | None, set[str]]:
        return key_id(self._signing.public_key()) if self._signing else None, set(map(key_id, self.trusted))

    async def _report_fault(self, fault: str) -> None:
        if fault != self._fault:
            self._fault = fault
            await self._post(Event("SigningKeyInvalid", f"{fault}. It is left as it is", is_warning=True))

    async def _post(self, event: Event) -> None:
        metadata = {"namespace": self._namespace, "name": self._secret_name}
        await events.post(self._kube, {"apiVersion": "v1", "kind": "Secret", "metadata": metadata}, event)

    async def _sync(self) -> None:
        config_map = await self._kube.get(CONFIG_MAPS, self._namespace, names.PUBLIC_KEYS_CONFIG_MAP)
        # Before the Secret is read, so that removing a key takes effect even while the Secret is damaged.
        self._trust(config_map)
        key = await self._stored_key(has_published=config_map is not None)
        wanted = self._with_key(config_map, key.public_key(), utc_now())
        if wanted != config_map:
            await (self._kube.replace if config_map else self._kube.create)(CONFIG_MAPS, wanted)
        if wanted["data"][names.CURRENT_PUBLIC_KEY] == public_pem(key.public_key()):
            if self._signing and key_id(self._signing.public_key()) != key_id(key.public_key()):
                await self._post(Event("SigningKeyRotated", f"key {key_id(key.public_key())} signs now", False))
            self._signing = key
        self._trust(wanted)

    def _trust(self, config_map: Object | None) -> None:
        own = [self._signing.public_key()] if self._signing else []
        if config_map:
            self.trusted = distinct([*own, *published_keys(config_map.get("data", {}))])

    async def _stored_key(self, has_published: bool) -> Ed25519PrivateKey:
        secret = await self._kube.get(SECRETS, self._namespace, self._secret_name)
        if secret is None and not self._is_own:
            raise InvalidKeyError("the Secret does not exist")
        if secret is None:
            metadata = {"namespace": self._namespace, "name": self._secret_name, "labels": _LABELS}
            secret = await self._kube.create(SECRETS, {"metadata": metadata, "data": _new_key()})
            message = "the Secret was missing, so a new key was made" if has_published else "made the first key"
            await self._post(Event("SigningKeyCreated", message, is_warning=has_published))
        elif self._is_own and secret["metadata"].get("annotations", {}).pop(names.ROTATE_ANNOTATION, None) is not None:
            secret = await self._kube.replace(SECRETS, secret | {"data": _new_key()})
            await self._post(Event("SigningKeyCreated", "made a new key, as the annotation asked", is_warning=False))
        if SECRET_KEY not in secret.get("data", {}):
            raise InvalidKeyError(f"it has no {SECRET_KEY}")
        return load_private_key(base64.b64decode(secret["data"][SECRET_KEY]))

    def _with_key(self, config_map: Object | None, key: Ed25519PublicKey, now: datetime) -> Object:
        """Return the ConfigMap with `key` in it. It becomes current once verifiers have had time to learn it."""
        config_map = config_map or {
            "metadata": {"namespace": self._namespace, "name": names.PUBLIC_KEYS_CONFIG_MAP, "labels": _LABELS}
        }
        data, annotations = dict(config_map.get("data", {})), dict(config_map["metadata"].get("annotations", {}))
        entry, pem = f"{key_id(key)}.pem", public_pem(key)
        if data.get(entry) != pem:
            data[entry], annotations[_PUBLISHED_AT] = pem, now.isoformat()
        if names.CURRENT_PUBLIC_KEY not in data or now - _published_at(annotations) >= self._publish_delay:
            data[names.CURRENT_PUBLIC_KEY] = pem
        metadata = config_map["metadata"] | ({"annotations": annotations} if annotations else {})
        return config_map | {"metadata": metadata, "data": data}


def _published_at(annotations: dict[str, str]) -> datetime:
    try:
        return parse_time(annotations[_PUBLISHED_AT])
    except (KeyError, ValueError):
        # The admin published the key beforehand.
        return parse_time("1970-01-01")


def _new_key() -> dict[str, str]:
    return {SECRET_KEY: base64.b64encode(private_pem(Ed25519PrivateKey.generate())).decode()}
