"""What must be true of every status, whatever the test."""

import json


def check_conditions(status):
    """Raises RuntimeError, which no polling loop takes for "not yet"."""
    if status["observedGeneration"] == -1:
        return
    true = {condition["type"] for condition in status["conditions"] if condition["status"] == "True"}
    invariants = {
        "exactly one of Ready, Reconciling and Stalled holds": len(true & {"Ready", "Reconciling", "Stalled"}) == 1,
        "Ready is always stated": any(condition["type"] == "Ready" for condition in status["conditions"]),
        "conditions are for the observed generation": all(
            condition["observedGeneration"] == status["observedGeneration"] for condition in status["conditions"]
        ),
        "conditions explain themselves": all(entry["reason"] and entry["message"] for entry in status["conditions"]),
        "Ready needs an acceptable verdict and a policy": "Ready" not in true
        or (status.get("verdict") in ("PASS", "DEGRADED") and "policy" in status),
        "a verdict is signed": "verdict" not in status or "attestation" in status,
        "the status is under 32 KiB": len(json.dumps(status, ensure_ascii=False).encode()) < 32 * 1024,
    }
    if broken := [name for name, holds in invariants.items() if not holds]:
        raise RuntimeError(f"not true: {broken}, in {status}")
