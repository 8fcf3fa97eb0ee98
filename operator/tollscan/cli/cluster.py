"""Read from a cluster what verify, report and diff need."""

import argparse
import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from tollscan.api import names
from tollscan.cli.errors import CliError
from tollscan.kube.client import Kube
from tollscan.kube.errors import ApiError
from tollscan.kube.kubeconfig import KubeconfigError, connect
from tollscan.kube.resources import CONFIG_MAPS, MCP_SERVERS, RULES_REVIEWS
from tollscan.model.printable import printable
from tollscan.verdict.keys import published_keys

_Result = TypeVar("_Result")
_KEYS_PATH = f"/{names.GROUP}/public-keys/"
_DEFAULT_RELEASE = "tollscan-system"
_NAME = re.compile(r"[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?")


def is_object_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


def object_name(text: str) -> str:
    if not is_object_name(text):
        raise argparse.ArgumentTypeError(f"'{printable(text, 80)}' is not a Kubernetes name")
    return text


def add_connection_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(operator_namespace=None)
    group = parser.add_argument_group("cluster")
    group.add_argument("-n", "--namespace", type=object_name, help="default: the context's namespace")
    group.add_argument("--kubeconfig", metavar="FILE", help="default: $KUBECONFIG, or ~/.kube/config")
    group.add_argument("--context", help="default: the kubeconfig's current context")


def add_cluster_options(parser: argparse.ArgumentParser) -> None:
    add_connection_options(parser)
    group = parser.add_argument_group("keys")
    group.add_argument(
        "--key",
        metavar="FILE",
        action="append",
        default=[],
        help=f"trust the public keys in this PEM file, not ConfigMap {names.PUBLIC_KEYS_CONFIG_MAP}; repeatable",
    )
    group.add_argument(
        "--operator-namespace",
        metavar="NAMESPACE",
        type=object_name,
        help="where that ConfigMap is (default: where the chart is installed)",
    )


@dataclass(frozen=True)
class Cluster:
    kube: Kube
    namespace: str
    operator_namespace: str | None

    async def server(self, name: str) -> dict[str, Any]:
        if (server := await self.kube.get(MCP_SERVERS, self.namespace, name)) is None:
            raise CliError(f"there is no McpServer {name} in namespace {printable(self.namespace)}")
        return server

    async def servers(self, everywhere: bool) -> AsyncIterator[dict[str, Any]]:
        try:
            async for server in self.kube.each(MCP_SERVERS, None if everywhere else self.namespace):
                yield server
        except ApiError as error:
            if error.status == 404:
                raise CliError(f"this cluster has no {names.PLURAL}.{names.GROUP}; is tollscan installed?") from None
            raise

    async def config_map(self, name: str) -> dict[str, Any] | None:
        return await self.kube.get(CONFIG_MAPS, self.namespace, name)

    async def public_keys(self) -> list[Ed25519PublicKey]:
        namespace = self.operator_namespace or await self._find_release()
        where = f"ConfigMap {printable(namespace)}/{names.PUBLIC_KEYS_CONFIG_MAP}"
        try:
            config_map = await self.kube.get(CONFIG_MAPS, namespace, names.PUBLIC_KEYS_CONFIG_MAP)
        except ApiError as error:
            if error.status == 403:
                raise CliError(
                    f"{where} is missing, or you may not read it; if tollscan is installed elsewhere, pass "
                    f"--operator-namespace, or ask an admin for {names.CURRENT_PUBLIC_KEY} and pass it with --key"
                ) from None
            raise
        if config_map is None:
            raise CliError(f"there is no {where}; name the right place with --operator-namespace, or pass --key")
        if not (keys := published_keys(config_map.get("data") or {})):
            raise CliError(f"{where} holds no usable public key; pass one with --key")
        return keys

    async def _find_release(self) -> str:
        """Return the namespace that the chart names in a nonResourceURL rule, which only a ClusterRole can hold."""
        review = await self.kube.create(RULES_REVIEWS, {"metadata": {}, "spec": {"namespace": self.namespace}})
        rules = review["status"].get("nonResourceRules") or ()
        paths = (path for rule in rules for path in rule.get("nonResourceURLs") or ())
        found = sorted({path.removeprefix(_KEYS_PATH) for path in paths if path.startswith(_KEYS_PATH)})
        if not found or _DEFAULT_RELEASE in found:
            return _DEFAULT_RELEASE
        if len(found) > 1:
            raise CliError(f"tollscan is installed in {printable(', '.join(found))}; choose with --operator-namespace")
        return str(found[0])


def from_cluster(options: argparse.Namespace, fetch: Callable[[Cluster], Awaitable[_Result]]) -> _Result:
    async def connected() -> _Result:
        kube, namespace = connect(options.kubeconfig, options.context)
        try:
            return await fetch(Cluster(kube, options.namespace or namespace, options.operator_namespace))
        finally:
            await kube.close()

    try:
        return asyncio.run(connected())
    except KubeconfigError as error:
        raise CliError(printable(str(error), 600)) from None
    except ApiError as error:
        advice = "; log in to the cluster again" if error.status == 401 else ""
        raise CliError(printable(error.message, 600) + advice) from None
