{{- /* docs/reference/permissions.md says why each rule exists. */}}
{{- define "tollscan.operator.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: {{ include "tollscan.name" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end -}}

apiVersion: v1
kind: ServiceAccount
{{ include "tollscan.operator.metadata" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "tollscan.operator.metadata" . }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ .Values.signing.existingSecret | default "tollscan-signing-key" | quote }}]
    verbs: [get{{ if not .Values.signing.existingSecret }}, update{{ end }}]
  - apiGroups: [""]
    resources: [events{{ if not .Values.signing.existingSecret }}, secrets{{ end }}]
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
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "tollscan.operator.metadata" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "tollscan.name" . }}}
{{ include "tollscan.operator.subjects" . }}

{{- range $namespace := .Values.watchNamespaces | default (list "") }}
{{- $kind := ternary "Role" "ClusterRole" (ne $namespace "") }}
{{- $name := printf "%s-operator" (include "tollscan.clusterName" $) }}
{{- $metadata := dict "name" $name "labels" (include "tollscan.operator.labels" $ | fromYaml) }}
{{- if $namespace }}
{{- $_ := set $metadata "namespace" $namespace }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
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
  {{- if $.Values.sourceRefs }}
  - apiGroups: [toolhive.stacklok.dev, kagent.dev, mcp.x-k8s.io]
    resources: [mcpservers, mcpremoteproxies, remotemcpservers]
    verbs: [get, list, watch]
  {{- end }}
  {{- if $.Values.policyReports.enabled }}
  - apiGroups: [{{ $.Values.policyReports.api }}]
    resources: [{{ eq $.Values.policyReports.api "openreports.io" | ternary "reports" "policyreports" }}]
    verbs: [get, create, update, delete]
  {{- end }}
  {{- if $.Values.gateways.rollOnChange }}
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [get, list, patch]
  {{- end }}
  {{- if $.Values.gateways.managed }}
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
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
{{ include "tollscan.operator.subjects" $ }}
{{- end }}

{{- if .Values.clusterPolicies }}
{{- $name := printf "%s-policies" (include "tollscan.clusterName" .) }}
{{- $metadata := dict "name" $name "labels" (include "tollscan.operator.labels" . | fromYaml) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- toYaml $metadata | nindent 2 }}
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
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
{{ include "tollscan.operator.subjects" . }}
{{- end }}
