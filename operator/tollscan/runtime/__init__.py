"""What every long-running service needs: logs, probes, metrics and signals."""
