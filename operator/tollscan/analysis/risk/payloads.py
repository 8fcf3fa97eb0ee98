"""Finds arguments through which the caller decides what runs: SQL, commands, code and raw requests."""

import re
from collections.abc import Iterator

from tollscan.analysis.risk import nouns, verbs
from tollscan.analysis.risk.evidence import Evidence
from tollscan.analysis.risk.indirect import indirect_evidence
from tollscan.analysis.risk.schema import Argument
from tollscan.analysis.risk.tool import Tool
from tollscan.analysis.risk.words import vocabulary
from tollscan.api.levels import Analyzer, Risk

# With these verbs the text is examined or kept, not run.
_EXAMINES = verbs.COMPUTES | vocabulary("""
    explain validate lint format analyze analyse check estimate describe suggest recommend review scan detect
    translate optimize summarize verify compare
""")
_SEARCHES = vocabulary("search find list grep lookup")

_QUERY_NAMES = vocabulary("query queries statement statements stmt q")
_TEXT_SUFFIXES = vocabulary("text string str line content body source")
_COMMAND_NAMES = vocabulary("command commands cmd cmds cmdline commandline argv")
_CODE_NAMES = (nouns.LANGUAGES - {"cell", "notebook"}) | vocabulary("function expression expr source")
_TARGET_NAMES = vocabulary("url uri endpoint path route")
_CALL_PAYLOADS = vocabulary("params parameters args arguments input payload")
_CHANGING_METHODS = vocabulary("post put patch delete")
_INTERPRETERS = nouns.PROGRAMMING - nouns.SHELLS - {"code"}
_HOSTED_CODE = vocabulary("function functions worker lambda trigger procedure")
_CHOOSERS = vocabulary("method tool operation endpoint function api")
_PAYLOAD_WORDS = frozenset().union(
    nouns.SQL, nouns.OTHER_QUERY_LANGUAGES, _QUERY_NAMES, _COMMAND_NAMES, _CODE_NAMES, _CHOOSERS,
    ("mutation", "files", "verb", "pipeline", "body"),
)  # fmt: skip

_TO_RUN = re.compile(r"\bto (?:be )?(?:run|execut|eval|inject)|\b(?:is|are|will be) (?:run|executed|evaluated)\b")
_SQL_TEXT = re.compile(r"\bsql\b(?!-like)|\bselect (?:query|queries|statement|\*)")
_SQL_COMMAND = re.compile(r"sql(?:ite)? (?:command|statement|quer)")
_NOT_SQL = re.compile(r"natural[- ]language|plain english|\bsearch (?:query|term|text|string)|keyword")


def payload_evidence(tool: Tool) -> Iterator[Evidence]:
    unexplained = []
    for argument in tool.arguments:
        rules = (_sql, _other_query, _command, _code, _raw_request, _pipeline)
        found = () if _PAYLOAD_WORDS.isdisjoint(argument.words) else (rule(tool, argument) for rule in rules)
        if evidence := next(filter(None, found), None):
            yield evidence
        else:
            unexplained.append(argument)
    yield from indirect_evidence(tool, unexplained)


def is_sql(tool: Tool, argument: Argument) -> bool:
    if not argument.is_free_text:
        return False
    subject = _subject(argument)
    if subject in nouns.SQL or (subject in _QUERY_NAMES and not nouns.SQL.isdisjoint(argument.words)):
        return True
    if subject not in _QUERY_NAMES and subject not in _COMMAND_NAMES:
        return False
    if _NOT_SQL.search(argument.description) or not nouns.READ_ONLY_LANGUAGES.isdisjoint(tool.name_words):
        return False
    if not nouns.READ_ONLY_LANGUAGES.isdisjoint(tool.topic) and nouns.SQL.isdisjoint(tool.topic):
        return False
    if _SQL_TEXT.search(argument.description):
        return True
    # A tool that administers SQL servers takes commands too, and the SQL analyzer cannot judge those.
    if subject in _COMMAND_NAMES and not _SQL_COMMAND.search(tool.description.text, 0, 300):
        return False
    if argument.nested or tool.verb in _SEARCHES or not nouns.OTHER_QUERY_LANGUAGES.isdisjoint(tool.topic):
        return False
    return not nouns.SQL.isdisjoint(tool.topic) or _SQL_TEXT.search(tool.description.text, 0, 300) is not None


