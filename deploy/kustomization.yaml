# tollscan with the chart's default values. `make generate` writes crd.yaml and tollscan.yaml.
# Name your image in an overlay; scan pods get the operator's own:
#
#   resources: [../tollscan/deploy]
#   images: [{name: tollscan, newName: registry.example.com/tollscan, newTag: 0.1.0}]
#
# The namespace is also written into settings, so `namespace:` cannot move it. Render the chart for another.
# `kubectl delete -k` removes the CRD and the namespace, and with them every McpServer and the signing key.
# `kubectl delete -f tollscan.yaml` keeps them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - crd.yaml
  - tollscan.yaml
