"""Runs as files: versioned, data only, and safe to open whoever made them."""

from npuscope.output.saved.files import SUFFIX, is_saved_run, write_run

__all__ = ["SUFFIX", "is_saved_run", "write_run"]
