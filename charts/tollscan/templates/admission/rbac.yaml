{{- /* Takes (list $ name namespace rules). Without a namespace, the rules hold in the whole cluster. */}}
{{- define "tollscan.webhook.grant" -}}
{{- $root := first . }}
{{- $namespace := index . 2 }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
{{- $metadata := dict "name" (index . 1) "labels" (include "tollscan.webhook.labels" $root | fromYaml) }}
{{- if $namespace }}{{ $_ := set $metadata "namespace" $namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- include (last .) $root | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $metadata.name }}
subjects:
  - kind: ServiceAccount
    name: tollscan-webhook
    namespace: {{ $root.Release.Namespace | quote }}
{{- end }}

{{- define "tollscan.webhook.ownRules" -}}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [tollscan-public-keys]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ include "tollscan.webhook.secret" . }}]
  verbs: [get, list, watch{{ if not .Values.admission.certManager.enabled }}, update{{ end }}]
{{- end }}

{{- define "tollscan.webhook.verdictRules" -}}
- apiGroups: [tollscan.dev]
  resources: [mcpservers]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list, watch]
{{- end }}

{{- define "tollscan.webhook.policyRules" -}}
- apiGroups: [tollscan.dev]
  resources: [clustermcppolicies]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
{{- end }}

{{- define "tollscan.webhook.bundleRules" -}}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [{{ include "tollscan.webhook.configuration" . }}]
  verbs: [get, list, watch, update]
{{- end }}

{{- if .Values.admission.enabled }}
{{- $prefix := include "tollscan.webhook.configuration" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tollscan-webhook
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "tollscan.webhook.labels" . | nindent 4 }}
{{- include "tollscan.webhook.grant" (list . "tollscan-webhook" .Release.Namespace "tollscan.webhook.ownRules") }}
{{- range .Values.watchNamespaces | default (list "") | uniq }}
{{- include "tollscan.webhook.grant" (list $ (print $prefix "-verdicts") . "tollscan.webhook.verdictRules") }}
{{- end }}
{{- if .Values.clusterPolicies }}
{{- include "tollscan.webhook.grant" (list . (print $prefix "-policies") "" "tollscan.webhook.policyRules") }}
{{- end }}
{{- if not .Values.admission.certManager.enabled }}
{{- include "tollscan.webhook.grant" (list . (print $prefix "-ca-bundle") "" "tollscan.webhook.bundleRules") }}
{{- end }}
{{- end }}
