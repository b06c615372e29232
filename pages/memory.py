"""Memory: what UB holds over time, DMA against the chip's peak, and the queue at the atomic copies."""

from npuscope.support.translation import marked
from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.memory.page import show

PAGE = Page(marked("Memory"), ":material/memory:", show, menu=None, order=15)

if __name__ == "__main__":
    main()
