# A gateway for the McpServer in memory.yaml. Its pod waits for the policy, and is replaced whenever that changes.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: memory-gateway
  annotations:
    # The McpServers whose policy changes roll this workload, separated by commas.
    tollscan.dev/reload: memory
spec:
  replicas: 1
  # After a FAIL, admission refuses new pods. A rolling update would then keep the old ones, and their old policy.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: memory-gateway
  template:
    metadata:
      labels:
        app: memory-gateway
        tollscan.dev/server: memory
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: gateway
          # Your own image, with tollgate and whatever the policy's command needs: here, npx.
          image: registry.example.com/tollgate:1
          command: [tollgate, start, -s, memory, -c, /etc/tollgate/tollgate.yaml]
          stdin: true
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: policy
              mountPath: /etc/tollgate
              readOnly: true
      volumes:
        - name: policy
          configMap:
            name: memory-tollgate
