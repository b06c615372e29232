"""Replays a trace through the pipes of a chip. It knows no values."""
