apiVersion: apps/v1
kind: Deployment
{{ include "tollscan.operator.metadata" . }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels:
      {{- include "tollscan.operator.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "tollscan.operator.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "tollscan.name" . }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      securityContext:
        {{- include "tollscan.podSecurityContext" . | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "tollscan.operator.selector" . | nindent 14 }}
      containers:
        - name: operator
          image: {{ include "tollscan.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [operator]
          env:
            # kopf reads this name too. Without it, it looks up a user that the image need not have.
            - name: POD_ID
              valueFrom:
                fieldRef: {apiVersion: v1, fieldPath: metadata.name}
            - name: TOLLSCAN_CONFIG
              value: {{ include "tollscan.operator.config" . | fromYaml | toJson | replace "$" "$$" | quote }}
            # glibc keeps an arena of freed memory for each thread otherwise.
            - name: MALLOC_ARENA_MAX
              value: "1"
          ports:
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
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- include "tollscan.containerSecurityContext" . | nindent 12 }}
---
apiVersion: v1
kind: Service
{{ include "tollscan.operator.metadata" . }}
spec:
  clusterIP: None
  # A replica that is not ready still has metrics, and they say why.
  publishNotReadyAddresses: true
  selector:
    {{- include "tollscan.operator.selector" . | nindent 4 }}
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
{{- if gt (int .Values.replicaCount) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "tollscan.operator.metadata" . }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "tollscan.operator.selector" . | nindent 6 }}
{{- end }}
