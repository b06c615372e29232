"""The one replay of a run, which all visitors who look at its values share."""

from npuscope.record import remember
from npuscope.run import Run
from npuscope.values.stepping.history import History


def history_of(run: Run) -> History:
    return remember(run, "history", lambda: History(run.trace))
