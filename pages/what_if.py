"""What if: the current run against a pinned baseline, with another chip, other knobs or a faster line."""

from npuscope.support.translation import marked
from pages.state.addresses import Page
from pages.views.what_if.page import show

PAGE = Page(marked("What if"), ":material/tune:", show, menu="Tune", order=30)
