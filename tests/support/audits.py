"""A cluster in memory for `tollscan report`, and a server with one text in every field."""

import csv
from html.parser import HTMLParser

from tests.support.memory_api import MemoryApi
from tests.support.reports import (
    KEY,
    NOW,
    make_finding,
    make_mcpserver,
    make_record,
    make_record_config_map,
    make_report,
    make_scan,
    make_spec,
    make_tool,
)
from tollscan.api import names
from tollscan.cli.main import main
from tollscan.model.printable import printable
from tollscan.verdict.keys import public_pem

MARKUP = "=1+1;@A1\"'></td></script></style><img src=x onerror=alert(1)><script>alert(2)</script>{{7*7}}\u202e\n"


class FakeCluster(MemoryApi):
    def __init__(self, monkeypatch, folder):
        super().__init__()
        self.page, self.table = folder / "report.html", folder / "report.csv"
        metadata = {"namespace": "tollscan-system", "name": names.PUBLIC_KEYS_CONFIG_MAP}
        self.add("configmaps", {"metadata": metadata, "data": {names.CURRENT_PUBLIC_KEY: public_pem(KEY.public_key())}})
        monkeypatch.setattr("tollscan.cli.cluster.connect", lambda *_: (self, "team"))
        monkeypatch.setattr("tollscan.cli.inspection.utc_now", lambda: NOW)

    async def close(self):
        self.closed = True

    def store(self, record, key=KEY, **changes):
        self.add(names.PLURAL, make_mcpserver(record) | changes)
        self.add("configmaps", make_record_config_map(record, key))

    def report(self, *words):
        files = ("--html", self.page, "--csv", self.table)
        return main(["report", "--operator-namespace", "tollscan-system", *map(str, (*files, *words))])

    def store_everywhere(self, text):
        """Store a drifted server that has `text` wherever a server, a spec or a status can put any."""
        findings = [
            make_finding(text, "low", message=printable(f'{text}: "{text}"'), place=f"tools/{text}/description"),
            make_finding("waived:1", message=text, place=text),
        ]
        report = make_report(
            [make_tool(text, description=text, reasons=(text,))],
            findings,
            **dict.fromkeys(("server_name", "server_version", "protocol_version"), text),
            not_runnable={"patterns": text},
            omitted=(text,),
        )
        spec = make_spec(allowDegraded=True, waivers=[{"id": "waived:1", "reason": text}, {"id": text, "reason": text}])
        approved = make_record(make_report([make_tool(text)]), spec)
        record = make_record(after=approved, scan=make_scan(report, package_version=text, engine=f"tollscan/{text}"))
        ready = {"type": "Ready", "status": "False", "reason": text, "message": text}
        self.store(record, status=make_mcpserver(record)["status"] | {"conditions": [ready]})


class Page(HTMLParser):
    """A page's elements, and the text directly inside each kind."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.pieces, self._inside = [], [], None
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self._inside = tag

    def handle_endtag(self, tag):
        self._inside = None

    def handle_data(self, data):
        if self._inside not in ("script", "style"):
            self.pieces.append((self._inside, data))

    def within(self, tag):
        return [text for inside, text in self.pieces if inside == tag]

    @property
    def text(self):
        return " ".join(" ".join(text for _, text in self.pieces).split())


def rows_of(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))
