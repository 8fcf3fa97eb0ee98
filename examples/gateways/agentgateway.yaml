# agentgateway in Kubernetes enforces a policy for the target `notes` of the AgentgatewayBackend `tools`.
apiVersion: tollscan.dev/v1alpha1
kind: McpServer
metadata:
  name: notes
spec:
  url: https://notes.example.com/mcp
  policy:
    formats: [agentgateway-policy]
    sharedBackend: tools
---
# agentgateway reads no ConfigMap, so this pod applies the AgentgatewayPolicy. It is replaced whenever that changes.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: notes-policy
  annotations:
    tollscan.dev/reload: notes
spec:
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: notes-policy
  template:
    metadata:
      labels:
        app: notes-policy
    spec:
      serviceAccountName: notes-policy
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: apply
          # Any image with kubectl and a shell.
          image: registry.example.com/kubectl:1
          command:
            - sh
            - -c
            - kubectl apply --server-side --force-conflicts -f /policy/agentgateway-policy.yaml && exec sleep infinity
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: policy
              mountPath: /policy
              readOnly: true
      # The pod only sleeps, and the next policy waits for it to end.
      terminationGracePeriodSeconds: 1
      volumes:
        - name: policy
          configMap:
            name: notes-tollgate
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: notes-policy
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: notes-policy
rules:
  - apiGroups: [agentgateway.dev]
    resources: [agentgatewaypolicies]
    resourceNames: [notes-tollscan]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: notes-policy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: notes-policy
subjects:
  - kind: ServiceAccount
    name: notes-policy
