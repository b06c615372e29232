"""A run as HTML that needs no server and no network: a whole report, and a notebook's display."""

from npuscope.output.report.page import report_html

__all__ = ["report_html"]
