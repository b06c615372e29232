"""Sweep: the launch at many settings, as lines or a heatmap, and a tuner that looks for the fastest."""

from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.sweep.page import show

PAGE = Page("Sweep", ":material/ssid_chart:", show, order=16)

if __name__ == "__main__":
    main()
