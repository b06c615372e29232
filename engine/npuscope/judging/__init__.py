"""Whether a run is correct: its findings, and its outputs against a reference."""
