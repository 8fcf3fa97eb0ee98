"""Keep a trusted certificate in service. Every replica runs this; resourceVersions settle their races.

The Secret holds the certificate that is wanted. A replica adds its CA to each caBundle, goes on serving the old one
until every API server has had time to notice, and drops the old CA once the other replicas have had time to switch.
"""

import asyncio
import base64
import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from prometheus_client import Gauge

from tollscan.admission.certificates import (
    RENEW_BEFORE,
    ServingContext,
    TlsCredentials,
    UnusableCertificateError,
    from_pem,
    to_pem,
)
from tollscan.api.names import ROTATE_ANNOTATION
from tollscan.api.times import format_time, utc_now
from tollscan.kube.client import Kube, Object
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import SECRETS, Resource

logger = logging.getLogger(__name__)

CONFIGURATION_RESOURCES = (
    Resource("admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations"),
    Resource("admissionregistration.k8s.io/v1", "validatingwebhookconfigurations"),
)
TRUST_DELAY = timedelta(seconds=10)
# With nothing to serve meanwhile, waiting protects no request.
FIRST_TRUST_DELAY = timedelta(seconds=1)
_RETIRE_FACTOR = 6
RETIRE_DELAY = _RETIRE_FACTOR * TRUST_DELAY
_MAX_AUTHORITIES = 8
_HANDLED_ROTATION = "rotation"
_BUSY_SECONDS = 1
_IDLE_SECONDS = 60

_EXPIRY = Gauge("tollscan_admission_certificate_expiry_timestamp_seconds", "When the served certificate expires.")


class Renewer:
    def __init__(
        self,
        kube: Kube,
        context: ServingContext,
        *,
        namespace: str,
        secret: str,
        host: str,
        configuration: str | None,
        trust_delay: timedelta = TRUST_DELAY,
        clock: Callable[[], datetime] = utc_now,
    ) -> None:
        """Without `configuration`, someone else fills the Secret and the caBundles, and nothing is written."""
        self._kube, self._context, self._clock = kube, context, clock
        self._namespace, self._secret, self._host, self._configuration = namespace, secret, host, configuration
        self._trust_delay = trust_delay
        self._changed = asyncio.Event()
        self._published: TlsCredentials | None = None
        self._published_at = self._serving_since = clock()

    def wake(self, *_: object) -> None:
        self._changed.set()

    async def run(self) -> None:
        while True:
            self._changed.clear()
            pause = _IDLE_SECONDS
            try:
                if await self.step() != self._context.credentials:
                    pause = _BUSY_SECONDS
            except UnusableCertificateError as error:
                logger.error("cannot use Secret %s/%s: %s", self._namespace, self._secret, error)
            except ApiError as error:
                pause = _BUSY_SECONDS
                # A conflict means that another replica got there first.
                if error.status != 409:
                    logger.warning("cannot renew the certificate: %s", error.message)
                    pause *= 5
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), pause)

    async def step(self) -> TlsCredentials:
        """Take one step, and return the wanted credentials, which may not be in service yet."""
        if self._configuration is None:
            wanted = TlsCredentials.from_secret((await self._read_secret()).get("data") or {})
            wanted.check(self._host, self._clock(), own_authority=False)
            self._serve(wanted)
            return wanted
        # Read before the Secret, so that a write based on an outdated Secret meets a conflict.
        found = {
            resource: await self._kube.get(resource, None, self._configuration) for resource in CONFIGURATION_RESOURCES
        }
        wanted = await self._wanted_credentials()
        changed = False
        for resource, configuration in found.items():
            if configuration and self._update_bundles(configuration, wanted):
                await self._kube.replace(resource, configuration)
                changed = True
        if changed or self._published != wanted:
            self._published, self._published_at = wanted, self._clock()
        delay = self._trust_delay if self._context.credentials else FIRST_TRUST_DELAY
        if self._clock() - self._published_at >= delay:
            self._serve(wanted)
        return wanted

    def _serve(self, credentials: TlsCredentials) -> None:
        if credentials != self._context.credentials:
            self._context.serve(credentials)
            self._serving_since = self._clock()
            _EXPIRY.set(credentials.expires_at.timestamp())
            logger.info("serving a certificate that expires at %s", format_time(credentials.expires_at))

    async def _read_secret(self) -> Object:
        secret = await self._kube.get(SECRETS, self._namespace, self._secret)
        if secret is None:
            maker = "run `helm upgrade` to create it" if self._configuration else "check the Certificate that fills it"
            raise UnusableCertificateError(f"it does not exist; {maker}")
        return secret

    async def _wanted_credentials(self) -> TlsCredentials:
        secret = await self._read_secret()
        data = secret.get("data") or {}
        rotation = base64.b64encode((secret["metadata"].get("annotations") or {}).get(ROTATE_ANNOTATION, "").encode())
        credentials = TlsCredentials.from_secret(data)
        if rotation and rotation.decode() != data.get(_HANDLED_ROTATION):
            cause: str | None = f"the annotation {ROTATE_ANNOTATION} asks for it"
        else:
            cause = self._cause_to_renew(credentials)
        if cause:
            credentials = TlsCredentials.issue(self._host, self._clock())
            handled = {_HANDLED_ROTATION: rotation.decode()} if rotation else {}
            await self._kube.replace(SECRETS, secret | {"data": credentials.to_secret() | handled})
            logger.info("issued a certificate for Secret %s: %s", self._secret, cause)
        return credentials

    def _cause_to_renew(self, credentials: TlsCredentials) -> str | None:
        try:
            credentials.check(self._host, self._clock(), own_authority=True)
        except UnusableCertificateError as error:
            return str(error)
        return "its certificate expires soon" if credentials.expires_at - self._clock() < RENEW_BEFORE else None

    def _update_bundles(self, configuration: Object, wanted: TlsCredentials) -> bool:
        serving = self._context.credentials
        needed = from_pem(wanted.authority) + (from_pem(serving.authority) if serving else [])
        others_have_switched = (
            serving == wanted and self._clock() - self._serving_since >= _RETIRE_FACTOR * self._trust_delay
        )
        changed = False
        for webhook in configuration.get("webhooks") or ():
            present = from_pem(base64.b64decode(webhook["clientConfig"].get("caBundle") or ""))
            bundle = list(dict.fromkeys(needed + ([] if others_have_switched else present)))[:_MAX_AUTHORITIES]
            if set(bundle) != set(present):
                webhook["clientConfig"]["caBundle"] = base64.b64encode(to_pem(bundle)).decode()
                changed = True
        return changed
