{{- with .Values.admission.policies.approvers.group }}
{{- $name := print (include "tollscan.clusterName" $) "-approvers" }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "tollscan.labels" $ | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    {{- include "tollscan.admission.matchAll" $ | nindent 4 }}
    resourceRules:
      - apiGroups: [tollscan.dev]
        apiVersions: ["*"]
        resources: [mcpservers]
        operations: [CREATE, UPDATE]
        scope: Namespaced
  matchConditions:
    - name: is-not-an-approver
      expression: |-
        !({{ toJson . }} in request.userInfo.groups)
    {{- with $.Values.watchNamespaces }}
    - name: is-watched
      expression: request.namespace in {{ toJson . }}
    {{- end }}
  variables:
    - name: new
      expression: dyn(object.spec)
    - name: old
      expression: "oldObject == null ? dyn({}) : dyn(oldObject.spec)"
    - name: riskRank
      expression: "{'safe': 0, 'read': 1, 'write': 2, 'destructive': 3, 'dangerous': 4}"
    - name: driftRank
      expression: "{'Fail': 0, 'Hold': 1, 'Accept': 2}"
    # Anyone may tighten. Any edit of an override counts as loosening, since even a deny exempts a tool from maxRisk.
    - name: loosened
      expression: |-
        [
          variables.new.?waivers.orValue([]).all(w, w in variables.old.?waivers.orValue([])) ? '' : 'waivers',
          variables.new.?approvedFingerprint == variables.old.?approvedFingerprint ? '' : 'approvedFingerprint',
          {{- range $field, $empty := dict "actions" "{}" "tools" "{}" "command" "[]" }}
          variables.new.?policy.?{{ $field }}.orValue({{ $empty }}) == variables.old.?policy.?{{ $field }}.orValue({{ $empty }}) ? '' : 'policy.{{ $field }}',
          {{- end }}
          variables.riskRank[variables.new.?maxRisk.orValue('dangerous')] <=
            variables.riskRank[variables.old.?maxRisk.orValue('dangerous')] ? '' : 'maxRisk',
          variables.driftRank[variables.new.?onDrift.orValue('Hold')] <=
            variables.driftRank[variables.old.?onDrift.orValue('Hold')] ? '' : 'onDrift',
          duration(variables.new.?scan.?validFor.orValue('168h')) <=
            duration(variables.old.?scan.?validFor.orValue('168h')) ? '' : 'scan.validFor',
          !variables.new.?allowDegraded.orValue(false) || variables.old.?allowDegraded.orValue(false) ? '' : 'allowDegraded',
          !variables.new.?gateway.?anonymous.orValue(false) || variables.old.?gateway.?anonymous.orValue(false) ? '' : 'gateway.anonymous'
        ].filter(field, field != '')
  validations:
    - expression: size(variables.loosened) == 0
      messageExpression: |-
        'this change to ' + variables.loosened.join(', ') + ' is reserved. Ask a member of the group ' + {{ toJson . }} + ' to apply it.'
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
  validationActions: [Deny]
{{- end }}
