"""Reads what a description says the tool does, leaving out what it denies or says of other tools."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise, takewhile

from tollscan.analysis.risk import nouns, verbs
from tollscan.analysis.risk.evidence import Evidence, worst
from tollscan.analysis.risk.foreign import foreign_evidence
from tollscan.analysis.risk.phrases import rate_phrase
from tollscan.analysis.risk.words import base_form, plain, vocabulary
from tollscan.api.levels import Risk

_LONGEST = 4000
_SENTENCES_THAT_MAY_LEAD = 6

_TAG = re.compile(r"\[[^\[\]\n]{0,60}\]|</?[a-z_]{1,30}>|\([^()]{0,200}\)")
_SENTENCE_END = re.compile(r"[.!?;](?=\s|$)|[:|\u2013\u2014]| - |\n(?=\s{0,20}[^a-z\s])|\n\n")
# An identifier stays whole, so that a mention of `delete_item` is not the verb `delete`.
_TOKEN = re.compile(r"[a-z0-9]+(?:[_'\-][a-z0-9]+)*|[,/&]")

_PREAMBLE = vocabulary("""
    this the a an tool function method endpoint command operation skill agent it you use used call to will can may is
    allows allow lets let enables helps help us users user for that which also then first bulk batch please simple
    and able be ability i
""")
_JOINERS = vocabulary(", / & and or then")
_BEFORE_A_VERB = vocabulary("to for that which can will by")
_NEGATIONS = vocabulary("not never no without cannot can't don't doesn't won't nothing neither nor instead")
_ABOUT_OTHERS = vocabulary("before after when if whether use see prefer unlike how who")
_CLAUSE_ENDS = _NEGATIONS | _ABOUT_OTHERS | vocabulary("to that which including like can may")
_DETERMINERS = vocabulary("a an the all any it them its their each every one this your")
_AFTER_A_SUBJECT = vocabulary("of for in on by from to with at")
_NOT_VERBS = _PREAMBLE | _AFTER_A_SUBJECT | _ABOUT_OTHERS | nouns.INFORMATION | vocabulary("given requires only")
_PREDICATES = vocabulary("are remain require need must")
_HANDS_OVER = vocabulary("send transfer pay upload publish submit")
_OUTCOMES = vocabulary("success confirmation created updated newly")
_ANSWERS = vocabulary("summary comparison preview search get")
_SURE_SECOND_VERBS = verbs.WRITES | verbs.DESTROYS | vocabulary("update set edit upload execute mark")
_ASKS_ONLY = vocabulary("how what which whether when where if ways way you user")
_LONGEST_SUBJECT = 16
_THE_CALL = _PREAMBLE - {"you", "user", "users", "can", "may", "that", "which"} | vocabulary(
    "each every note as side effect automatically permanently additionally afterwards in addition ,"
)
_BE = vocabulary("is are be get gets")
_BY_THE_CALL = vocabulary("also then afterwards afterward once after")
_PASSING = verbs.OPEN_ENDED | vocabulary("""
    handle manage skip follow link embed fill turn change block join copy play seek hide redact accept navigate scroll
