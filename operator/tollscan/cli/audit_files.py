"""`--html` and `--csv`, which `scan` and `report` share."""

from collections.abc import Sequence

from tollscan.api.times import utc_now
from tollscan.cli.files import write_file
from tollscan.cli.render.audit import AuditedServer
from tollscan.cli.render.csv import tool_table


def write_audit_files(servers: Sequence[AuditedServer], scope: str, *, html: str | None, csv: str | None) -> None:
    if html:
        # Only a run that writes a page pays for loading the template library.
        from tollscan.cli.render.html import page

        write_file(html, page(servers, scope, utc_now()))
    if csv:
        write_file(csv, tool_table(servers))
