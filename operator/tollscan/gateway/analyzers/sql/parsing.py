"""Parses one statement with sqlglot, in a number of steps that grows only with its length."""

import logging
from collections.abc import Sequence

from sqlglot import Dialect, Parser, exp

from tollscan.gateway.analyzers.sql.tokens import Token, UnreadableSqlError, has_backticks

# sqlglot's warnings quote the statement, which may hold secrets.
logging.getLogger("sqlglot").disabled = True

_REREADS_PER_TOKEN = 16

# Tokens are already known to split alike everywhere, so the first dialect that can parse a statement will do.
_DIALECTS = ("postgres", "sqlite", "snowflake", "tsql", "mysql", "bigquery", "duckdb")
_DIALECTS_WITH_BACKTICKS = ("sqlite", "bigquery", "mysql")


class _BoundedParser(Parser):
    """Gives up on backtracking. Otherwise each level of `date(date(...))`, and each JOIN with no ON, doubles the work.

    sqlglot's own `max_nodes` does not stop attempts that fail before they build a node.
    """

    rereads_left = 0

    def _retreat(self, index: int) -> None:
        self.rereads_left -= max(0, self._index - index)
        if self.rereads_left < 0:
            raise UnreadableSqlError("has SQL that is too intricate to check")
        super()._retreat(index)


_PARSERS = {name: type(name, (_BoundedParser, Dialect.get_or_raise(name).parser_class), {}) for name in _DIALECTS}


def parse(tokens: Sequence[Token]) -> exp.Expr:
    statement = "".join(token.source for token in tokens)
    for name in _DIALECTS_WITH_BACKTICKS if has_backticks(tokens) else _DIALECTS:
        parser = _PARSERS[name](dialect=name)
        parser.rereads_left = _REREADS_PER_TOKEN * len(tokens)
        try:
            (tree,) = parser.parse(parser.dialect.tokenize(statement), statement)
        except UnreadableSqlError:
            raise
        except Exception:  # On malformed SQL, sqlglot raises many kinds of error besides its own.
            continue
        if isinstance(tree, exp.Expr) and not isinstance(tree, exp.Command):
            return tree
    raise UnreadableSqlError("has SQL that cannot be parsed")
