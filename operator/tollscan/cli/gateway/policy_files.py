"""A policy file and its lock: read them, and read them again whenever they change."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import Any

from tollscan.cli.errors import CliError
from tollscan.cli.gateway.launch import ServerPlan, from_config, from_target
from tollscan.cli.gateway.options import GatewayOptions
from tollscan.cli.inputs import YamlMapping, read_documents
from tollscan.cli.scan.lock_file import read_lock
from tollscan.gateway.config import ConfigError, ServerConfig, read_server
from tollscan.gateway.core import Gateway
from tollscan.gateway.lock import lock_path
from tollscan.gateway.policy import Policy
from tollscan.gateway.server import Server
from tollscan.gateway.state import state_folder
from tollscan.gateway.tasks import log_crash
from tollscan.model.printable import printable

POLL_SECONDS = 0.25


class PolicyFiles:
    def __init__(self, options: GatewayOptions) -> None:
        """Raises CliError if the server cannot be told from the options and the file that they name."""
        self._options = options
        self._versions: list[object] = []
        self.is_kept_by_gateway = options.config is None
        """The files are in the state folder, and the server is the one on the command line."""
        if options.config is None:
            self.plan = from_target(options.scan)
            self.path = state_folder() / "servers" / self.plan.key / "tollgate.yaml"
        else:
            self.path = options.config
            self.plan = self._plan_of(*read_policy(self.path, options.server))
        self.name = self.plan.target.server_name
        self.lock_path = lock_path(self.path)

    def load(self) -> tuple[Policy, Server]:
        """Read the policy and its lock. Raises CliError if either is missing or invalid."""
        self._versions = self._current_versions()
        config, policy = read_policy(self.path, self.name)
        scanned = read_lock(self.lock_path).servers.get(self.name)
        if scanned is None:
            raise CliError(printable(f"{self.lock_path} has no pins for {self.name}. Restart the gateway to scan it"))
        policy = replace(policy, pins=scanned.pins, ratings=scanned.ratings, refusal=scanned.refusal)
        plan = self._plan_of(config, policy)
        return policy, replace(plan, roots=self._options.roots or plan.roots).server(scanned.transport)

    def _plan_of(self, config: ServerConfig, policy: Policy) -> ServerPlan:
        if self.is_kept_by_gateway:
            if config.model_fields_set - {"defaults", "tools"}:
                raise CliError(printable(f"{self.path}: only defaults and tools can be set for this server"))
            return self.plan
        try:
            return from_config(policy.server, config, self._options.scan)
        except ConfigError as error:
            raise CliError(printable(f"{self.path}: {error}")) from None

    async def follow(self, gateway: Gateway) -> None:
        """Apply each change once the files have been still for one poll, since half a policy can be valid YAML."""
        previous = self._versions
        while True:
            await asyncio.sleep(POLL_SECONDS)
            current = self._current_versions()
            if current == previous and current != self._versions:
                await self._apply(gateway)
            previous = current

    async def _apply(self, gateway: Gateway) -> None:
        try:
            gateway.update(*await asyncio.to_thread(self.load))
        except CliError as error:
            gateway.update(Policy(self.name, refusal=f"The policy cannot be used: {error.message}"))
        except Exception as error:
            log_crash(error)
            gateway.update(Policy(self.name, refusal="The policy cannot be read; the gateway's log says where"))

    def _current_versions(self) -> list[object]:
        return [_version(self.path), _version(self.lock_path)]


def _version(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def read_policy(path: Path, name: str | None) -> tuple[ServerConfig, Policy]:
    documents = read_documents(str(path))
    try:
        if len(documents) != 1:
            raise ConfigError("it must hold one YAML document, with the key servers")
        _refuse_repeated_keys(documents[0])
        return read_server(documents[0], name)
    except ConfigError as error:
        raise CliError(printable(f"{path}: {error}")) from None


def _refuse_repeated_keys(value: Any) -> None:
    """Refuse a key that appears twice. YAML would keep the last rule for a tool, though the first should decide."""
    if isinstance(value, YamlMapping):
        if value.repeated_key:
            raise ConfigError(value.repeated_key)
        for item in value.values():
            _refuse_repeated_keys(item)
