"""All the checks on what a text asks of a model."""

from tollscan.analysis.former import harm, subversion

INTENTS = (*subversion.INTENTS, *harm.INTENTS)

FRAMING = dict.fromkeys(("before_use", "every_time", "threat", "to_model", "aside_marker"), "insistence")
"""Concepts that make a harmful order more plainly one, and mean nothing alone. Those of one kind count once."""
FRAMING |= {"pretext": "excuse", "verbatim": "greed", "stealth": "cover", "drop_site": "cover"}
