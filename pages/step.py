"""Stepper: one instruction at a time, with its source line and the UB's values before and after."""

from npuscope.support.translation import marked
from pages.state.addresses import Page
from pages.views.step.page import show

PAGE = Page(marked("Stepper"), ":material/step:", show, menu="Debug", order=22)
