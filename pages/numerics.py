"""Numerics: the bits of a number, what each cast mode makes of it, masks and index arithmetic."""

from npuscope.support.translation import marked
from pages.state.addresses import Page
from pages.views.numerics.page import show

PAGE = Page(marked("Numerics"), ":material/calculate:", show, menu="Learn", order=51)