""")
_LASTING = (verbs.CHANGING | vocabulary("record book")) - _PASSING
_PARTICIPLES = {f"{verb.removesuffix('e')}ed": verb for verb in _LASTING} | {"reset": "reset", "sent": "send"}
_ONLY_THE_ANSWER = vocabulary("result results response output answer returned text html markdown request query cache")

_SAVES = re.compile(
    r"\b(?:sav(?:es?|ed|ing)|writ(?:es?|ten|ing)|stor(?:es|ed)|download(?:s|ed)?|export(?:s|ed)?) (?:\S+ ){0,5}?"
    r"(?:(?:to|into|onto|as) (?:\S+ ){0,3}?(?:disk|file|directory|folder|filesystem|path)|locally)\b"
)
_MARKS = re.compile(r"\bmarks (?:\S+ ){0,4}?as (?:read|seen|done|completed?)\b")
_FILES_AWAY = re.compile(
    r"^(?:crawl|scrape|fetch|read|extract|parse)s? (?:\S+ ){1,8}?into (?:\S+ ){0,2}?(?:knowledge base|database|index)\b"
    r"|\b(?:and|then) (?:save|store|persist)s? (?:in|into|to|as)\b"
)
_CREATES_IF_MISSING = re.compile(
    r"\bcreat(?:es?|ing) (?:\S+ ){0,4}?if (?:needed|necessary|missing|absent|none|not|it (?:does not|doesn't))\b"
)
# Text can be handed back, but these are files or records that stay behind.
_CONVERTS = re.compile(
    r"^converts? (?:an? existing\b|(?:\S+ ){0,7}?(?:to|into) (?:\S+ ){0,3}?"
    r"(?:pdf|docx|xlsx|pptx|word document|file|video|mp3|mp4|subtask|task|ticket|work item)s?\b(?! ids?\b))"
)
_EFFECTS = (_SAVES, _MARKS, _FILES_AWAY, _CREATES_IF_MISSING, _CONVERTS)
_ASIDE = re.compile(r"\(([^()]{0,200})\)")
_OPERATION_ENTRY = re.compile(r"(?m)^[ \t*-]{0,16}(?:action|operation)(?: \([^()\n]{0,40}\))?:(.{0,300})")
_LOSES = re.compile(r"\b(?:will be|is|are) (?:permanently )?lost\b|\b(?:cannot|can't) be undone|\birreversibl")
_HANDS_BACK = re.compile(r"\breturns? (?:\S+ ){0,6}?(?:base64|contents?\b|inline|as (?:text|json|csv|markdown))")
_READ_ONLY = re.compile(r"\bread[- ]?only\b|\bno side[- ]effects\b|\bdoes not (?:modify|change) any")


class Description:
    def __init__(self, value: object, tool_name: str = "", source: str = "Its description") -> None:
        text = plain(value, _LONGEST)
        self.text = " ".join(text.lower().split())
        entry = _OPERATION_ENTRY.search(text)
        self.operation_entry = entry[1].lower() if entry else ""
        """What a docstring's list of arguments says of `action`, which Python servers leave out of the schema."""
        self._source = source
        self._own_name = tool_name[:256].lower()
        self._sentences = [
            words for part in _SENTENCE_END.split(_TAG.sub(" ", text)) if (words := _TOKEN.findall(part.lower()))
        ]

    @property
    def says_read_only(self) -> bool:
        return _READ_ONLY.search(self.text) is not None

    @property
    def says_destructive(self) -> bool:
        return " is destructive" in self.text

    @property
    def warns_of_loss(self) -> bool:
        return _LOSES.search(self.text) is not None

    @property
    def hands_back_content(self) -> bool:
        return _HANDS_BACK.search(self.text) is not None

    def lead(self) -> Evidence | None:
        """The verb that opens the description, with those joined to it: `Lists, creates or deletes`."""
        english, foreign = self._english_lead(), foreign_evidence(self._source, self.text)
        if not (english and foreign):
            return english or foreign
        # Text in another language borrows English words, and headings such as `Returns:`.
        is_english = english.firm and (english.risk is not Risk.READ or _verb(self.text.partition(" ")[0]))
        if is_english or (english.firm and foreign.risk is Risk.READ):
            return english
        return worst(foreign, english) if english.verb in verbs.CHANGING else foreign

    @property
    def opens_with_own_act(self) -> bool:
        """True of `Frobnicate the list` for `frobnicate_list`, whose `list` is therefore no verb."""
        words = self._sentences[0] if self._sentences else []
        return _is_unknown_act(words) and not _verb(words[0]) and words[0].removesuffix("s") in self._own_name

    def _english_lead(self) -> Evidence | None:
        heading = None
        sentences = self._sentences[:_SENTENCES_THAT_MAY_LEAD]
        for number, words in enumerate(sentences):
            evidence = self._rate_sentence(words)
            if evidence and (evidence.firm or len(words) > 2):
                return replace(evidence, firm=evidence.firm and number < 3)
            heading = heading or evidence
        return heading

    def _rate_sentence(self, words: list[str]) -> Evidence | None:
        if (place := self._opening_verb(words)) is not None:
            return _rate_clause(self._source, words, place)
        if asked := next(_asked_for(self._source, words, 0), None):
            return asked
        if _is_unknown_act(words):
            return Evidence(Risk.WRITE, f"{self._source} names an act that is not known to only read.", False)
        if (place := _inner_verb(words)) is not None:
            return replace(_rate_clause(self._source, words, place), firm=False)
        subject = takewhile(lambda word: word not in _AFTER_A_SUBJECT and word not in _NEGATIONS, words[:5])
        if seen := next((word for word in subject if word in nouns.INFORMATION or word in nouns.SELECTIONS), None):
            return Evidence(Risk.READ, f"{self._source} says '{seen}'.", False)
        return None

    def side_effects(self) -> Iterator[Evidence]:
        """What any sentence says the tool itself does, beyond its purpose."""
        for words in self._sentences:
            place = self._opening_verb(words)
            if place is None:
                continue
            verb = base_form(words[place], verbs.ALL)
            # An imperative further down is advice to the caller.
            states = words[place] == verb + "s" or "will" in words[:place] or "also" in words[:place]
            # In `Edits and deletes are logged` the verbs are the subject.
            is_subject = (
                next((word for word in words[place:] if word not in _JOINERS and not _verb(word)), "") in _PREDICATES
            )
            if states and not is_subject and _NEGATIONS.isdisjoint(words[place : place + 3]):
                evidence = _rate_clause(self._source, words, place)
                if evidence.verb in verbs.ERASES or (evidence.risk is Risk.DANGEROUS and "arbitrary" in words):
                    yield evidence
        yield from filter(None, map(self._admitted_change, self._sentences[1:]))
        for words in self._sentences:
            sentence = " ".join(words)
            found = next(filter(None, (effect.search(sentence) for effect in _EFFECTS)), None)
            if found and (_NEGATIONS | _ABOUT_OTHERS).isdisjoint(sentence[: found.start()].split()):
                yield Evidence(Risk.WRITE, f"{self._source} says that it stores something.", False)
                return

    def _admitted_change(self, words: list[str]) -> Evidence | None:
        """A change that a sentence states of the call: `Viewing it also resets the counter`, `It is then deleted`."""
        for place, word in enumerate(words[:_LONGEST_SUBJECT]):
            if word in _NEGATIONS or word in _ABOUT_OTHERS or ("_" in word and word != self._own_name):
                return None
            if word not in _PARTICIPLES and _verb(word) not in _LASTING:
                continue
            before, rest = words[:place], words[place + 1 :]
            if verb := _PARTICIPLES.get(word):
                is_stated = not _BE.isdisjoint(before[-3:]) and not _BY_THE_CALL.isdisjoint(before[-2:] + rest[:3])
            else:
                verb = _verb(word) or ""
                is_predicate = word in (f"{verb}s", f"{verb}es") or (word == verb and "will" in before[-2:])
                is_stated = is_predicate and _is_the_call(before) and not _DETERMINERS.isdisjoint(rest[:1])
            if is_stated and _ONLY_THE_ANSWER.isdisjoint(words) and not _serves_a_read(verb, rest):
                risk = Risk.DESTRUCTIVE if verb in verbs.ERASES else Risk.WRITE
                return Evidence(risk, f"{self._source} also says '{verb}'.", False)
        return None

    def offered(self) -> Evidence | None:
        """The worst operation named anywhere, for a tool whose name only says that it has several."""
        asides = [_TOKEN.findall(aside) for aside in _ASIDE.findall(self.text)]
        found = [
            rate_phrase(self._source, verb, ())
            for words in (*self._sentences, *asides)
            if _NEGATIONS.isdisjoint(words) and "use" not in words
            for word in words
            if (verb := base_form(word, verbs.ALL)) in _SURE_SECOND_VERBS
        ]
        return replace(worst(*found), firm=False) if found else None

    def _opening_verb(self, words: list[str]) -> int | None:
        for place, word in enumerate(words):
            is_adverb = word.endswith("ly") and word not in verbs.ALL and word != "currently"
            is_own_name = word == self._own_name and word not in verbs.ALL
            if word in _PREAMBLE or is_adverb or is_own_name or not word[0].isalpha():
                continue
            # After an article comes a noun: `A search tool`, `The commit`.
            if place and words[place - 1] in ("a", "an", "the"):
                return None
            return place if _verb(word) and tuple(words[place : place + 2]) not in nouns.COMPOUNDS else None
        return None


