{{- if .Values.admission.policies.status.enabled }}
{{- /* One policy for each mode, because a policy that cannot read its parameters denies even under Warn. */}}
{{- range $mode := list "enforce" "warn" }}
{{- $enforced := eq $mode "enforce" }}
{{- $name := printf "%s-status-%s" (include "tollscan.clusterName" $) $mode }}
---
# Evaluated once for each McpServer in the pod's namespace. It believes the status: CEL cannot verify a signature.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "tollscan.labels" $ | nindent 4 }}
spec:
  failurePolicy: {{ ternary "Fail" "Ignore" $enforced }}
  paramKind:
    apiVersion: tollscan.dev/v1alpha1
    kind: McpServer
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    {{- include "tollscan.admission.namespaceSelector" (list $ (list $mode)) | nindent 4 }}
    # Not pods/status: a fault in the parameters would then stop the kubelet's reports.
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods, pods/ephemeralcontainers]
        operations: [CREATE, UPDATE]
        scope: Namespaced
  matchConditions:
    - name: new-or-changed
      expression: |-
        {{- include "tollscan.cel.newOrChanged" $ | nindent 8 }}
    - name: uses-this-server
      expression: |-
        [object, oldObject].exists(pod,
          pod != null && {{ include "tollscan.cel.serverLabel" "pod" }}.orValue('') == params.metadata.name) ||
        {{- $test := "name == params.spec.?policy.?configMapName.orValue(params.metadata.name + '-tollgate') || name == params.?status.?policy.?configMapName.orValue('')" }}
        {{- include "tollscan.cel.usesConfigMap" (list "object" $test) | nindent 8 }}
  variables:
    - name: verdict
      expression: params.?status.?verdict.orValue('none')
    - name: scanned
      expression: params.?status.?resolvedImage.orValue('')
    - name: repository
      expression: variables.scanned.split('@')[0]
    - name: oldImages
      expression: |-
        oldObject == null ? [] : {{ include "tollscan.cel.containers" "oldObject" }}.map(c, c.name + ' ' + c.image)
  validations:
    - expression: variables.verdict == 'PASS' || (variables.verdict == 'DEGRADED' && params.spec.?allowDegraded.orValue(false))
      messageExpression: |-
        'McpServer ' + params.metadata.name + ' has the verdict ' + variables.verdict + '. See why: `kubectl -n ' + request.namespace + ' describe mcpscan ' + params.metadata.name + '`.'
      reason: Forbidden
    - expression: |-
        variables.scanned == '' || {{ include "tollscan.cel.containers" "object" }}.all(c,
          !(c.image == variables.repository || c.image.startsWith(variables.repository + ':') || c.image.startsWith(variables.repository + '@')) ||
          c.image == params.spec.?image.orValue('') ||
          c.image.endsWith('@' + variables.scanned.split('@')[1]) ||
          (c.name + ' ' + c.image) in variables.oldImages)
      messageExpression: |-
        'a container runs an image that McpServer ' + params.metadata.name + ' has not scanned. Use ' + variables.scanned + '.'
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "tollscan.labels" $ | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [{{ ternary "Deny" "Warn" $enforced }}]
  paramRef:
    selector: {}
    # Deny would be applied before matchConditions, and would block even the removal of a finalizer.
    parameterNotFoundAction: Allow
{{- end }}
{{- end }}
