"""From a Surface to a Report: ratings with reasons, and findings. Pure."""
