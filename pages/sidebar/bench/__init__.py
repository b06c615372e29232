"""The workbench's kernel as what every page shows.

The launch file's text is the one truth: every control edits it, and `state` keeps it in the URL.
"""
