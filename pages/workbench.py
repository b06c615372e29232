"""Workbench: edit a kernel and its launch. Every other page then shows it."""

from npuscope.support.translation import marked
from pages.state.addresses import Page
from pages.views.workbench.page import show

PAGE = Page(marked("Workbench"), ":material/code:", show, menu="Debug", order=20)
