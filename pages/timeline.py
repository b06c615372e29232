"""Timeline: when every pipe of every core works and waits, and which lines the time goes to."""

from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.timeline.page import show

PAGE = Page("Timeline", ":material/view_timeline:", show, order=10)

if __name__ == "__main__":
    main()
