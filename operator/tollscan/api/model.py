"""The base of every part of the resource, and the rules that the API server and Python both enforce."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator
from pydantic.alias_generators import to_camel


@dataclass(frozen=True)
class Rule:
    """One constraint, written twice: `cel` for `kubectl apply` and `holds` for manifests that no cluster has seen."""

    message: str
    cel: str
    holds: Callable[[Any], object]
    authoring_only: bool = False
    """It is newer than objects that may break it, so Python applies it only with the context {"authoring": True}."""


def _add_rules(schema: dict[str, Any], model: type["ApiModel"]) -> None:
    if model.rules:
        schema["x-kubernetes-validations"] = [{"rule": rule.cel, "message": rule.message} for rule in model.rules]


class ApiModel(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        extra="forbid",
        frozen=True,
        defer_build=True,
        hide_input_in_errors=True,
        json_schema_extra=_add_rules,
    )
    rules: ClassVar[tuple[Rule, ...]] = ()

    @model_validator(mode="after")
    def _check_rules(self, info: ValidationInfo) -> Self:
        is_authoring = bool(info.context and info.context.get("authoring"))
        for rule in self.rules:
            if (is_authoring or not rule.authoring_only) and not rule.holds(self):
                raise ValueError(rule.message)
        return self

    def to_json(self) -> dict[str, Any]:
        """As Kubernetes spells it, without the fields that are at their default."""
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)


def exactly_one_of(*fields: str) -> Rule:
    names = [to_camel(field) for field in fields]
    return Rule(
        f"set exactly one of {', '.join(names)}",
        f"[{', '.join(f'has(self.{name})' for name in names)}].filter(given, given).size() == 1",
        lambda model: sum(getattr(model, field) is not None for field in fields) == 1,
    )


# Pydantic's error holds only the pattern itself. A test keeps this table in step with the resource's schema.
PATTERN_ADVICE = {
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}:[0-9]{2}(Z|[+-][0-9]{2}:[0-9]{2}))?$": (
        "use YYYY-MM-DD, or a time such as 2027-06-01T12:00:00Z"
    ),
    r"^([0-9]{1,6}(\.[0-9]{1,3})?(s|m|h)){1,3}$": "use a duration in h, m and s, such as 90s, 1h30m or 168h",
    r"^sha256:[a-f0-9]{64}$": "use sha256: and 64 lower-case hex digits",
    r"\S": "must not be blank",
    r"^[A-Za-z0-9_.-]+$": "use only letters, digits, '_', '.' and '-'",
    r"^[-._a-zA-Z0-9]+$": "use only letters, digits, '_', '.' and '-'",
    r"^[A-Za-z0-9][A-Za-z0-9_.-]*$": "use only letters, digits, '_', '.' and '-', and start with a letter or digit",
    r"^[ -~]*$": "use only printable ASCII, on one line",
    r"^[A-Za-z0-9][A-Za-z0-9._:/-]*(@sha256:[a-f0-9]{64})?$": (
        "use an image reference, as name, name:tag or name@sha256: and 64 hex digits"
    ),
    r"^(@[a-z0-9][a-z0-9._-]*/)?[A-Za-z0-9][A-Za-z0-9._-]*(@[A-Za-z0-9^~][A-Za-z0-9.+*-]*)?$": (
        "use an npm package, as name, @scope/name or either with @version"
    ),
    r"^[A-Za-z0-9][A-Za-z0-9._-]*(\[[A-Za-z0-9._,-]+\])?(([=~!<>]=|[<>])[A-Za-z0-9.*+!]+,?)*$": (
        "use a PyPI package without spaces, as name, name==version or name[extra]>=version"
    ),
    r"^https?://[^\s/@?#]+([/?]\S*)?$": "use an http:// or https:// URL without spaces, and put credentials in headers",
    r"^/\S*$": "use a path that starts with '/' and has no spaces",
    r"^/": "use a path that starts with '/'",
    r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$": (
        "use only lower-case letters, digits, '-' and '.', with a letter or digit at each end and beside each '.'"
    ),
    r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$": (
        "use only lower-case letters, digits and '-', with a letter or digit at each end"
    ),
    r"^[0-9]+(\.[0-9]+)?([KMGTPE]i|[numkMGTPE]|[eE][0-9]+)?$": "use a quantity such as 500m, 2 or 256Mi",
}


def explain(error: ValidationError, root: str = "spec") -> str:
    """The faults on one line, each with its field's path and never its value."""
    return "; ".join(
        f"{'.'.join(map(str, (root, *fault['loc'])))}: "
        + PATTERN_ADVICE.get(fault.get("ctx", {}).get("pattern", ""), fault["msg"].removeprefix("Value error, "))
        for fault in error.errors()[:5]
    )
