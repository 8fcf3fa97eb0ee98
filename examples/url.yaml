# A running server. The Secret's key holds the whole header value, such as "Bearer abc".
apiVersion: tollscan.dev/v1alpha1
kind: McpServer
metadata:
  name: wiki
spec:
  url: https://mcp.example.com/mcp
  headers:
    - name: Authorization
      valueFrom:
        secretKeyRef: {name: wiki, key: authorization}
