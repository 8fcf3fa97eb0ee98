"""Writes YAML in which every string reads back as itself, under both YAML 1.1 and 1.2."""

import re
from typing import Any

import yaml

# Only words that no version of YAML gives a meaning are left unquoted.
PLAIN_WORD = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[A-Za-z][A-Za-z0-9_-]*")
_NEVER_FOLD = 2**30


class OneLine(dict[str, Any]):
    """A mapping that is written as `{key: value}`."""


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        """Write repeated values out in full. Common parsers refuse a file with over 50 or 100 aliases."""
        return True


def _represent_string(dumper: _Dumper, text: str) -> yaml.Node:
    return dumper.represent_scalar(
        "tag:yaml.org,2002:str", str(text), style=None if PLAIN_WORD.fullmatch(text) else '"'
    )


def _represent_one_line(dumper: _Dumper, mapping: OneLine) -> yaml.Node:
    return dumper.represent_mapping("tag:yaml.org,2002:map", mapping, flow_style=True)


_Dumper.add_representer(str, _represent_string)
_Dumper.add_representer(OneLine, _represent_one_line)


def dump_yaml(heading: str, document: dict[str, Any]) -> str:
    """The document in ASCII, with its keys in their given order, under a comment."""
    return f"# {heading}\n" + yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=_NEVER_FOLD)
