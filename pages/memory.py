"""Memory: the Timeline, opened on what the UB holds. Links lead here, and no menu does."""

from npuscope.support.translation import marked
from pages.state.addresses import Page
from pages.views.timeline.page import show_memory

PAGE = Page(marked("Memory"), ":material/memory:", show_memory, menu=None, order=15)
