"""Build the scan Job's manifest. Pure."""

import secrets
from importlib.resources import files

from tollscan.api import names
from tollscan.api.images import ImageReference
from tollscan.api.spec import McpServerSpec
from tollscan.api.times import parse_duration
from tollscan.controller.config import JobConfig
from tollscan.controller.ownership import Owner, child_labels
from tollscan.controller.scans.scanner_inputs import ScannerInputs
from tollscan.kube.client import Object

SCANNER = "scanner"
SERVER = "server"
INSTALLER = "install"
ISOLATED_LABEL = f"{names.GROUP}/isolated"
# Past the spec's timeout, for analysing what arrived in time and for explaining a failure.
GRACE_SECONDS = 45

_HOME = "/home/server"
_PACKAGE = "/opt/package"
_MESH_OPT_OUT_LABELS = {"sidecar.istio.io/inject": "false", "kuma.io/sidecar-injection": "disabled"}
_MESH_OPT_OUT_ANNOTATIONS = {"linkerd.io/inject": "disabled", "consul.hashicorp.com/connect-inject": "false"}
# EKS injects the default account's cloud token whatever automountServiceAccountToken says.
_NO_CLOUD_TOKEN = {"eks.amazonaws.com/skip-containers": f"{INSTALLER},{SCANNER},{SERVER}"}
_INSTALLERS = {"npm": (["node", "-e"], "npm.js"), "pypi": (["python3", "-c"], "pypi.py")}
_ATTACHABLE = {"stdin": True, "stdinOnce": True}


def new_job_name(owner: Owner) -> str:
    """Return an unguessable name, so that nobody can block a scan by taking its name first."""
    return f"{names.SCAN_POD_PREFIX}{owner.name[:30].replace('.', '-').rstrip('-')}-{secrets.token_hex(5)}"


def build_job(name: str, owner: Owner, spec: McpServerSpec, config: JobConfig) -> Object:
    settings = spec.scan.pod
    overridden = settings.labels.keys() | settings.annotations.keys()
    labels, annotations = (
        {key: value for key, value in opt_outs.items() if key not in overridden}
        for opt_outs in (_MESH_OPT_OUT_LABELS, _MESH_OPT_OUT_ANNOTATIONS)
    )
    labels |= settings.labels | child_labels(names.SCAN_ROLE) | ({ISOLATED_LABEL: owner.uid} if spec.isolated else {})
    annotations |= settings.annotations | _NO_CLOUD_TOKEN | {names.OWNER_ANNOTATION: owner.name}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": owner.child_metadata(name, names.SCAN_ROLE),
        "spec": {
            "backoffLimit": 0,
            # These two clean up after an operator that is gone for good.
            "activeDeadlineSeconds": int(parse_duration(spec.scan.timeout).total_seconds()) + GRACE_SECONDS,
            "ttlSecondsAfterFinished": 60,
            "template": {"metadata": {"labels": labels, "annotations": annotations}, "spec": _pod(spec, config)},
        },
    }


def _pod(spec: McpServerSpec, config: JobConfig) -> Object:
    written = spec.scan.pod.to_json()
    inputs = ScannerInputs.of(spec)
    pull_secrets = dict.fromkeys(secret.name for secret in (*spec.image_pull_secrets, *config.image_pull_secrets))
    scheduling = ("nodeSelector", "tolerations", "affinity", "priorityClassName", "runtimeClassName")
    pod: Object = {key: written[key] for key in scheduling if key in written} | {
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 1,
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "imagePullSecrets": [{"name": name} for name in pull_secrets],
        "securityContext": {
            "runAsNonRoot": True,
            "seccompProfile": {"type": "RuntimeDefault"},
            # This makes Secret files readable, but would also change the owner of everything on a claim.
            "fsGroup": None if any(v.persistent_volume_claim for v in spec.scan.pod.volumes) else config.run_as_user,
        },
        "containers": [_scanner(spec, config, inputs)],
        "volumes": inputs.volumes,
    }
    if spec.url:
        return pod
    scratch = ["home", "tmp"]
    pod["containers"].append(_server(spec, config))
    if not spec.image:
        scratch += ["package", "install-tmp"]
        pod["initContainers"] = [_installer(spec, config)]
    pod["volumes"] += [{"name": name, "emptyDir": {"sizeLimit": "2Gi"}} for name in scratch]
    pod["volumes"] += [_renamed(volume) for volume in written.get("volumes", ())]
    return pod


def _renamed(volume_or_mount: Object) -> Object:
    """Prefix the name of a spec's volume, so that it cannot clash with the scanner's."""
    return volume_or_mount | {"name": f"server-{volume_or_mount['name']}"}


def _security_context(user: int | None, group: int | None = None) -> Object:
    return {
        "allowPrivilegeEscalation": False,
        "readOnlyRootFilesystem": True,
        "capabilities": {"drop": ["ALL"]},
        "runAsUser": user,
        "runAsGroup": user if group is None else group,
    }


def _literal_env(values: dict[str, str]) -> list[Object]:
    return [{"name": name, "value": _unexpanded(value)} for name, value in values.items() if value]


def _unexpanded(text: str) -> str:
    """Escape dollar signs, since the kubelet would read $(NAME) as a reference."""
    return text.replace("$", "$$")


def _proxy_env(config: JobConfig) -> list[Object]:
    variables = {"http": "HTTP_PROXY", "https": "HTTPS_PROXY", "noProxy": "NO_PROXY"}
    proxy = {variables[key]: value for key, value in config.proxy.items()}
    return _literal_env(proxy | {name.lower(): value for name, value in proxy.items()})


def _scanner(spec: McpServerSpec, config: JobConfig, inputs: ScannerInputs) -> Object:
    return _ATTACHABLE | {
        "name": SCANNER,
        "image": config.scanner_image,
        "imagePullPolicy": config.scanner_pull_policy,
        "command": ["tollscan", "sidecar"],
        "env": inputs.env + (_proxy_env(config) if spec.url else []),
        "envFrom": inputs.env_from,
        "volumeMounts": inputs.mounts,
        "resources": config.scanner_resources.to_json(),
        "securityContext": _security_context(config.run_as_user),
    }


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
        "securityContext": _security_context(
            spec.scan.pod.run_as_user or config.run_as_user, spec.scan.pod.run_as_group
        ),
    }


def _server(spec: McpServerSpec, config: JobConfig) -> Object:
    own_mounts = {_HOME: "home", "/tmp": "tmp"} | ({} if spec.image else {_PACKAGE: "package"})
    mounts = {path: {"name": name, "mountPath": path} for path, name in own_mounts.items()}
    mounts |= {mount.mount_path: _renamed(mount.to_json()) for mount in spec.scan.pod.volume_mounts}
    own_env = _literal_env({"HOME": _HOME}) + ([] if spec.isolated else _proxy_env(config))
    given = {variable.name for variable in spec.env}
    return {
        **_runs_as_server(spec, config),
        **_ATTACHABLE,
        "name": SERVER,
        "command": spec.command if spec.image else ["sh", f"{_PACKAGE}/start", *spec.command],
        "args": spec.args,
        "env": [entry for entry in own_env if entry["name"] not in given] + [entry.to_json() for entry in spec.env],
        "envFrom": [source.to_json() for source in spec.env_from],
        "volumeMounts": list(mounts.values()),
    }


def _installer(spec: McpServerSpec, config: JobConfig) -> Object:
    runner = config.npm if spec.npm else config.pypi
    interpreter, script = _INSTALLERS[spec.source_kind]
    env = _proxy_env(config) + _literal_env(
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
