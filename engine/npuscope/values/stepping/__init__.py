"""A run, one instruction at a time, with the values that the trace does not keep. See docs/checks.md."""
