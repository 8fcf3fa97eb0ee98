"""What the translators share."""

from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from tollscan.api.pod import Volume

Fields = dict[str, Any]
"""Part of a spec, spelled as in a manifest. What is None or empty counts as absent."""

_VOLUME_TYPES = {field.alias for name, field in Volume.model_fields.items() if name != "name"}


class TranslationError(Exception):
    """The server cannot be scanned as it is described. The message quotes no value."""


class Foreign(BaseModel):
    """The part of another project's schema that a scan needs."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        coerce_numbers_to_str=True,
        defer_build=True,
        hide_input_in_errors=True,
    )


def from_secret(name: str, secret: str, key: str, *, optional: bool = False) -> Fields:
    """Return a variable or a header whose value is a key of a Secret."""
    return {"name": name, "valueFrom": {"secretKeyRef": {"name": secret, "key": key, "optional": optional}}}


def literals(values: dict[str, str]) -> list[Fields]:
    return [{"name": name, "value": value} for name, value in sorted(values.items())]


def with_volumes(volumes: list[Fields], mounts: list[Fields]) -> Fields:
    """Keep the volumes that a scan pod may have. The others, such as a hostPath or a token, are left out."""
    allowed = {str(volume.get("name")): volume for volume in volumes if volume.keys() & _VOLUME_TYPES}
    kept = [
        {key: mount[key] for key in ("name", "mountPath", "subPath", "readOnly") if key in mount}
        for mount in mounts
        if str(mount.get("name")) in allowed
    ]
    mounted = {str(mount.get("name")) for mount in kept}
    return {"volumes": [volume for name, volume in allowed.items() if name in mounted], "volumeMounts": kept}
