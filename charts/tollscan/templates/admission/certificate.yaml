{{- define "tollscan.webhook.certManagerObject" -}}
apiVersion: cert-manager.io/v1
kind: {{ index . 1 }}
metadata:
  name: {{ last . }}
  namespace: {{ (first .).Release.Namespace | quote }}
  labels:
    {{- include "tollscan.webhook.labels" (first .) | nindent 4 }}
{{- end }}

{{- $certManager := .Values.admission.certManager }}
{{- if and .Values.admission.enabled (not $certManager.enabled) }}
# The webhook fills it. It has no `data` here, so that no upgrade or sync can overwrite that.
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "tollscan.webhook.secret" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "tollscan.webhook.labels" . | nindent 4 }}
type: Opaque
{{- else if .Values.admission.enabled }}
{{ include "tollscan.webhook.certManagerObject" (list . "Certificate" "tollscan-webhook") }}
spec:
  secretName: {{ include "tollscan.webhook.secret" . }}
  dnsNames: [tollscan-webhook.{{ .Release.Namespace }}.svc]
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef:
    {{- $certManager.issuerRef | default (dict "kind" "Issuer" "name" "tollscan-webhook-ca") | toYaml | nindent 4 }}
{{- if not $certManager.issuerRef }}
---
# A lasting CA with a lasting key, so that a renewed certificate is trusted before the caBundle is rewritten.
{{ include "tollscan.webhook.certManagerObject" (list . "Certificate" "tollscan-webhook-ca") }}
spec:
  isCA: true
  commonName: tollscan webhook CA
  secretName: tollscan-webhook-ca
  duration: 87600h0m0s
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: tollscan-webhook-root}
---
{{ include "tollscan.webhook.certManagerObject" (list . "Issuer" "tollscan-webhook-root") }}
spec:
  selfSigned: {}
---
{{ include "tollscan.webhook.certManagerObject" (list . "Issuer" "tollscan-webhook-ca") }}
spec:
  ca:
    secretName: tollscan-webhook-ca
{{- end }}
{{- end }}
