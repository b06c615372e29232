"""Runs one launch under many settings, and looks for the fastest."""

from npuscope.search.grid import sweep
from npuscope.search.tuner import Tuning, tune

__all__ = ["Tuning", "sweep", "tune"]
