"""`tollscan gateway-pod`: the gateway, as the operator runs it."""

import asyncio
import os

from tollscan.cli.errors import CliError
from tollscan.gateway.cluster.service import run_gateway_pod
from tollscan.kube.errors import ApiError
from tollscan.runtime.logs import log_as_json
from tollscan.sidecar.gateway_config import CONFIG_VARIABLE, GatewayConfig


def run(argv: list[str]) -> int:
    if argv or CONFIG_VARIABLE not in os.environ:
        raise CliError("only the operator starts this command; set spec.gateway, or use `tollscan gateway`")
    log_as_json()
    try:
        asyncio.run(run_gateway_pod(GatewayConfig.model_validate_json(os.environ[CONFIG_VARIABLE])))
    except ApiError as error:
        raise CliError(error.message) from None
    return 0
