"""The one replay of a run, which all visitors who look at its values share."""

from npuscope.run import Run
from npuscope.values.stepping.history import History
from pages.widgets.remember import remembered


def history_of(run: Run) -> History:
    return remembered(run, "history", lambda: History(run.trace))
