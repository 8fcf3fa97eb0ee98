---
# Source: tollscan/templates/admission/deployment.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tollscan-webhook
  namespace: "tollscan-system"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: tollscan
      app.kubernetes.io/component: webhook

---
# Source: tollscan/templates/deployment.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tollscan
  namespace: "tollscan-system"
  labels:
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/instance: "tollscan"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/component: operator
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: tollscan
      app.kubernetes.io/component: operator

---
# Source: tollscan/templates/admission/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tollscan-webhook
  namespace: "tollscan-system"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
---
# Source: tollscan/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tollscan
  namespace: "tollscan-system"
  labels:
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/instance: "tollscan"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/component: operator
---
# Source: tollscan/templates/admission/certificate.yaml
# The webhook fills it. It has no `data` here, so that no upgrade or sync can overwrite that.
apiVersion: v1
kind: Secret
metadata:
  name: tollscan-webhook-tls
  namespace: "tollscan-system"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
type: Opaque

---
# Source: tollscan/templates/admission/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
  name: tollscan-webhook-verdicts
rules:
  - apiGroups: [tollscan.dev]
    resources: [mcpservers]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
---
# Source: tollscan/templates/admission/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
  name: tollscan-webhook-policies
rules:
  - apiGroups: [tollscan.dev]
    resources: [clustermcppolicies]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
---
# Source: tollscan/templates/admission/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
  name: tollscan-webhook-ca-bundle
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [tollscan-webhook]
    verbs: [get, list, watch, update]
---
# Source: tollscan/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
  name: tollscan-operator
rules:
  - apiGroups: [tollscan.dev]
    resources: [mcpservers]
    verbs: [get, list, watch]
  - apiGroups: [tollscan.dev]
    resources: [mcpservers/status]
    verbs: [update]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, create, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods/attach]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, create]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    # Kubernetes lets only those who may delete an object change its owner, as adopting a restored one does.
    verbs: [get, list, create, update, delete]
  - apiGroups: [toolhive.stacklok.dev, kagent.dev, mcp.x-k8s.io]
    resources: [mcpservers, mcpremoteproxies, remotemcpservers]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [get, list, patch]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [get, create, update, delete]
  - apiGroups: [""]
    resources: [services, serviceaccounts]
    verbs: [get, create, update, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [get, create, update, delete]
  # Only to hand on: a Role can grant no more than its author has.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, delete]
---
# Source: tollscan/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
  name: tollscan-policies
rules:
  - apiGroups: [tollscan.dev]
    resources: [clustermcppolicies]
    verbs: [list, watch]
  - apiGroups: [tollscan.dev]
    resources: [clustermcppolicies/status]
    verbs: [update]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
---
# Source: tollscan/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tollscan-view
  labels:
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/instance: "tollscan"
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [tollscan.dev]
    resources: [mcpservers]
    verbs: [get, list, watch]
  # The scan record and the policy, for `tollscan report`, `diff` and `verify`. RBAC cannot know their names.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
---
# Source: tollscan/templates/user-roles.yaml
# A McpServer runs code with its namespace's Secrets, so only those who can already run pods there may write one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tollscan-edit
  labels:
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/instance: "tollscan"
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [tollscan.dev]
    resources: [mcpservers]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
---
# Source: tollscan/templates/user-roles.yaml
# Tells the CLI which namespace holds the keys: every user can list their own rights, and so finds this path, which
# serves nothing. Only a ClusterRole can hold a nonResourceURL, so a tenant cannot point the CLI at other keys.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tollscan-public-keys
  labels:
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/instance: "tollscan"
    app.kubernetes.io/version: "0.1.0"
rules:
  - nonResourceURLs: ["/tollscan.dev/public-keys/tollscan-system"]
    verbs: [get]
---
# Source: tollscan/templates/admission/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
  name: tollscan-webhook-verdicts
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tollscan-webhook-verdicts
subjects:
  - kind: ServiceAccount
    name: tollscan-webhook
    namespace: "tollscan-system"
---
# Source: tollscan/templates/admission/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
  name: tollscan-webhook-policies
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tollscan-webhook-policies
subjects:
  - kind: ServiceAccount
    name: tollscan-webhook
    namespace: "tollscan-system"
---
# Source: tollscan/templates/admission/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
  name: tollscan-webhook-ca-bundle
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tollscan-webhook-ca-bundle
subjects:
  - kind: ServiceAccount
    name: tollscan-webhook
    namespace: "tollscan-system"

---
# Source: tollscan/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
  name: tollscan-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tollscan-operator}
