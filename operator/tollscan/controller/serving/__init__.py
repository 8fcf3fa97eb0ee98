"""What gateways are given: the signed bundle, and for `spec.gateway` the workload that serves it."""
