"""A one-node Kubernetes cluster for tests and the demo. It needs only the standard library."""
