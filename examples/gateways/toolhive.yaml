# ToolHive enforces the policy of a scanned image, and picks up each change.
apiVersion: tollscan.dev/v1alpha1
kind: McpServer
metadata:
  name: notes
spec:
  image: registry.example.com/notes:1.4.0
  policy:
    formats: [cedar]
---
apiVersion: toolhive.stacklok.dev/v1beta1
kind: MCPServer
metadata:
  name: notes
spec:
  image: registry.example.com/notes:1.4.0
  transport: stdio
  authzConfig:
    type: configMap
    configMap:
      name: notes-tollgate
      key: authz.json
  resourceOverrides:
    proxyDeployment:
      annotations:
        # ToolHive watches no ConfigMap. It copies the policy again when tollscan changes this Deployment.
        tollscan.dev/reload: notes
