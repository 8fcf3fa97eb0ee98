"""Programs that install a package in the scan pod. They run in the runner image, not in the operator."""
