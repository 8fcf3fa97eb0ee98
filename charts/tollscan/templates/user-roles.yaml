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
    verbs: [create, update, patch, delete, deletecollection]
{{- end }}
{{- if .Values.rbac.publicKeys }}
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
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- end }}
