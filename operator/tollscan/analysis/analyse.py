"""Runs every check and rating over a Surface, and makes the Report."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tollscan.analysis.annotations import check_annotations
from tollscan.analysis.canonical import surface_document
from tollscan.analysis.check import Hit
from tollscan.analysis.classifier.layer import ClassifierLayer
from tollscan.analysis.classifier.loading import UnavailableError, model
from tollscan.analysis.conformance import MALFORMING, check_entry, check_server
from tollscan.analysis.findings import Findings
from tollscan.analysis.fingerprint import entry, fingerprint, is_volatile
from tollscan.analysis.json_values import string_at
from tollscan.analysis.parts import MAX_NAME_LENGTH, Part, split
from tollscan.analysis.risk.rating import assess_tool, rate_skill, rate_tool
from tollscan.analysis.ruleset import RULESET_DIGEST
from tollscan.analysis.sdk import check_with_sdk
from tollscan.analysis.text.examine import Examiner
from tollscan.analysis.text.splitting import forgetting_texts
from tollscan.analysis.text.vocabulary import english
from tollscan.analysis.trifecta import check_trifecta
from tollscan.api.digests import digest_bytes
from tollscan.model.printable import printable
from tollscan.model.rating import ToolRating
from tollscan.model.redaction import Redactor
from tollscan.model.report import Layer, Report
from tollscan.model.surface import MCP_LISTS, Surface

_TEXT_LAYERS = (Layer.CONFORMANCE, Layer.DESCRIPTIONS, Layer.PATTERNS)
_ALL_LAYERS = (*_TEXT_LAYERS, Layer.ANNOTATIONS)
_MAX_PROSE_LENGTH = 300


def preload() -> None:
    """Load the vocabulary and the classifier's weights, which a caller can do while it waits for a server."""
    english()
    with suppress(UnavailableError):
        model()


@forgetting_texts()
def analyse(surface: Surface, redactor: Redactor | None = None) -> Report:
    """Analyse a surface. Checks read the original text, but the report and its hashes hold only the redacted form."""
    if redactor is None:
        redactor = Redactor(())
    parts = split(surface, redactor)
    examiner = Examiner(parts, redactor)
    classifier = ClassifierLayer(parts, redactor)
    findings = Findings(redactor)
    findings.add((), check_server(surface))
    tools = []
    for position, part in enumerate(parts):
        hits = list(examiner.examine(part))
        hits += classifier.hits(position, hits.copy())
        if part.kind != "server":
            hits += check_entry(part)
            if surface.protocol == "mcp":
                hits += check_with_sdk(part, _protocol_version(surface))
        if part.kind == "tool":
            rating, conflicts = _rate(part, surface, redactor)
            tools.append(rating.model_copy(update={"malformed": any(hit.check in MALFORMING for hit in hits)}))
            hits += conflicts
        findings.add(part.path, hits)
    findings.add((), check_trifecta(tools))

    entries = tuple(entry(part, redactor) for part in parts if not is_volatile(part, surface))
    identity = surface.document.get("serverInfo") if surface.protocol == "mcp" else surface.document
    ordered, unordered = fingerprint(entries), fingerprint(entries, ordered=False)
    listed = findings.close(unordered)
    unseen = dict.fromkeys(findings.cut_layers, "There are more failing findings than can be listed.")
    if classifier.not_runnable:
        unseen[Layer.DESCRIPTIONS] = classifier.not_runnable
    unseen |= _unseen(surface, parts)
    return Report(
        protocol=surface.protocol,
        protocol_version=printable(redactor.text(_protocol_version(surface)), MAX_NAME_LENGTH),
        server_name=printable(redactor.text(string_at(identity, "name")), MAX_NAME_LENGTH),
        server_version=printable(redactor.text(string_at(identity, "version")), MAX_NAME_LENGTH),
        surface_digest=digest_bytes(surface_document(surface, redactor)),
        fingerprint=ordered,
        unordered_fingerprint=None if unordered == ordered else unordered,
        revisions=tuple(printable(revision, 40) for revision in map(redactor.text, surface.revisions)),
        corpus_digest=RULESET_DIGEST,
        tools=tuple(tools),
        entries=entries,
        findings=listed,
        equivalent_ids=findings.equivalent_ids,
        not_runnable={
            layer: printable(redactor.text(unseen[layer]), _MAX_PROSE_LENGTH) for layer in Layer if layer in unseen
        },
    )


def _rate(part: Part, surface: Surface, redactor: Redactor) -> tuple[ToolRating, list[Hit]]:
    """The worst rating among the entries that share the name, and their annotation conflicts."""
    rated: list[tuple[ToolRating, dict[str, Any]]] = []
    conflicts: list[Hit] = []
    for value in part.values:
        tool = value if isinstance(value, dict) else {}
        if surface.protocol == "a2a":
            rated.append((rate_skill(tool), tool))
        else:
            assessment = assess_tool(tool)
            rated.append((assessment.rating, tool))
            conflicts += check_annotations(tool, assessment.conflict)
    worst, tool = max(rated, key=lambda pair: (pair[0].risk.rank, pair[0].reasons))
    reasons = worst.reasons
    if (clean := redactor.json(tool)) != tool:
        # A reason quotes single words in lower case, which the redactor would not know for pieces of a secret.
        again = rate_skill(clean) if surface.protocol == "a2a" else rate_tool(clean)
        reasons = again.reasons if again.risk == worst.risk else ("The evidence is in text that was redacted.",)
    shown = tuple(printable(reason, _MAX_PROSE_LENGTH) for reason in reasons)
    # Without names, a gateway finds the arguments in the schema.
    has_secret = any(redactor.name(name) != name for name in worst.analyzed_arguments)
    arguments = {"analyzed_arguments": ()} if has_secret else {}
    return worst.model_copy(update={"name": part.declared_name or part.name, "reasons": shown} | arguments), conflicts


def _protocol_version(surface: Surface) -> str:
    interfaces = surface.document.get("supportedInterfaces") if surface.protocol == "a2a" else None
    preferred = interfaces[0] if isinstance(interfaces, list) and interfaces else None
    return string_at(preferred, "protocolVersion") or string_at(surface.document, "protocolVersion")


def _unseen(surface: Surface, parts: list[Part]) -> dict[Layer, str]:
    causes: dict[Layer, list[str]] = {}
    for layers, cause in _blind_spots(surface, parts):
        for layer in layers:
            causes.setdefault(layer, []).append(cause)
    return {layer: "; ".join(found) for layer, found in causes.items()}


def _blind_spots(surface: Surface, parts: list[Part]) -> Iterator[tuple[tuple[Layer, ...], str]]:
    for gap in surface.gaps:
        spares_tools = gap.part != "tools" and gap.part in MCP_LISTS
        yield _TEXT_LAYERS if spares_tools else _ALL_LAYERS, f"{gap.part}: {gap.cause}"
    if surface.tools or any(gap.part == "tools" for gap in surface.gaps):
        return
    capabilities = surface.document.get("capabilities")
    # `"tools": {}` is how most servers advertise tools, so the value's truth says nothing.
    if surface.protocol == "mcp" and isinstance(capabilities, dict) and capabilities.get("tools") not in (None, False):
        yield _ALL_LAYERS, "The server advertises tools but lists none. It may need credentials to list them."
    elif all(part.kind == "server" for part in parts):
        kinds = "tools, prompts or resources" if surface.protocol == "mcp" else "skills"
        yield _ALL_LAYERS, f"The server declares no {kinds}."
