"""The parts of the HANS page."""
