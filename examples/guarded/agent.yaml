# A caller. IMAGE is any image with Python and the mcp package, URL is the McpServer's .status.gateway.url, and the
# ConfigMap `agent` holds agent.py.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: agent
---
apiVersion: v1
kind: Pod
metadata:
  name: agent
spec:
  serviceAccountName: agent
  restartPolicy: Never
  containers:
    - name: agent
      image: IMAGE
      command: [python, /agent/agent.py, URL]
      volumeMounts:
        - {name: script, mountPath: /agent}
        - {name: token, mountPath: /var/run/secrets/tollscan}
  volumes:
    - name: script
      configMap: {name: agent}
    - name: token
      projected:
        sources:
          - serviceAccountToken: {audience: tollscan, path: token}