subjects:
  - kind: ServiceAccount
    name: tollscan
    namespace: "tollscan-system"
---
# Source: tollscan/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
  name: tollscan-policies
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tollscan-policies}
subjects:
  - kind: ServiceAccount
    name: tollscan
    namespace: "tollscan-system"

---
# Source: tollscan/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tollscan-public-keys
  labels:
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/instance: "tollscan"
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tollscan-public-keys}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}

---
# Source: tollscan/templates/admission/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
  name: tollscan-webhook
  namespace: tollscan-system
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [tollscan-public-keys]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [tollscan-webhook-tls]
    verbs: [get, list, watch, update]
---
# Source: tollscan/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tollscan
  namespace: "tollscan-system"
  labels:
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/instance: "tollscan"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/component: operator
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: ["tollscan-signing-key"]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [events, secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, create, update, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [tollscan]
    verbs: [get, update]
---
# Source: tollscan/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tollscan-public-keys
  namespace: "tollscan-system"
  labels:
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/instance: "tollscan"
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [tollscan-public-keys]
    verbs: [get, list, watch]
---
# Source: tollscan/templates/admission/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
  name: tollscan-webhook
  namespace: tollscan-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: tollscan-webhook
subjects:
  - kind: ServiceAccount
    name: tollscan-webhook
    namespace: "tollscan-system"
---
# Source: tollscan/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tollscan
  namespace: "tollscan-system"
  labels:
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/instance: "tollscan"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/component: operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tollscan}
subjects:
  - kind: ServiceAccount
    name: tollscan
    namespace: "tollscan-system"
---
# Source: tollscan/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tollscan-public-keys
  namespace: "tollscan-system"
  labels:
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/instance: "tollscan"
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tollscan-public-keys}
subjects:
  # Each gateway reads the keys here, where no tenant can replace them.
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: "system:authenticated"
---
# Source: tollscan/templates/admission/deployment.yaml
apiVersion: v1
kind: Service
metadata:
  name: tollscan-webhook
  namespace: "tollscan-system"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
spec:
  selector:
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/component: webhook
  ports:
    - name: https
      port: 443
      targetPort: https