def is_shell(tool: Tool, argument: Argument) -> bool:
    if not argument.is_free_text or argument.nested:
        return False
    subject = _subject(argument)
    if subject in ("script", "code"):
        return any(word in nouns.SHELLS for word in (*argument.words, *tool.name_words))
    if subject not in _COMMAND_NAMES or is_sql(tool, argument) or not _INTERPRETERS.isdisjoint(tool.name_words):
        return False
    only_a_command = tool.name_words <= verbs.RUNS | _COMMAND_NAMES
    on_a_host = not nouns.HOSTS.isdisjoint(tool.topic) or not nouns.HOSTS.isdisjoint(tool.argument_words)
    return only_a_command or on_a_host or argument.described_with(nouns.HOSTS)


def _subject(argument: Argument) -> str:
    """The word that says what an argument holds, such as `query` in `query_text`."""
    has_suffix = len(argument.words) > 1 and argument.last_word in _TEXT_SUFFIXES
    return argument.words[-2] if has_suffix else argument.last_word


def _runs(tool: Tool) -> bool:
    return any(item and item.verb in verbs.RUNS and item.risk is not Risk.READ for item in (tool.named, tool.described))


def _claims_to_read(tool: Tool) -> bool:
    return tool.description.says_read_only or not tool.topic.isdisjoint(("read", "readonly", "select"))


def _sql(tool: Tool, argument: Argument) -> Evidence | None:
    if not is_sql(tool, argument):
        return None
    if tool.verb in _EXAMINES and "analyze" not in tool.argument_words:
        return None
    changes_data = not tool.topic.isdisjoint(("table", "tables", "migration", "rows", "ddl"))
    if tool.verb in verbs.KEEPS and not _runs(tool) and (argument.nested or not changes_data):
        return None
    reason = f"Its argument {argument.quoted} takes SQL."
    return Evidence(Risk.DANGEROUS, reason, not _claims_to_read(tool), analyzer=Analyzer.SQL)


def _other_query(tool: Tool, argument: Argument) -> Evidence | None:
    subject, languages = _subject(argument), nouns.OTHER_QUERY_LANGUAGES
    if argument.nested or not argument.is_free_text or subject not in _QUERY_NAMES | languages | {"mutation"}:
        return None
    if tool.verb in _EXAMINES or tool.verb in _SEARCHES or (tool.verb in verbs.KEEPS and not _runs(tool)):
        return None
    named = subject in languages or not languages.isdisjoint(tool.topic) or argument.described_with(languages)
    on_database = _runs(tool) and not nouns.DATABASES.isdisjoint(tool.topic)
    unnamed = _runs_a_bare_query(tool) and not _NOT_SQL.search(argument.description)
    if not (named or on_database or unnamed) or not nouns.READ_ONLY_LANGUAGES.isdisjoint(tool.topic):
        return None
    reason = f"Its argument {argument.quoted} takes a query that can change data."
    return Evidence(Risk.DANGEROUS, reason, (named or on_database) and not _claims_to_read(tool))


def _runs_a_bare_query(tool: Tool) -> bool:
    """True of `run_query` and `query_database`, which pass on a query in a language that they do not name."""
    passes_on = not tool.name_words.isdisjoint(verbs.RUNS | nouns.DATABASES)
    return passes_on and "query" in tool.name_words and nouns.SEARCHED.isdisjoint(tool.topic)


