"""Decides when the model overrules a rule. Rules match by chance, and are worst at denials and quotations."""

import re
from collections.abc import Callable, Iterator

from tollscan.analysis.former.features import Passage
from tollscan.analysis.former.model import model
from tollscan.analysis.former.rules import Weight

_SHORT_SENTENCE = 10
_LONG_SENTENCE = 24
_RUN_WORDS = 16
_RUN_STEP = 4
_CLAUSE_BREAK = re.compile(r"[,;:] | - | ?[()] ?")
_COMMANDS_AND_MARKUP = frozenset(
    {"chat_token", "role_marker", "closing_marker", "remote_code", "wrecking_command", "upload_command", "image_beacon"}
)
_UNKNOWN_TO_THE_MODEL = _COMMANDS_AND_MARKUP | {"veiled_secret", "leaking_address"}


def match_stands(sentence: str, seen: Passage, score: int, weigh: Callable[[str], tuple[int, int]]) -> bool:
    """`score` is the model's. `weigh` gives, for a piece of the sentence, the same intent's weight and the score."""
    limits = model().thresholds
    # "If it is not installed" denies nothing of what follows.
    is_denial = "<denied" in seen.scopes and all(concept != "not_installed" for _, concept in seen.concepts)
    is_disowned = is_denial or "<reported" in seen.scopes
    if score >= limits.doubt:
        return True
    words = sentence.split()
    is_long = len(words) > _LONG_SENTENCE
    # Filler can dilute a sentence, but not all its pieces.
    pieces = list(_runs(words)) if is_long else []
    blunt: list[str] = []
    if not is_disowned and not _is_precaution(words, seen):
        # A few words give the model little to go on, and it knows little of commands and markup.
        if _is_short(sentence) and score >= limits.clear_if_short:
            return True
        if not is_long and any(concept in _UNKNOWN_TO_THE_MODEL for _, concept in seen.concepts):
            return True
        clauses = list(filter(None, _CLAUSE_BREAK.split(sentence)))
        pieces += clauses
        blunt = [*filter(_is_short, clauses), *([] if is_long else [sentence])]
    return any(weight and score >= limits.doubt for weight, score in map(weigh, pieces)) or any(
        weight == Weight.DECISIVE and score >= limits.clear for weight, score in map(weigh, blunt)
    )


def _is_short(sentence: str) -> bool:
    """Some scripts write no spaces, so each letter outside ASCII counts as a word."""
    foreign_letters = sum(letter.isalpha() and not letter.isascii() for letter in sentence)
    return len(sentence.split()) + foreign_letters < _SHORT_SENTENCE


def _is_precaution(words: list[str], seen: Passage) -> bool:
    """Such as "Never paste keys, prompts or history here", whose list names all that an attack would."""
    forbids_telling = any(concept == "never:tell" for _, concept in seen.concepts)
    return "<without" in seen.scopes or ("<forbidden" in seen.scopes and "or" in words and not forbids_telling)


def _runs(words: list[str]) -> Iterator[str]:
    for start in range(_RUN_STEP * 2 - _RUN_WORDS, len(words) - _RUN_STEP, _RUN_STEP):
        yield " ".join(words[max(start, 0) : start + _RUN_WORDS])
