"""Model: every tensor's exponent histogram and HANS size, and whether HANS is worth turning on."""

from npuscope.support.translation import marked
from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.model.page import show

PAGE = Page(marked("Model"), ":material/stacks:", show, menu="Profile", order=14)

if __name__ == "__main__":
    main()
