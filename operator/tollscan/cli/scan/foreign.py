"""Find the servers that other projects' files describe."""

import re
from collections.abc import Mapping
from pathlib import PurePath
from types import MappingProxyType
from typing import Any, NamedTuple

from tollscan.api.source_ref import SourceRef
from tollscan.api.spec import McpServerSpec
from tollscan.cli.errors import CliError
from tollscan.cli.inputs import YamlMapping, as_stored, name_of
from tollscan.model.printable import printable
from tollscan.translators import server_json
from tollscan.translators.common import TranslationError
from tollscan.translators.kinds import KINDS, Description, translate


class ForeignServer(NamedTuple):
    kind: tuple[str, str]
    """Its API group and kind."""
    name: str
    description: type[Description]
    fields: Any
    path: str
    line: int
    namespace: str | None = None
    labels: Mapping[str, str] = MappingProxyType({})

    def is_named_by(self, reference: SourceRef) -> bool:
        return (self.kind, self.name) == ((reference.api_group, reference.kind), reference.name)

    def as_spec(self, own: McpServerSpec | None = None) -> McpServerSpec:
        try:
            return translate(self.description, self.fields, own)
        except TranslationError as error:
            where = f"{name_of(self.path)}: line {self.line}: {self.kind[1]} {self.name}"
            raise CliError(printable(f"{where}: {error}", 1000)) from None


def recognise(
    item: YamlMapping, name: object, namespace: str | None, labels: dict[str, str], path: str
) -> ForeignServer | None:
    kind = str(item.get("apiVersion")).partition("/")[0], str(item.get("kind"))
    if kind in KINDS:
        spec = as_stored(item).get("spec")
        return ForeignServer(kind, str(name), KINDS[kind].description, spec, path, item.line, namespace, labels)
    # A package-lock.json has a name and packages too, but not as a list of objects.
    lists = [value for key in ("packages", "remotes") if isinstance(value := item.get(key), list)]
    is_listed = any(isinstance(entry, dict) for entries in lists for entry in entries)
    is_declared = "modelcontextprotocol.io" in str(item.get("$schema")) or PurePath(path).name == "server.json"
    if "kind" not in item and "name" in item and (is_listed or (is_declared and item.keys() & {"packages", "remotes"})):
        short_name = re.sub(r"[^\w.-]", "-", str(item["name"]).rpartition("/")[2], flags=re.ASCII)
        return ForeignServer(("", "server.json"), short_name, server_json.Server, as_stored(item), path, item.line)
    return None
