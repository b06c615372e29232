"""Vector: repeats and mask utilisation by line, core and tile, and the lanes of one instruction."""

from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.vector.page import show

PAGE = Page("Vector", ":material/grid_on:", show, order=30)

if __name__ == "__main__":
    main()
