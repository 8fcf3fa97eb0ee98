import asyncio
import base64
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.reports import NOW
from tests.unit.admission.world import MemoryKube
from tollscan.admission.certificates import (
    LIFETIME,
    RENEW_BEFORE,
    ServingContext,
    TlsCredentials,
    UnusableCertificateError,
)
from tollscan.admission.renewal import CONFIGURATION_RESOURCES, RETIRE_DELAY, TRUST_DELAY, Renewer
from tollscan.api.names import ROTATE_ANNOTATION
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import SECRETS

HOST = "webhook.system.svc"
GOOD = TlsCredentials.issue(HOST, NOW)


class Release:
    def __init__(self, replicas=2, configuration="hooks"):
        self.kube, self.now, self._configuration = MemoryKube(), NOW, configuration
        self.kube.put(SECRETS, {"metadata": {"namespace": "system", "name": "tls"}})
        self.install_configurations()
        self.contexts, self.renewers = [None] * replicas, [None] * replicas
        for number in range(replicas):
            self.restart(number)

    def install_configurations(self):
        for kind in CONFIGURATION_RESOURCES:
            self.kube.put(kind, {"metadata": {"name": "hooks"}, "webhooks": [{"clientConfig": {}} for _ in range(2)]})

    def restart(self, number):
        self.contexts[number] = context = ServingContext()
        names = {"namespace": "system", "secret": "tls", "host": HOST, "configuration": self._configuration}
        self.renewers[number] = Renewer(self.kube, context, **names, clock=lambda: self.now)

    @property
    def secret(self):
        return self.kube.objects[SECRETS, "system", "tls"]

    def edit_secret(self, **fields):
        self.kube.put(SECRETS, self.secret | fields)

    def annotate(self, value):
        self.edit_secret(metadata=self.secret["metadata"] | {"annotations": {ROTATE_ANNOTATION: value}})

    def step(self, after=timedelta(seconds=1)):
        """All replicas at once, so that they race."""

        async def step_one(renewer):
            with suppress(ApiError):
                await renewer.step()

        async def step_all():
            await asyncio.gather(*map(step_one, self.renewers))

        self.now += after
        asyncio.run(step_all())

    def settle(self):
        for _ in range(5):
            self.step(RETIRE_DELAY)
        (credentials,) = self.served
        assert set(self.bundles) == {credentials.authority} and credentials == TlsCredentials.from_secret(
            self.secret["data"]
        )
        return credentials

    @property
    def served(self):
        return {context.credentials for context in self.contexts}

    @property
    def bundles(self):
        hooks = [hook for found in self.kube.objects.values() for hook in found.get("webhooks", ())]
        return [base64.b64decode(hook["clientConfig"].get("caBundle", "")) for hook in hooks]


def test_racing_replicas_agree_on_one_certificate_and_then_write_nothing():
    release = Release(replicas=3)
    release.settle().check(HOST, release.now, own_authority=True)
    assert release.kube.writes.count("secrets") == 1
    release.kube.writes.clear()
    release.restart(0)
    release.settle()
    assert release.kube.writes == []


CAUSES = {
    "annotation": lambda release: release.annotate("now"),
    "emptied": lambda release: release.edit_secret(data=None),
    "damaged": lambda release: release.edit_secret(data=replace(GOOD, certificate=b"junk").to_secret()),
    "wrong key": lambda release: release.edit_secret(
        data=release.secret["data"] | {"tls.key": GOOD.to_secret()["tls.key"]}
    ),
    "wrong CA": lambda release: release.edit_secret(
        data=release.secret["data"] | {"ca.crt": GOOD.to_secret()["ca.crt"]}
    ),
    "wrong host": lambda release: release.edit_secret(data=TlsCredentials.issue("other", NOW).to_secret()),
    "age": lambda release: setattr(release, "now", release.now + LIFETIME - RENEW_BEFORE),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_the_new_authority_is_trusted_well_before_it_serves(cause):
    release = Release()
    old = release.settle()
    CAUSES[cause](release)
    release.step()
    new = TlsCredentials.from_secret(release.secret["data"])
    assert all(old.authority in bundle and new.authority in bundle for bundle in release.bundles)
    release.step(TRUST_DELAY - timedelta(seconds=1))
    assert release.served == {old}
    assert release.settle() == new != old


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["annotate", "empty", "restart", "wait"]), st.integers(1, 70)), max_size=7))
def test_whatever_is_served_is_always_trusted(events):
    release = Release()
    release.settle()
    for number, (event, seconds) in enumerate(events):
        if event == "annotate":
            release.annotate(str(number))
        elif event == "empty":
            release.edit_secret(data={})
        elif event == "restart":
            release.restart(seconds % 2)
        release.step(timedelta(seconds=seconds))
        assert all(
            credentials.authority in bundle for credentials in release.served - {None} for bundle in release.bundles
        )
    release.settle()


def test_configurations_may_be_deleted_and_come_back_empty():
    release = Release()
    credentials = release.settle()
    for kind in CONFIGURATION_RESOURCES:
        del release.kube.objects[kind, None, "hooks"]
    release.step()
    release.install_configurations()
    release.step()
    assert set(release.bundles) == {credentials.authority}


def test_a_deleted_secret_is_named_and_the_certificate_stays_in_service():
    release = Release(replicas=1)
    credentials = release.settle()
    del release.kube.objects[SECRETS, "system", "tls"]
    with pytest.raises(UnusableCertificateError, match="helm upgrade"):
        release.step()
    assert release.served == {credentials}


def test_an_external_certificate_is_served_and_never_written():
    release = Release(replicas=1, configuration=None)
    for credentials in (GOOD, replace(TlsCredentials.issue(HOST, NOW), authority=b"")):
        release.edit_secret(data=credentials.to_secret())
        release.step()
        assert release.served == {credentials}
    release.edit_secret(data=TlsCredentials.issue(HOST, NOW - LIFETIME).to_secret())
    with pytest.raises(UnusableCertificateError, match="expired"):
        release.step()
    assert release.served == {credentials} and release.kube.writes == []