---
# Source: tollscan/templates/deployment.yaml
apiVersion: v1
kind: Service
metadata:
  name: tollscan
  namespace: "tollscan-system"
  labels:
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/instance: "tollscan"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/component: operator
spec:
  clusterIP: None
  # A replica that is not ready still has metrics, and they say why.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/component: operator
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
---
# Source: tollscan/templates/admission/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tollscan-webhook
  namespace: "tollscan-system"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: tollscan
      app.kubernetes.io/component: webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/component: webhook
        app.kubernetes.io/instance: tollscan
        app.kubernetes.io/name: tollscan
        app.kubernetes.io/version: 0.1.0
    spec:
      serviceAccountName: tollscan-webhook
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: tollscan
              app.kubernetes.io/component: webhook
      containers:
        - name: webhook
          image: "tollscan:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - webhook
            - --namespace=tollscan-system
            - --log-level=info
            - --drain=10s
            - --trust-delay=10s
            - --cache-max-age=90s
            - --tls-secret=tollscan-webhook-tls
            - --configuration=tollscan-webhook
          ports:
            - name: https
              containerPort: 8443
            - name: metrics
              containerPort: 8080
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            timeoutSeconds: 3
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 3
            failureThreshold: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 5
            failureThreshold: 3
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 50m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tmp
              mountPath: /tmp
      volumes:
        # In memory, because the TLS key passes through it.
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 4Mi}
---
# Source: tollscan/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tollscan
  namespace: "tollscan-system"
  labels:
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/instance: "tollscan"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/component: operator
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: tollscan
      app.kubernetes.io/component: operator
  template:
    metadata:
      labels:
        app.kubernetes.io/component: operator
        app.kubernetes.io/instance: tollscan
        app.kubernetes.io/name: tollscan
        app.kubernetes.io/version: 0.1.0
    spec:
      serviceAccountName: tollscan
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: tollscan
              app.kubernetes.io/component: operator
      containers:
        - name: operator
          image: "tollscan:0.1.0"
          imagePullPolicy: IfNotPresent
          args: [operator]
          env:
            # kopf reads this name too. Without it, it looks up a user that the image need not have.
            - name: POD_ID
              valueFrom:
                fieldRef: {apiVersion: v1, fieldPath: metadata.name}
            - name: TOLLSCAN_CONFIG
              value: "{\"apiCallsPerSecond\":100,\"clusterPolicies\":true,\"gatewayResources\":{\"limits\":{\"memory\":\"512Mi\"},\"requests\":{\"cpu\":\"50m\",\"memory\":\"128Mi\"}},\"job\":{\"caBundle\":\"\",\"imagePullSecrets\":[],\"networkPolicyEnforced\":false,\"npm\":{\"credentialsSecret\":\"\",\"image\":\"node:22-slim\",\"mirror\":\"\"},\"proxy\":{\"http\":\"\",\"https\":\"\",\"noProxy\":\"\"},\"pypi\":{\"credentialsSecret\":\"\",\"image\":\"python:3.12\",\"mirror\":\"\"},\"runAsUser\":65532,\"scannerPullPolicy\":\"IfNotPresent\",\"scannerResources\":{\"limits\":{\"cpu\":\"2\",\"memory\":\"768Mi\"},\"requests\":{\"cpu\":\"50m\",\"memory\":\"192Mi\"}},\"serverPullPolicy\":\"Always\",\"serverResources\":{\"limits\":{\"cpu\":\"2\",\"memory\":\"1Gi\"},\"requests\":{\"cpu\":\"50m\",\"memory\":\"128Mi\"}}},\"leaseDuration\":\"15s\",\"logLevel\":\"info\",\"manageGateways\":true,\"maxConcurrentScans\":4,\"namespace\":\"tollscan-system\",\"policyReports\":{\"api\":\"wgpolicyk8s.io\",\"enabled\":false},\"resyncInterval\":\"1m\",\"rollGateways\":true,\"signing\":{\"existingSecret\":\"\",\"predicateType\":\"https://getprobity.dev/predicate/v1/static-scan-verdict\",\"publishDelay\":\"2m\"},\"sourceRefs\":true,\"watchNamespaces\":[]}"
            # glibc keeps an arena of freed memory for each thread otherwise.
            - name: MALLOC_ARENA_MAX
              value: "1"
          ports:
            - name: metrics
              containerPort: 8080
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            timeoutSeconds: 3
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 192Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
---
# Source: tollscan/templates/admission/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: tollscan-webhook
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
webhooks:
  - name: pin.tollscan.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service:
        namespace: "tollscan-system"
        name: tollscan-webhook
        path: /pin
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: tollscan.dev/admission
          operator: In
          values: ["enforce"]
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["tollscan-system"]
    failurePolicy: Fail
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods, pods/ephemeralcontainers]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: new-or-changed
        expression: |-
          oldObject == null ||
          object.?metadata.?labels[?'tollscan.dev/server'] != oldObject.?metadata.?labels[?'tollscan.dev/server'] ||
          (object.spec.?initContainers.orValue([]) + object.spec.?containers.orValue([]) + object.spec.?ephemeralContainers.orValue([])).map(c, c.?image.orValue('')) !=
          (oldObject.spec.?initContainers.orValue([]) + oldObject.spec.?containers.orValue([]) + oldObject.spec.?ephemeralContainers.orValue([])).map(c, c.?image.orValue(''))
      - name: may-use-a-server
        expression: |-
          (oldObject != null && oldObject.?metadata.?labels[?'tollscan.dev/server'].hasValue()) ||
          object.?metadata.?labels[?'tollscan.dev/server'].hasValue() ||
          object.spec.?volumes.orValue([]).exists(v,
            ([v] + v.?projected.?sources.orValue([])).exists(s,
              has(s.configMap) && [s.configMap.?name.orValue('')].exists(name, !(name in ['kube-root-ca.crt', 'openshift-service-ca.crt'])))) ||
          (object.spec.?initContainers.orValue([]) + object.spec.?containers.orValue([]) + object.spec.?ephemeralContainers.orValue([])).exists(c,
            c.?envFrom.orValue([]).exists(s,
              has(s.configMapRef) && [s.configMapRef.?name.orValue('')].exists(name, !(name in ['kube-root-ca.crt', 'openshift-service-ca.crt']))) ||
            c.?env.orValue([]).exists(e,
              e.?valueFrom.?configMapKeyRef.hasValue() &&
              [e.valueFrom.configMapKeyRef.?name.orValue('')].exists(name, !(name in ['kube-root-ca.crt', 'openshift-service-ca.crt']))))
