"""Trains the classifier of `tollscan.analysis.classifier`."""
