"""Learn: eight lessons on live runs, and a glossary, in English and Chinese."""

from npuscope.support.translation import marked
from pages.state.addresses import Page
from pages.views.learn.page import show

PAGE = Page(marked("Lessons"), ":material/school:", show, menu="Learn", order=50, sidebar=False)