---
# Source: tollscan/templates/admission/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: tollscan-webhook
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: tollscan
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/version: 0.1.0
webhooks:
  - name: enforce.tollscan.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service:
        namespace: "tollscan-system"
        name: tollscan-webhook
        path: /enforce
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: tollscan.dev/admission
          operator: In
          values: ["enforce"]
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["tollscan-system"]
    failurePolicy: Fail
    timeoutSeconds: 10
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods, pods/ephemeralcontainers, pods/status]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: new-or-changed
        expression: |-
          oldObject == null ||
          object.?metadata.?labels[?'tollscan.dev/server'] != oldObject.?metadata.?labels[?'tollscan.dev/server'] ||
          (object.spec.?initContainers.orValue([]) + object.spec.?containers.orValue([]) + object.spec.?ephemeralContainers.orValue([])).map(c, c.?image.orValue('')) !=
          (oldObject.spec.?initContainers.orValue([]) + oldObject.spec.?containers.orValue([]) + oldObject.spec.?ephemeralContainers.orValue([])).map(c, c.?image.orValue(''))
      - name: may-use-a-server
        expression: |-
          (oldObject != null && oldObject.?metadata.?labels[?'tollscan.dev/server'].hasValue()) ||
          object.?metadata.?labels[?'tollscan.dev/server'].hasValue() ||
          object.spec.?volumes.orValue([]).exists(v,
            ([v] + v.?projected.?sources.orValue([])).exists(s,
              has(s.configMap) && [s.configMap.?name.orValue('')].exists(name, !(name in ['kube-root-ca.crt', 'openshift-service-ca.crt'])))) ||
          (object.spec.?initContainers.orValue([]) + object.spec.?containers.orValue([]) + object.spec.?ephemeralContainers.orValue([])).exists(c,
            c.?envFrom.orValue([]).exists(s,
              has(s.configMapRef) && [s.configMapRef.?name.orValue('')].exists(name, !(name in ['kube-root-ca.crt', 'openshift-service-ca.crt']))) ||
            c.?env.orValue([]).exists(e,
              e.?valueFrom.?configMapKeyRef.hasValue() &&
              [e.valueFrom.configMapKeyRef.?name.orValue('')].exists(name, !(name in ['kube-root-ca.crt', 'openshift-service-ca.crt']))))
  - name: warn.tollscan.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service:
        namespace: "tollscan-system"
        name: tollscan-webhook
        path: /warn
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: tollscan.dev/admission
          operator: In
          values: ["warn"]
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["tollscan-system"]
    failurePolicy: Ignore
    timeoutSeconds: 3
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods, pods/ephemeralcontainers, pods/status]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: new-or-changed
        expression: |-
          oldObject == null ||
          object.?metadata.?labels[?'tollscan.dev/server'] != oldObject.?metadata.?labels[?'tollscan.dev/server'] ||
          (object.spec.?initContainers.orValue([]) + object.spec.?containers.orValue([]) + object.spec.?ephemeralContainers.orValue([])).map(c, c.?image.orValue('')) !=
          (oldObject.spec.?initContainers.orValue([]) + oldObject.spec.?containers.orValue([]) + oldObject.spec.?ephemeralContainers.orValue([])).map(c, c.?image.orValue(''))
      - name: may-use-a-server
        expression: |-
          (oldObject != null && oldObject.?metadata.?labels[?'tollscan.dev/server'].hasValue()) ||
          object.?metadata.?labels[?'tollscan.dev/server'].hasValue() ||
          object.spec.?volumes.orValue([]).exists(v,
            ([v] + v.?projected.?sources.orValue([])).exists(s,
              has(s.configMap) && [s.configMap.?name.orValue('')].exists(name, !(name in ['kube-root-ca.crt', 'openshift-service-ca.crt'])))) ||
          (object.spec.?initContainers.orValue([]) + object.spec.?containers.orValue([]) + object.spec.?ephemeralContainers.orValue([])).exists(c,
            c.?envFrom.orValue([]).exists(s,
              has(s.configMapRef) && [s.configMapRef.?name.orValue('')].exists(name, !(name in ['kube-root-ca.crt', 'openshift-service-ca.crt']))) ||
            c.?env.orValue([]).exists(e,
              e.?valueFrom.?configMapKeyRef.hasValue() &&
              [e.valueFrom.configMapKeyRef.?name.orValue('')].exists(name, !(name in ['kube-root-ca.crt', 'openshift-service-ca.crt']))))
  - name: workload.tollscan.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service:
        namespace: "tollscan-system"
        name: tollscan-webhook
        path: /workload
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: tollscan.dev/admission
          operator: In
          values: ["enforce","warn"]
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["tollscan-system"]
    failurePolicy: Ignore
    timeoutSeconds: 3
    rules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments, statefulsets, daemonsets, replicasets]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [batch]
        apiVersions: [v1]
        resources: [jobs, cronjobs]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: not-made-by-a-deployment
        expression: "!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'Deployment')"
      - name: new-or-changed
        expression: oldObject == null || object.spec != oldObject.spec
      - name: may-use-a-server
        expression: |-
          [has(object.spec.jobTemplate) ? object.spec.jobTemplate.spec.template : object.spec.template].exists(pod,
            pod.?metadata.?labels[?'tollscan.dev/server'].hasValue() ||
            pod.spec.?volumes.orValue([]).exists(v,
              ([v] + v.?projected.?sources.orValue([])).exists(s,
                has(s.configMap) && [s.configMap.?name.orValue('')].exists(name, !(name in ['kube-root-ca.crt', 'openshift-service-ca.crt'])))) ||
            (pod.spec.?initContainers.orValue([]) + pod.spec.?containers.orValue([]) + pod.spec.?ephemeralContainers.orValue([])).exists(c,
              c.?envFrom.orValue([]).exists(s,
                has(s.configMapRef) && [s.configMapRef.?name.orValue('')].exists(name, !(name in ['kube-root-ca.crt', 'openshift-service-ca.crt']))) ||
              c.?env.orValue([]).exists(e,
                e.?valueFrom.?configMapKeyRef.hasValue() &&
                [e.valueFrom.configMapKeyRef.?name.orValue('')].exists(name, !(name in ['kube-root-ca.crt', 'openshift-service-ca.crt'])))))

