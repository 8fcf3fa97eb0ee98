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
