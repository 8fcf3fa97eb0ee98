"""Label selectors, as everywhere in Kubernetes."""

from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from tollscan.api.model import ApiModel, Rule


class LabelRequirement(ApiModel):
    rules = (
        Rule(
            "In and NotIn need values, and Exists and DoesNotExist take none",
            "(self.operator in ['In', 'NotIn']) == (has(self.values) && self.values.size() > 0)",
            lambda requirement: (requirement.operator in ("In", "NotIn")) == bool(requirement.values),
        ),
    )

    key: str = Field(max_length=317, description="The label's key.")
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"] = Field(description="How its value is tested.")
    values: list[str] = Field([], max_length=256, description="For In and NotIn.")

    def is_met_by(self, labels: Mapping[str, str]) -> bool:
        is_present = labels.get(self.key) in self.values if self.values else self.key in labels
        return is_present == (self.operator in ("In", "Exists"))


class LabelSelector(ApiModel):
    match_labels: dict[str, str] = Field({}, description="Labels that must have these values.")
    match_expressions: list[LabelRequirement] = Field([], max_length=32, description="All of these must hold.")

    @property
    def label_keys(self) -> set[str]:
        return {*self.match_labels, *(requirement.key for requirement in self.match_expressions)}

    def selects(self, labels: Mapping[str, str]) -> bool:
        has_labels = self.match_labels.items() <= labels.items()
        return has_labels and all(requirement.is_met_by(labels) for requirement in self.match_expressions)
