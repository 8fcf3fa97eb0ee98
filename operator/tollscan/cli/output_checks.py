"""Refuse an output file that cannot be written, or whose content would be lost, before any slow work is done."""

import os
import re
from collections.abc import Iterable

from tollscan.cli.errors import CliError
from tollscan.cli.files import check_writable, present_content, write_errors
from tollscan.cli.inputs import STANDARD_STREAM, DocumentError
from tollscan.cli.render.markdown import MARKER
from tollscan.model.printable import printable

# How a file that each option wrote begins.
_FILE_KINDS = {
    "--save-surface": rb'\s*\{\s*"tollscanSurface"',
    "--subject": rb'(?=[^\n]*"(serverInfo|skills)":)\{"[^\n]*\}\Z',
    "--sigstore-bundle": rb'\s*\{\s*"mediaType":\s*"application/vnd\.dev\.sigstore\.bundle',
    "--attestation": rb'\s*\{\s*"payload(Type)?"',
    "--sarif": rb'(?s)\s*\{.{0,300}"runs".{0,200}"name":\s*"tollscan"',
    "--markdown": MARKER.encode(),
    "--html": rb"<!doctype html>\s*<!-- tollscan report -->",
    "--csv": rb'\xef\xbb\xbf"namespace","server","source",[^\n]*"notes"\r?\n',
}


def check_outputs(outputs: Iterable[tuple[str, str | None]], inputs: Iterable[str | None], *, force: bool) -> None:
    """Check each option's file, if it was given one. Only `force` lets it replace a file of another kind."""
    taken = {os.path.realpath(path) for path in inputs if path}
    for option, path in outputs:
        if path is None:
            continue
        if path in ("", STANDARD_STREAM):
            raise CliError(f"{option} needs the name of a file")
        check_writable(path)
        if (real := os.path.realpath(path)) in taken and real != os.devnull:
            raise CliError(f"{printable(path)} is named twice, so one of its contents would be lost")
        taken.add(real)
        # A policy and its lock are merged with what the file holds, and are checked by reading them.
        if option in _FILE_KINDS and not force:
            _check_kind(option, path)


def _check_kind(option: str, path: str) -> None:
    with write_errors(path):
        content = present_content(path)
        if content.strip() and not re.match(_FILE_KINDS[option], content):
            raise DocumentError(f"it is not a file that {option} wrote. Give --force to replace it")
