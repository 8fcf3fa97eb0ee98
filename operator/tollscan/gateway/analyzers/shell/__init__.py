"""Rates a command line for bash or another POSIX shell."""
