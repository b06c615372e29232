"""Learn: eight lessons on live runs, and a glossary, in English and Chinese."""

from npuscope.support.translation import marked
from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.learn.page import show

PAGE = Page(marked("Lessons"), ":material/school:", show, menu="Learn", order=50, sidebar=False)

if __name__ == "__main__":
    main()
