"""The parts of a Pod that a McpServer may set. They are spelled as in a Pod, so they pass through unchanged."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, WithJsonSchema

from tollscan.api.model import ApiModel, Rule, exactly_one_of
from tollscan.api.names import GROUP
from tollscan.api.patterns import QUANTITY, AbsolutePath, DataKey, ObjectName, VolumeName

Quantity = Annotated[
    Annotated[str, QUANTITY],
    # Kubernetes takes a number or a string. Digests take only integers of 53 bits, so all become strings.
    BeforeValidator(lambda value: str(value) if isinstance(value, int | float) else value),
    WithJsonSchema(
        {
            "anyOf": [{"type": "integer"}, {"type": "string"}],
            "pattern": QUANTITY.regex,
            "x-kubernetes-int-or-string": True,
        }
    ),
]
Opaque = Annotated[dict[str, Any], WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})]


class Reference(ApiModel):
    name: ObjectName = Field(description="Name of an object in the McpServer's namespace.")


class OptionalReference(Reference):
    optional: bool = Field(False, description="Go on if it is missing.")


class KeyReference(OptionalReference):
    key: DataKey = Field(description="The key to read.")


class FieldReference(ApiModel):
    api_version: str | None = Field(None, description="Version of the schema that fieldPath is written in.")
    field_path: str = Field(description="Field of the scan pod, such as metadata.namespace.")


class ValueSource(ApiModel):
    rules = (exactly_one_of("secret_key_ref", "config_map_key_ref", "field_ref"),)

    secret_key_ref: KeyReference | None = Field(None, description="A key of a Secret. Its value is redacted.")
    config_map_key_ref: KeyReference | None = Field(None, description="A key of a ConfigMap.")
    field_ref: FieldReference | None = Field(None, description="A field of the scan pod.")


class EnvVar(ApiModel):
    rules = (
        Rule(
            "set value or valueFrom, not both",
            "!(has(self.value) && has(self.valueFrom))",
            lambda variable: variable.value is None or variable.value_from is None,
        ),
    )

    name: DataKey = Field(description="Name of the variable.")
    value: str | None = Field(None, description="A literal value. Put secrets in valueFrom.")
    value_from: ValueSource | None = Field(None, description="Where to read the value.")


class EnvFrom(ApiModel):
    rules = (exactly_one_of("secret_ref", "config_map_ref"),)

    prefix: DataKey | None = Field(None, description="Put before each key.")
    secret_ref: OptionalReference | None = Field(None, description="A Secret. Its values are redacted.")
    config_map_ref: OptionalReference | None = Field(None, description="A ConfigMap.")


class Resources(ApiModel):
    requests: dict[str, Quantity] = Field({}, description="What the container is guaranteed.")
    limits: dict[str, Quantity] = Field({}, description="What the container may use at most.")


class Toleration(ApiModel):
    key: str | None = Field(None, description="The taint's key; empty matches all.")
    operator: Literal["Exists", "Equal"] | None = Field(None, description="Default: Equal.")
    value: str | None = Field(None, description="The taint's value.")
    effect: str | None = Field(None, description="The taint's effect; empty matches all.")
    toleration_seconds: int | None = Field(None, description="How long a NoExecute taint is tolerated.")


class KeyToPath(ApiModel):
    key: DataKey = Field(description="The key to mount.")
    path: str = Field(description="Its file, relative to the mount.")
    mode: int | None = Field(None, ge=0, le=0o777, description="The file's mode.")


class _KeyedVolume(ApiModel):
    items: list[KeyToPath] = Field([], description="The keys to mount. Default: all.")
    default_mode: int | None = Field(None, ge=0, le=0o777, description="Mode of the files.")
    optional: bool = Field(False, description="Go on if the object is missing.")


class SecretVolume(_KeyedVolume):
    secret_name: ObjectName = Field(description="Name of the Secret.")


class ConfigMapVolume(_KeyedVolume):
    name: ObjectName = Field(description="Name of the ConfigMap.")


class EmptyDirVolume(ApiModel):
    medium: Literal["", "Memory"] | None = Field(None, description="Memory for a tmpfs.")
    size_limit: Quantity | None = Field(None, description="The most it may hold.")


class ClaimVolume(ApiModel):
    claim_name: ObjectName = Field(description="Name of the PersistentVolumeClaim.")
    read_only: bool = Field(False, description="Mount it read-only.")


class Volume(ApiModel):
    # Only these types: a projected or CSI volume could hand the server a token.
    rules = (exactly_one_of("empty_dir", "config_map", "secret", "persistent_volume_claim"),)

    name: VolumeName = Field(description="Name that volumeMounts use.")
    empty_dir: EmptyDirVolume | None = Field(None, description="An empty, writable folder.")
    config_map: ConfigMapVolume | None = Field(None, description="Files from a ConfigMap.")
    secret: SecretVolume | None = Field(None, description="Files from a Secret. Their contents are redacted.")
    persistent_volume_claim: ClaimVolume | None = Field(None, description="A persistent volume.")


class VolumeMount(ApiModel):
    name: VolumeName = Field(description="One of scan.pod.volumes.")
    mount_path: AbsolutePath = Field(description="Absolute path in the server's container.")
    sub_path: str | None = Field(None, description="Path within the volume.")
    read_only: bool = Field(False, description="Mount it read-only.")


class ScanPod(ApiModel):
    rules = (
        Rule(
            f"labels under {GROUP}/ are reserved",
            f"!has(self.labels) || self.labels.all(key, !key.startsWith('{GROUP}/'))",
            lambda pod: not any(key.startswith(f"{GROUP}/") for key in pod.labels),
        ),
        Rule(
            "each volumeMount must name one of volumes",
            "!has(self.volumeMounts) || self.volumeMounts.all(mount, "
            "has(self.volumes) && self.volumes.exists(volume, volume.name == mount.name))",
            lambda pod: {mount.name for mount in pod.volume_mounts} <= {volume.name for volume in pod.volumes},
        ),
    )

    labels: dict[str, str] = Field({}, max_length=64, description="Extra labels. They override the mesh opt-outs.")
    annotations: dict[str, str] = Field({}, description="Extra annotations. They override the mesh opt-outs.")
    node_selector: dict[str, str] = Field({}, description="As in a Pod.")
    tolerations: list[Toleration] = Field([], description="As in a Pod.")
    affinity: Opaque | None = Field(None, description="As in a Pod.")
    priority_class_name: ObjectName | None = Field(None, description="As in a Pod.")
    runtime_class_name: ObjectName | None = Field(None, description="As in a Pod; use it for a sandboxed runtime.")
    run_as_user: int | None = Field(None, ge=1, le=2**31 - 1, description="The server's user id. Never root.")
    run_as_group: int | None = Field(None, ge=0, le=2**31 - 1, description="The server's group id.")
    volumes: list[Volume] = Field([], max_length=16, description="Volumes for the server.")
    volume_mounts: list[VolumeMount] = Field([], max_length=32, description="Where the server sees those volumes.")
