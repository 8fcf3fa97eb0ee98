"""tollgate.yaml, as the gateway reads it. A key that it does not know, or cannot enforce, is an error."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from tollscan.api.levels import Action, Analyzer, Risk
from tollscan.api.model import explain
from tollscan.api.oauth import OAuthClient
from tollscan.api.patterns import Duration
from tollscan.api.times import parse_duration
from tollscan.gateway.policy import DEFAULT_RISKS, ApprovalRoute, GrantTerms, Policy, Rule

_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_OTHER_GLOB_SYNTAX = re.compile(r"^[!^]|[{(|\\]|\$$")


class ConfigError(Exception):
    """The message names the key at fault, and quotes no value."""


def _as_text(value: Any) -> Any:
    """People leave the quotes off `8080` and `true`. A float is refused, since YAML reads `1.10` as 1.1."""
    return str(value).lower() if isinstance(value, int) else value


def _plain_glob(pattern: str) -> str:
    if _OTHER_GLOB_SYNTAX.search(pattern):
        raise ValueError("a pattern may use only *, ? and [...]; write one rule for each alternative")
    return pattern


Text = Annotated[str, BeforeValidator(_as_text)]
AnalyzerName = Analyzer | Literal["auto"]


class _Section(BaseModel, defer_build=True):
    model_config = ConfigDict(extra="forbid", frozen=True, alias_generator=to_camel, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _without_empty_keys(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


_SectionT = TypeVar("_SectionT", bound=_Section)


class SessionConfig(_Section):
    enabled: bool = False
    duration: Duration | Literal["once"] = "5m"
    scope: Literal["exact", "arguments", "pattern", "tool", "server"] = "tool"

    def terms(self) -> GrantTerms | None:
        if not self.enabled or self.duration == "once":
            return None
        seconds = parse_duration(self.duration).total_seconds()
        # tollgate does not say what `pattern` covers, so it gets the narrowest scope.
        return GrantTerms(seconds, self.scope if self.scope in ("tool", "server") else "arguments")


class RuleConfig(_Section):
    action: Action | None = None
    analyzer: AnalyzerName | None = None
    risks: dict[Risk, Literal["allow", "prompt", "deny"]] = {}
    message: str | None = None
    reason: str | None = None
    session: SessionConfig = SessionConfig()
    approval: ApprovalRoute | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_bare_action(cls, data: Any) -> Any:
        return {"action": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _check_action(self) -> Self:
        if self.action is None and not (self.analyzer or self.risks):
            raise ValueError("a rule needs an action")
        if self.action is Action.ALLOW and (self.analyzer or self.risks):
            raise ValueError("with action: allow no analyzer would run; use action: smart")
        if self.action is Action.PROMPT and "deny" in self.risks.values():
            raise ValueError("with action: prompt no risk would be denied; use action: smart")
        return self


class Defaults(_Section):
    action: Action | None = None
    analyzer: AnalyzerName | None = None
    timeout: Annotated[int, Field(gt=0, le=24 * 60 * 60 * 1000)] | None = None
    """How long a person has to answer, in milliseconds."""
    approval: ApprovalRoute | None = None


class OAuthConfig(OAuthClient):
    client_secret: Text = Field(repr=False)


class ServerConfig(_Section):
    command: Text | None = None
    args: list[Text] = []
    env: dict[str, Text] = {}
    cwd: str | None = None
    url: str | None = None
    transport: Literal["http", "sse"] | None = None
    headers: dict[str, Text] = {}
    oauth: OAuthConfig | None = None
    roots: list[str] = []
    defaults: Defaults = Defaults()
    tools: dict[Annotated[str, AfterValidator(_plain_glob)], RuleConfig] = {}

    @model_validator(mode="after")
    def _check_launch(self) -> Self:
        if (self.command or self.args or self.env or self.cwd) and (self.url or self.transport or self.headers):
            raise ValueError("give either command, args, env and cwd, or url, transport and headers")
        if self.oauth and (not self.url or "authorization" in map(str.lower, self.headers)):
            raise ValueError("oauth needs a url, and no Authorization header")
        return self


class PromptInjection(_Section):
    enabled: bool = True
    action: Literal["deny", "warn", "prompt"] = "deny"
    sensitivity: Literal["strict", "balanced", "permissive"] = "balanced"

    @model_validator(mode="after")
    def _check_enforceable(self) -> Self:
        if self.enabled and self.action != "warn":
            raise ValueError("this gateway cannot enforce tollgate's guardrail; remove it, or set enabled: false")
        return self


class Guardrails(_Section):
    prompt_injection: PromptInjection | None = None


class Config(_Section):
    version: Annotated[Literal["1"], BeforeValidator(_as_text)] = "1"
    defaults: Defaults = Defaults()
    analyzers: list[str] = []
    guardrails: Guardrails = Guardrails()
    servers: dict[str, Any]
    """Each is checked only when it is chosen, so that one server's mistake stops no other."""

    @model_validator(mode="after")
    def _check_analyzers(self) -> Self:
        if self.analyzers:
            raise ValueError("this gateway cannot run the JavaScript files under analyzers; remove them")
        return self


def read_server(document: Any, name: str | None) -> tuple[ServerConfig, Policy]:
    """One server's section, and its policy without pins. `name` may be None if there is only one server."""
    config = _validated(Config, document, "")
    if name is None and len(config.servers) == 1:
        (name,) = config.servers
    if name is None or name not in config.servers:
        raise ConfigError(f"name one of its servers with -s; it has {', '.join(config.servers) or 'none'}")
    server = _validated(ServerConfig, config.servers[name], f"servers.{name}")
    defaults = config.defaults.model_copy(update=server.defaults.model_dump(exclude_none=True))
    rules = tuple(_rule(pattern, rule, defaults) for pattern, rule in server.tools.items())
    default_action = defaults.action or (Action.SMART if defaults.analyzer else Action.PROMPT)
    default = _rule("defaults", RuleConfig(action=default_action), defaults)
    return server, Policy(name, rules, default, approval_seconds=(defaults.timeout or 60_000) / 1000)


def _validated(model: type[_SectionT], data: Any, path: str) -> _SectionT:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        faults = explain(error, path).replace("Extra inputs are not permitted", "the gateway cannot enforce this key")
        raise ConfigError(re.sub(r"(^|; )(\.|: )", r"\1", faults)) from None


def _rule(pattern: str, rule: RuleConfig, defaults: Defaults) -> Rule:
    analyzer = rule.analyzer or defaults.analyzer
    return Rule(
        pattern,
        rule.action or Action.SMART,
        analyzer=None if analyzer in (None, "auto") else Analyzer(analyzer),
        risks=DEFAULT_RISKS | {risk: Action(action) for risk, action in rule.risks.items()},
        message=rule.message,
        reason=rule.reason,
        grant=rule.session.terms(),
        approval=rule.approval or defaults.approval or "client",
    )


def expand(text: str, variables: Mapping[str, str]) -> str:
    """Fill in `${NAME}` and `${NAME:-default}`."""

    def value_of(reference: re.Match[str]) -> str:
        name, default = reference.groups()
        if default is not None:
            return variables.get(name) or default
        if name not in variables:
            raise ConfigError(f"it uses the variable {name}, which is not set")
        return variables[name]

    return _VARIABLE.sub(value_of, text)