---
# Source: tollscan/templates/admission/policy-attach.yaml
# RBAC cannot grant pods/attach by a prefix of the name.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tollscan-attach
  labels:
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/instance: "tollscan"
    app.kubernetes.io/version: "0.1.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods/attach]
        operations: [CONNECT]
        scope: Namespaced
  matchConditions:
    - name: is-the-operator
      expression: request.userInfo.username == 'system:serviceaccount:tollscan-system:tollscan'
  validations:
    - expression: >-
        request.name.startsWith('tollscan-scan-') && object.?container.orValue('') in ['scanner', 'server']
      message: the tollscan operator may attach only to the scanner and the server of a scan pod
      reason: Forbidden
---
# Source: tollscan/templates/admission/policy-scan-pods.yaml
# The operator believes a pod only if it has its Job's generateName. Nothing else in a pod says who made it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tollscan-scan-pods
  labels:
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/instance: "tollscan"
    app.kubernetes.io/version: "0.1.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
        scope: Namespaced
  matchConditions:
    - name: claims-to-be-a-scan-pod
      expression: object.metadata.?generateName.orValue('').startsWith('tollscan-scan-')
  validations:
    - expression: "request.userInfo.username in [\"system:serviceaccount:kube-system:job-controller\",\"system:kube-controller-manager\"]"
      message: only the Job controller may create a pod whose generateName starts with tollscan-scan-
      reason: Forbidden
---
# Source: tollscan/templates/admission/policy-attach.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tollscan-attach
  labels:
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/instance: "tollscan"
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: tollscan-attach
  validationActions: [Deny]

---
# Source: tollscan/templates/admission/policy-scan-pods.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tollscan-scan-pods
  labels:
    app.kubernetes.io/name: tollscan
    app.kubernetes.io/instance: "tollscan"
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: tollscan-scan-pods
  validationActions: [Deny]
