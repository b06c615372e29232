"""Why this long: advice, the critical path, the roofline and the barriers."""

from npuscope.support.translation import marked
from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.why.page import show

PAGE = Page(marked("Why this long"), ":material/troubleshoot:", show, menu="Profile", order=11)

if __name__ == "__main__":
    main()
