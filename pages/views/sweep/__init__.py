"""The two halves of the Sweep page."""
