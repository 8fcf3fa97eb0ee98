"""The parts of a pod that runs a McpServer's code, so that it is served exactly as it was scanned. Pure."""

from importlib.resources import files

from tollscan.api.images import ImageReference
from tollscan.api.names import SERVER_CONTAINER
from tollscan.api.spec import McpServerSpec
from tollscan.controller.config import JobConfig
from tollscan.kube.client import Object

INSTALLER = "install"

_HOME = "/home/server"
_PACKAGE = "/opt/package"
_INSTALLERS = {"npm": (["node", "-e"], "npm.js"), "pypi": (["python3", "-c"], "pypi.py")}
_SCHEDULING = ("nodeSelector", "tolerations", "affinity", "priorityClassName", "runtimeClassName")


def without_cloud_token(*containers: str) -> dict[str, str]:
    """An annotation. EKS injects the default account's cloud token whatever automountServiceAccountToken says."""
    return {"eks.amazonaws.com/skip-containers": ",".join((INSTALLER, *containers, SERVER_CONTAINER))}


def bare_pod(spec: McpServerSpec, config: JobConfig) -> Object:
    """A pod's spec with no container yet. It has no token, and meets the `restricted` Pod Security level."""
    written = spec.scan.pod.to_json()
    pull_secrets = dict.fromkeys(secret.name for secret in (*spec.image_pull_secrets, *config.image_pull_secrets))
    return {key: written[key] for key in _SCHEDULING if key in written} | {
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "imagePullSecrets": [{"name": name} for name in pull_secrets],
        "securityContext": {
            "runAsNonRoot": True,
            "seccompProfile": {"type": "RuntimeDefault"},
            # This makes Secret files readable, but would also change the owner of everything on a claim.
            "fsGroup": None if any(v.persistent_volume_claim for v in spec.scan.pod.volumes) else config.run_as_user,
        },
        "containers": [],
        "volumes": [],
    }


def server_pod(spec: McpServerSpec, config: JobConfig, *, is_offline: bool) -> Object:
    """A pod's spec with the server's container, and for a package its installer."""
    pod = bare_pod(spec, config) | {"containers": [_server(spec, config, is_offline=is_offline)]}
    scratch = ["home", "tmp"]
    if not spec.image:
        scratch += ["package", "install-tmp"]
        pod["initContainers"] = [_installer(spec, config)]
    pod["volumes"] += [{"name": name, "emptyDir": {"sizeLimit": "2Gi"}} for name in scratch]
    pod["volumes"] += [_renamed(volume.to_json()) for volume in spec.scan.pod.volumes]
    return pod


def _renamed(volume_or_mount: Object) -> Object:
    """Prefix the name of a spec's volume, so that it cannot clash with the scanner's."""
    return volume_or_mount | {"name": f"server-{volume_or_mount['name']}"}


def security_context(user: int | None, group: int | None = None) -> Object:
    return {
        "allowPrivilegeEscalation": False,
        "readOnlyRootFilesystem": True,
        "capabilities": {"drop": ["ALL"]},
        "runAsUser": user,
        "runAsGroup": user if group is None else group,
    }


def literal_env(values: dict[str, str]) -> list[Object]:
    return [{"name": name, "value": _unexpanded(value)} for name, value in values.items() if value]


def _unexpanded(text: str) -> str:
    """Escape dollar signs, since the kubelet would read $(NAME) as a reference."""
    return text.replace("$", "$$")


def proxy_env(config: JobConfig) -> list[Object]:
    variables = {"http": "HTTP_PROXY", "https": "HTTPS_PROXY", "noProxy": "NO_PROXY"}
    proxy = {variables[key]: value for key, value in config.proxy.items()}
    return literal_env(proxy | {name.lower(): value for name, value in proxy.items()})


def _runs_as_server(spec: McpServerSpec, config: JobConfig) -> Object:
    """Return the container fields that the server and its installer share."""
    image = spec.image or (config.npm if spec.npm else config.pypi).image
    # Only a fresh pull notices that a tag has moved.
    can_move = spec.image is not None and ImageReference.parse(image).digest is None
    resources = spec.resources.to_json() if spec.resources else {}
    return {
        "image": image,
        "imagePullPolicy": config.server_pull_policy if can_move else "IfNotPresent",
        "resources": resources or config.server_resources.to_json(),
        "securityContext": security_context(
            spec.scan.pod.run_as_user or config.run_as_user, spec.scan.pod.run_as_group
        ),
    }


def _server(spec: McpServerSpec, config: JobConfig, *, is_offline: bool) -> Object:
    own_mounts = {_HOME: "home", "/tmp": "tmp"} | ({} if spec.image else {_PACKAGE: "package"})
    mounts = {path: {"name": name, "mountPath": path} for path, name in own_mounts.items()}
    mounts |= {mount.mount_path: _renamed(mount.to_json()) for mount in spec.scan.pod.volume_mounts}
    own_env = literal_env({"HOME": _HOME}) + ([] if is_offline else proxy_env(config))
    given = {variable.name for variable in spec.env}
    return {
        **_runs_as_server(spec, config),
        "name": SERVER_CONTAINER,
        "command": spec.command if spec.image else ["sh", f"{_PACKAGE}/start", *spec.command],
        "args": spec.args,
        "env": [entry for entry in own_env if entry["name"] not in given] + [entry.to_json() for entry in spec.env],
        "envFrom": [source.to_json() for source in spec.env_from],
        "volumeMounts": list(mounts.values()),
    }


def _installer(spec: McpServerSpec, config: JobConfig) -> Object:
    runner = config.npm if spec.npm else config.pypi
    interpreter, script = _INSTALLERS[spec.source_kind]
    env = proxy_env(config) + literal_env(
        {
            "HOME": "/tmp",
            "PACKAGE": spec.npm or spec.pypi or "",
            "MIRROR": runner.mirror,
            "CA_BUNDLE": config.ca_bundle,
            "HAS_COMMAND": "true" if spec.command else "",
        }
    )
    for key in ("username", "password", "token") if runner.credentials_secret else ():
        reference = {"name": runner.credentials_secret, "key": key, "optional": True}
        env.append({"name": f"MIRROR_{key.upper()}", "valueFrom": {"secretKeyRef": reference}})
    return _runs_as_server(spec, config) | {
        "name": INSTALLER,
        "command": [*interpreter, _unexpanded((files(__package__) / "installers" / script).read_text())],
        "env": env,
        "volumeMounts": [{"name": "package", "mountPath": _PACKAGE}, {"name": "install-tmp", "mountPath": "/tmp"}],
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }
