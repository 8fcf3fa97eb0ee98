"""`tollscan webhook`: the admission webhook, as the chart runs it."""

import argparse
import asyncio
import logging
from collections.abc import Sequence

from tollscan.admission.service import WebhookSettings, serve
from tollscan.api.times import parse_duration
from tollscan.kube.errors import ApiError
from tollscan.runtime.logs import log_as_json


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tollscan webhook", description="Admit only pods whose McpServer has a good signed verdict. Runs in a pod."
    )
    parser.add_argument("--namespace", required=True, help="where its Service, its Secret and the public keys are")
    parser.add_argument(
        "--watch-namespace",
        action="append",
        default=[],
        metavar="NAMESPACE",
        help="act only here; may be repeated (default: everywhere)",
    )
    parser.add_argument("--no-cluster-policies", action="store_true", help="do not read ClusterMcpPolicies")
    parser.add_argument("--service", default="tollscan-webhook", help="its Service (default: %(default)s)")
    parser.add_argument("--tls-secret", default="tollscan-webhook-tls", help="its TLS Secret (default: %(default)s)")
    certificates = parser.add_mutually_exclusive_group(required=True)
    certificates.add_argument(
        "--configuration", help="make and renew the certificate, and keep the caBundle of these webhook configurations"
    )
    certificates.add_argument(
        "--external-certificate", action="store_true", help="serve what someone else puts in the Secret"
    )
    parser.add_argument("--port", type=int, default=8443, help="for reviews, over TLS (default: %(default)s)")
    parser.add_argument("--probe-port", type=int, default=8080, help="for probes and metrics (default: %(default)s)")
    for option, default, meaning in (
        ("--drain", "10s", "how long to go on answering after SIGTERM"),
        ("--trust-delay", "10s", "how long a new CA is published before its certificate serves"),
        ("--cache-max-age", "90s", "how long to answer without word from the API server"),
    ):
        parser.add_argument(option, type=parse_duration, default=default, help=f"{meaning} (default: %(default)s)")
    parser.add_argument("--log-level", type=str.lower, choices=("debug", "info", "warning", "error"), default="info")
    return parser


def run(argv: Sequence[str]) -> int:
    options = _parser().parse_args(argv)
    log_as_json(options.log_level)
    settings = WebhookSettings(
        namespace=options.namespace,
        watch_namespaces=tuple(dict.fromkeys(options.watch_namespace)),
        cluster_policies=not options.no_cluster_policies,
        service=options.service,
        tls_secret=options.tls_secret,
        configuration=options.configuration,
        port=options.port,
        probe_port=options.probe_port,
        drain=options.drain,
        trust_delay=options.trust_delay,
        cache_max_age=options.cache_max_age,
    )
    try:
        asyncio.run(serve(settings))
    except ApiError as error:
        logging.getLogger(__name__).error("cannot start: %s", error.message)
        return 2
    return 0
