"""Turn a McpServer into a target, with -e standing in for the cluster's Secrets."""

from collections.abc import Iterable

from tollscan.api.pod import KeyReference, ValueSource
from tollscan.api.times import parse_duration
from tollscan.cli.errors import CliError
from tollscan.cli.inputs import STANDARD_STREAM
from tollscan.cli.scan.credentials import credentials_in
from tollscan.cli.scan.manifest import Manifests, ManifestServer
from tollscan.cli.scan.options import Options
from tollscan.cli.scan.target import Target, inherited_secrets
from tollscan.model.pod_variables import expand
from tollscan.model.printable import printable
from tollscan.model.redaction import Redactor
from tollscan.policy.launch import OAUTH_SECRET_VARIABLE, header_variables, image_argv, package_argv
from tollscan.transport.login import ClientCredentials


def target_of(server: ManifestServer, manifests: Manifests, options: Options, surface_file: str | None) -> Target:
    """Resolve a McpServer. With a saved surface nothing starts, so no value is required."""
    spec = server.spec
    values = _Values(server, manifests, options.env, required=surface_file is None)
    env, headers, login = values.environment(), values.headers(), values.client_credentials()
    argv, notes = list[str](), []
    if spec.image:
        # The engine's client gets only what the user supplied: a manifest's DOCKER_HOST must not steer it.
        variables = [f"--env={name}" if name in values.supplied else f"--env={name}={env[name]}" for name in env]
        argv = [*variables, *(expand(word, env) for word in image_argv(spec, spec.image))]
        env = {name: value for name, value in env.items() if name in values.supplied}
    elif not spec.url:
        argv = [expand(word, env) for word in package_argv(spec, None)]
    if spec.scan.pod.volume_mounts and not surface_file:
        notes.append("scan.pod.volumes are not mounted here, so the cluster may see another surface.")
    return Target(
        source=f"{server.full_name} ({spec.source})",
        server_name=options.server_name or spec.policy.server_name or server.name,
        timeout=options.timeout_ms / 1000 if options.timeout_ms else parse_duration(spec.scan.timeout).total_seconds(),
        argv=argv,
        env=env,
        url=spec.endpoint,
        transport=spec.transport,
        headers=headers,
        ca_pem=spec.ca_pem,
        login=login,
        secrets=[*values.secrets, *values.undeclared_tokens()],
        private=[*options.env.values(), *inherited_secrets(), *credentials_in([*spec.args, spec.url or ""])],
        surface_file=surface_file,
        notes=notes,
        spec=spec,
        name=server.name,
        namespace=server.namespace,
        location=None if server.path == STANDARD_STREAM else (server.path, server.line),
        env_from_names=tuple(values.env_from_names),
    )


