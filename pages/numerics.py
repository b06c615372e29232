"""Numerics: the bits of a number, what each cast mode makes of it, masks and index arithmetic."""

from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.numerics.page import show

PAGE = Page("Numerics", ":material/calculate:", show, order=50)

if __name__ == "__main__":
    main()
