{{- if and .Values.rbac.aggregate (not .Values.watchNamespaces) }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "tollscan.clusterName" . }}-view
  labels:
    {{- include "tollscan.labels" . | nindent 4 }}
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
# A McpServer runs code with its namespace's Secrets, so only those who can already run pods there may write one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "tollscan.clusterName" . }}-edit
  labels:
    {{- include "tollscan.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [tollscan.dev]
    resources: [mcpservers]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
{{- end }}
{{- if or .Values.rbac.publicKeys .Values.gateways.managed }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tollscan-public-keys
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "tollscan.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [tollscan-public-keys]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tollscan-public-keys
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "tollscan.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tollscan-public-keys}
subjects:
  # Each gateway reads the keys here, where no tenant can replace them.
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: {{ ternary "system:authenticated" "system:serviceaccounts" .Values.rbac.publicKeys | quote }}
{{- end }}
{{- if .Values.rbac.publicKeys }}
---
# Tells the CLI which namespace holds the keys: every user can list their own rights, and so finds this path, which
# serves nothing. Only a ClusterRole can hold a nonResourceURL, so a tenant cannot point the CLI at other keys.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "tollscan.clusterName" . }}-public-keys
  labels:
    {{- include "tollscan.labels" . | nindent 4 }}
rules:
  - nonResourceURLs: [{{ printf "/tollscan.dev/public-keys/%s" .Release.Namespace | quote }}]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "tollscan.clusterName" . }}-public-keys
  labels:
    {{- include "tollscan.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "tollscan.clusterName" . }}-public-keys}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- end }}
