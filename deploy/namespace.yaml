apiVersion: v1
kind: Namespace
metadata:
  name: tollscan-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
