"""From a target's surface to its verdict and decisions."""

from dataclasses import dataclass, replace
from datetime import datetime

from tollscan.analysis.analyse import analyse
from tollscan.analysis.redaction import REDACTED, Redactor
from tollscan.api.levels import Risk
from tollscan.api.settings import DecisionSettings, ScanSettings
from tollscan.api.times import parse_duration, utc_now
from tollscan.cli.scan.arguments import Arguments, without_secrets
from tollscan.cli.scan.connect import Discovered
from tollscan.cli.scan.options import Options
from tollscan.cli.scan.secrets import credentials_in, looks_secret, url_credentials
from tollscan.cli.scan.target import Target
from tollscan.model.printable import printable
from tollscan.model.surface import Surface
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
            arguments = self._arguments
            return command_launch(arguments.words, (*target.env, *arguments.withheld))
        bridge = bridge_launch(target.url, self.scan.transport, list(target.headers), private_ca=bool(target.ca_pem))
        if not url_credentials(target.url):
            return bridge
        words = (f"$({_URL_VARIABLE})" if word == target.url else word.replace("$", "$$") for word in bridge.args)
        return command_launch([bridge.command, *words], (*bridge.env, _URL_VARIABLE))

    @property
    def launch_advice(self) -> list[str]:
        """What to do about the policy's command before the policy is used or committed."""
        if self.target.spec:
            return []
        arguments = self._arguments
        advice = [
            f"An argument holds part of a secret, so the policy reads it from {variable}: {self.target.safe(word)}"
            for variable, word in arguments.withheld.items()
        ]
        typed = (each for each in credentials_in(arguments.words) if "$(" not in each and "${" not in each)
        if any(map(looks_secret, typed)):
            advice.append("The policy's command seems to hold a credential. Give it with -e too, to keep it out.")
        if self.target.url and self.surface.protocol == "a2a":
            advice.append("The policy's command is an MCP bridge, which cannot reach an A2A agent. Replace it.")
        return advice

    @property
    def _arguments(self) -> Arguments:
        secrets = {name: value for name, value in self.target.env.items() if value in self.target.secrets}
        return without_secrets(self.target.words, secrets)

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
