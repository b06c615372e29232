"""Vector: repeats and mask utilisation by line, core and tile, and the lanes of one instruction."""

from npuscope.support.translation import marked
from pages.state.addresses import Page
from pages.views.vector.page import show

PAGE = Page(marked("Vector"), ":material/grid_on:", show, menu="Profile", order=12)
