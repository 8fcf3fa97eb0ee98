"""Read a scan pod: whether it is ours, whether it can start, and how it ended. Pure."""

import re

from tollscan.api.images import ImageReference
from tollscan.api.names import SERVER_CONTAINER
from tollscan.controller.ownership import controller_of
from tollscan.controller.pods import INSTALLER
from tollscan.controller.reasons import Cause, Reason
from tollscan.controller.scans.job import SCANNER
from tollscan.kube.client import Object

_CANNOT_START = {
    "InvalidImageName": Reason.INVALID_IMAGE,
    "ErrImagePull": Reason.IMAGE_PULL_FAILED,
    "ImagePullBackOff": Reason.IMAGE_PULL_FAILED,
    "ErrImageNeverPull": Reason.IMAGE_PULL_FAILED,
    "CreateContainerConfigError": Reason.CONTAINER_CONFIG_ERROR,
    "CreateContainerError": Reason.CONTAINER_CONFIG_ERROR,
}
_MISSING_REFERENCE = re.compile(
    r'(secret|configmap) "\S+" not found'
    r"|couldn't find key \S+ in (Secret|ConfigMap) \S+"
    r"|references non-existent (secret|config) key: \S+"
)


def claims(pod: Object, job: Object) -> bool:
    controller = controller_of(pod["metadata"])
    return controller is not None and controller["uid"] == job["metadata"]["uid"]


def matches_template(pod: Object, job: Object) -> bool:
    """Whether the pod runs what the Job asked for. Its owner alone proves nothing, since anyone can set that.

    Admission may add containers, variables and mounts, as a mesh does; it may not change what ours execute.
    """
    template, actual = job["spec"]["template"]["spec"], pod["spec"]
    for group in ("initContainers", "containers"):
        found = {container["name"]: container for container in actual.get(group, ())}
        for wanted in template.get(group, ()):
            container = found.get(wanted["name"], {})
            if any(container.get(key) != wanted.get(key) for key in ("image", "command", "args", "envFrom")):
                return False
            if any(variable not in container.get("env", ()) for variable in wanted.get("env", ())):
                return False
    return bool(pod["metadata"].get("generateName") == f"{job['metadata']['name']}-")


def _status(pod: Object, container: str) -> Object:
    status = pod.get("status", {})
    statuses = (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ()))
    return next((entry for entry in statuses if entry["name"] == container), {})


def _state(pod: Object, container: str, state: str) -> Object | None:
    found: Object | None = _status(pod, container).get("state", {}).get(state)
    return found


def termination(pod: Object, container: str) -> Object | None:
    return _state(pod, container, "terminated")


def has_started(pod: Object) -> bool:
    """Whether the scanner runs, and the server, if there is one, runs or has ended."""
    server_started = (
        _state(pod, SERVER_CONTAINER, "running") is not None or termination(pod, SERVER_CONTAINER) is not None
    )
    return _state(pod, SCANNER, "running") is not None and (server_started or not _server(pod))


def is_installing(pod: Object) -> bool:
    return _state(pod, INSTALLER, "running") is not None


def _server(pod: Object) -> Object:
    return next((container for container in pod["spec"]["containers"] if container["name"] == SERVER_CONTAINER), {})


def _server_has_token(pod: Object) -> bool:
    mounted = {mount["name"] for mount in _server(pod).get("volumeMounts", ())}
    return any(
        "serviceAccountToken" in source
        for volume in pod["spec"].get("volumes", ())
        if volume["name"] in mounted
        for source in volume.get("projected", {}).get("sources", ())
    )


def missing_reference(kubelet_message: str) -> Cause | None:
    """Return the cause, if the kubelet says that a Secret, a ConfigMap or a key in one does not exist."""
    if match := _MISSING_REFERENCE.search(kubelet_message):
        remedy = "create it in the McpServer's namespace, or correct the name in the spec"
        return Cause(Reason.CONTAINER_CONFIG_ERROR, f"{match[0]}; {remedy}")
    return None


def _cannot_start(pod: Object, container: str) -> Cause | None:
    waiting = _state(pod, container, "waiting") or {}
    reason = _CANNOT_START.get(waiting.get("reason", ""))
    if reason is None:
        return None
    detail = waiting.get("message", "")
    # The scanner gets the spec's references too, so the container that the kubelet tried first is not to blame.
    if cause := missing_reference(detail):
        return cause
    words = (*_server(pod).get("command", ()), *_server(pod).get("args", ()))
    # Some runtimes quote the command here, with $(NAME) filled in, and no scanner has redacted that.
    if waiting["reason"] == "CreateContainerError" and any("$(" in word for word in words):
        detail = "the runtime could not create it; check spec.command"
    return Cause(reason, f"the {container} container ({_status(pod, container).get('image')}) cannot start: {detail}")


def start_failure(pod: Object) -> Cause | None:
    """Return why this pod will never be scanned, if that is so."""
    status = pod.get("status", {})
    if pod["metadata"].get("deletionTimestamp"):
        return Cause(Reason.INTERRUPTED, "the scan pod was deleted")
    if _server_has_token(pod):
        return Cause(
            Reason.POD_REFUSED, "an admission webhook gave the server a service-account token; exempt scan pods"
        )
    for container in (INSTALLER, SCANNER, SERVER_CONTAINER):
        if cause := _cannot_start(pod, container):
            return cause
    if (ended := termination(pod, INSTALLER)) and ended["exitCode"]:
        output = ended.get("message", "").strip()[-1000:]
        return Cause(Reason.INSTALL_FAILED, f"the package could not be installed ({ended.get('reason')}): {output}")
    if ended := termination(pod, SCANNER):
        return scanner_failure(ended)
    if status.get("phase") == "Failed":
        return Cause(
            Reason.POD_REFUSED, f"the node gave up the scan pod: {status.get('reason')}: {status.get('message')}"
        )
    return None


def unschedulable(pod: Object) -> Cause | None:
    for condition in pod.get("status", {}).get("conditions", ()):
        if condition["type"] == "PodScheduled" and condition["status"] == "False":
            return Cause(Reason.UNSCHEDULABLE, f"no node takes the scan pod: {condition.get('message')}")
    return None


def scanner_failure(ended: Object) -> Cause:
    if ended.get("reason") == "OOMKilled":
        return Cause(Reason.SCANNER_FAILED, "the scanner ran out of memory; raise the chart's scan.scannerResources")
    return Cause(Reason.SCANNER_FAILED, f"the scanner exited with code {ended['exitCode']} ({ended.get('reason')})")


def server_failure(ended: Object) -> Cause:
    if ended.get("reason") == "OOMKilled":
        return Cause(Reason.OUT_OF_MEMORY, "the server was killed for memory (OOMKilled); raise spec.resources")
    return Cause(Reason.SERVER_EXITED, f"the server exited with code {ended['exitCode']} before it answered")


def image_digest(pod: Object, image: str) -> str | None:
    """Return the digest by which `image` can be pulled again, or None if neither it nor the node gives one.

    A runtime may report the same content under another repository, as containerd does for an image that was loaded
    onto the node. That digest need not exist in this repository.
    """
    wanted = ImageReference.parse(image)
    reported = ImageReference.parse(_status(pod, SERVER_CONTAINER).get("imageID", "").rpartition("://")[2])
    return reported.digest if reported.digest and reported.repository == wanted.repository else wanted.digest


def package_version(pod: Object) -> str | None:
    version: str = (termination(pod, INSTALLER) or {}).get("message", "")
    return version if re.fullmatch(r"[0-9][0-9A-Za-z.+!-]{0,127}", version) else None