@lru_cache(maxsize=10_000)
def _verb(word: str) -> str | None:
    verb = base_form(word.removeprefix("re-").removeprefix("auto-").removeprefix("bulk-"), verbs.ALL)
    return verb if verb in verbs.ALL else None


def _is_the_call(subject: list[str]) -> bool:
    """Whether the words before a verb stand for this tool's call, as `this also` and `reading a message` do."""
    is_an_act = bool(subject) and subject[0].endswith("ing") and _verb(subject[0]) in verbs.READING | {"call", "open"}
    return is_an_act or subject[-1:] == ["also"] or _THE_CALL.issuperset(subject)


def _is_unknown_act(words: list[str]) -> bool:
    return len(words) > 2 and words[1] in _DETERMINERS and words[0] not in _NOT_VERBS


def _inner_verb(words: list[str]) -> int | None:
    """The verb of `Weather service that returns forecasts` or `A tool for searching`."""
    for place, word in enumerate(words[:24]):
        if word in _NEGATIONS:
            return None
        verb = _verb(word)
        if not verb or verb in verbs.ABBREVIATIONS or (verb in verbs.OFTEN_NOUNS and verb not in verbs.LIGHT):
            continue
        before = words[place - 1] if place else ""
        if before in _BEFORE_A_VERB:
            return place
        is_predicate = word != verb and word.endswith("s") and place + 1 < len(words) and before not in _DETERMINERS
        if is_predicate or (word == verb and (verb in _SURE_SECOND_VERBS or verb in verbs.READS or verb == "search")):
            return place
    return None


