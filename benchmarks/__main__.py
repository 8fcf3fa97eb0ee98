"""Every benchmark, one after the other. The exit status is 1 if any misses its target."""

import subprocess
import sys

BENCHMARKS = ("scanner", "gateway", "latency", "endpoint", "scale", "webhook")

if __name__ == "__main__":
    missed = []
    for name in BENCHMARKS:
        print(f"\n== {name}", flush=True)
        # Each in its own process, since those on the cluster enter its network namespace.
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
            missed.append(name)
    sys.exit(f"missed a target, or failed: {', '.join(missed)}" if missed else 0)
