"""Device: what a profiler measured, ranked under the bandwidth roof and set beside predictions."""

from pages.shell.navigation import main
from pages.state.addresses import Page
from pages.views.device.page import show

PAGE = Page("Device", ":material/developer_board:", show, order=48)

if __name__ == "__main__":
    main()
