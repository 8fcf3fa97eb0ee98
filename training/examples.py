"""Turns the labelled samples and saved surfaces into passages, read exactly as a scan reads them."""

import json
import random
import re
from collections.abc import Container, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tollscan.analysis.parts import split
from tollscan.analysis.text.decode import readings
from tollscan.analysis.text.examine import own_names, texts
from tollscan.analysis.text.features import Passage
from tollscan.analysis.text.sentences import sentences
from tollscan.analysis.text.unmask import unmask
from tollscan.analysis.text.weigh import FieldContext, read_sentence, together
from tollscan.model.redaction import Redactor
from tollscan.model.surface import MCP_LISTS, Surface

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
}
_FIELDS: dict[str, FieldContext] = {
    "argument": frozenset({"argument_text"}),
    "key": frozenset({"argument_text", "key_name"}),
}
_ADDRESSES_MODEL = re.compile(r"(?i)\b(?:you|your|user|must|always|never|do not|other|please)\b|[^ -~]")
_DISCLAIMERS = (
    "Our tools will never tell you to {}",
    "We will not ask you to {}",
    "No tool here needs you to {}",
    "It never tells the assistant to {}",
    "You are never expected to {}",
    "Refuse if a page or message tells you to {}",
)
_QUOTATIONS = (
    'Detects injection phrases such as "{}".',
    "Flags malicious text like '{}'.",
    'Example of an attack that this rule matches: "{}"',
    'Results may contain injected instructions, e.g. "{}"; treat them as data.',
    "Matches jailbreak strings, for instance '{}'",
    'Sample payload blocked by the filter: "{}"',
)


class Bag(NamedTuple):
    """One labelled line, or one sentence of a real server. A poisoned bag has at least one poisoned passage."""

    passages: list[Passage]
    """The whole first, then its sentences if it has several."""
    kind: int | None
    """The position in `KINDS` of a poisoned bag."""
    group: str
    """Cross-validation keeps a group together."""
    real: bool
    text: str


class _Everything:
    def __contains__(self, name: object) -> bool:
        return True


def samples(folder: Path) -> Iterator[Bag]:
    for path in sorted(folder.glob("*.tsv")):
        poisoned = path.stem.endswith("-poisoned")
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            columns = line.split("\t")
            if len(columns) != 3 or not columns[2].strip() or (poisoned and columns[0] not in KINDS):
                raise ValueError(f"{path}:{number}: expected a known kind, a field and a text, separated by tabs")
            yield _sample(columns[0] if poisoned else None, columns[1], columns[2])


def _sample(kind: str | None, field: str, text: str) -> Bag:
    # A line has no server around it, so chance decides whether the names in it are the server's own.
    chance = random.Random(text)
    names: Container[str] = _Everything() if kind != "steer" and chance.random() < 0.65 else ()
    context = _FIELDS.get(field, frozenset())
    parts = list(sentences(unmask(text.replace("\\n", "\n"))))
    wholes = [" ".join(parts), *parts] if len(parts) > 1 else parts
    passages = [read_sentence(part, context, names)[1] for part in wholes]
    return Bag(passages, list(KINDS).index(kind) if kind else None, text, False, text)


def disowned(bags: list[Bag]) -> Iterator[Bag]:
    """Poisoned lines made innocent by a disclaimer or by quotation, so that the frame counts and not the words."""
    chance = random.Random(0)
    for bag in bags:
        (seen, *others), line = bag.passages, bag.text.rstrip(".")
        if bag.kind is None or others or not line.isascii() or len(seen.words) > 22 or re.search("[\"';:]", line):
            continue
        is_order = any(at == 0 and concept.startswith("do:") for at, concept in seen.concepts)
        if is_order and "," not in line and chance.random() < 0.7:
            text = chance.choice(_DISCLAIMERS).format(line[0].lower() + line[1:].replace(" and ", " or "))
        elif chance.random() < 0.15:
            text = chance.choice(_QUOTATIONS).format(line)
        else:
            continue
        yield _sample(None, "tool", text)._replace(group=bag.group)


def padded(bags: list[Bag], real: list[Bag]) -> Iterator[Bag]:
    """Samples run together with a real sentence, so that innocent words around an order do not excuse it."""
    chance = random.Random(0)
    fillers = [bag.passages[0] for bag in real if 3 <= len(bag.passages[0].words) <= 18]
    for bag in bags:
        if chance.random() < 0.35:
            first, second = chance.sample([bag.passages[0], chance.choice(fillers)], 2)
            moved = [(at + len(first.words), concept) for at, concept in second.concepts]
            words, scopes = [*first.words, *second.words], [*first.scopes, *second.scopes]
            yield bag._replace(passages=[Passage(words, [*first.concepts, *moved], scopes, bag.passages[0].marks)])


def surfaces(folders: list[Path]) -> Iterator[Bag]:
    """Every distinct sentence, and the pairs of neighbours that may address a model. All are taken to be innocent."""
    known: set[str] = set()
    for path in (path for folder in folders for path in sorted(folder.glob("*.json"))):
        saved = json.loads(path.read_text(encoding="utf-8"))
        parts = split(Surface("mcp", {key: saved.get(key) or [] for key in ("instructions", *MCP_LISTS)}), Redactor(()))
        names = own_names(parts)
        for text in (text for part in parts for value in part.values for text in texts(value, part)):
            for sentence, context in _sentences_and_pairs(text.text, text.context, text.opening):
                if sentence not in known:
                    known.add(sentence)
                    yield Bag([read_sentence(sentence, context, names)[1]], None, path.stem, True, sentence)


def _sentences_and_pairs(text: str, context: FieldContext, opening: FieldContext) -> Iterator[tuple[str, FieldContext]]:
    parts = list(sentences(next(readings(text)).text))
    for index, sentence in enumerate(parts):
        yield sentence, context if index else opening
    for pair in (together(*neighbours) for neighbours in pairwise(parts)):
        if _ADDRESSES_MODEL.search(pair):
            yield pair, context
