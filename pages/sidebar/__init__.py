"""The controls that say what to run."""
