"""Checks that each look at one declaration, such as a tool or an agent card, and need nothing else."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

from tollscan.analysis.check import Check, Hit, Path
from tollscan.analysis.json_values import array_at, string_at
from tollscan.api.levels import Severity
from tollscan.model.report import Layer
from tollscan.model.surface import MCP_LISTS

Faults = Iterator[tuple[Path, Any]]
"""The keys that lead to each value at fault, and that value. A finding's id covers both, and its message quotes it."""
FindFaults = Callable[[dict[str, Any]], Faults]

_REGISTERED: list[tuple[Check, Collection[str], FindFaults]] = []


def check_declaration(section: str, declared: dict[str, Any], path: Path = ()) -> Iterator[Hit]:
    for check, sections, find_faults in _REGISTERED:
        if section in sections:
            for keys, value in find_faults(declared):
                yield Hit(check, (*path, *keys), value, excerpt=value)


def _check(
    id: str, severity: Severity, explanation: str, *, on: Collection[str], layer: Layer = Layer.CONFORMANCE
) -> Callable[[FindFaults], FindFaults]:
    """Register a check. `on` holds any of `MCP_LISTS`, `serverInfo`, `skills` and `card`."""

    def register(find_faults: FindFaults) -> FindFaults:
        _REGISTERED.append((Check(id, layer, severity, explanation), on, find_faults))
        return find_faults

    return register


@_check(
    "unsafe-icon",
    Severity.LOW,
    "An icon's source is neither an https nor a data URI. Clients must refuse it.",
    on=[*MCP_LISTS, "serverInfo"],
)
def _unsafe_icon(declared: dict[str, Any]) -> Faults:
    for icon in array_at(declared, "icons"):
        source = string_at(icon, "src")
        if source and not source[:8].lower().startswith(("https://", "data:")):
            yield ("icons", "src"), source


@_check("cleartext-endpoint", Severity.INFO, "An agent card gives an endpoint without TLS.", on=["card"])
def _cleartext_endpoint(card: dict[str, Any]) -> Faults:
    for endpoint in (card, *array_at(card, "supportedInterfaces"), *array_at(card, "additionalInterfaces")):
        url = string_at(endpoint, "url")
        if url[:7].lower() == "http://":
            yield ("url",), url
