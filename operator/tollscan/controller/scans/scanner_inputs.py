"""How a spec's references reach the scanner, which needs them for headers, for OAuth and for redaction."""

from dataclasses import dataclass, field

from tollscan.api.pod import ValueSource
from tollscan.api.spec import McpServerSpec
from tollscan.kube.client import Object
from tollscan.sidecar.messages import CLIENT_SECRET_VARIABLE, PLAIN_PREFIX, SECRET_FILES, SECRET_PREFIX, Instructions


@dataclass
class ScannerInputs:
    env: list[Object] = field(default_factory=list)
    env_from: list[Object] = field(default_factory=list)
    volumes: list[Object] = field(default_factory=list)
    mounts: list[Object] = field(default_factory=list)
    header_variables: dict[str, str] = field(default_factory=dict)
    env_from_prefixes: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, spec: McpServerSpec) -> "ScannerInputs":
        inputs = cls()
        for variable in spec.env:
            if variable.value_from and variable.value_from.secret_key_ref:
                inputs._add_variable(variable.value_from)
        for header in spec.headers:
            if header.value_from:
                inputs.header_variables[header.name] = inputs._add_variable(header.value_from)
        if spec.oauth:
            inputs.env.append({"name": CLIENT_SECRET_VARIABLE, "valueFrom": spec.oauth.client_secret.to_json()})
        for number, source in enumerate(spec.env_from):
            prefix = f"{SECRET_PREFIX if source.secret_ref else PLAIN_PREFIX}FROM_{number}_"
            inputs.env_from.append(source.to_json() | {"prefix": prefix})
            inputs.env_from_prefixes[prefix] = source.prefix or ""
        for volume in spec.scan.pod.volumes:
            if volume.secret:
                name = f"secret-{len(inputs.volumes)}"
                whole = {"secretName": volume.secret.secret_name, "optional": volume.secret.optional}
                inputs.volumes.append({"name": name, "secret": whole})
                inputs.mounts.append({"name": name, "mountPath": f"{SECRET_FILES}/{name}", "readOnly": True})
        return inputs

    def _add_variable(self, source: ValueSource) -> str:
        name = f"{SECRET_PREFIX if source.secret_key_ref else PLAIN_PREFIX}{len(self.env)}"
        self.env.append({"name": name, "valueFrom": source.to_json()})
        return name


def instructions_for(spec: McpServerSpec, cluster_ca: str, timeout: float) -> Instructions:
    inputs = ScannerInputs.of(spec)
    return Instructions(
        timeout=timeout,
        url=spec.endpoint,
        transport=spec.transport,
        server_in_pod=spec.url is None,
        headers={header.name: header.value for header in spec.headers if header.value is not None},
        header_variables=inputs.header_variables,
        oauth=spec.oauth.client if spec.oauth else None,
        ca_pem="\n".join(filter(None, (spec.ca_pem, cluster_ca))) or None,
        env_from_prefixes=inputs.env_from_prefixes,
    )
