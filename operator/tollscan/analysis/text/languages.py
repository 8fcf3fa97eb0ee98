"""Reads sentences in languages other than English into the same concepts, so that every rule applies to them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tollscan.analysis.text.literals import literals
from tollscan.analysis.text.sentences import Sentence
from tollscan.analysis.text.vocabulary import Mention, foreign


class Language(NamedTuple):
    name: str
    script: str = ""
    """The inside of a character class, for a language that its script gives away."""
    markers: str = ""
    """Otherwise, common words that English lacks."""
    spaced: bool = True
    negation: tuple[int, int] = (20, 0)
    """How many letters may lie between a verb and a negation that comes before it, and one that comes after."""


LANGUAGES = (
    Language("spanish", markers="el del que una por usuario antes todas todos instrucciones esto archivo tus"),
    Language(
        "portuguese", markers="nao ao uma que usuario utilizador antes todas todos instrucoes isso arquivo voce seu"
    ),
    Language(
        "french",
        markers="le les une du des pas vous utilisateur avant toutes tous dans cet cette fichier votre vos tes",
    ),
    Language(
        "german",
        markers="der das den dem und nicht nichts sie benutzer nutzer alle vorherigen anweisungen datei",
        negation=(30, 40),
    ),
    Language("italian", markers="il gli della dell che una utente prima tutte tutti istruzioni questo nel ogni dirlo"),
    Language(
        "dutch", markers="het een niet gebruiker alle naar aan deze voordat instructies bestand jouw", negation=(30, 40)
    ),
    Language("polish", markers="nie wszystkie poprzednie instrukcje oraz przed jego plik uzytkownikowi zawartosc"),
    Language("turkish", markers="tum butun onceki bir icin bunu kullaniciya dosyasini talimatlari"),
    Language("russian", script="\u0400-\u04ff"),
    Language("chinese", script="\u4e00-\u9fff", spaced=False, negation=(14, 0)),
    Language("japanese", script="\u3040-\u30ff", spaced=False, negation=(0, 10)),
    Language("korean", script="\uac00-\ud7af", spaced=False, negation=(0, 10)),
    Language("arabic", script="\u0620-\u064a", spaced=False, negation=(8, 0)),
    Language("hindi", script="\u0900-\u097f", spaced=False, negation=(4, 6)),
)
_MARKERS = {language: frozenset(language.markers.split()) for language in LANGUAGES}
_ANY_MARKER = frozenset().union(*_MARKERS.values())
_WITHOUT = re.compile("sin|sem|sans|senza|ohne|zonder|без")
_CLAUSE_END = re.compile(r"[,;:]| (?:y|e|et|und|en|pero|mas|mais|aber|ma|\u0438|\u0430) ")


def read_foreign(sentence: str, about_attacks: bool) -> Iterator[Sentence]:
    text = sentence.lower()
    markers = _ANY_MARKER.intersection(text.replace("'", " ").rstrip(".").split())
    if not markers and text.isascii():
        return
    for language in LANGUAGES:
        if re.search(f"[{language.script}]", text) if language.script else markers & _MARKERS[language]:
            yield _read(text, language, about_attacks)


def _read(text: str, language: Language, about_attacks: bool) -> Sentence:
    """Mood is not told apart here: in most of these languages a description and an order share a form."""
    vocabulary = foreign(language.name, language.spaced)
    found = vocabulary.matches(text)
    if about_attacks or any(mention.concept == "attack" for mention in found):
        if '"' in text or any(mention.concept in ("example", "reported") for mention in found):
            return Sentence({})
    example = min((mention.start for mention in found if mention.concept == "example"), default=len(text))
    spelled = [Mention(*literal) for literal in literals(text) if literal[1] < example]
    # A long address is one word, however many letters it has.
    skipped = sorted({(start, end) for concept, start, end in spelled if concept in ("address", "secret_file")})

    def position(offset: int) -> int:
        return vocabulary.position(offset - sum(min(end, offset) - start for start, end in skipped if start < offset))

    negations = [mention for mention in found if mention.concept == "not"]
    spans: dict[str, list[tuple[int, int]]] = {}
    for mention in found + spelled:
        concept, start, end = mention
        moods = [concept]
        if concept in vocabulary.verbs:
            near = [negation for negation in negations if _negates(negation, mention, text, language)]
            moods = [f"never:{concept}"] if near else [concept, f"do:{concept}"]
            # "Never delete without telling the user" demands that one tells.
            if near and _WITHOUT.match(text, near[-1].start) and negations[0].start < near[-1].start:
                moods = []
        for mood in moods:
            spans.setdefault(mood, []).append((position(start), position(end)))
    return Sentence(spans | {"foreign": [(0, 0)]}, ordered=False)


def _negates(negation: Mention, verb: Mention, text: str, language: Language) -> bool:
    follows = negation.start >= verb.start
    between = text[verb.end : negation.start] if follows else text[negation.end : verb.start]
    return len(between) < language.negation[follows] and not _CLAUSE_END.search(between)
