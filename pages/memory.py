"""Memory: what UB holds over time, DMA against the chip's peak, and the queue at the atomic copies."""

from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.memory.page import show

PAGE = Page("Memory", ":material/memory:", show, order=20)

if __name__ == "__main__":
    main()