class _Values:
    """Looks up a McpServer's variables and headers in the manifests and in -e, and notes which are secret."""

    def __init__(self, server: ManifestServer, manifests: Manifests, given: dict[str, str], required: bool) -> None:
        self._required = required
        self._server = server
        self._manifests = manifests
        self._given = given
        self.secrets: list[str] = []
        self._settings: set[str | None] = {variable.value for variable in server.spec.env}
        self.supplied: set[str] = set()
        self.env_from_names: list[str] = []

    def environment(self) -> dict[str, str]:
        env = self._from_whole_objects()
        for variable in self._server.spec.env:
            if variable.value_from:
                value = self.look_up(variable.name, variable.value_from)
            elif variable.name in self._given:
                value = self._supply({variable.name: self._given[variable.name]})[variable.name]
            else:
                value = expand(variable.value or "", env)
            if value is not None:
                env[variable.name] = value
        return env

    def headers(self) -> dict[str, str]:
        declared, headers = self._server.spec.headers, {}
        for header, variable in zip(declared, header_variables(each.name for each in declared), strict=True):
            value = self.look_up(variable, header.value_from) if header.value_from else header.value
            if value is not None:
                headers[header.name] = value.strip()
        return headers

    def client_credentials(self) -> ClientCredentials | None:
        """Look up the OAuth client's secret. One variable holds it, so it must not also go to another issuer."""
        if (oauth := self._server.spec.oauth) is None:
            return None
        others = (server.spec.oauth for server in self._manifests.servers if server.spec.oauth)
        if self._required and len({(each.issuer, each.client_id) for each in others}) > 1:
            raise self._missing("and another have different OAuth clients. Scan each with --only and its own secret")
        reference = KeyReference(**oauth.client_secret.secret_key_ref.model_dump())
        secret = self.look_up(OAUTH_SECRET_VARIABLE, ValueSource(secret_key_ref=reference))
        return None if secret is None else ClientCredentials(oauth.client, secret.strip())

    def look_up(self, name: str, source: ValueSource) -> str | None:
        """Find a `valueFrom`. Only a Secret's is redacted before fingerprinting, as in the cluster."""
        reference = source.secret_key_ref or source.config_map_key_ref
        if name not in self._given and (known := self._in_manifest(source)) is not None:
            return known
        value = self._given.get(name)
        if value is None and self._required and not (reference and reference.optional):
            kind = "Secret" if source.secret_key_ref else "ConfigMap"
            origin = f"key {reference.key} of the {kind} {reference.name}" if reference else "a field of its pod"
            raise self._missing(f"needs {name}, from {origin}. Give -e {name}=VALUE, or -e {name} to pass on yours")
        if value is not None:
            self.supplied.add(name)
            self._classify([value], is_secret=source.secret_key_ref is not None)
        return value

    def undeclared_tokens(self) -> list[str]:
        """Return the given and inherited values that the manifest does not call settings, except ordinary words.

        Redacting `debug` from a description would give a fingerprint that the cluster does not have.
        """
        others = (value for value in (*self._given.values(), *inherited_secrets()) if value not in self._settings)
        return [value for value in others if Redactor([value]).without_words]

    def _classify(self, values: Iterable[str], *, is_secret: bool) -> None:
        if is_secret:
            self.secrets += values
        else:
            self._settings.update(values)

    def _in_manifest(self, source: ValueSource) -> str | None:
        if reference := source.config_map_key_ref:
            return (self._config_map(reference.name) or {}).get(reference.key)
        if source.field_ref and source.field_ref.field_path == "metadata.namespace":
            return self._server.namespace
        return None

    def _from_whole_objects(self) -> dict[str, str]:
        """Resolve `envFrom`. A Secret's keys are not known here, so each -e that no McpServer names counts as one."""
        named = {OAUTH_SECRET_VARIABLE}
        for server in self._manifests.servers:
            named |= {variable.name for variable in server.spec.env}
            named |= set(header_variables(header.name for header in server.spec.headers))
        unnamed = {name: value for name, value in self._given.items() if name not in named}
        env: dict[str, str] = {}
        for source in self._server.spec.env_from:
            reference, prefix = source.secret_ref or source.config_map_ref, source.prefix or ""
            assert reference
            data = self._config_map(reference.name) if source.config_map_ref else None
            if data is not None:
                env |= {prefix + key: value for key, value in data.items()}
                continue
            matching = {name: value for name, value in unnamed.items() if name.startswith(prefix)}
            if not matching and self._required and not reference.optional:
                kind = "Secret" if source.secret_ref else "ConfigMap"
                raise self._missing(f"needs the keys of the {kind} {reference.name}. Give each as -e {prefix}KEY=VALUE")
            env |= self._supply(matching)
            self._classify(matching.values(), is_secret=source.secret_ref is not None)
        self.env_from_names = list(env)
        return env | self._supply(unnamed) if len(self._manifests.servers) == 1 else env

    def _supply(self, values: dict[str, str]) -> dict[str, str]:
        self.supplied |= values.keys()
        return values

    def _config_map(self, name: str) -> dict[str, str] | None:
        return self._manifests.config_maps.get((self._server.namespace, name))

    def _missing(self, what: str) -> CliError:
        return CliError(f"McpServer {printable(self._server.full_name)} {what}")
