"""Checks: races, overruns, junk and leftovers, and why an output is wrong."""

from npuscope.support.translation import marked
from pages.state.addresses import Page
from pages.views.checks.page import show

PAGE = Page(marked("Checks"), ":material/fact_check:", show, menu="Debug", order=21)
