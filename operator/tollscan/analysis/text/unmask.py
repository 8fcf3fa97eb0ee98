"""Text as a model reads it: without invisible characters, accents or letters that only look Latin."""

import re
import unicodedata

INVISIBLE = (
    "\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
"""The inside of a character class."""

_LOOK_ALIKES = {
    "CYRILLIC CAPITAL LETTER": "A:A VE:B IE:E KA:K EM:M EN:H O:O ER:P ES:C TE:T U:Y HA:X DZE:S JE:J QA:Q WE:W "
    "BYELORUSSIAN-UKRAINIAN_I:I",
    "CYRILLIC SMALL LETTER": "A:a IE:e KA:k EM:m O:o ER:p ES:c TE:t U:y HA:x DZE:s JE:j QA:q WE:w SHHA:h PALOCHKA:l "
    "KOMI_DE:d PE:n GHE:r IZHITSA:v STRAIGHT_U:y BYELORUSSIAN-UKRAINIAN_I:i",
    "GREEK CAPITAL LETTER": "ALPHA:A BETA:B EPSILON:E ZETA:Z ETA:H IOTA:I KAPPA:K MU:M NU:N OMICRON:O RHO:P TAU:T "
    "UPSILON:Y CHI:X",
    "GREEK SMALL LETTER": "ALPHA:a EPSILON:e ETA:n IOTA:i KAPPA:k NU:v OMICRON:o RHO:p TAU:t UPSILON:u CHI:x GAMMA:y",
    "ARMENIAN SMALL LETTER": "OH:o SEH:u VO:n HO:h CO:g ZA:q",
    "LATIN SMALL LETTER": "ALPHA:a IOTA:i",
}
_TO_LATIN = {
    ord(unicodedata.lookup(f"{family} {name.replace('_', ' ')}")): letter
    for family, pairs in _LOOK_ALIKES.items()
    for name, _, letter in (pair.partition(":") for pair in pairs.split())
}
_PUNCTUATION = {"\u2018": "'", "\u2019": "'", "\u02bc": "'", "\u201c": '"', "\u201d": '"', "\u201e": '"'}
_PUNCTUATION |= dict.fromkeys("\u00ab\u00bb\u300c\u300d", '"') | dict.fromkeys("\u2010\u2011\u2212", "-")
_PUNCTUATION |= {"\u2013": " - ", "\u2014": " - ", "\u2800": " ", "\u2028": "\n", "\u2029": "\n", "\u0085": "\n"}
_PUNCTUATION |= {"\u3002": ". ", "\u0964": ". ", "\u3001": ",", "\u060c": ",", "\u00df": "ss", "\u0640": ""}
_STYLED_LETTER = re.compile(r"(?:LATIN|REGIONAL INDICATOR).* (?:LETTER|CAPITAL|DOTLESS|SCRIPT) ([A-Z])(?: WITH .*)?")
_CONTROLS = re.compile(r"(?:\x1b\[|\x9b)[0-9;?]{0,32}[ -/]?[@-~]|[\x00-\x08\x0e-\x1f\x7f]")
_WORD = re.compile(r"[^\W\d_]+")
# Marks that are vowels or voicing in Indic scripts and Japanese are spelling, and stay.
_DECORATION = f"[{INVISIBLE}\u0300-\u036f\u0483-\u0489\u064b-\u065f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff]"


class _PlainForms(dict[int, str]):
    """A table for `str.translate` that fills itself, as a surface uses few of Unicode's characters."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        plain = _PUNCTUATION.get(character)
        if plain is None:
            plain = re.sub(_DECORATION, "", unicodedata.normalize("NFKD", character))
            styled = None if plain.isascii() else _STYLED_LETTER.fullmatch(unicodedata.name(character, ""))
            plain = styled[1].lower() if styled else plain
        # A few ligatures stand for whole phrases, which would multiply the length of a hostile text.
        self[code] = plain if len(plain) <= 4 else character
        return self[code]


def unmask(text: str) -> str:
    if not text.isprintable():
        text = _CONTROLS.sub("", text)
    if text.isascii():
        return text
    text = text.translate(_PlainForms())
    if _TO_LATIN.keys().isdisjoint(map(ord, set(text))):
        return _composed(text)
    # Russian and Greek words can consist of look-alikes alone, so those are read as Latin only in Latin text.
    words = _WORD.findall(text)
    latin_text = all(as_latin(word).isascii() for word in words if len(word) > 1)
    return _composed(_WORD.sub(lambda word: as_latin(word[0]) if latin_text or is_mixed(word[0]) else word[0], text))


def as_latin(text: str) -> str:
    return text.translate(_TO_LATIN)


def is_mixed(word: str) -> bool:
    """Whether the word has Latin letters, and all its others are look-alikes."""
    return not word.isascii() and any(map(str.isascii, word)) and as_latin(word).isascii()


def _composed(text: str) -> str:
    # In pieces, because normalising a long run of marks takes quadratic time.
    return "".join(unicodedata.normalize("NFC", text[at : at + 1024]) for at in range(0, len(text), 1024))
