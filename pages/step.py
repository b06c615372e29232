"""Stepper: one instruction at a time, with its source line and the UB's values before and after."""

from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.step.page import show

PAGE = Page("Stepper", ":material/step:", show, order=37)

if __name__ == "__main__":
    main()
