{{- define "tollscan.webhook.selector" -}}
app.kubernetes.io/name: {{ include "tollscan.name" . }}
app.kubernetes.io/component: webhook
{{- end }}

{{- define "tollscan.webhook.labels" -}}
{{ merge (include "tollscan.webhook.selector" . | fromYaml) (include "tollscan.labels" . | fromYaml) | toYaml }}
{{- end }}

{{- define "tollscan.webhook.configuration" -}}
{{ include "tollscan.clusterName" . }}-webhook
{{- end }}

{{- /* Two names, because cert-manager and Helm would each refuse to take over the other's Secret. */}}
{{- define "tollscan.webhook.secret" -}}
{{ ternary "tollscan-webhook-cert-manager" "tollscan-webhook-tls" .Values.admission.certManager.enabled }}
{{- end }}

{{- /* Takes (list $ modes). The release's own namespace is left out, so that the webhook can always start. */}}
{{- define "tollscan.admission.namespaceSelector" -}}
{{- $root := first . -}}
namespaceSelector:
  matchExpressions:
    - key: tollscan.dev/admission
      operator: In
      values: {{ last . | toJson }}
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [{{ $root.Release.Namespace | quote }}]
    {{- with $root.Values.watchNamespaces }}
    - key: kubernetes.io/metadata.name
      operator: In
      values: {{ toJson . }}
    {{- end }}
{{- end }}

{{- /* The rest are CEL. Each takes an expression for a pod or a pod template. */}}
{{- define "tollscan.cel.serverLabel" -}}
{{ . }}.?metadata.?labels[?'tollscan.dev/server']
{{- end }}

{{- define "tollscan.cel.containers" -}}
({{ . }}.spec.?initContainers.orValue([]) + {{ . }}.spec.?containers.orValue([]) + {{ . }}.spec.?ephemeralContainers.orValue([]))
{{- end }}

{{- /* Takes (list pod test), where the test is about a ConfigMap's `name`. */}}
{{- define "tollscan.cel.usesConfigMap" -}}
{{- $pod := first . -}}
{{- $test := last . -}}
{{ $pod }}.spec.?volumes.orValue([]).exists(v,
  ([v] + v.?projected.?sources.orValue([])).exists(s,
    has(s.configMap) && [s.configMap.?name.orValue('')].exists(name, {{ $test }}))) ||
{{ include "tollscan.cel.containers" $pod }}.exists(c,
  c.?envFrom.orValue([]).exists(s,
    has(s.configMapRef) && [s.configMapRef.?name.orValue('')].exists(name, {{ $test }})) ||
  c.?env.orValue([]).exists(e,
    e.?valueFrom.?configMapKeyRef.hasValue() &&
    [e.valueFrom.configMapKeyRef.?name.orValue('')].exists(name, {{ $test }})))
{{- end }}

{{- /* Kubernetes and OpenShift mount these two ConfigMaps in every pod. */}}
{{- define "tollscan.cel.mayUseServer" -}}
{{ include "tollscan.cel.serverLabel" . }}.hasValue() ||
{{ include "tollscan.cel.usesConfigMap" (list . "!(name in ['kube-root-ca.crt', 'openshift-service-ca.crt'])") }}
{{- end }}

{{- define "tollscan.cel.newOrChanged" -}}
oldObject == null ||
{{ include "tollscan.cel.serverLabel" "object" }} != {{ include "tollscan.cel.serverLabel" "oldObject" }} ||
{{ include "tollscan.cel.containers" "object" }}.map(c, c.?image.orValue('')) !=
{{ include "tollscan.cel.containers" "oldObject" }}.map(c, c.?image.orValue(''))
{{- end }}

{{- /* The API server evaluates these itself, so a request that fails one never depends on the webhook. */}}
{{- define "tollscan.admission.podConditions" -}}
matchConditions:
  - name: new-or-changed
    expression: |-
      {{- include "tollscan.cel.newOrChanged" . | nindent 6 }}
  - name: may-use-a-server
    expression: |-
      (oldObject != null && {{ include "tollscan.cel.serverLabel" "oldObject" }}.hasValue()) ||
      {{- include "tollscan.cel.mayUseServer" "object" | nindent 6 }}
{{- end }}

{{- /* An update of the status can change labels too. */}}
{{- define "tollscan.admission.podRules" -}}
- apiGroups: [""]
  apiVersions: [v1]
  resources: [pods, pods/ephemeralcontainers, pods/status]
  operations: [CREATE, UPDATE]
  scope: Namespaced
{{- end }}

{{- /* The server's defaults, written out: matchConstraints is applied as a whole, so GitOps would see them as drift. */}}
{{- define "tollscan.admission.matchAll" -}}
matchPolicy: Equivalent
namespaceSelector: {}
objectSelector: {}
{{- end }}
