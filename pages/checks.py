"""Checks: races, overruns, junk and leftovers, and why an output is wrong."""

from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.checks.page import show

PAGE = Page("Checks", ":material/fact_check:", show, order=35)

if __name__ == "__main__":
    main()
