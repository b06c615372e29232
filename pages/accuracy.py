"""Accuracy: predictions against published measurements, and what each figure of the chip rests on."""

from npuscope.support.translation import marked
from pages.state.addresses import Page
from pages.views.accuracy.page import show

PAGE = Page(marked("Accuracy"), ":material/target:", show, menu="Measure", order=41)
