"""Stepper: one instruction at a time, with its source line and the UB's values before and after."""

from pages.shell.navigation import Page, main
from pages.views.step import stepper
from pages.widgets.current import current_run
from pages.widgets.text import headline

PAGE = Page("Stepper", ":material/step:", order=37)


def show() -> None:
    stepper(current_run(), heading=headline)


if __name__ == "__main__":
    main()
