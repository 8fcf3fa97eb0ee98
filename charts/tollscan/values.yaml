# One image serves the operator, the scanner, the webhook and the gateways. Build it from the Dockerfile and push it.
image:
  repository: tollscan
  # Default: the chart's appVersion.
  tag: ""
  # Used instead of the tag when set.
  digest: ""
  pullPolicy: IfNotPresent
# Scan pods use these names too, so each namespace with McpServers needs a copy. See also scan.imagePullSecrets.
imagePullSecrets: []

# One replica works, and the others stand by.
replicaCount: 2
# Work only in these namespaces, with Roles instead of a ClusterRole. Default: all.
watchNamespaces: []
# Apply ClusterMcpPolicies. That takes a ClusterRole to read them and the namespaces, also with watchNamespaces.
clusterPolicies: true
# Let a McpServer follow a ToolHive, kagent or mcp.x-k8s.io resource. The operator then gets the right to read those.
sourceRefs: true
logLevel: info
apiCallsPerSecond: 100
# How often the watches are checked against a list. The liveness probe fails when one has stalled for two checks.
resyncInterval: 1m
# The user of every container. Set it to 0 where the cluster assigns user ids, as OpenShift does:
# runAsUser is then left out. Nothing ever runs as root.
runAsUser: 65532

resources:
  requests: {cpu: 50m, memory: 192Mi}
  limits: {memory: 512Mi}
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}

scan:
  # Scan Jobs at once, in the whole cluster. The last free slot is kept for a namespace that has none.
  maxConcurrent: 4
  # For a server's image that is named by tag. Only Always notices a moved tag; use IfNotPresent with `kind load`.
  imagePullPolicy: Always
  # More Secrets for pulling the scanner and runner images, looked up in each McpServer's namespace.
  imagePullSecrets: []
  # Set this only if the cluster's network plugin enforces NetworkPolicy. Verdicts may then claim egress_posture.
  networkPolicyEnforced: false
  scannerResources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {cpu: "2", memory: 768Mi}
  # For a McpServer without spec.resources.
  serverResources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {cpu: "2", memory: 1Gi}

# What runs npm and PyPI packages.
runners:
  npm:
    # Needs node, npm and sh.
    image: node:22-slim
    # Default: npm's own.
    registry: ""
    # A Secret with `username` and `password`, or `token`, looked up in each McpServer's namespace.
    # Only the installer sees it, never the package's code.
    credentialsSecret: ""
  pypi:
    # Needs python3, pip 22.3 or later, and sh. The slim variant lacks git, without which some servers do not start.
    image: python:3.12
    # Default: pip's own.
    indexUrl: ""
    # As for npm. With credentials, only wheels are installed.
    credentialsSecret: ""
  # PEM certificates to trust as well, for mirrors and for `url` servers.
  caBundle: ""
  # For installers, `url` scans and servers with an open network. These appear in each Job, so put no password here.
  proxy:
    http: ""
    https: ""
    noProxy: ""

signing:
  # A Secret in the release's namespace with an Ed25519 private key in `key.pem`. Default: the operator makes one.
  existingSecret: ""
  # How long a new public key is published before its private key signs. A mounted ConfigMap can lag by a minute.
  publishDelay: 2m
  predicateType: https://getprobity.dev/predicate/v1/static-scan-verdict

gateways:
  # Run a McpServer that has spec.gateway behind its gateway. The operator then gets the rights to create both.
  managed: true
  # For each such gateway. The server has scan.serverResources, or its spec.resources.
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  # Roll your own workloads that have the annotation tollscan.dev/reload. The operator then may list and patch them.
  rollOnChange: true

policyReports:
  # Write a report for each McpServer, which Policy Reporter and similar dashboards read. Its CRD is not installed.
  enabled: false
  # Or its successor, openreports.io.
  api: wgpolicyk8s.io

rbac:
  # Let the built-in view role read McpServers, and edit and admin write them. Ignored with watchNamespaces.
  aggregate: true
  # Let every signed-in user find and read the public keys, which `tollscan verify` and `tollscan report` need.
  publicKeys: true

# The defaults suit most clusters. Shorter times react sooner, and forgive a slow API server less.
timing:
  # How long a standby waits for a silent leader. A leader that cannot renew for two thirds of it exits.
  leaseDuration: 15s
  # How long a stopping webhook replica goes on answering. Its pod is killed after 30 s.
  webhookDrain: 10s
  # How long a new CA is in the caBundle before its certificate serves. The old CA stays six times as long.
  certificateTrustDelay: 10s
  # The oldest cache that the webhook answers from while the API server is out of reach.
  cacheMaxAge: 90s

# The first two need the Prometheus Operator.
metrics:
  # Also adds a PodMonitor for the gateways.
  serviceMonitor:
    enabled: false
    interval: 1m
    labels: {}
  alerts:
    enabled: false
    labels: {}
  # A ConfigMap with a Grafana dashboard. The default label is the one that Grafana's sidecar looks for.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

# See docs/admission.md.
admission:
  # The webhook. It acts only in namespaces labelled tollscan.dev/admission=enforce or warn.
  enabled: true
  replicaCount: 2
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 256Mi}
  podLabels: {}
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  certManager:
    # Have cert-manager issue the webhook's certificate. Otherwise the replicas make and renew it.
    enabled: false
    # Such as {kind: ClusterIssuer, name: internal}. It must fill ca.crt. Empty: a private CA is made.
    issuerRef: {}
  # ValidatingAdmissionPolicies. They do not depend on `enabled`.
  policies:
    attach:
      # Let the operator attach only to scan pods.
      enabled: true
    scanPods:
      # Let only the Job controller, which runs as one of these users, create scan pods.
      enabled: true
      creators: ["system:serviceaccount:kube-system:job-controller", "system:kube-controller-manager"]
    status:
      # Admit pods by status.verdict, for clusters that want no webhook. It cannot verify a signature.
      enabled: false
    approvers:
      # If set, only this group may add waivers, approvals and policy overrides, or otherwise loosen a verdict.
      group: ""
