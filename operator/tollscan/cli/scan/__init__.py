"""`tollscan scan`."""
