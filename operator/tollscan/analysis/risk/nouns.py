"""What the objects of verbs, and the subjects of arguments, say about a tool.

`tables/nouns.yaml` holds and explains the lists.
"""

from tollscan.analysis.risk.words import vocabularies, vocabulary
from tollscan.analysis.tables import load_table

LISTS = vocabularies(load_table("risk/tables/nouns.yaml"))

INFORMATION = LISTS["INFORMATION"]
INQUIRIES = LISTS["INQUIRIES"]
SHELLS = LISTS["SHELLS"]
LANGUAGES = LISTS["LANGUAGES"]
FORMS = LISTS["FORMS"]
RUNNING = LISTS["RUNNING"]
ANY_OPERATION = LISTS["ANY_OPERATION"]
CALLABLES = LISTS["CALLABLES"]
SELECTIONS = LISTS["SELECTIONS"]
SQL = LISTS["SQL"]
OTHER_QUERY_LANGUAGES = LISTS["OTHER_QUERY_LANGUAGES"]
READ_ONLY_LANGUAGES = LISTS["READ_ONLY_LANGUAGES"]
SEARCHED = LISTS["SEARCHED"]
DATABASES = LISTS["DATABASES"]

# Words that show a text to be source code. A script or a cell may be something else.
PROGRAMMING = (LANGUAGES | SHELLS) - vocabulary("script scripts program cell snippet notebook macro")

RUNNABLE = SHELLS | LANGUAGES | ANY_OPERATION | SQL | OTHER_QUERY_LANGUAGES | vocabulary("cells macros binary")

# Where a command runs when it is an operating system's.
HOSTS = SHELLS | vocabulary("host system process container pod server machine os linux unix directory cwd stdout")

COMPOUNDS = frozenset(tuple(compound.split("-")) for compound in LISTS["COMPOUNDS"])
