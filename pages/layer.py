"""Layer: a model's decoder layer, or any sequence of launches, on one timeline and on each chip."""

from npuscope.support.translation import marked
from pages.state.addresses import Page
from pages.views.layer.page import show

PAGE = Page(marked("Layer"), ":material/layers:", show, menu="Profile", order=15, sidebar=False)
