"""HANS: the exponent histogram as it builds up, what counting it costs, and the size that the codec gives."""

from npuscope.support.translation import marked
from pages.state.addresses import Page
from pages.views.hans.page import show

PAGE = Page(marked("HANS"), ":material/compress:", show, menu="Profile", order=13)
