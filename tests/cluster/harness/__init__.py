"""What the cluster tests stand on. conftest.py turns these into fixtures."""
