"""Write a scan's pins to the lock file beside a policy."""

from pathlib import Path

from tollscan.cli.errors import CliError
from tollscan.cli.files import is_stream, present_content, write_file
from tollscan.cli.scan.options import Options
from tollscan.cli.scan.result import ScanResult
from tollscan.gateway.config import ConfigError
from tollscan.gateway.lock import Lock, ServerLock, lock_path
from tollscan.model.pins import Kind, accepted_forms, declarations_in, pins_of
from tollscan.model.printable import printable


def lock_beside_output(options: Options) -> Path | None:
    """Where `-o` puts the pins. Only the tollgate format has a gateway that reads them."""
    if not options.output or options.policy_format not in (None, "tollgate") or is_stream(options.output):
        return None
    return lock_path(Path(options.output))


def pin_results(path: Path, results: list[ScanResult]) -> None:
    lock = read_lock(path)
    for result in results:
        lock = lock.with_server(result.target.server_name, lock_of(result))
    write_lock(path, lock)


def lock_of(result: ScanResult) -> ServerLock:
    if result.decisions.refusal is not None:
        return ServerLock(refusal=result.decisions.refusal)
    surface, redactor = result.surface, result.target.redactor
    shown: dict[Kind, dict[str, object]] = {}
    for kind, name, value in declarations_in(surface.document):
        shown.setdefault(kind, {})[redactor.name(name)] = redactor.declaration(value)
    return ServerLock(
        transport=surface.transport,
        protocol_version=result.scan.report.protocol_version,
        pins=pins_of(accepted_forms(surface), redactor),
        ratings={tool.name: tool.model_copy(update={"reasons": ()}) for tool in result.scan.report.tools},
        declarations=shown,
    )


def read_lock(path: Path) -> Lock:
    """Read a lock file. One that does not exist is an empty lock."""
    try:
        return Lock.parse(present_content(str(path)))
    except ConfigError as error:
        raise CliError(printable(f"cannot use {path}: {error}. Restore it, or move it away and scan again")) from None


def write_lock(path: Path, lock: Lock) -> None:
    write_file(str(path), lock.dump())
