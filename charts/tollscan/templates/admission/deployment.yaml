{{- if .Values.admission.enabled }}
{{- $admission := .Values.admission }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tollscan-webhook
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "tollscan.webhook.labels" . | nindent 4 }}
spec:
  replicas: {{ $admission.replicaCount }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      {{- include "tollscan.webhook.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "tollscan.webhook.labels" . | fromYaml) $admission.podLabels | toYaml | nindent 8 }}
      {{- with $admission.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: tollscan-webhook
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        {{- include "tollscan.podSecurityContext" . | nindent 8 }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $key := list "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $admission $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "tollscan.webhook.selector" . | nindent 14 }}
      containers:
        - name: webhook
          image: {{ include "tollscan.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - webhook
            - --namespace={{ .Release.Namespace }}
            - --log-level={{ .Values.logLevel }}
            - --drain={{ .Values.timing.webhookDrain }}
            - --trust-delay={{ .Values.timing.certificateTrustDelay }}
            - --cache-max-age={{ .Values.timing.cacheMaxAge }}
            - --tls-secret={{ include "tollscan.webhook.secret" . }}
            {{- if $admission.certManager.enabled }}
            - --external-certificate
            {{- else }}
            - --configuration={{ include "tollscan.webhook.configuration" . }}
            {{- end }}
            {{- if not .Values.clusterPolicies }}
            - --no-cluster-policies
            {{- end }}
            {{- range .Values.watchNamespaces }}
            - --watch-namespace={{ . }}
            {{- end }}
          ports:
            - name: https
              containerPort: 8443
            - name: metrics
              containerPort: 8080
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            timeoutSeconds: 3
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 3
            failureThreshold: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 5
            failureThreshold: 3
          resources:
            {{- toYaml $admission.resources | nindent 12 }}
          securityContext:
            {{- include "tollscan.containerSecurityContext" . | nindent 12 }}
          volumeMounts:
            - name: tmp
              mountPath: /tmp
      volumes:
        # In memory, because the TLS key passes through it.
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 4Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: tollscan-webhook
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "tollscan.webhook.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "tollscan.webhook.selector" . | nindent 4 }}
  ports:
    - name: https
      port: 443
      targetPort: https
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tollscan-webhook
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "tollscan.webhook.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "tollscan.webhook.selector" . | nindent 6 }}
{{- end }}
