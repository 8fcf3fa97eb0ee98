{{- if .Values.admission.policies.attach.enabled }}
{{- $name := print (include "tollscan.clusterName" .) "-attach" }}
# RBAC cannot grant pods/attach by a prefix of the name.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "tollscan.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    {{- include "tollscan.admission.matchAll" . | nindent 4 }}
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods/attach]
        operations: [CONNECT]
        scope: Namespaced
  matchConditions:
    - name: is-the-operator
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:tollscan'
  validations:
    - expression: >-
        request.name.startsWith('tollscan-scan-') && object.?container.orValue('') in ['scanner', 'server']
      message: the tollscan operator may attach only to the scanner and the server of a scan pod
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "tollscan.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
