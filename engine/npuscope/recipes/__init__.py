"""Launches written down as data: launch files, operator folders and samples with a `main`."""
