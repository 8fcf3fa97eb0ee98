"""Write one self-contained page. The templates escape every value, and the page may load or run nothing else."""

import base64
import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from rich.text import Text

from tollscan.api.levels import Action, Risk
from tollscan.api.times import format_time
from tollscan.cli.render.audit import STATUSES, AuditedServer
from tollscan.cli.render.changes import change_lines
from tollscan.cli.render.evidence import Entries
from tollscan.model.printable import printable
from tollscan.model.redaction import Redactor
from tollscan.model.report import Entry
from tollscan.verdict.drift import Drift
from tollscan.verdict.scan import ENGINE

_PACKAGE = "tollscan.cli.render"


def page(servers: Sequence[AuditedServer], scope: str, now: datetime) -> bytes:
    """Render the page. `scope` says in words which servers these are."""
    templates = Environment(
        loader=PackageLoader(_PACKAGE, "page"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"time": format_time, "number": "{:,}".format}
    templates.globals |= {"Entries": Entries, "drift_lines": _drift_lines, "STATUSES": STATUSES}
    style, script = (files(_PACKAGE).joinpath("page", name).read_text("utf-8") for name in ("page.css", "page.js"))
    text = templates.get_template("page.html").render(
        servers=sorted(servers, key=lambda server: server.urgency),
        scope=scope,
        now=now,
        engine=ENGINE,
        style=Markup(style),
        script=Markup(script),
        style_hash=_hash(style),
        script_hash=_hash(script),
        **_totals(servers),
    )
    return text.encode()


def _visible(value: object) -> object:
    """Spell out invisible characters, which escaping leaves free to hide or reorder words."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _hash(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"


def _totals(servers: Sequence[AuditedServer]) -> dict[str, dict[str, int]]:
    """Count servers by status, and tools by risk and by action, each worst first."""
    statuses = Counter(server.status for server in servers)
    risks = Counter(tool.risk for server in servers if server.view for tool in server.view.judgement.report.tools)
    return {
        "statuses": {status: statuses[status] for status in STATUSES},
        "risks": {risk: risks[risk] for risk in reversed(Risk)},
        "actions": {action: sum(server.actions[action] for server in servers) for action in reversed(Action)},
    }


def _drift_lines(approved: tuple[Entry, ...], drift: Drift, redactor: Redactor) -> Iterator[list[tuple[str, str]]]:
    """Yield each line of the diff as pieces of text, with the terminal's style for each."""

    def redacted(entries: tuple[Entry, ...]) -> tuple[Entry, ...]:
        return tuple(
            entry.model_copy(update={"text": json.dumps(redactor.json(json.loads(entry.text)))})
            if entry.text
            else entry
            for entry in entries
        )

    drift = replace(
        drift, added=redacted(drift.added), changed=redacted(drift.changed), removed=redacted(drift.removed)
    )
    for line in change_lines(redacted(approved), drift, in_colour=True, full=False):
        text = line if isinstance(line, Text) else Text(line)
        pieces = text.divide(sorted({edge for span in text.spans for edge in (span.start, span.end)}))
        yield [(str(piece.spans[-1].style if piece.spans else text.style), piece.plain) for piece in pieces if piece]
