"""The node's init process: it sets up its own namespaces, starts the daemons and reaps orphans."""

import os
import socket
import subprocess
import sys
from pathlib import Path
from string import Template

from hack.devcluster import cgroups, layout, linux
from hack.devcluster.layout import KUBECONFIG, LOGS, NODE_ADDRESS, NODE_NAME, PKI, POD_NETWORK, STATE
from hack.devcluster.process import run, search_path, succeeds, wait_for

CONFIG = STATE / "config"
ETCD = "http://127.0.0.1:2379"
FAST_CLIENT = {"kube-api-qps": 500, "kube-api-burst": 1000}
SINGLE_INSTANCE = {"leader-elect": "false", "secure-port": 0}
KUBELET_SYSCTLS = [
    "kernel/keys/root_maxbytes",
    "kernel/keys/root_maxkeys",
    "kernel/panic",
    "kernel/panic_on_oops",
    "vm/overcommit_memory",
    "vm/panic_on_oom",
]


def enter_namespaces() -> None:
    cgroups.enter()
    linux.unshare(linux.CLONE_NEWCGROUP)
    cgroups.vacate_root()
    namespaces = ["--net", "--mount", "--pid", "--uts", "--ipc"]
    init = [sys.executable, "-m", "hack.devcluster.boot"]
    os.execvp("unshare", ["unshare", *namespaces, "--fork", "--kill-child", "--mount-proc", *init])


def make_mounts_private() -> None:
    run("mount", "--make-rshared", "/")
    cgroups.remount()
    for directory in ("/run", "/var/log", "/var/lib/cni", "/var/lib/kubelet"):
        Path(directory).mkdir(exist_ok=True)
        run("mount", "-t", "tmpfs", "tmpfs", directory)
    # On disk, or a pod's emptyDir would count against its memory limit.
    (STATE / "kubelet").mkdir()
    run("mount", "--bind", STATE / "kubelet", "/var/lib/kubelet")
    # No namespace covers these, and the kubelet would change them for the whole machine.
    for setting in (Path("/proc/sys", name) for name in KUBELET_SYSCTLS):
        if setting.exists():
            decoy = Path("/run", setting.name)
            decoy.write_text(setting.read_text())
            run("mount", "--bind", decoy, setting)


def make_network() -> None:
    """Give the node an address and a default route, which Services need, on a link that leads nowhere."""
    socket.sethostname(NODE_NAME)
    commands = [
        "link add uplink type veth peer name dead-end",
        f"address add {NODE_ADDRESS}/24 dev uplink",
        *(f"link set {link} up" for link in ("lo", "uplink", "dead-end")),
        "route add default dev uplink",
    ]
    run("ip", "-batch", "-", input="\n".join(commands))
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")


def write_configuration() -> None:
    CONFIG.mkdir()
    for template in (Path(__file__).parent / "config").iterdir():
        (CONFIG / template.name).write_text(Template(template.read_text()).safe_substitute(vars(layout)))
    # Without a version, kubeadm asks the internet for the newest.
    version = run("kubeadm", "version", "--output=short").strip().partition("-")[0]
    flags = [f"--cert-dir={PKI}", f"--apiserver-advertise-address={NODE_ADDRESS}", f"--kubernetes-version={version}"]
    run("kubeadm", "init", "phase", "certs", "all", *flags)
    flags += [f"--kubeconfig-dir={KUBECONFIG.parent}", f"--node-name={NODE_NAME}"]
    run("kubeadm", "init", "phase", "kubeconfig", "all", *flags)


def start(*command: str | Path, flags: dict[str, object] | None = None, log: str = "") -> None:
    arguments = [f"--{name}={value}" for name, value in (flags or {}).items()]
    with (LOGS / f"{log or command[0]}.log").open("w") as output:
        subprocess.Popen([*command, *arguments], stdout=output, stderr=output)


def start_api_server() -> None:
    etcd: dict[str, object] = {
        "data-dir": "/run/etcd",
        "listen-client-urls": ETCD,
        "advertise-client-urls": ETCD,
        # This etcd cannot report progress on request, so the API server's caches would lag on quiet resources.
        "experimental-watch-progress-notify-interval": "250ms",
    }
    start("etcd", flags=etcd)
    api_server: dict[str, object] = {
        "advertise-address": NODE_ADDRESS,
        "audit-log-maxsize": 100_000,
        "audit-log-path": layout.AUDIT_LOG,
        "audit-policy-file": CONFIG / "audit-policy.yaml",
        "authorization-mode": "Node,RBAC",
        "client-ca-file": PKI / "ca.crt",
        "enable-admission-plugins": "NodeRestriction,OwnerReferencesPermissionEnforcement",
        "enable-aggregator-routing": "true",
        "etcd-servers": ETCD,
        "kubelet-client-certificate": PKI / "apiserver-kubelet-client.crt",
        "kubelet-client-key": PKI / "apiserver-kubelet-client.key",
        "kubelet-preferred-address-types": "InternalIP",
        "secure-port": layout.API_PORT,
        "service-account-issuer": "https://kubernetes.default.svc",
        "service-account-key-file": PKI / "sa.pub",
        "service-account-signing-key-file": PKI / "sa.key",
        "service-cluster-ip-range": "10.96.0.0/12",
        "tls-cert-file": PKI / "apiserver.crt",
        "tls-private-key-file": PKI / "apiserver.key",
    }
    start("kube-apiserver", flags=api_server)
    wait_for("the API server", lambda: succeeds("kubectl", "get", "--raw=/readyz"))
    binding = ["--clusterrole=system:kubelet-api-admin", "--user=kube-apiserver-kubelet-client"]
    run("kubectl", "create", "clusterrolebinding", "kubelet-api", *binding)


def start_api_clients() -> None:
    identities = KUBECONFIG.parent
    controllers = {
        "kubeconfig": identities / "controller-manager.conf",
        "flex-volume-plugin-dir": STATE / "volume-plugins",
        "root-ca-file": PKI / "ca.crt",
        "service-account-private-key-file": PKI / "sa.key",
        "use-service-account-credentials": "true",
    }
    start("kube-controller-manager", flags={**controllers, **SINGLE_INSTANCE, **FAST_CLIENT})
    start("kube-scheduler", flags={"kubeconfig": identities / "scheduler.conf", **SINGLE_INSTANCE, **FAST_CLIENT})
    kubelet = {"config": CONFIG / "kubelet.yaml", "kubeconfig": identities / "kubelet.conf", "node-ip": NODE_ADDRESS}
    start("kubelet", flags={**kubelet})
    proxy = {"kubeconfig": KUBECONFIG, "cluster-cidr": POD_NETWORK, "conntrack-max-per-core": 0, "oom-score-adj": 0}
    start("kube-proxy", flags=proxy)
    start("coredns", "-conf", CONFIG / "Corefile")


def init() -> None:
    os.environ.update(PATH=search_path(), KUBECONFIG=str(KUBECONFIG))
    make_mounts_private()
    make_network()
    write_configuration()
    start("containerd", flags={"config": CONFIG / "containerd.toml"})
    for registry in ("registry", "private-registry"):
        start("docker-registry", "serve", CONFIG / f"{registry}.yaml", log=registry)
    start(sys.executable, "-m", "hack.devcluster.mirror", log="mirror")
    start_api_server()
    start_api_clients()
    while True:
        os.wait()


if __name__ == "__main__":
    if os.getpid() == 1:
        init()
    else:
        enter_namespaces()
