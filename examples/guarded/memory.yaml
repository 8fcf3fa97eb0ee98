# The operator scans this server, runs it, and serves it at .status.gateway.url to the ServiceAccount `agent`.
apiVersion: tollscan.dev/v1alpha1
kind: McpServer
metadata:
  name: memory
spec:
  npm: "@modelcontextprotocol/server-memory"
  env:
    # This lasts as long as the pod. To keep it, mount a PersistentVolumeClaim under gateway.pod.
    - {name: MEMORY_FILE_PATH, value: /home/server/memory.jsonl}
  gateway:
    callers:
      - serviceAccount: agent
