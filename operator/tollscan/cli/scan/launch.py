"""Build the command that a policy holds for a target: pinned to what was scanned, with variables for its secrets."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tollscan.cli.scan.credentials import ORDINARY_WORD, argument_credentials, url_credentials
from tollscan.cli.scan.naming import program_index
from tollscan.cli.scan.target import Target
from tollscan.cli.scan.versions import is_exact, package_in
from tollscan.model import pod_variables
from tollscan.model.redaction import MIN_SECRET_LENGTH, REDACTED, Redactor
from tollscan.policy.launch import (
    URL_VARIABLE,
    Launch,
    Registries,
    bridge_launch,
    command_launch,
    launch_for,
    with_registry,
)
from tollscan.verdict.scan import Scan

ARGUMENT_VARIABLE = "MCP_ARG_"


@dataclass(frozen=True)
class PolicyCommand:
    launch: Launch
    advice: list[str]
    """What the user must know before using the policy."""


def policy_command(target: Target, scan: Scan) -> PolicyCommand:
    if target.spec:
        spec = target.rules.effective(target.spec)
        is_pinned = scan.package_version or spec.policy.command or not (spec.npm or spec.pypi)
        advice = [] if is_pinned else _unpinned(target.spec.source)
        if spec.oauth and not spec.policy.command:
            advice.append("The policy cannot get OAuth tokens. Put `Bearer` and a token in MCP_HEADER_AUTHORIZATION.")
        return PolicyCommand(launch_for(spec, scan, _registries()), advice)
    return _remote_command(target, target.url, scan) if target.url else _local_command(target, scan)


def _unpinned(package: str) -> list[str]:
    if is_exact(package):
        return []
    return [f"The scanned version of {package} is not known, so the policy runs the newest. Name a version."]


def _remote_command(target: Target, url: str, scan: Scan) -> PolicyCommand:
    launch = bridge_launch(
        url,
        scan.transport,
        list(target.headers),
        private_ca=bool(target.ca_pem),
        protocol_version=scan.report.protocol_version,
        registries=_registries(),
        url_is_secret=bool(url_credentials(target.source)),
    )
    advice = []
    if url != target.source:
        advice.append("The URL's user and password go in MCP_HEADER_AUTHORIZATION, as `Basic` and their base64.")
    if URL_VARIABLE in launch.env:
        advice.append(f"The URL may hold a secret, so the policy reads it from MCP_URL: {target.label}")
    if target.used_oauth:
        advice.append("The policy holds no token, so its bridge will ask for a sign-in of its own.")
    if scan.report.protocol == "a2a":
        advice.append("The policy's command is an MCP bridge, which cannot reach an A2A agent. Replace it.")
    return PolicyCommand(launch, advice)


def _local_command(target: Target, scan: Scan) -> PolicyCommand:
    argv, advice = target.argv, []
    if (package := package_in(argv)) and scan.package_version:
        argv = package.pinned(argv, scan.package_version)
    elif package:
        advice += _unpinned(package.requirement)
    argv, withheld = without_secrets(argv, target.env)
    # A registry that was given with -e reaches the gateway's server as that variable.
    if not any(re.search("(?i)^(npm_config_registry|uv_.*index)", name) for name in target.env):
        argv = with_registry(argv, _registries())
    advice += [
        f"An argument holds a secret, so the policy reads it from {variable}: {target.safe(argument)}"
        for variable, argument in withheld.items()
    ]
    return PolicyCommand(command_launch(argv, (*target.env, *withheld)), advice)


def _registries() -> Registries:
    """Return the registries that npx and uvx were pointed at through our environment."""
    npm = os.environ.get("npm_config_registry") or os.environ.get("NPM_CONFIG_REGISTRY")  # noqa: SIM112 (npm reads both)
    return Registries(npm, os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL"))


def without_secrets(argv: list[str], env: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """Spell `argv` as in a Pod, with `$(NAME)` for each value of `env`.

    An argument that holds any other secret gets a new variable as a whole. The second result has those arguments.
    """
    references = {value: f"$({name})" for name, value in env.items() if len(value) >= MIN_SECRET_LENGTH}
    redactor = Redactor(env.values())
    program = program_index(argv) or 0
    spelled, withheld = [], {}
    for index, (previous, argument) in enumerate(zip(["", *argv], argv, strict=False)):
        credentials = argument_credentials(previous, argument)
        # A password of `postgres` must not turn the package `postgres-mcp`, which uvx names twice, into a variable.
        names_server = index in (0, program) or (argument in argv[program] and argument not in references)
        is_coincidence = names_server and not credentials and not _reveals(argument, redactor)
        pieces = [argument] if is_coincidence else _split(argument, references)
        if any(_reveals(rest, redactor) for rest in pieces[::2]) or set(credentials) - set(pieces[1::2]):
            withheld[f"{ARGUMENT_VARIABLE}{index}"] = argument
            spelled.append(f"$({ARGUMENT_VARIABLE}{index})")
        else:
            spelled.append(
                "".join(references[piece] if at % 2 else pod_variables.escape(piece) for at, piece in enumerate(pieces))
            )
    return spelled, withheld


def _split(argument: str, values: Iterable[str]) -> list[str]:
    """Split into other text and values, by turns. An ordinary word is no value in a name, or a URL's scheme or user."""
    ordinary = "(?!(?<=//){0}:)(?<!-){0}(?![A-Za-z_-]|://)"
    patterns = [
        ordinary.format(value) if ORDINARY_WORD.fullmatch(value) else re.escape(value)
        for value in sorted(values, key=len, reverse=True)
    ]
    return re.split(f"({'|'.join(patterns)})", argument) if patterns else [argument]


def _reveals(text: str, redactor: Redactor) -> bool:
    """Whether `text` holds a secret, or a part or an encoding of one, that is more than an ordinary word."""
    redacted = redactor.text(text)
    shape = f"(?:{ORDINARY_WORD.pattern})".join(map(re.escape, redacted.split(REDACTED)))
    return redacted != text and not re.fullmatch(shape, text)