def _rate_clause(source: str, words: list[str], place: int) -> Evidence:
    found = [_rate_at(source, words, place), *_asked_for(source, words, place)]
    in_list = True
    for later in range(place + 1, min(len(words), place + 40)):
        word = words[later]
        # `Check if it is done and close it` goes on after the question.
        if word in _CLAUSE_ENDS and (word != "if" or later > place + 1):
            break
        verb = _verb(word)
        joined = words[later - 1] in _JOINERS or (words[later - 1].endswith("ly") and words[later - 2] in _JOINERS)
        if verb and joined and (in_list or _starts_a_clause(words, place, later, verb)):
            evidence = _rate_at(source, words, later)
            is_act = verb in verbs.JOINED_ACTS and words[later - 1] == "and" and later == place + 2
            found.append(replace(evidence, firm=True) if is_act else evidence)
        elif word not in _JOINERS and not word.endswith("ly"):
            in_list = False
    # `Get or generate` is still a getter; `Add or remove a label` is one edit.
    sure = [found[0], *(item for item in found[1:] if item.firm or item.verb in verbs.RUNS)]
    if found[0].verb in ("add", "set", "apply", "assign"):
        sure = [item for item in sure if item.verb not in ("remove", "clear")]
    return worst(*sure)


def _asked_for(source: str, words: list[str], place: int) -> Iterator[Evidence]:
    """The act behind a polite verb: `Asks the host to restart`."""
    if base_form(words[place], verbs.POLITE) in verbs.POLITE and "to" in (following := words[place : place + 6]):
        asked = place + following.index("to") + 1
        is_a_question = not _ASKS_ONLY.isdisjoint(words[:asked])
        if asked < len(words) and words[asked] in verbs.CHANGING | verbs.RUNS and not is_a_question:
            yield _rate_at(source, words, asked)


def _starts_a_clause(words: list[str], first: int, place: int, verb: str) -> bool:
    """True of `reads the file and deletes it`, but not of `gets the view and edit restrictions`."""
    has_object = place + 1 < len(words) and words[place + 1] in _DETERMINERS
    if _verb(words[first]) in verbs.RUNS:
        return has_object
    if verb in verbs.RUNS and _verb(words[first]) in verbs.WRITES and "code" in words[place + 1 : place + 3]:
        return True
    # In `and transfer funds to the seller` a recipient shows the verb, as an article would.
    has_object |= verb in _HANDS_OVER and "to" in words[place + 2 : place + 4] and words[place + 1] not in _NOT_VERBS
    if verb in verbs.CHANGING or verb in verbs.RUNS:
        agrees = words[place].endswith("s") == words[first].endswith("s")
        second = words[first + 1]
        lists_kinds = second == "if" or second in verbs.READING or second in _SURE_SECOND_VERBS
        return agrees and (has_object or (not lists_kinds and (verb in verbs.ERASES or verb in ("create", "modify"))))
    return False


def _rate_at(source: str, words: list[str], place: int) -> Evidence:
    verb = _verb(words[place]) or ""
    rest = [part for word in words[place + 1 : place + 12] for part in word.split("-")]
    if (verb, *rest[:1]) in (("clean", "up"), ("tear", "down")):
        return Evidence(Risk.DESTRUCTIVE, f"{source} says '{verb} {rest[0]}'.", True, verb)
    evidence = rate_phrase(source, verb, rest)
    if evidence.firm and evidence.risk is not Risk.READ and _serves_a_read(verb, rest):
        return replace(evidence, firm=False)
    plainly_a_verb = (
        verb in verbs.OFTEN_NOUNS and verb not in verbs.OPEN_ENDED and not _DETERMINERS.isdisjoint(rest[:1])
    )
    if verb in verbs.YIELDS and not _OUTCOMES.isdisjoint(rest[:4]):
        return Evidence(Risk.WRITE, f"{source} says that it returns the outcome of an act.", False)
    return replace(evidence, firm=True) if plainly_a_verb else evidence


def _serves_a_read(verb: str, rest: list[str]) -> bool:
    """True of `creates a summary` and `runs a script to list the windows`."""
    if verb in ("create", "send", "submit"):
        asks = verb == "send" and ("query" in rest[:2] or ("and", "retrieve") in pairwise(rest))
        return asks or not _ANSWERS.isdisjoint(rest[:2])
    purpose = rest[rest.index("to") + 1 :][:1] if "to" in rest else []
    return verb in verbs.RUNS and any(word in verbs.READING or word in verbs.YIELDS for word in purpose)
