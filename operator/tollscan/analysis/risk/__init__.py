"""Rates a tool by the worst thing a caller can make it do."""
