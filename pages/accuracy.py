"""Accuracy: predictions against published measurements, and what each figure of the chip rests on."""

from npuscope.support.translation import marked
from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.accuracy.page import show

PAGE = Page(marked("Accuracy"), ":material/target:", show, menu="Measure", order=41)

if __name__ == "__main__":
    main()
