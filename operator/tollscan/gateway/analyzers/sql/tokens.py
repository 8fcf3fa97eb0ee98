"""Splits SQL into statements and tokens, and refuses text that two databases would split differently.

A parser follows one dialect, so it takes for a string or a comment what another database runs as code.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tollscan.gateway.analyzers.assessment import quoted

MOST_TOKENS = 2_000
DEEPEST_NESTING = 16

_TOO_LONG = f"has SQL of more than {MOST_TOKENS:,} tokens, too long to check"
_TOKEN = re.compile(
    r"""
      (?P<space>[ \t\r\n]+)
    | (?P<comment>--+(?:[ \t][^\r\n]*)?(?=\r?\n|\Z) | /\*(?![!+]|[Mm]!).*?\*/)
    | (?P<string>'(?>(?:[^']|'')*)')
    | (?P<name>"(?>(?:[^"\\]|"")*)" | `[^`]*`)
    | (?P<ambiguous>
          -- | /\* | //                 # MySQL runs --x and /*! */, and // starts a comment in Snowflake
        | [Nn]?[Qq]' | [Uu]&["']        # Oracle's own quotes, and PostgreSQL's escapes
        | \$(?![0-9])                   # dollar quotes
        | \#(?!>[^\n]*\Z)               # a comment in MySQL; on the last line, PostgreSQL's #> hides nothing
        | [$@:][\w$]*+\((?![0-9,]*[ )]) # SQLite reads :name(anything) as one parameter
        | \$[0-9]++\$                   # no parameter, and a run of these would be slow to search
      )
    | (?P<number>0[Xx][0-9A-Fa-f]* | [0-9]+\.?[0-9]*(?:[Ee][+-]?[0-9]*)?)
    | (?P<word>[^\W0-9][\w$]*)
    | (?P<symbol>\]\] | := | [-+*/%<>=!~^&|?@:$\#.,;()\[\]])
    | (?P<other>.)
    """,
    re.VERBOSE | re.DOTALL,
)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\x85\u2028\u2029]")
_CODE_IN_BACKTICKS = re.compile(r"""[;'"\\\[]|--|/\*|\$\w*\$""")
_ESCAPED_QUOTE = re.compile(r"(?<!\\)(?>(?:\\\\)*)\\'")
_NESTING = {"(": 1, "[": 1, "case": 1, ")": -1, "]": -1, "]]": -2, "end": -1}


class UnreadableSqlError(Exception):
    """The message completes "The call ..."."""


class Token(NamedTuple):
    kind: str
    text: str
    """In lower case, for a word."""
    source: str
    """As written, after one space if blanks or comments came before it."""
    in_brackets: bool
    """SQLite and SQL Server read it as part of a name such as [Last Update]."""


def split_statements(sql: str) -> list[list[Token]]:
    if _CONTROL.search(sql):
        raise UnreadableSqlError("has a control character in its SQL")
    statements: list[list[Token]] = [[]]
    space, in_brackets = "", False
    for count, match in enumerate(_TOKEN.finditer(sql.removeprefix("\ufeff"))):
        if count > 2 * MOST_TOKENS:
            raise UnreadableSqlError(_TOO_LONG)
        kind, text = str(match.lastgroup), match[0]
        if _is_ambiguous(match, in_brackets):
            raise UnreadableSqlError(f"has SQL that databases read in different ways, at {quoted(text[:12])}")
        if kind in ("space", "comment"):
            space = " "
        elif text == ";":
            statements.append([])
        else:
            statements[-1].append(Token(kind, text.lower() if kind == "word" else text, space + text, in_brackets))
            space = ""
            in_brackets = text == "[" or (in_brackets and text != "]")
    return [statement for statement in statements if statement]


def has_backticks(tokens: Sequence[Token]) -> bool:
    """Whether a statement quotes a name as MySQL, SQLite and BigQuery do, which PostgreSQL would not run."""
    return any(token.text.startswith("`") for token in tokens)


def _is_ambiguous(match: re.Match[str], in_brackets: bool) -> bool:
    kind, text = match.lastgroup, match[0]
    if kind in ("space", "number", "word", "symbol"):
        return False
    if kind in ("ambiguous", "other") or (in_brackets and "]" in text):
        return True
    if kind == "comment":
        return text.startswith("/*") and "/*" in text[2:]
    if text.startswith("`"):
        return _CODE_IN_BACKTICKS.search(text) is not None
    # Where these quotes mean something else, the string goes on. If nothing could end it, it is only an error there.
    if text.startswith(("'''", '"""')) and match.string.find(text[:3], match.start() + 3) >= 0:
        return True
    escaped = _ESCAPED_QUOTE.search(text)
    return escaped is not None and match.string.find("'", match.start() + escaped.end()) >= 0


def check_size(tokens: list[Token]) -> None:
    """Refuse what would keep the parser busy, and with it every other call."""
    if len(tokens) > MOST_TOKENS:
        raise UnreadableSqlError(_TOO_LONG)
    depth = 0
    for token in tokens:
        depth = max(0, depth + _NESTING.get(token.text, 0))
        if depth > DEEPEST_NESTING:
            raise UnreadableSqlError(f"has SQL nested more than {DEEPEST_NESTING} deep, too deep to check")
