"""The Kubernetes API: a small client, an informer, leader election and a work queue."""
