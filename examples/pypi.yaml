# A PyPI package.
apiVersion: tollscan.dev/v1alpha1
kind: McpServer
metadata:
  name: time
spec:
  pypi: mcp-server-time==2026.10.19
  args: [--local-timezone=UTC]
