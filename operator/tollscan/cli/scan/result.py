"""From a target's surface to its verdict and decisions."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from tollscan.analysis.analyse import analyse
from tollscan.analysis.printable import printable
from tollscan.analysis.redaction import MIN_SECRET_LENGTH, REDACTED, Redactor
from tollscan.api.levels import Risk
from tollscan.api.settings import DecisionSettings, ScanSettings
from tollscan.api.times import parse_duration, utc_now
from tollscan.cli.scan.connect import Discovered
from tollscan.cli.scan.options import Options
from tollscan.cli.scan.secrets import url_credentials
from tollscan.cli.scan.target import Target
from tollscan.discovery.surface import Surface
from tollscan.policy.decisions import Decisions, can_have_rule, decide, unknown_overrides
from tollscan.policy.launch import Launch, bridge_launch, command_launch, launch_for
from tollscan.verdict.drift import name_a_few, next_baseline
from tollscan.verdict.judgement import Judgement, judge
from tollscan.verdict.scan import ENGINE, Scan

_URL_VARIABLE = "MCP_URL"


@dataclass(frozen=True)
class Result:
    target: Target
    surface: Surface
    """Not redacted."""
    redactor: Redactor
    scan: Scan
    judgement: Judgement
    decisions: Decisions

    @property
    def redacted_surface(self) -> Surface:
        surface, text = self.surface, self.redactor.text
        return replace(
            surface,
            document=self.redactor.json(surface.document),
            gaps=tuple(replace(gap, cause=text(gap.cause)) for gap in surface.gaps),
            deviations=tuple(replace(deviation, detail=text(deviation.detail)) for deviation in surface.deviations),
        )

    @property
    def expires_at(self) -> datetime:
        settings = self.target.spec.scan if self.target.spec else ScanSettings()
        valid_until = self.scan.scanned_at + parse_duration(settings.valid_for)
        return min(valid_until, self.judgement.first_waiver_expiry or valid_until)

    @property
    def launch(self) -> Launch:
        target = self.target
        if target.spec:
            return launch_for(target.spec, self.scan)
        if target.url is None:
            secrets = {name: value for name, value in target.env.items() if value in target.secrets}
            return _by_name(target.words, secrets, tuple(target.env))
        bridge = bridge_launch(target.url, self.scan.transport, list(target.headers), private_ca=bool(target.ca_pem))
        if not url_credentials(target.url):
            return bridge
        return _by_name([bridge.command, *bridge.args], {_URL_VARIABLE: target.url}, (*bridge.env, _URL_VARIABLE))

    @property
    def notes(self) -> list[str]:
        judgement, notes = self.judgement, list(self.target.notes)
        names = [tool.name for tool in judgement.report.tools]
        if judgement.drift:
            notes.append(
                "The fingerprint is not spec.approvedFingerprint. A cluster with no stored surface that matches denies "
                "everything, and any other denies what changed. Review the tools, then approve the new fingerprint."
            )
        if overrides := unknown_overrides(judgement):
            notes.append(f"policy.tools names tools that the server does not have: {name_a_few(overrides)}.")
        if waivers := [waiver.id for waiver in judgement.unused_waivers]:
            notes.append(f"These waivers have expired or match no finding: {name_a_few(waivers)}.")
        if self.redactor and any(REDACTED in name for name in names):
            notes.append("A secret value occurs in a tool's name, so that tool is denied. Scan with another value.")
        if odd := [name for name in names if not can_have_rule(name) and judgement.accepted]:
            notes.append(f'These names cannot have a tollgate rule, so "*" decides them: {name_a_few(odd)}.')
        return [printable(note) for note in notes]


def conclude(target: Target, discovered: Discovered, options: Options) -> Result:
    redactor = Redactor(target.secrets)
    report = analyse(discovered.surface, redactor)
    scan = Scan(
        report=report,
        scanned_at=utc_now().replace(microsecond=0),
        engine=ENGINE,
        started_process=bool(target.words) and not target.surface_file,
        transport=discovered.surface.transport,
        image=target.spec.image if target.spec else None,
        image_digest=discovered.image_digest,
        env_from_names=target.env_from_names,
    )
    settings = _settings(target, options)
    baseline = None
    if target.spec and settings.approved_fingerprint:
        baseline = next_baseline(None, report, settings, target.spec.source)
    judgement = judge(report, settings, scan.scanned_at, baseline)
    return Result(target, discovered.surface, redactor, scan, judgement, decide(judgement))


def warm_up() -> None:
    """Builds the models and patterns that every scan needs, so that this can happen while the server starts."""
    schema = {"type": "object", "properties": {"path": {"type": "string", "description": "Where to read."}}}
    tool = {"name": "read", "description": "Reads a note.", "inputSchema": schema}
    conclude(Target("", "", 0), Discovered(Surface("mcp", {"tools": [tool]})), Options())


def _settings(target: Target, options: Options) -> DecisionSettings:
    settings = target.spec or DecisionSettings()
    # The stricter one wins, so that a manifest under review cannot loosen the pipeline's gate, nor the reverse.
    max_risk = min(settings.max_risk, Risk(options.max_risk or Risk.DANGEROUS), key=lambda risk: risk.rank)
    allow_degraded = settings.allow_degraded or options.allow_degraded
    return settings.model_copy(update={"max_risk": max_risk, "allow_degraded": allow_degraded})


def _by_name(words: list[str], secrets: dict[str, str], env: tuple[str, ...]) -> Launch:
    """A secret that is also among the arguments is replaced by its variable."""
    spellings = {value: f"$({name})" for name, value in secrets.items() if len(value) >= MIN_SECRET_LENGTH}
    spellings["$"] = "$$"
    pattern = re.compile("|".join(map(re.escape, sorted(spellings, key=len, reverse=True))))
    return command_launch([pattern.sub(lambda match: spellings[match[0]], word) for word in words], env)
