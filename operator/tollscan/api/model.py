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


def explain(error: ValidationError, root: str = "spec") -> str:
    """The faults on one line, each with its field's path and never its value."""
    return "; ".join(
        f"{'.'.join(map(str, (root, *fault['loc'])))}: {fault['msg'].removeprefix('Value error, ')}"
        for fault in error.errors()[:5]
    )
