"""Measures the detector on samples and servers that it was not trained on."""
