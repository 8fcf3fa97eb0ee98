# An image that speaks stdio, scanned with no network, with the settings that day two needs.
apiVersion: tollscan.dev/v1alpha1
kind: McpServer
metadata:
  name: tickets
spec:
  image: registry.example.com/tickets-mcp:1.4
  imagePullSecrets:
    - name: registry
  env:
    - name: API_TOKEN
      valueFrom:
        secretKeyRef: {name: tickets, key: token}
  scan:
    interval: 6h
    validFor: 72h
  maxRisk: destructive
  onDrift: Hold
  waivers:
    - id: "read-secrets:0123456789abcdef01234567"
      reason: The description only names the file that the server reads for itself.
      expires: 2027-06-01
  policy:
    actions: {unknown: deny}
    tools:
      add_comment: {action: allow}
    formats: [tollgate, agentgateway, cedar]
