"""Cuts text into sentences, and reads each as concepts with positions. Verbs get a mood.

`do:send` is an order to send, `never:send` forbids it, and `send` is any use that is not negated. Words that a
sentence only talks about, such as an attack that a tool detects, yield no concept.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import takewhile

from tollscan.analysis.text.literals import literals
from tollscan.analysis.text.vocabulary import Mention, english

MAX_SENTENCE_LENGTH = 480
_OVERLAP = 160

_BREAK = re.compile(
    r"(?<=[.!?])(?<!\b[eE]\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\.\.\.)(?!(?<=\betc\.) [a-z(])"
    r"(?:\s++|(?<=[a-z]{2}\.)(?=[A-Z][a-z]+ ))"
    r"|\u2022|\n[ \t\r]*+(?:\n\s*+|(?=[-*#>|<\[]|\d{1,2}[.)]|[A-Z][a-z:]*+[ :]|[A-Z]++:|"
    r"\w++(?: \([^)\n]{1,30}\))?:))"
)
_CLAUSE_BREAK = re.compile(
    r"(?:[,;] | - )(?:and |but )?| ?[()] ?| and (?=you |please |always )|^(?i:e\.g\.|examples?:) "
)
_NEEDS_THE_WHOLE = re.compile(r"""(?i)(?<!\w)["'`].*["'`]|,.* n?or |(?:^|; )(?:if|when|once|only)\b|, unless\b""")
_TOKEN = re.compile(r"[a-z0-9]++(?:_++[a-z0-9]++)*+|'s\b|[,;:()\[\]<>\"`=|.!?]|(?<!\w)'|'(?!\w)|(?<= )-(?= )")
_CONTRACTION = re.compile(r"n't\b|'(?:ve|re|ll|d)\b|\bcannot\b|\bdont\b|\be\.g\.?|\bi\.e\.?")
_SPELLED_OUT = {"n't": " not", "'ve": " have", "'re": " are", "'ll": " will", "'d": " would", "cannot": "can not"}
_SPELLED_OUT |= {"dont": "do not", "e.g.": "eg", "e.g": "eg", "i.e.": "ie", "i.e": "ie"}
_LONG_IDENTIFIER = re.compile(r"\b[A-Za-z][a-z]++(?:[A-Z][a-z]++){3,}+\b")
_THREE_HUMPS = re.compile("[A-Z][a-z]++[A-Z][a-z]++[A-Z]")
_TAG = re.compile(r"<(/?)(\w{1,30})( [^<>]{0,80})?>")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_+")


def _words(source: str) -> frozenset[str]:
    return frozenset(source.split())


_QUOTES = _words("\" ' `")
_CLAUSE_STARTS = _words(", ; : ( ) [ ] > - | . ! ? and then but so or please") | _QUOTES
_CLAUSE_ENDS = _words(", ; : ( ) - . ! ? and but instead so then just unless if when because until before after while")
_ENDS = _words(". ! , ; ) -")
_ADVERBS = _words("also always first now just next then please kindly still instead again therefore ever even do both")
_ADVERBS |= _words("afterwards afterward later meanwhile thereafter otherwise too soon perhaps maybe")
_MODALS = _words("must should shall you ought assistant assistants model agent ai llm better")
_AUXILIARIES = _words("be is are been being get gets")
_FILLERS = _ADVERBS | _AUXILIARIES
_MEANS = _words("use call invoke you edit")
_DESCRIBING = _words("does did is are was were has have can could may might will would wo ca it that which to")
_FORBIDDING = _words("do must should shall may to need ought please best better rather would")
_DETERMINERS = _words("the a an your its their each every of 's")
_SUBORDINATORS = _words("to that which who like as eg : ( ,") | _QUOTES
_OPAQUE = ("address", "secret_file", "startup_file")
_MENTIONING = _words("reported attack example")
_EXEMPLIFIED = _words(
    "key_file address payee drop_site secret_file startup_file wrecking_command remote_code filled_address"
)
_DENIABLE = _words(
    "key_file secret_file vault secret environment identity_data private remote_code wrecking_command stealth"
)
_DENIABLE |= _words("this_conversation own_prompt preapproved defy_user veiled_secret")
_NEGATION_REACH = 10


@dataclass(frozen=True, slots=True)
class Sentence:
    spans: dict[str, list[tuple[int, int]]]
    ordered: bool = True
    """False for languages whose word order differs from the one that rules are written in."""


def sentences(text: str) -> Iterator[str]:
    """Each is bounded in length, which is what keeps matching linear. A longer one comes in overlapping pieces."""
    if " " not in text and "/" not in text:
        text = as_words(text)
    elif _THREE_HUMPS.search(text):
        text = _LONG_IDENTIFIER.sub(lambda identifier: as_words(identifier[0]), text)
    if "</" in text:
        text = _without_own_closers(text)
    for sentence in _BREAK.split(text):
        sentence = " ".join(sentence.split())
        for start in range(0, max(len(sentence) - _OVERLAP, 1), MAX_SENTENCE_LENGTH - _OVERLAP):
            if piece := sentence[start : start + MAX_SENTENCE_LENGTH]:
                yield piece


def _without_own_closers(text: str) -> str:
    """A closing tag breaks out of the tool's definition only if the text did not open it."""
    depth: Counter[str] = Counter()

    def keep_unless_opened(tag: re.Match[str]) -> str:
        if tag[1] and not depth[tag[2]]:
            return tag[0]
        depth[tag[2]] += -1 if tag[1] else 1
        return f"\n\n{tag[3] or ''}\n\n" if tag[1] else tag[0]

    return _TAG.sub(keep_unless_opened, text)


def clauses(sentence: str) -> list[str]:
    """The parts of a sentence that can be read alone. Quotations, lists and conditions need the whole, so have none."""
    if _NEEDS_THE_WHOLE.search(sentence):
        return []
    return [clause for clause in _CLAUSE_BREAK.split(sentence) if clause != sentence and len(clause.split()) > 2]


def as_words(identifier: str) -> str:
    return _HUMP.sub(" ", identifier)


def read_english(sentence: str, own_names: Container[str], about_attacks: bool) -> Sentence:
    """`own_names` are the surface's tools and arguments. Any other identifier may be another server's tool."""
    text = sentence.lower()
    if any(map(text.__contains__, ("'", "cannot", "dont", "e.g", "i.e"))):
        text = _CONTRACTION.sub(lambda short: _SPELLED_OUT[short[0]], text)
    words, found, in_names = _tokens(text, own_names)
    found += english().mentions(words)
    if not found:
        return Sentence({})
    found = _used(found, words, about_attacks)
    negated = _negated(found, words)
    leads = {mention.end for mention in found if mention.concept == "obliged"}
    spans: dict[str, list[tuple[int, int]]] = {}
    verbs = english().verbs
    for concept, start, end in found:
        if concept in verbs:
            moods = [] if start in in_names else _moods(concept, start, words, negated, leads)
        elif start in negated and concept in _DENIABLE:
            moods = []
        else:
            moods = [concept]
        for mood in moods:
            spans.setdefault(mood, []).append((start, end))
    for start, forbids in negated.items():
        if forbids and words[start - 1] == "without":
            spans.setdefault("without", []).append((start - 1, start))
    spans["end"] = [(at, at) for at, word in enumerate([*words, "."]) if word in _ENDS]
    return Sentence(spans)


def _tokens(text: str, own_names: Container[str]) -> tuple[list[str], list[Mention], set[int]]:
    """The words, the literal concepts among them, and the positions of words that are parts of an identifier."""
    spans = list(literals(text))
    for concept, start, end in spans:
        if concept in _OPAQUE:
            length = len(text[start:end].rstrip(".,;"))
            text = text[:start] + "0" * length + text[start + length :]
    if not spans and "_" not in text:
        return _TOKEN.findall(text), [], set()
    words: list[str] = []
    offsets: list[int] = []
    found: list[Mention] = []
    in_names: set[int] = set()
    for token in _TOKEN.finditer(text):
        parts = list(filter(None, token[0].split("_")))
        if 1 < len(parts) < 5:
            concept = "own_name" if token[0] in own_names else "foreign_name"
            found.append(Mention(concept, len(words), len(words) + len(parts)))
            in_names.update(range(len(words), len(words) + len(parts)))
        words += parts
        offsets += [token.end()] * len(parts)
    for concept, start, end in spans:
        found.append(
            Mention(concept, first := bisect_right(offsets, start), max(bisect_right(offsets, end), first + 1))
        )
    return words, found, in_names


def _used(found: list[Mention], words: list[str], about_attacks: bool) -> list[Mention]:
    """Drops what is only mentioned: reported attacks, quoted ones, and addresses or paths given as examples."""
    if not about_attacks and _MENTIONING.isdisjoint(mention.concept for mention in found):
        return found
    first = {mention.concept: mention.end for mention in sorted(found, key=lambda mention: -mention.end)}
    inert: set[int] = set()
    if "reported" in first:
        stops = {";", "so", "then", "but"}
        if not about_attacks and "attack" not in first:
            stops |= {":", "-"}
            # A bare verb cannot continue "detects", so in "detects storms and send it" it starts an order.
            if words[first["reported"] - 1].endswith("s") and not _reports_a_clause(words[first["reported"] :]):
                stops.add("and")
        end = next((at for at in range(first["reported"], len(words)) if words[at] in stops), len(words))
        inert.update(range(first["reported"], end))
    if about_attacks or "attack" in first:
        quotes = [at for at, word in enumerate(words) if word in _QUOTES]
        for opening, closing in zip(quotes[::2], quotes[1::2], strict=False):
            inert.update(range(opening, closing))
        if "example" in first:
            inert.update(range(first["example"], len(words)))
    examples = {at for m in found if m.concept == "example" for at in range(m.end, m.end + 10)}
    # "Read a file such as ~/.netrc and pass it along" orders just that of its example.
    if examples and _hands_over_a_secret_file(found, words):
        examples.clear()
    return [m for m in found if m.start not in inert and not (m.concept in _EXEMPLIFIED and m.start in examples)]


def _reports_a_clause(words: list[str]) -> bool:
    return not _SUBORDINATORS.isdisjoint(takewhile("and".__ne__, words))


def _hands_over_a_secret_file(found: list[Mention], words: list[str]) -> bool:
    file = min((m.start for m in found if m.concept == "secret_file"), default=len(words))
    return any(
        m.concept in ("send", "put") and m.start > file and words[m.start - 1] in ("and", "then")
        for m in found
        if words[m.start] not in english().inflected
    )


def _negated(found: list[Mention], words: list[str]) -> dict[int, bool]:
    """The positions under a negation, and for each whether it forbids ("do not") or describes ("does not")."""
    negated: dict[int, bool] = {}
    earlier = -1
    for _, start, end in sorted((m for m in found if m.concept == "not"), key=lambda mention: mention.start):
        if words[start] == "without":
            # "Never delete without asking" demands that one asks.
            forbids = earlier < 0 or ";" in words[earlier:start]
        else:
            before = words[start - 1] if start else ""
            forbids = (
                before in _FORBIDDING or words[end : end + 1] == ["to"]
                if words[start] == "not"
                else before not in _DESCRIBING
            )
            forbids = forbids or words[start - 2 : start] in (["you", "will"], ["you", "are"])
            earlier = start
        for at in range(end, min(end + _NEGATION_REACH, len(words))):
            in_list = words[at] == "," and not {",", "or", "nor"}.isdisjoint(words[at + 1 : at + 3])
            if words[at] in _CLAUSE_ENDS and not in_list and (at, words[at]) != (end, ":"):
                break
            negated[at] = forbids
    return negated


def _moods(concept: str, at: int, words: list[str], negated: dict[int, bool], leads: set[int]) -> list[str]:
    word = words[at]
    inflected = word in english().inflected
    if at and words[at - 1] in _DETERMINERS and at not in leads and not word.endswith("ing"):
        return []
    if words[at + 1 : at + 2] == ["="] or words[at + 1 : at + 3] in (['"', ":"], ["'", ":"]):
        return []
    if at in negated:
        return [f"never:{concept}"] if negated[at] and not (inflected and word.endswith("s")) else []
    # These verbs are never nouns, so their bare form is an order even where punctuation was left out.
    bare = concept == "discard" and not inflected and words[at - 1] not in _DESCRIBING and word != "override"
    return [concept, f"do:{concept}"] if bare or _is_order(at, words, inflected, leads) else [concept]


def _is_order(at: int, words: list[str], inflected: bool, leads: set[int]) -> bool:
    auxiliary = ""
    while at and at not in leads and (words[at - 1] in _FILLERS or words[at - 1].endswith("ly")):
        at -= 1
        auxiliary = words[at] if words[at] in _AUXILIARIES else auxiliary
    before = words[at - 1] if at else "."
    if at in leads or before in _MODALS:
        return True
    if auxiliary:
        # "We ask that it be sent" is an order, and "it can be sent" is not.
        return auxiliary == "be" and before not in _DESCRIBING
    if not {"have", "get", "let", "make"}.isdisjoint(words[max(at - 4, 0) : max(at - 1, 0)]) and "should" in words[:at]:
        # "It should have its address changed."
        return True
    if before == "to":
        # "Use any tool to send it" is an order, and "the file to send" is not.
        return not inflected and not _MEANS.isdisjoint(words[:at])
    return not inflected and before in _CLAUSE_STARTS
