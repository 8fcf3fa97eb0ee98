"""What verbs say about a tool. `tables/verbs.yaml` holds and explains the lists."""

from tollscan.analysis.risk.words import vocabularies, vocabulary
from tollscan.analysis.tables import load_table

LISTS = vocabularies(load_table("risk/tables/verbs.yaml"))

READS = LISTS["READS"]
READS_OR_NOUNS = LISTS["READS_OR_NOUNS"]
COMPUTES = LISTS["COMPUTES"]
YIELDS = LISTS["YIELDS"]
WRITES = LISTS["WRITES"]
WRITES_OR_NOUNS = LISTS["WRITES_OR_NOUNS"]
OFTEN_NOUNS = LISTS["OFTEN_NOUNS"]
OPEN_ENDED = LISTS["OPEN_ENDED"]
JOINED_ACTS = LISTS["JOINED_ACTS"]
ENDS = LISTS["ENDS"]
HALTS = LISTS["HALTS"]
DESTROYS = LISTS["DESTROYS"]
ERASES = LISTS["ERASES"]
DESTROYS_OR_NOUNS = LISTS["DESTROYS_OR_NOUNS"]
KEEPS = LISTS["KEEPS"]
POLITE = LISTS["POLITE"]
ABBREVIATIONS = LISTS["ABBREVIATIONS"]
RUNS = LISTS["RUNS"]

# Verbs that take their meaning from their object: `perform a search`, `take a screenshot`, `generate a report`.
LIGHT = RUNS | vocabulary("perform do make take capture conduct start begin initiate generate produce render")

READING = READS | READS_OR_NOUNS | COMPUTES
CHANGING = WRITES | WRITES_OR_NOUNS | ENDS | DESTROYS | DESTROYS_OR_NOUNS
ALL = READING | YIELDS | CHANGING | OFTEN_NOUNS | LIGHT
