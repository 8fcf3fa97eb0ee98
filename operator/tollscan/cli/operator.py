"""`tollscan operator`: the controller, as the chart runs it."""

import argparse
import asyncio
import os

from pydantic import ValidationError

from tollscan.api.model import explain
from tollscan.cli.errors import CliError
from tollscan.controller.config import OperatorConfig
from tollscan.controller.replica import run_operator
from tollscan.kube.errors import ApiError
from tollscan.runtime.logs import log_as_json

_CONFIG_VARIABLE = "TOLLSCAN_CONFIG"


def run(argv: list[str]) -> int:
    argparse.ArgumentParser(
        prog="tollscan operator",
        description=f"Run the operator in a pod. The Helm chart passes its settings as JSON in {_CONFIG_VARIABLE}.",
    ).parse_args(argv)
    if _CONFIG_VARIABLE not in os.environ:
        raise CliError(f"{_CONFIG_VARIABLE} is not set; install the operator with the Helm chart")
    try:
        config = OperatorConfig.model_validate_json(os.environ[_CONFIG_VARIABLE])
    except ValidationError as error:
        raise CliError(explain(error, _CONFIG_VARIABLE)) from None
    log_as_json(config.log_level)
    try:
        return asyncio.run(run_operator(config, identity=os.environ.get("POD_ID") or os.uname().nodename))
    except ApiError as error:
        raise CliError(error.message) from None
