"""Executes kernels on real bytes and records a trace. It knows no time."""
