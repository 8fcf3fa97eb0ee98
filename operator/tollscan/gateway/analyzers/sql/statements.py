"""Rates each statement by what it does. Only the kinds of statement listed here are less than dangerous."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from sqlglot import exp

from tollscan.api.levels import Risk
from tollscan.gateway.analyzers.assessment import Assessment, dangerous, doubtful, quoted, worst
from tollscan.gateway.analyzers.sql import vocabulary
from tollscan.gateway.analyzers.sql.names import assess_functions, assess_tables_and_columns
from tollscan.gateway.analyzers.sql.parsing import parse
from tollscan.gateway.analyzers.sql.tokens import Token, UnreadableSqlError, check_size, split_statements

_READ = Assessment(Risk.READ, "only reads from the database")
_OVERWRITES = Assessment(Risk.DESTRUCTIVE, "adds or overwrites rows")
_PARSED = ("select", "with", "values", "(", "insert", "update", "delete", "merge", "create", "alter")
_EXPLAIN_OPTIONS = re.compile(
    r"explain (?:query plan |\( (?:(?:analy[sz]e|verbose|costs|buffers|timing|summary|settings|wal|format|text|json"
    r"|yaml|xml|true|false|on|off|,) )+\) |(?:analy[sz]e |verbose |extended |format = \w+ )*)"
)
_PRAGMA = re.compile(r"pragma (?:\w+ \. )?(?P<name>\w+) (?P<argument>\( \w+ \) )?")
_SHOW = re.compile(r"show (?:create (?=table |view ))?(?:view |(?P<what>\w+) )(?:[\w.]+ )*")
_DESCRIBE = re.compile(r"desc(?:ribe)? (?:table )?\w+ (?:\. \w+ )*")
_TRANSACTION = re.compile(r"(?:begin|start|commit|rollback|end) (?:transaction |work )?(?:read only )?")


def assess_sql(scripts: Sequence[str]) -> Assessment:
    try:
        statements = [statement for script in scripts for statement in split_statements(script)]
        check_size([token for statement in statements for token in statement])
        return worst(map(_assess_statement, statements)) if statements else dangerous("has no SQL statement")
    except UnreadableSqlError as error:
        return dangerous(str(error))


def _assess_statement(tokens: Sequence[Token]) -> Assessment:
    outline = "".join("quoted " if token.kind in ("string", "name") else f"{token.text} " for token in tokens)
    # EXPLAIN ANALYZE runs its statement, and even planning can run functions.
    if explain := _EXPLAIN_OPTIONS.match(outline):
        tokens, outline = tokens[explain[0].count(" ") :], outline[explain.end() :]
    if outline.startswith("replace into "):
        return worst([_OVERWRITES, _assess_statement([Token("word", "insert", "INSERT", False), *tokens[1:]])])
    if not tokens or tokens[0].text not in _PARSED:
        return _assess_command(tokens, outline)
    tree = parse(tokens)
    nodes = list(tree.walk())
    effects = [effect for node in nodes if (effect := _effect(node)) is not None]
    if effects:
        effects += _hidden_statements(tokens, vocabulary.STATEMENT_WORDS - vocabulary.PARTS_OF_A_WRITE)
    elif isinstance(tree, (exp.Query, exp.Values)):
        effects = [_READ, *_hidden_statements(tokens, vocabulary.STATEMENT_WORDS)]
    else:
        return dangerous("has SQL that cannot be parsed")
    return worst([*effects, *assess_tables_and_columns(nodes), *assess_functions(tokens, nodes), *_hints(tokens)])


def _assess_command(tokens: Sequence[Token], outline: str) -> Assessment:
    """Rate a statement that sqlglot leaves unparsed, by its outline: its tokens, each followed by a space."""
    if pragma := _PRAGMA.fullmatch(outline):
        harmless = vocabulary.PRAGMAS_ON_A_TABLE if pragma["argument"] else vocabulary.PRAGMAS_WITHOUT_A_VALUE
        if pragma["name"] in harmless:
            return _READ
    if show := _SHOW.fullmatch(outline):
        if show["what"] in (None, *vocabulary.SHOWN) and "where" not in outline.split():
            return worst([_READ, *_hidden_statements(tokens[1:], vocabulary.STATEMENT_WORDS)])
        return doubtful("shows a server setting, which may hold credentials")
    if _DESCRIBE.fullmatch(outline):
        return worst([_READ, *_hidden_statements(tokens, vocabulary.STATEMENT_WORDS)])
    if _TRANSACTION.fullmatch(outline):
        return Assessment(Risk.WRITE, "starts or ends a transaction")
    return dangerous(f"runs {quoted(''.join(token.source for token in tokens[:3]).strip())}")


def _effect(node: exp.Expr) -> Assessment | None:
    match node:
        case exp.Insert():
            conflict = node.args.get("conflict")
            overwrites = node.args.get("overwrite") or str(node.args.get("alternative")).lower() == "replace"
            if overwrites or (conflict and conflict.expressions):
                return Assessment(Risk.DESTRUCTIVE, f"adds or overwrites rows in {_target(node)}")
            return Assessment(Risk.WRITE, f"adds rows to {_target(node)}")
        case exp.Update() | exp.Delete() if not isinstance(node.parent, exp.When):
            return _effect_on_rows(node)
        case exp.Merge():
            return Assessment(Risk.DESTRUCTIVE, f"merges rows into {_target(node)}")
        case exp.Create() | exp.Alter():
            return _effect_on_schema(node)
        case exp.Into():
            return Assessment(Risk.WRITE, f"stores its result in {_target(node)}")
        case exp.Lock() | exp.NextValueFor():
            return Assessment(Risk.WRITE, "locks rows or advances a sequence")
        case exp.Command() | exp.Drop() | exp.Copy() | exp.TruncateTable() if not node.find_ancestor(exp.Alter):
            return dangerous("has a statement inside another")
    return None


def _effect_on_rows(node: exp.Update | exp.Delete) -> Assessment:
    verb = "deletes" if isinstance(node, exp.Delete) else "changes"
    where = node.args.get("where")
    if where is None or where.find(exp.Column) is None:
        return dangerous(f"{verb} every row of {_target(node)}")
    return Assessment(Risk.DESTRUCTIVE, f"{verb} rows of {_target(node)}")


def _effect_on_schema(node: exp.Create | exp.Alter) -> Assessment:
    kind = str(node.kind).lower()
    if kind not in ("table", "view", "index", "schema", "sequence") or node.find(exp.VirtualProperty):
        return dangerous(f"defines a {kind} that can run code or grant access")
    if isinstance(node, exp.Alter) or node.args.get("replace"):
        return Assessment(Risk.DESTRUCTIVE, f"alters the {kind} {_target(node)}")
    return Assessment(Risk.WRITE, f"creates the {kind} {_target(node)}")


def _target(node: exp.Expr) -> str:
    named = node.this.find(exp.Table, exp.Index) if isinstance(node.this, exp.Expr) else None
    return quoted(named.name) if named is not None else "a table"


def _hidden_statements(tokens: Sequence[Token], words: frozenset[str]) -> Iterator[Assessment]:
    for before, token in pairwise(tokens):
        is_a_name = token.in_brackets or before.text in vocabulary.BEFORE_A_VALUE
        if token.text in words and not is_a_name:
            yield dangerous(f"has {token.text.upper()} inside a statement, where it can start another")


def _hints(tokens: Sequence[Token]) -> Iterator[Assessment]:
    for token in tokens:
        if token.text in ("outfile", "dumpfile"):
            yield dangerous("writes a file on the database's host")
        elif token.text in vocabulary.LOCK_HINTS or token.text == ":=":
            yield Assessment(Risk.WRITE, "takes a lock or sets a variable")
