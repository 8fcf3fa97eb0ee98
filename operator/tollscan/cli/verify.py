"""`tollscan verify`: check a signed verdict in a file or a cluster."""

import argparse
import json
import os
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from rich.text import Text

from tollscan.api import names
from tollscan.api.times import utc_now
from tollscan.cli.cluster import Cluster, add_cluster_options, from_cluster, is_object_name
from tollscan.cli.errors import CliError
from tollscan.cli.inputs import field_of, kubernetes_objects, name_of, read_documents, read_keys
from tollscan.cli.terminal import show
from tollscan.cli.verification import (
    EXIT_REFUSED,
    Verification,
    check_envelope,
    check_policy,
    check_server,
    skip_policy,
    verification_json,
    verification_lines,
)
from tollscan.discovery.saved import is_scan_report
from tollscan.verdict.sigstore import envelope_in


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tollscan verify",
        description="Verify a signed verdict, and say what was checked and what was not.",
        epilog="Exit status: 0 authentic, unexpired and acceptable; 1 not verified, or FAIL; "
        "2 bad usage or unreadable input; 3 DEGRADED and not accepted.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "target",
        metavar="FILE | - | NAME",
        help="an envelope, a McpServer or a list of them, in JSON or YAML; or a McpServer's name in the cluster",
    )
    parser.add_argument("--require-current", action="store_true", help="refuse a bare envelope, which has no spec")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_cluster_options(parser)
    return parser


def run(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    if options.target == "-" and "-" in options.key:
        raise CliError("the key and the verdict cannot both come from standard input")
    keys = read_keys(options.key)
    if _is_in_cluster(options):
        results = [from_cluster(options, lambda cluster: _verify_in_cluster(cluster, options, keys))]
    else:
        results = _verify_file(options, keys)
    statuses = {result.exit_status for result in results}
    status = EXIT_REFUSED if EXIT_REFUSED in statuses else max(statuses)
    if options.json:
        print(json.dumps({"ok": status == 0, "results": list(map(verification_json, results))}, indent=2))
    else:
        show([Text("\n\n").join(Text("\n").join(verification_lines(result)) for result in results)])
    return status


def _is_in_cluster(options: argparse.Namespace) -> bool:
    target: str = options.target
    if options.namespace:
        if not is_object_name(target):
            raise CliError(f"--namespace goes with a McpServer's name, which {name_of(target)} is not")
        return True
    is_file = os.access(target, os.F_OK) and not os.path.isdir(target)  # noqa: PTH112 (Path raises for a long name)
    return is_object_name(target) and not is_file and not target.endswith((".json", ".yaml", ".yml"))


async def _verify_in_cluster(
    cluster: Cluster, options: argparse.Namespace, keys: list[Ed25519PublicKey]
) -> Verification:
    server = await cluster.server(options.target)
    result = check_server(server, keys or await cluster.public_keys(), utc_now())
    if binding := result.binding:
        check_policy(result, binding, await cluster.config_map(binding.policy_config_map))
    return result


def _verify_file(options: argparse.Namespace, keys: list[Ed25519PublicKey]) -> list[Verification]:
    source = name_of(options.target)
    documents = [envelope_in(each) for each in kubernetes_objects(read_documents(options.target))]
    if not documents:
        raise CliError(f"{source} holds nothing to verify")
    for document in documents:
        if is_scan_report(document) and not _is_envelope(document):
            raise CliError(
                f"{source} is a scan's report, which is not signed as a whole. "
                "Give the file of --attestation, or the report's `attestation` field"
            )
        if not _is_server(document) and not _is_envelope(document):
            raise CliError(
                f"{source} holds something that is neither a DSSE envelope nor a {names.API_VERSION} McpServer"
            )
        if options.require_current and not _is_server(document):
            raise CliError("--require-current needs a McpServer: an envelope alone has no spec to compare with")
    keys = keys or _keys_from_cluster(options)
    now = utc_now()
    return [
        skip_policy(
            check_server(document, keys, now) if _is_server(document) else check_envelope(source, document, keys, now)
        )
        for document in documents
    ]


def _keys_from_cluster(options: argparse.Namespace) -> list[Ed25519PublicKey]:
    try:
        return from_cluster(options, Cluster.public_keys)
    except CliError as error:
        raise CliError(f"no --key was given, and the cluster's keys are out of reach: {error.message}") from None


def _is_server(document: Any) -> bool:
    version = field_of(document, "apiVersion")
    return (
        field_of(document, "kind") == names.KIND and isinstance(version, str) and version.startswith(f"{names.GROUP}/")
    )


def _is_envelope(document: Any) -> bool:
    return isinstance(document, dict) and not document.keys().isdisjoint(("payloadType", "payload", "signatures"))
