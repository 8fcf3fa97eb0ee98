"""Trains the model that judges a surface's text. docs/dev/detection.md says how to run it."""
