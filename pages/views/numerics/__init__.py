"""The parts of the Numerics page."""
