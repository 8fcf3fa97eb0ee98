"""What one run will scan and write. Every mistake in it is found before any server starts."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tollscan.cli.errors import CliError
from tollscan.cli.scan.files import check_readable, check_writable, read_file
from tollscan.cli.scan.options import STANDARD_STREAM, Options
from tollscan.cli.scan.target import Target, from_command_line
from tollscan.model.printable import printable

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


@dataclass(frozen=True)
class Plan:
    options: Options
    targets: list[Target]
    surface_outputs: dict[int, str]
    """By position in `targets`, as is `subject_outputs`."""
    subject_outputs: dict[int, str]
    key: "Ed25519PrivateKey | None"


def make_plan(options: Options) -> Plan:
    targets = _manifest_targets(options) if options.manifests else _command_line_targets(options)
    _name_servers(targets, options)
    surfaces = _assign("--save-surface", options.save_surfaces, targets)
    subjects = _assign("--subject", options.subjects, targets)
    saved = [target.surface_file for target in targets if target.surface_file]
    inputs = [*options.manifests, options.sign, options.ca_file, *saved]
    _check_outputs([options.output, options.attestation, options.sarif, *surfaces.values(), *subjects.values()], inputs)
    if inputs.count(STANDARD_STREAM) > 1:
        raise CliError("only one input can be - for standard input; name a file for the others")
    for path in saved:
        check_readable(path)
    return Plan(options, targets, surfaces, subjects, _load_key(options.sign) if options.sign else None)


def _command_line_targets(options: Options) -> list[Target]:
    target = from_command_line(options)
    target.surface_file = _assign("--surface", options.surfaces, [target]).get(0)
    return [target]


def _manifest_targets(options: Options) -> list[Target]:
    from tollscan.cli.scan.manifest import read_manifests
    from tollscan.cli.scan.references import resolve, resolve_for_saved, target_of

    manifests = read_manifests(options.manifests, options.only)
    targets = [target_of(resource, options) for resource in manifests.servers]
    saved = _assign("--surface", options.surfaces, targets)
    for index, (target, resource) in enumerate(zip(targets, manifests.servers, strict=True)):
        if index in saved:
            target.surface_file = saved[index]
            resolve_for_saved(target, resource, manifests, options.env)
        else:
            resolve(target, resource, manifests, options.env)
    return targets


def _assign(option: str, values: list[str], targets: list[Target]) -> dict[int, str]:
    """The target that each `NAME=FILE` is for. A plain `FILE` will do when there is only one."""
    files: dict[int, str] = {}
    for value in values:
        name, _, path = value.partition("=")
        named = [
            index
            for index, target in enumerate(targets)
            if path and target.name and name in (target.name, f"{target.namespace}/{target.name}")
        ]
        if not named and len(targets) == 1:
            named, path = [0], value
        if len(named) != 1:
            raise CliError(f"{option} {printable(value)}: name one McpServer, as NAME=FILE or NAMESPACE/NAME=FILE")
        if named[0] in files:
            raise CliError(f"{option} is given twice for one server")
        files[named[0]] = path
    return files


def _name_servers(targets: list[Target], options: Options) -> None:
    if len(targets) > 1 and (options.server_name or (options.generate_config and options.policy_format != "tollgate")):
        raise CliError("-n and the agentgateway and cedar formats are for one server; pick it with --only")
    targets[0].server_name = options.server_name or targets[0].server_name
    if options.generate_config and len({target.server_name for target in targets}) < len(targets):
        raise CliError("two McpServers would have one name in the policy; set policy.serverName, or use --only")


def _check_outputs(outputs: list[str | None], inputs: list[str | None]) -> None:
    taken = {os.path.realpath(path) for path in inputs if path}
    for path in filter(None, outputs):
        if path == STANDARD_STREAM:
            raise CliError("only -o takes - for standard output; name a file")
        check_writable(path)
        if (real := os.path.realpath(path)) in taken and real != os.devnull:
            raise CliError(f"{printable(path)} is named twice, so one of its contents would be lost")
        taken.add(real)


def _load_key(path: str) -> "Ed25519PrivateKey":
    from tollscan.verdict.keys import InvalidKeyError, load_private_key

    if "-----BEGIN" in path:
        raise CliError("--sign takes the path of the key, not the key itself")
    try:
        return load_private_key(read_file(path))
    except InvalidKeyError as error:
        raise CliError(f"cannot sign with {printable(path)}: {error}") from None
