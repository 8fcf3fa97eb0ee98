"""Rates one tool call by its arguments. `calls.CallAnalyzer` is the way in."""
