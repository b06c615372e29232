"""HANS: the exponent histogram as it builds up, what counting it costs, and the size that the codec gives."""

from npuscope.support.translation import marked
from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.hans.page import show

PAGE = Page(marked("HANS"), ":material/compress:", show, menu="Profile", order=13)

if __name__ == "__main__":
    main()
