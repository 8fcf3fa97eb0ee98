"""Build the scan Job's manifest. Pure."""

import secrets

from tollscan.api import names
from tollscan.api.spec import McpServerSpec
from tollscan.api.times import parse_duration
from tollscan.controller import pods
from tollscan.controller.config import JobConfig
from tollscan.controller.ownership import Owner, child_labels
from tollscan.controller.scans.scanner_inputs import ScannerInputs
from tollscan.kube.client import Object

SCANNER = "scanner"
ISOLATED_LABEL = f"{names.GROUP}/isolated"
# Past the spec's timeout, for analysing what arrived in time and for explaining a failure.
GRACE_SECONDS = 45

_MESH_OPT_OUT_LABELS = {"sidecar.istio.io/inject": "false", "kuma.io/sidecar-injection": "disabled"}
_MESH_OPT_OUT_ANNOTATIONS = {"linkerd.io/inject": "disabled", "consul.hashicorp.com/connect-inject": "false"}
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
    annotations |= settings.annotations | pods.without_cloud_token(SCANNER) | {names.OWNER_ANNOTATION: owner.name}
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
    inputs = ScannerInputs.of(spec)
    pod = pods.bare_pod(spec, config) if spec.url else pods.server_pod(spec, config, is_offline=spec.isolated)
    return pod | {
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 1,
        "containers": [_scanner(spec, config, inputs), *(_ATTACHABLE | server for server in pod["containers"])],
        "volumes": inputs.volumes + pod["volumes"],
    }


def _scanner(spec: McpServerSpec, config: JobConfig, inputs: ScannerInputs) -> Object:
    return _ATTACHABLE | {
        "name": SCANNER,
        "image": config.scanner_image,
        "imagePullPolicy": config.scanner_pull_policy,
        "command": ["tollscan", "sidecar"],
        "env": inputs.env + (pods.proxy_env(config) if spec.url else []),
        "envFrom": inputs.env_from,
        "volumeMounts": inputs.mounts,
        "resources": config.scanner_resources.to_json(),
        "securityContext": pods.security_context(config.run_as_user),
    }
