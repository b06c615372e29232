"""Learn: eight lessons on live runs, and a glossary, in English and Chinese."""

from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.learn.page import show

PAGE = Page("Learn", ":material/school:", show, order=5, sidebar=False)

if __name__ == "__main__":
    main()
