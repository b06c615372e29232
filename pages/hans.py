"""HANS: what the codec makes of a tensor, where its time goes, and the histogram as it builds up."""

from npuscope.support.translation import marked
from pages.state.addresses import Page
from pages.views.hans.page import show

PAGE = Page(marked("HANS"), ":material/compress:", show, menu="Profile", order=13)
