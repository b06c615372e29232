"""The checker: what the trace shows to be wrong, whether or not this run's result was. See docs/checks.md."""
