"""A McpServer with its verified scan record, as `tollscan report` and `tollscan diff` see it."""

import argparse
import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from tollscan.api.names import record_name
from tollscan.api.spec import McpServerSpec
from tollscan.api.times import format_time, utc_now
from tollscan.cli.cluster import Cluster, from_cluster
from tollscan.cli.inputs import read_keys
from tollscan.kube.errors import ApiError
from tollscan.model.printable import printable
from tollscan.verdict.errors import VerificationError
from tollscan.verdict.record import Record, unseal

_PARALLEL_READS = 8
_ADVICE = {
    "UnknownKey": "Pass the key that signed it with --key, or wait for the next scan.",
    "UnknownFormat": "Upgrade this command.",
}


@dataclass(frozen=True)
class Inspection:
    server: Mapping[str, Any]
    now: datetime
    record: Record | None = None
    problem: str | None = None
    """Why there is no record, in printable words."""
    keys: Sequence[Ed25519PublicKey] = ()
    """Those that the record was verified with."""

    @property
    def title(self) -> str:
        return printable(f"{self.server['metadata']['namespace']}/{self.server['metadata']['name']}")

    @property
    def expired(self) -> bool:
        return self.record is not None and self.now >= self.record.valid_until

    def notices(self) -> Iterator[str]:
        """The ways in which the record no longer describes the McpServer."""
        if (record := self.record) is None:
            return
        if self.expired:
            yield f"This scan expired at {format_time(record.valid_until)}, so the policy denies everything."
        if record.uid != self.server["metadata"].get("uid"):
            yield "This scan was made for an earlier McpServer of the same name."
        try:
            spec = McpServerSpec.model_validate(self.server.get("spec"))
            same_inputs = spec.scan_inputs_digest == record.written_inputs_digest
        except ValueError:
            yield "This version of tollscan cannot read the current spec, so the scan may be for an older one."
            return
        if not same_inputs:
            yield "This scan is for older scan inputs: the spec was edited, and no scan of it has finished."
        elif spec.settings_digest != record.spec.settings_digest:
            yield "The operator has not yet applied the latest waivers, approval or policy settings."


def condition_of(server: Mapping[str, Any], kind: str) -> Mapping[str, Any] | None:
    conditions = (server.get("status") or {}).get("conditions") or ()
    return next((condition for condition in conditions if condition.get("type") == kind), None)


def inspect(
    server: Mapping[str, Any], config_map: Mapping[str, Any] | None, keys: list[Ed25519PublicKey], now: datetime
) -> Inspection:
    namespace, name = server["metadata"]["namespace"], server["metadata"]["name"]
    where = f"ConfigMap {printable(record_name(name))}"
    if config_map is None:
        if (server.get("status") or {}).get("attestation"):
            return Inspection(server, now, problem=f"The scan record is gone: there is no {where}.")
        return Inspection(server, now, problem="There is no scan yet.")
    try:
        return Inspection(server, now, unseal(config_map, keys, namespace, name)[0], keys=keys)
    except VerificationError as error:
        advice = _ADVICE.get(error.reason, "Nothing in it can be believed.")
        problem = f"The scan record in {where} does not verify: {printable(error.message, 300)}. {advice}"
        return Inspection(server, now, problem=problem)


def fetch_inspection(options: argparse.Namespace, name: str) -> Inspection:
    given_keys = read_keys(options.key)

    async def fetch(cluster: Cluster) -> Inspection:
        server = await cluster.server(name)
        config_map = await cluster.config_map(record_name(name))
        keys = (given_keys or await cluster.public_keys()) if config_map else []
        return inspect(server, config_map, keys, utc_now())

    return from_cluster(options, fetch)


async def inspect_all(
    cluster: Cluster, servers: Sequence[Mapping[str, Any]], given_keys: list[Ed25519PublicKey]
) -> list[Inspection]:
    """Inspect servers of any namespace. A record that the user may not read does not hide the others."""
    slots = asyncio.Semaphore(_PARALLEL_READS)

    async def read(server: Mapping[str, Any]) -> Mapping[str, Any] | ApiError | None:
        metadata = server["metadata"]
        try:
            async with slots:
                return await replace(cluster, namespace=metadata["namespace"]).config_map(record_name(metadata["name"]))
        except ApiError as error:
            if error.status != 403:
                raise
            return error

    records = await asyncio.gather(*map(read, servers))
    keys = (given_keys or await cluster.public_keys()) if any(isinstance(each, Mapping) for each in records) else []
    now = utc_now()
    return [
        Inspection(server, now, problem=f"You may not read its scan record: {printable(record.message, 300)}")
        if isinstance(record, ApiError)
        else inspect(server, record, keys, now)
        for server, record in zip(servers, records, strict=True)
    ]