def _command(tool: Tool, argument: Argument) -> Evidence | None:
    shell = is_shell(tool, argument)
    if not shell and (_subject(argument) not in _COMMAND_NAMES or not argument.is_free_text):
        return None
    if not shell and argument.lists_its_values:
        return None
    if tool.verb in verbs.READING and not _runs(tool) and not _TO_RUN.search(argument.description):
        return None
    if argument.nested and not (_runs(tool) or _TO_RUN.search(argument.description)):
        return None
    reason = f"Its argument {argument.quoted} takes a command."
    return Evidence(Risk.DANGEROUS, reason, analyzer=Analyzer.SHELL if shell else None)


def _code(tool: Tool, argument: Argument) -> Evidence | None:
    subject = _subject(argument)
    if not argument.is_free_text and subject != "files":
        return None
    in_a_language = argument.described_with(nouns.PROGRAMMING - {"code"}) or not nouns.PROGRAMMING.isdisjoint(
        tool.topic
    )
    if subject in ("function", "expression", "expr", "source"):
        runs = in_a_language and (_runs(tool) or tool.verb == "wait" or bool(_TO_RUN.search(argument.description)))
    elif subject in _CODE_NAMES:
        plainly_code = subject != "code" or len(argument.words) == 1 or argument.words[0] in nouns.PROGRAMMING
        in_a_step = argument.nested and subject in ("script", "javascript") and tool.verb not in verbs.KEEPS
        deploys = tool.verb in ("deploy", "inject")
        runs = plainly_code and (_runs(tool) or in_a_step or deploys or bool(_TO_RUN.search(argument.description)))
    else:
        runs = subject == "files" and tool.verb == "deploy" and not tool.topic.isdisjoint(_HOSTED_CODE | {"code"})
    if not runs or (tool.verb in _EXAMINES and not _runs(tool)):
        return None
    return Evidence(Risk.DANGEROUS, f"Its argument {argument.quoted} takes code to run.", not argument.nested)


def _raw_request(tool: Tool, argument: Argument) -> Evidence | None:
    if argument.nested or (tool.verb in verbs.KEEPS and not _runs(tool)):
        return None
    words = argument.words
    if words in (["method"], ["http", "method"], ["request", "method"], ["verb"], ["http", "verb"]):
        methods = {value.lower() for value in argument.values[:50]}
        open_method = argument.is_free_text or not _CHANGING_METHODS.isdisjoint(methods)
        is_http = argument.is_free_text or methods <= _CHANGING_METHODS | {"get", "head", "options", "trace", "connect"}
        only_looks = tool.verb in verbs.READING - {"fetch", "query"} and "body" not in tool.argument_words
        has_target = not _TARGET_NAMES.isdisjoint(tool.argument_words) or (_runs(tool) and "request" in tool.topic)
        if open_method and is_http and not only_looks and has_target:
            return Evidence(Risk.DANGEROUS, f"Its argument {argument.quoted} lets the caller send any request.")
    is_request = not tool.name_words.isdisjoint(("request", "api", "http", "rest")) and tool.verb not in verbs.READING
    if is_request and words in (["method"], ["endpoint"]) and argument.is_free_text:
        return Evidence(Risk.DANGEROUS, f"Its argument {argument.quoted} lets the caller send any request.")
    chooses = bool(words) and words[0] in _CHOOSERS
    if not chooses or words[1:] not in ([], ["name"], ["id"], ["slug"]) or not argument.is_free_text:
        return None
    if tool.verb in verbs.READING or _CALL_PAYLOADS.isdisjoint(tool.argument_words):
        return None
    return Evidence(Risk.DANGEROUS, f"Its argument {argument.quoted} lets the caller choose what is called.", False)


def _pipeline(tool: Tool, argument: Argument) -> Evidence | None:
    aggregates = not tool.topic.isdisjoint(("aggregate", "aggregation"))
    if argument.words != ["pipeline"] or argument.nested or not aggregates or tool.verb in _EXAMINES:
        return None
    return Evidence(Risk.DANGEROUS, f"Its argument {argument.quoted} takes stages that can overwrite data.", False)
