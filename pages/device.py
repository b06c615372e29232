"""Device: what a profiler measured, ranked under the bandwidth roof and set beside predictions."""

from npuscope.support.translation import marked
from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.device.page import show

PAGE = Page(marked("Device"), ":material/developer_board:", show, menu="Measure", order=40)

if __name__ == "__main__":
    main()
