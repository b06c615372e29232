"""Holding the timing model to measurements, and fitting it to them. `docs/captures.md` gives the method."""
