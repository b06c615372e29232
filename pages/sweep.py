"""Sweep: the launch at many settings, as lines or a heatmap, and a tuner that looks for the fastest."""

from npuscope.support.translation import marked
from pages.state.addresses import Page
from pages.views.sweep.page import show

PAGE = Page(marked("Sweep"), ":material/ssid_chart:", show, menu="Tune", order=31)
