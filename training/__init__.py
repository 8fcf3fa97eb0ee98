"""Trains the model that judges a surface's text. docs/detection.md says how to run it."""
