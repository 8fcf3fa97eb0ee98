{{- /* Names are fixed, so a namespace holds one release. */}}
{{- define "tollscan.name" -}}
tollscan
{{- end }}

{{- /* For objects outside the release's namespace, where several releases may meet. */}}
{{- define "tollscan.clusterName" -}}
{{ ternary "tollscan" (printf "tollscan-%s" .Release.Namespace) (eq .Release.Namespace "tollscan-system") }}
{{- end }}

{{- define "tollscan.labels" -}}
app.kubernetes.io/name: {{ include "tollscan.name" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "tollscan.operator.selector" -}}
app.kubernetes.io/name: {{ include "tollscan.name" . }}
app.kubernetes.io/component: operator
{{- end }}

{{- define "tollscan.operator.labels" -}}
{{ include "tollscan.labels" . }}
app.kubernetes.io/component: operator
{{- end }}

{{- define "tollscan.operator.metadata" -}}
metadata:
  name: {{ include "tollscan.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "tollscan.operator.labels" . | nindent 4 }}
{{- end }}

{{- define "tollscan.image" -}}
{{- with .Values.image.digest }}
{{- $.Values.image.repository }}@{{ . }}
{{- else }}
{{- .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}
{{- end }}

{{- define "tollscan.podSecurityContext" -}}
runAsNonRoot: true
{{- with .Values.runAsUser }}
runAsUser: {{ int64 . }}
runAsGroup: {{ int64 . }}
{{- end }}
seccompProfile:
  type: RuntimeDefault
{{- end }}

{{- define "tollscan.containerSecurityContext" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities:
  drop: [ALL]
{{- end }}

{{- /* The operator's settings, as tollscan.controller.config reads them. */}}
{{- define "tollscan.operator.config" -}}
{{- $scan := .Values.scan }}
{{- $runners := .Values.runners -}}
namespace: {{ .Release.Namespace | quote }}
watchNamespaces: {{ toJson .Values.watchNamespaces }}
clusterPolicies: {{ .Values.clusterPolicies }}
policyReports: {{ toJson .Values.policyReports }}
sourceRefs: {{ .Values.sourceRefs }}
logLevel: {{ .Values.logLevel }}
apiCallsPerSecond: {{ int64 .Values.apiCallsPerSecond }}
maxConcurrentScans: {{ int64 $scan.maxConcurrent }}
resyncInterval: {{ .Values.resyncInterval }}
leaseDuration: {{ .Values.timing.leaseDuration }}
rollGateways: {{ .Values.gateways.rollOnChange }}
manageGateways: {{ .Values.gateways.managed }}
gatewayResources: {{ .Values.gateways.resources | default dict | toJson }}
signing: {{ toJson .Values.signing }}
job:
  scannerPullPolicy: {{ .Values.image.pullPolicy }}
  serverPullPolicy: {{ $scan.imagePullPolicy }}
  imagePullSecrets: {{ concat .Values.imagePullSecrets $scan.imagePullSecrets | default list | toJson }}
  {{- with .Values.runAsUser }}
  runAsUser: {{ int64 . }}
  {{- end }}
  scannerResources: {{ $scan.scannerResources | default dict | toJson }}
  serverResources: {{ $scan.serverResources | default dict | toJson }}
  networkPolicyEnforced: {{ $scan.networkPolicyEnforced }}
  npm:
    image: {{ $runners.npm.image | quote }}
    mirror: {{ $runners.npm.registry | quote }}
    credentialsSecret: {{ $runners.npm.credentialsSecret | quote }}
  pypi:
    image: {{ $runners.pypi.image | quote }}
    mirror: {{ $runners.pypi.indexUrl | quote }}
    credentialsSecret: {{ $runners.pypi.credentialsSecret | quote }}
  caBundle: {{ toJson $runners.caBundle }}
  proxy: {{ toJson $runners.proxy }}
{{- end }}
