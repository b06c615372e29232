"""Why this long: advice, the critical path, the roofline and the barriers."""

from npuscope.support.translation import marked
from pages.state.addresses import Page
from pages.views.why.page import show

PAGE = Page(marked("Why this long"), ":material/troubleshoot:", show, menu="Profile", order=11)
