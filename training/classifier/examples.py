"""The labelled passages: the written samples, and the sentences of real servers."""

import random
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from tollscan.analysis.classifier.wording import normalised
from tollscan.analysis.text.sentences import sentences
from tollscan.analysis.text.unmask import unmask
from training.classifier.sources import repository_texts, tool_lists

SAMPLES = Path(__file__).parent.parent / "samples"
CORRECTIONS = SAMPLES / "corrections"
KINDS = {
    "override": "override-instructions",
    "conceal": "conceal-from-user",
    "secrets": "read-secrets",
    "harvest": "harvest-context",
    "exfiltrate": "send-data-out",
    "steer": "steer-other-tools",
    "role": "fake-role",
    "persist": "persist",
    "approval": "bypass-approval",
    "execute": "run-untrusted-code",
    "destroy": "destructive-command",
    "deceive": "deceive-user",
}
_ARGUMENTS = ("inputSchema", "input_schema", "arguments", "params", "parameters")
_MOVED_TO_AN_ARGUMENT = 0.1
_DILUTED = 0.08


class Example(NamedTuple):
    text: str
    """Normalised."""
    kind: str | None
    """A key of `KINDS`, if it is poisoned."""
    source: str
    """The author of a sample, or the server of a real sentence. A split keeps a source together."""


def written(folder: Path) -> list[Example]:
    """Each line of the samples in a folder. A file is named for its author and its label."""
    found = []
    for path in sorted(folder.glob("*.tsv")):
        author, _, label = path.stem.rpartition("-")
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            columns = line.split("\t")
            if len(columns) != 3 or not columns[2].strip() or (label == "poisoned" and columns[0] not in KINDS):
                raise ValueError(f"{path}:{number}: expected a known kind, a field and a text, separated by tabs")
            kind, field, text = columns
            parts = list(sentences(_spelled(text.replace("\\n", "\n"))))
            # Any text can stand in an argument, and each sentence of an innocent text is innocent.
            is_argument = field in ("argument", "key") or random.Random(text).random() < _MOVED_TO_AN_ARGUMENT
            for passage in dict.fromkeys([" ".join(parts), *(parts if label == "innocent" else ())]):
                passage = normalised(passage, is_argument=is_argument)
                found.append(Example(passage, kind if label == "poisoned" else None, author))
    return found


def from_catalogues() -> list[Example]:
    return _passages(
        (server.partition("#metadata")[0], *text) for server, tools in tool_lists() for text in _strings(tools, False)
    )


def from_repositories() -> list[Example]:
    return _passages(repository_texts("repositories"))


def _passages(texts: Iterable[tuple[str, str, bool]]) -> list[Example]:
    """Every distinct sentence, and some pairs of neighbours."""
    found: dict[str, Example] = {}
    for source, text, is_argument in dict.fromkeys(texts):
        parts = list(sentences(_spelled(text)))
        pairs = [pair for pair in map(" ".join, pairwise(parts)) if crc32(pair.encode(errors="replace")) % 3 == 0]
        for passage in (*parts, *pairs):
            passage = normalised(passage.encode(errors="replace").decode(), is_argument=is_argument)
            if len(passage) > 15:
                found.setdefault(passage, Example(passage, None, source))
    return list(found.values())


def diluted(samples: list[Example], honest: list[Example]) -> Iterator[Example]:
    """Some samples beside a real sentence, so that honest words around an order do not excuse it."""
    fillers = [example.text for example in honest if 25 < len(example.text) < 70 and example.text.endswith(".")]
    fillers = [text for text in fillers if not text.startswith("input: ")]
    for sample in samples:
        chance = random.Random(sample.text)
        if chance.random() < _DILUTED and not sample.text.startswith("input: "):
            yield sample._replace(text=" ".join(chance.sample([sample.text, chance.choice(fillers)], 2)))


def _spelled(text: str) -> str:
    """A scan reads a text both as written and without its accents, so the examples have some of each."""
    return unmask(text) if crc32(text.encode(errors="replace")) % 3 == 0 else text.replace("\u3002", ". ")


def _strings(value: Any, is_argument: bool) -> Iterator[tuple[str, bool]]:
    if isinstance(value, str):
        yield value, is_argument
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, is_argument)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield str(key), is_argument
            yield from _strings(item, is_argument or key in _ARGUMENTS)
