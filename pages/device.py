"""Device: what a profiler measured, ranked under the bandwidth roof and set beside predictions."""

from npuscope.support.translation import marked
from pages.state.addresses import Page
from pages.views.device.page import show

PAGE = Page(marked("Device"), ":material/developer_board:", show, menu="Measure", order=40)
