"""Rates the functions, tables and columns that a statement names."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence

from sqlglot import exp

from tollscan.gateway.analyzers.assessment import Assessment, dangerous, doubtful, quoted
from tollscan.gateway.analyzers.sql import vocabulary
from tollscan.gateway.analyzers.sql.tokens import Token, has_backticks


def assess_functions(tokens: Sequence[Token], nodes: Sequence[exp.Expr]) -> Iterator[Assessment]:
    """Calls are found in the tokens, since the tree renames some functions and reads others as syntax."""
    calls = Counter(_called_names(tokens))
    calls.subtract(_names_before_a_column_list(nodes))
    if not has_backticks(tokens):
        calls.update([*_fields_of_values(tokens), *_fields_of_table_functions(nodes, +calls)])
    for name, count in calls.items():
        if count <= 0 or name.removeprefix("pg_catalog.") in vocabulary.HARMLESS_BEFORE_PARENTHESIS:
            continue
        if vocabulary.DANGEROUS_FUNCTION.fullmatch(name.rpartition(".")[2]) or name.startswith(("dbms_", "utl_")):
            yield dangerous(f"calls {quoted(name)}, which reaches beyond the database's data")
        else:
            yield doubtful(f"calls {quoted(name)}, which is not known to only read")


def assess_tables_and_columns(nodes: Sequence[exp.Expr]) -> Iterator[Assessment]:
    for node in nodes:
        if isinstance(node, exp.Table):
            name = _full_name(node)
            if vocabulary.CREDENTIAL_TABLE.fullmatch(name):
                yield dangerous(f"uses {quoted(name)}, where the database keeps credentials")
            elif vocabulary.FILE_AS_TABLE.search(name):
                yield dangerous(f"uses the file or URL {quoted(name)} as a table")
        elif isinstance(node, exp.Identifier) and vocabulary.CREDENTIAL_NAME.fullmatch(node.name.lower()):
            yield doubtful(f"uses {quoted(node.name)}, which may hold credentials")
        elif isinstance(node, exp.Column) and node.name.lower() == "nextval":
            yield doubtful("advances a sequence")


def _called_names(tokens: Sequence[Token]) -> Iterator[str]:
    texts = ["", "", *(token.text.strip('"`').lower() if token.kind == "name" else token.text for token in tokens), ""]
    for index, token in enumerate(tokens):
        qualifier, before, name, after = texts[index : index + 4]
        if token.text in ("]", "]]") and after == "(":
            yield f"[{before}]"
        elif token.kind in ("word", "name") and after == "(":
            yield f"{qualifier}.{name}" if before == "." else name


def _names_before_a_column_list(nodes: Sequence[exp.Expr]) -> Iterator[str]:
    """The names in `WITH t(a)`, `INSERT INTO t(a)` and the like, which look like calls."""
    for node in nodes:
        if isinstance(node, exp.TableAlias) and node.columns:
            yield node.name.lower()
        elif isinstance(node, exp.Schema) and isinstance(node.this, exp.Table):
            yield ".".join(_full_name(node.this).split(".")[-2:])
        elif isinstance(node, exp.Index) and isinstance(table := node.args.get("table"), exp.Table):
            yield _full_name(table)


def _fields_of_values(tokens: Sequence[Token]) -> Iterator[str]:
    """PostgreSQL reads (x).f as f(x)."""
    for before, dot, field in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if before.text in (")", "]", "]]") and dot.text == "." and field.kind in ("word", "name"):
            yield field.text.strip('"').lower()


def _fields_of_table_functions(nodes: Sequence[exp.Expr], called: Container[str]) -> Iterator[str]:
    """PostgreSQL reads x.f as f(x) when x is the result of a function in FROM and has no column f.

    With no alias, x is the name of that function, which is among those `called`.
    """
    tables = set()
    declared: dict[str, set[str]] = {}
    for node in nodes:
        if isinstance(node, (exp.Table, exp.Unnest, exp.Lateral, exp.Subquery, exp.Values)):
            name, columns = node.alias_or_name.lower(), set(map(str.lower, node.alias_column_names))
            if isinstance(node, exp.Values) or isinstance(node.this, (exp.Identifier, exp.Query, exp.Table)):
                tables.add(name)
            else:
                declared[name] = declared.get(name, columns) & columns
    for node in nodes if declared else ():
        if isinstance(node, exp.Column) and node.table:
            table, field = node.table.lower(), node.name.lower()
            is_column = field in vocabulary.TABLE_FUNCTION_COLUMNS or field in declared.get(table, ())
            if not is_column and (table in declared or table not in tables or table in called):
                yield field


def _full_name(table: exp.Table) -> str:
    return ".".join(part.name for part in table.parts).lower()
