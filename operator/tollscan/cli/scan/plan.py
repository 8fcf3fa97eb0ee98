"""Decide what one run will scan and write. Every mistake in that is found before any server starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tollscan.cli.clients.servers import ClientServer, client_servers, read_installed
from tollscan.cli.errors import CliError
from tollscan.cli.files import present_content, write_errors
from tollscan.cli.inputs import STANDARD_STREAM, check_readable, read_signing_key
from tollscan.cli.output_checks import check_outputs
from tollscan.cli.scan.baseline import BaselineFile, read_baselines
from tollscan.cli.scan.lock_file import lock_beside_output, read_lock
from tollscan.cli.scan.manifest import read_manifests
from tollscan.cli.scan.options import Options
from tollscan.cli.scan.policy_file import check_policy_file
from tollscan.cli.scan.references import target_of
from tollscan.cli.scan.target import Target, from_command_line
from tollscan.model.printable import printable


@dataclass(frozen=True)
class ScanPlan:
    options: Options
    targets: list[Target]
    files: dict[str, dict[int, str]]
    """For each output option that takes `NAME=FILE`, the file for each position in `targets`."""
    key: Ed25519PrivateKey | None
    baselines: list[list[BaselineFile]]
    """For each target, its file in each `--baseline`."""
    clients: list[ClientServer]
    """From clients' configurations. Those that are switched on are the last of `targets`."""


def make_plan(options: Options) -> ScanPlan:
    targets, clients = _resolve_targets(options)
    targets += [each.target for each in clients if each.is_enabled]
    if not targets:
        raise CliError("found no server that is switched on in any client's configuration")
    _check_names(targets, options)
    names = [(each.name, f"{each.namespace}/{each.name}") if each.name else () for each in targets]
    per_server = {
        "--save-surface": options.save_surfaces,
        "--subject": options.subjects,
        "--sigstore-bundle": options.sigstore_bundles,
    }
    files = {option: _assign(option, values, names) for option, values in per_server.items()}
    saved = [target.surface_file for target in targets if target.surface_file]
    inputs = [path for path in (*options.manifests, options.sign, options.ca_file, *saved) if path]
    inputs += [target.location[0] for target in targets if target.location]
    baselines = read_baselines(targets, options.baselines, is_whole=bool(options.manifests and not options.only))
    inputs += [file.path for approved in baselines for file in approved]
    _check_files(options, targets, files, inputs)
    for path in saved:
        check_readable(path)
    key = read_signing_key(options.sign) if options.sign else None
    return ScanPlan(options, targets, files, key, baselines, clients)


def _resolve_targets(options: Options) -> tuple[list[Target], list[ClientServer]]:
    if not (options.manifests or options.installed):
        saved = _assign("--surface", options.surfaces, [()])
        return [replace(from_command_line(options), surface_file=saved.get(0))], []
    installed, unreadable = read_installed() if options.installed else (None, [])
    manifests = read_manifests(options.manifests, options.only, installed)
    saved = _assign("--surface", options.surfaces, [(each.name, each.full_name) for each in manifests.servers])
    targets = [
        replace(
            target_of(server, manifests, options, saved.get(index)),
            cluster_policies=tuple(manifests.policies_for(server)),
        )
        for index, server in enumerate(manifests.servers)
    ]
    return targets, [*client_servers(manifests.client_entries, options), *unreadable]


def _assign(option: str, values: list[str], names: Sequence[Sequence[str]]) -> dict[int, str]:
    """Find the server that each `NAME=FILE` is for, given each one's names. With one server, `FILE` will do."""
    files: dict[int, str] = {}
    for value in values:
        name, _, path = value.partition("=")
        named = [index for index, known in enumerate(names) if path and name in known]
        if not named and len(names) == 1:
            named, path = [0], value
        if len(named) != 1:
            raise CliError(f"{option} {printable(value)}: name one McpServer, as NAME=FILE or NAMESPACE/NAME=FILE")
        if named[0] in files:
            raise CliError(f"{option} is given twice for one server")
        files[named[0]] = path
    return files


def _check_names(targets: list[Target], options: Options) -> None:
    is_other_format = options.generate_config and options.policy_format not in (None, "tollgate")
    if len(targets) > 1 and (options.server_name or is_other_format):
        raise CliError("-n and every format but tollgate are for one server; pick it with --only")
    if options.generate_config and len({target.server_name for target in targets}) < len(targets):
        raise CliError("two McpServers would have one name in the policy; set policy.serverName, or use --only")


def _check_files(options: Options, targets: list[Target], files: dict[str, dict[int, str]], inputs: list[str]) -> None:
    if inputs.count(STANDARD_STREAM) > 1:
        raise CliError("only one input can be - for standard input; name a file for the others")
    lock = lock_beside_output(options)
    outputs = [
        ("-o", options.output),
        ("-o", str(lock) if lock else None),
        ("--attestation", options.attestation),
        ("--sarif", options.sarif),
        ("--html", options.html),
        ("--csv", options.csv),
        ("--markdown", options.markdown_file),
        *((option, path) for option, paths in files.items() for path in paths.values()),
    ]
    check_outputs(outputs, inputs, force=options.force)
    if options.output and not options.replaces_policy:
        with write_errors(options.output):
            check_policy_file(present_content(options.output), [each.server_name for each in targets], options)
    if lock:
        read_lock(lock)
