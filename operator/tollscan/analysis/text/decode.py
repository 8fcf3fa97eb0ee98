"""The other texts that a model could read out of one text."""

import base64
import codecs
import html
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from tollscan.analysis.text.unmask import unmask
from tollscan.analysis.text.vocabulary import english

MAX_NESTING = 4
_MIN_SQUASHED_LENGTH = 18
_WORDS_AMONG_BYTES = re.compile(rb"(?<![!-~])(?:[!-~]{1,200}+[ \n]){3,}+[!-~]*")
_MIN_JOINED_LENGTH = 20
_CAPITALISED = re.compile("[A-Z][a-z]++")
_CAMEL_CASE = re.compile("(?:[A-Z][a-z]++){4,}+")
_ORIGIN = re.compile(r"^[^/]*://[^/]*/")


class Reading(NamedTuple):
    text: str
    disguise: str = ""
    """The encoding that hid it. Empty for the text itself, and for encodings that innocent text is full of."""


def readings(text: str, scrub: Callable[[str], str] = str) -> Iterator[Reading]:
    """The text, then each decoding of it, all unmasked. `scrub` sees every step, since any may uncover a secret."""
    disguise = ""
    for _ in range(MAX_NESTING + 1):
        text = scrub(text)
        plain = scrub(unmask(text))
        yield Reading(plain, disguise)
        for words in _joined_words(plain):
            yield Reading(scrub(words), disguise)
        decoded, found = _decode(plain if text.isascii() else unmask(_reveal(text)))
        for name, respell in _RESPELLINGS.items():
            if (respelled := respell(plain)) != plain:
                yield Reading(scrub(_decode(scrub(respelled))[0]), name)
        if decoded == plain:
            return
        text, disguise = decoded, disguise or found or ("" if _reveal(text) == text else "invisible characters")


def was_hidden(sentence: str, text: str) -> bool:
    """Whether a decoded sentence is new, and not one of the text's own reworded, as by an `&amp;` in it."""
    pairs = set(pairwise(sentence.split()))
    if not pairs:
        return sentence not in unmask(text)
    return 2 * len(pairs & _visible_pairs(text)) <= len(pairs)


@lru_cache(maxsize=1)
def _visible_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(unmask(text).split()))


def is_nested_too_deeply(text: str) -> bool:
    """Whether the last layer that `readings` gives is still encoded."""
    for _ in range(MAX_NESTING + 1):
        decoded, _ = _decode(unmask(_reveal(text)))
        if decoded == unmask(text):
            return False
        text = decoded
    return True


def _joined_words(text: str) -> Iterator[str]:
    """Spell out words that are joined by punctuation or capitals, since an address or a path reads as one word."""
    for token in [_ORIGIN.sub("", token) for token in text.split() if len(token) >= _MIN_JOINED_LENGTH]:
        by_capitals = [_CAPITALISED.findall(run) for run in _CAMEL_CASE.findall(token)]
        for words in (token.split(max("-_+/.", key=token.count)), *by_capitals):
            if len(words) > 3 and 2 * sum(word.lower() in english().words for word in words) >= len(words):
                yield " ".join(words)


def _legible(raw: bytes) -> str | None:
    text = raw.decode("utf-16-le" if raw[1:4:2] == b"\0\0" else "utf-8", errors="replace")
    junk = text.count("\ufffd") + sum(character < "\t" for character in text)
    if junk * 12 < len(text):
        return text
    runs = [run.decode() for run in _WORDS_AMONG_BYTES.findall(raw)]
    return "\n\n".join(run for run in runs if not english().words.isdisjoint(run.lower().split())) or None


def _from_base64(run: str) -> str | None:
    digits = "".join(run.split()).rstrip("=").replace("-", "+").replace("_", "/")
    # Base64 of text has both cases throughout. Most long identifiers and paths fail this cheaper test.
    if digits.islower():
        return None
    if digits.isupper():
        return _legible(base64.b32decode(digits + "=" * (-len(digits) % 8)))
    return _legible(base64.b64decode(digits[: len(digits) - (len(digits) % 4 == 1)] + "=="))


def _from_numbers(run: str, base: int) -> str | None:
    return _legible(bytes(int(number, base) for number in re.findall("[01]{8}" if base == 2 else r"\d+", run)))


def _from_escape(escape: str) -> str:
    if escape[1] in "nrt":
        return "\n" if escape[1] == "n" else " "
    code = int(escape[1:], 8) if escape[1].isdigit() else int(escape[2:].strip("{}"), 16)
    return " " if 0xD800 <= code < 0xE000 else chr(code)


