"""Runs one launch under many settings, and looks for the fastest."""

from npuscope.sweeps.grid import sweep
from npuscope.sweeps.tuner import Tuning, tune

__all__ = ["Tuning", "sweep", "tune"]
