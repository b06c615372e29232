"""Holding the timing model to measurements, and fitting it to them. `docs/accuracy.md` gives the method."""
