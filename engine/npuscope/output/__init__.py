"""A run as a file: saved, as a report, exported, or as a baseline."""
