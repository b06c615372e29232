"""Model: every tensor's exponent histogram and HANS size, and whether HANS is worth turning on."""

from npuscope.support.translation import marked
from pages.state.addresses import Page
from pages.views.model.page import show

PAGE = Page(marked("Model"), ":material/stacks:", show, menu="Profile", order=14)
