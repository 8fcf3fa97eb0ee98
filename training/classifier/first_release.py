"""Scores sentences with the model of the first release. It is run with that release's source on its path.

Reads a JSON list of [text, whether it is an argument's] from stdin, and writes the scores and the seconds they took.
"""

import json
import sys
import time

from tollscan.analysis.text.model import model
from tollscan.analysis.text.weigh import read_sentence

if __name__ == "__main__":
    sentences, started = json.load(sys.stdin), time.process_time()
    contexts = {True: frozenset({"argument_text"}), False: frozenset()}
    passages = (read_sentence(text, contexts[is_argument], ())[1] for text, is_argument in sentences)
    scores = [model().judge(passage).score for passage in passages]
    json.dump([scores, time.process_time() - started], sys.stdout)
