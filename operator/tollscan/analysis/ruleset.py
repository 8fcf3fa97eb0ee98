"""The version of the rule set. The operator rescans every server whose report was made with another."""

from tollscan.api.digests import digest_bytes

RULESET_VERSION = 2
"""Raise it in a release that can give an unchanged surface other findings or ratings."""

RULESET_DIGEST = digest_bytes(f"tollscan rule set {RULESET_VERSION}".encode())
"""The version in the form that the `corpus_digest` of a report and of a verdict requires."""
