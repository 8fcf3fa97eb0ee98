"""A small client for the Kubernetes API, shared by the operator, the webhook and the CLI."""
