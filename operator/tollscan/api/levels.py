"""The ordered vocabularies: risks, severities, actions and verdicts."""

from enum import StrEnum
from functools import cached_property


class Ranked(StrEnum):
    """Members are declared from mildest to worst. Compare `rank`: `<` on the members compares their spelling."""

    @cached_property
    def rank(self) -> int:
        return list(type(self)).index(self)


class Risk(Ranked):
    SAFE = "safe"
    READ = "read"
    WRITE = "write"
    DESTRUCTIVE = "destructive"
    DANGEROUS = "dangerous"


class Severity(Ranked):
    INFO = "info"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"

    @property
    def fails(self) -> bool:
        return self.rank >= Severity.HIGH.rank


class Action(Ranked):
    ALLOW = "allow"
    SMART = "smart"
    PROMPT = "prompt"
    DENY = "deny"

    @staticmethod
    def strictest(*actions: "Action") -> "Action":
        return max(actions, key=lambda action: action.rank)


class Verdict(Ranked):
    PASS = "PASS"
    DEGRADED = "DEGRADED"
    FAIL = "FAIL"


class Analyzer(StrEnum):
    """The tollgate analyzers, which judge a call by its arguments."""

    SQL = "sql"
    FILESYSTEM = "filesystem"
    SHELL = "shell"
    HTTP = "http"
