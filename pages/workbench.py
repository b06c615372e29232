"""Workbench: edit a kernel and its launch. Every other page then shows it."""

from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.workbench.page import show

PAGE = Page("Workbench", ":material/code:", show, order=38)

if __name__ == "__main__":
    main()
