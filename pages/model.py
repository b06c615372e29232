"""Model: every tensor's exponent histogram and HANS size, and whether HANS is worth turning on."""

from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.model.page import show

PAGE = Page("Model", ":material/stacks:", show, order=45)

if __name__ == "__main__":
    main()
