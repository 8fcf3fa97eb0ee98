{{- define "tollscan.webhook.metadata" -}}
name: {{ include "tollscan.webhook.configuration" . }}
labels:
  {{- include "tollscan.webhook.labels" . | nindent 2 }}
{{- if .Values.admission.certManager.enabled }}
annotations:
  cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/tollscan-webhook
{{- end }}
{{- end }}

{{- /* Takes (list $ hook modes). caBundle is left out, so that no upgrade or sync can overwrite it. */}}
{{- define "tollscan.webhook.hook" -}}
name: {{ index . 1 }}.tollscan.dev
admissionReviewVersions: [v1]
sideEffects: None
clientConfig:
  service:
    namespace: {{ (first .).Release.Namespace | quote }}
    name: tollscan-webhook
    path: /{{ index . 1 }}
    port: 443
{{ include "tollscan.admission.namespaceSelector" (list (first .) (last .)) }}
{{- end }}

{{- if .Values.admission.enabled }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "tollscan.webhook.metadata" . | nindent 2 }}
webhooks:
  - {{ include "tollscan.webhook.hook" (list . "pin" (list "enforce")) | indent 4 | trim }}
    failurePolicy: Fail
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods, pods/ephemeralcontainers]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    {{- include "tollscan.admission.podConditions" . | nindent 4 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "tollscan.webhook.metadata" . | nindent 2 }}
webhooks:
  - {{ include "tollscan.webhook.hook" (list . "enforce" (list "enforce")) | indent 4 | trim }}
    failurePolicy: Fail
    timeoutSeconds: 10
    rules:
      {{- include "tollscan.admission.podRules" . | nindent 6 }}
    {{- include "tollscan.admission.podConditions" . | nindent 4 }}
  - {{ include "tollscan.webhook.hook" (list . "warn" (list "warn")) | indent 4 | trim }}
    failurePolicy: Ignore
    timeoutSeconds: 3
    rules:
      {{- include "tollscan.admission.podRules" . | nindent 6 }}
    {{- include "tollscan.admission.podConditions" . | nindent 4 }}
  - {{ include "tollscan.webhook.hook" (list . "workload" (list "enforce" "warn")) | indent 4 | trim }}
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
            {{- include "tollscan.cel.mayUseServer" "pod" | nindent 12 }})
{{- end }}
