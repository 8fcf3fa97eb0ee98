{{- if .Values.metrics.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "tollscan.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "tollscan.labels" . | fromYaml) .Values.metrics.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "tollscan.operator.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.metrics.serviceMonitor.interval }}
      # A series' namespace is its McpServer's, not the operator's.
      honorLabels: true
{{- if .Values.gateways.managed }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "tollscan.name" . }}-gateways
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "tollscan.labels" . | fromYaml) .Values.metrics.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  namespaceSelector:
    {{- with .Values.watchNamespaces }}
    matchNames: {{ toJson . }}
    {{- else }}
    any: true
    {{- end }}
  selector:
    matchLabels:
      tollscan.dev/role: gateway
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .Values.metrics.serviceMonitor.interval }}
{{- end }}
{{- end }}
{{- if .Values.metrics.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "tollscan.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "tollscan.labels" . | fromYaml) .Values.metrics.alerts.labels | toYaml | nindent 4 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.metrics.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "tollscan.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "tollscan.labels" . | fromYaml) .Values.metrics.dashboard.labels | toYaml | nindent 4 }}
data:
  tollscan.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
