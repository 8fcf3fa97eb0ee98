{{- with .Values.admission.policies.scanPods }}
{{- if .enabled }}
{{- $name := print (include "tollscan.clusterName" $) "-scan-pods" }}
# The operator believes a pod only if it has its Job's generateName. Nothing else in a pod says who made it.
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
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
        scope: Namespaced
  matchConditions:
    - name: claims-to-be-a-scan-pod
      expression: object.metadata.?generateName.orValue('').startsWith('tollscan-scan-')
  validations:
    - expression: {{ printf "request.userInfo.username in %s" (toJson .creators) | quote }}
      message: only the Job controller may create a pod whose generateName starts with tollscan-scan-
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
{{- end }}
