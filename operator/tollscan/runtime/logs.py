"""Log one JSON object a line, so that a server's words can never forge an entry."""

import logging

from pythonjsonlogger.json import JsonFormatter


def log_as_json(level: str = "INFO") -> None:
    handler = logging.StreamHandler()
    renamed = {"levelname": "level", "name": "logger"}
    handler.setFormatter(JsonFormatter("%(levelname)s %(name)s %(message)s", rename_fields=renamed, timestamp="time"))
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
