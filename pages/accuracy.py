"""Accuracy: predictions against published measurements, and what each figure of the chip rests on."""

from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.accuracy.page import show

PAGE = Page("Accuracy", ":material/target:", show, order=60)

if __name__ == "__main__":
    main()
