"""Timeline: when every pipe of every core works and waits, and which lines the time goes to."""

from npuscope.support.translation import marked
from pages.state.addresses import Page
from pages.views.timeline.page import show

PAGE = Page(marked("Timeline"), ":material/view_timeline:", show, menu="Profile", order=10)
