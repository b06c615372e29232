"""The workbench's kernel as what every page shows, and the parts of the Workbench page.

The launch file's text is the one truth: every control edits it, and `state` keeps it in the URL.
"""

from pages.sidebar.bench.sidebar import bench_workload

__all__ = ["bench_workload"]
