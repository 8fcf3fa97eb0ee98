"""The gateway, which enforces a policy on every call."""
