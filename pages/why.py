"""Why this long: advice, the critical path, the roofline and the barriers."""

from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.why.page import show

PAGE = Page("Why this long", ":material/troubleshoot:", show, order=12)

if __name__ == "__main__":
    main()
