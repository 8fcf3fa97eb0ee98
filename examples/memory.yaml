# An npm package. The policy appears in the ConfigMap memory-tollgate.
apiVersion: tollscan.dev/v1alpha1
kind: McpServer
metadata:
  name: memory
spec:
  npm: "@modelcontextprotocol/server-memory@2026.8.31"