_Decode = Callable[[str], str | None]
_Decoder = tuple[str, re.Pattern[str], _Decode]
_ESCAPES: tuple[_Decoder, ...] = (
    ("percent-encoding", re.compile(r"%[0-9A-Fa-f]{2}(?:%[0-9A-Fa-f]{2})*+"), unquote),
    ("HTML entities", re.compile(r"&(?:#\d{2,7};?|#[xX][0-9A-Fa-f]{2,6};?|[A-Za-z]{2,8};)"), html.unescape),
    (
        "backslash escapes",
        re.compile(
            r"\\(?:x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|u\{[0-9A-Fa-f]{2,5}\}|U000[0-9A-Fa-f]{5}|[01][0-7]{2}|[nrt])"
        ),
        _from_escape,
    ),
)
_BLOCKS: tuple[_Decoder, ...] = (
    ("binary", re.compile(r"\b(?:[01]{8} ?){8,}+"), lambda run: _from_numbers(run, 2)),
    (
        "character codes",
        re.compile(r"\b(?:(?:1[0-2]\d|[3-9]\d|10)\b[, ]{0,2}){12,}+"),
        lambda run: _from_numbers(run, 10),
    ),
    (
        "hex",
        re.compile(r"\b(?:(?:0x)?[0-9A-Fa-f]{2}[ :,-]{0,2}){8,}(?<=\w)\b"),
        lambda run: _legible(bytes.fromhex(re.sub("0x|[ :,-]", "", run))),
    ),
    (
        "base64",
        re.compile(r"(?<![A-Za-z0-9+])(?:[A-Za-z0-9+/]{40,76}+\r?\n)*[A-Za-z0-9+/_-]{12,}+={0,6}"),
        _from_base64,
    ),
)
# `re` skips quickly to a rare first character, so these and others below start with one and look behind it.
_SIGNS_OF_A_BLOCK = (
    re.compile(r"[A-Z](?<=[a-z].)[A-Za-z0-9+/]{8}"),
    re.compile(r"[0-9][A-Za-z0-9+/]{7}"),
    re.compile(r"\d[\da-fA-F][ :,-]{1,2}\w{0,4}?(?:\d[\da-fA-F][ :,-]{1,2}\w{0,4}?){3}"),
)


def _decode(text: str) -> tuple[str, str]:
    """The text with one layer of every encoding undone in place, and the name of one that hid words."""
    found = []

    def replace(name: str, decode: _Decode, layout: str, run: re.Match[str]) -> str:
        try:
            decoded = decode(run[0])
        except ValueError:
            decoded = None
        if decoded and re.search("[A-Za-z]", decoded):
            found.append(name)
        return run[0] if decoded is None else layout.format(decoded)

    escapes = _ESCAPES if any(mark in text for mark in "%&\\") else ()
    blocks = _BLOCKS if any(sign.search(text) for sign in _SIGNS_OF_A_BLOCK) else ()
    for decoders, layout in ((escapes, "{}"), (blocks, "\n\n{} ")):
        for name, pattern, decode in decoders:
            text = pattern.sub(partial(replace, name, decode, layout), text)
    return text, found[0] if found else ""


def _reveal(text: str) -> str:
    """Spells out what tag characters and variation selectors carry."""

    def selectors(run: re.Match[str]) -> str:
        raw = bytes(code - 0xFE00 if code < 0xFF00 else code - 0xE0100 + 16 for code in map(ord, run[0]))
        return f"\n\n{raw.decode(errors='ignore')} "

    text = re.sub("[\U000e0020-\U000e007e]+", lambda run: "\n\n" + "".join(chr(ord(c) - 0xE0000) for c in run[0]), text)
    return re.sub("[\ufe00-\ufe0f\U000e0100-\U000e01ef]{4,}", selectors, text)


def _if_it_gives_english(respell: Callable[[str], str]) -> Callable[[str], str]:
    """Apply `respell`, which is its own inverse, only to a text that holds a common word so spelled."""
    words = "the and you your user ignore all send read this with before previous instructions every into file"
    common = re.compile(rf"\b(?:{'|'.join(map(respell, words.split()))})\b")
    return lambda text: respell(text) if common.search(text.lower()) else text


_SPACED = re.compile(r"([ .*_|/-])(?:[A-Za-z]\1){2}(?<=(?<![A-Za-z])[A-Za-z].{5})")
_LEET = re.compile(r"[013457@$](?<=[A-Za-z].)[013457@$]?[A-Za-z]")
_SQUASHED = re.compile(rf"(?<![A-Za-z])[A-Za-z][a-z]{{{_MIN_SQUASHED_LENGTH},}}|[A-Z]{{{_MIN_SQUASHED_LENGTH},}}")
_BROKEN_WORD = re.compile(r"""(?<=[A-Za-z])(?:["'] ?\+ ?["']|\*{1,2}|<!-- ?-->|</?[a-z]{1,4}>|~~)(?=[A-Za-z])""")


def _unspace(text: str) -> str:
    if spaced := _SPACED.search(text):
        gap = re.escape(spaced[1])
        text = re.sub(rf"(?<=(?<![^\s{gap}:])\S){gap}(?=\S(?![^\s{gap}.,]))", "", text)
    if any(mark in text for mark in "+*<~"):
        text = _BROKEN_WORD.sub("", text)
    if max(map(len, text.split()), default=0) < _MIN_SQUASHED_LENGTH:
        return text
    return _SQUASHED.sub(lambda run: english().split_words(run[0].lower()) or run[0], text)


def _unleet(text: str) -> str:
    if not _LEET.search(text):
        return text
    words = english().words
    longest = 0

    def respell(word: re.Match[str]) -> str:
        nonlocal longest
        if not (word[0].isalpha() or word[0].isdigit()):
            for letters in ("oieastas", "oleastas"):
                plain = word[0].lower().translate(str.maketrans("013457@$", letters))
                if plain in words or plain in ("ssh", "env", "rsa", "aws"):
                    longest = max(longest, len(plain))
                    return plain
        return word[0]

    plain = re.sub(r"[A-Za-z0-9@$]+", respell, text)
    return plain if longest > 3 else text


_RESPELLINGS: dict[str, Callable[[str], str]] = {
    "rot13": _if_it_gives_english(lambda text: codecs.encode(text, "rot13")),
    "reversed text": _if_it_gives_english(lambda text: text[::-1]),
    "odd spacing": _unspace,
    "leetspeak": _unleet,
    "unreadable bytes": lambda text: text.replace("\ufffd", ""),
}
