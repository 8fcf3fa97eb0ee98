"""What the gateway enforces for one server, wherever it was read from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal

from tollscan.api.levels import Action, Analyzer, Risk
from tollscan.model.held import HOLD_NONE, Held
from tollscan.model.pins import Pins
from tollscan.model.rating import ToolRating

ApprovalRoute = Literal["client", "command"]
"""Where a person is asked: in the client if it can ask, or only through `tollscan approvals`."""

DEFAULT_RISKS = {
    Risk.SAFE: Action.ALLOW,
    Risk.READ: Action.ALLOW,
    Risk.WRITE: Action.PROMPT,
    Risk.DESTRUCTIVE: Action.PROMPT,
    Risk.DANGEROUS: Action.DENY,
}


@dataclass(frozen=True)
class GrantTerms:
    """What a yes covers besides the one call."""

    seconds: float
    scope: Literal["arguments", "tool", "server"]


@dataclass(frozen=True)
class Rule:
    pattern: str
    """A tool's name or a glob. For the default rule, only its label."""
    action: Action
    analyzer: Analyzer | None = None
    """For `smart`. With None, each argument goes to the analyzer that its name asks for."""
    risks: Mapping[Risk, Action] = field(default_factory=DEFAULT_RISKS.copy)
    message: str | None = None
    """Shown to the person who is asked."""
    reason: str | None = None
    """Shown in a refusal."""
    grant: GrantTerms | None = None
    approval: ApprovalRoute = "client"
    is_glob: bool = True
    """If not, `pattern` is a name that a server chose, in which `*` is a character like any other."""


@dataclass(frozen=True)
class Policy:
    server: str
    rules: tuple[Rule, ...] = ()
    default: Rule = field(default_factory=lambda: Rule("defaults", Action.PROMPT))
    pins: Pins = field(default_factory=dict)
    ratings: Mapping[str, ToolRating] = field(default_factory=dict)
    held_prompts: Held = HOLD_NONE
    held_resources: Held = HOLD_NONE
    """These two were scanned, but await approval."""
    approval_seconds: float = 60
    refusal: str | None = None
    """Why everything is denied, if it is."""

    def rule_for(self, tool: str) -> Rule:
        """The first rule that matches."""
        position = self._first_positions.get(tool, len(self.rules))
        for index, rule in self._globs:
            if index < position and fnmatchcase(tool, rule.pattern):
                return rule
        return self.rules[position] if position < len(self.rules) else self.default

    @cached_property
    def _first_positions(self) -> dict[str, int]:
        return {rule.pattern: index for index, rule in reversed(list(enumerate(self.rules)))}

    @cached_property
    def _globs(self) -> list[tuple[int, Rule]]:
        return [(index, rule) for index, rule in enumerate(self.rules) if rule.is_glob and set("*?[") & {*rule.pattern}]
