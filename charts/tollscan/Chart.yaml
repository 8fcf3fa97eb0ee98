apiVersion: v2
name: tollscan
description: Scan MCP servers, sign the verdict and publish a gateway policy
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [mcp, security, operator]
