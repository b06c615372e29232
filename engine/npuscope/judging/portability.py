"""Notes on what would keep a Python kernel from compiling for a chip. They never count against a run."""

import pandas as pd

from npuscope.record import Record, remembered
from npuscope.support.translation import tr

_COLUMNS = {"file": "str", "line": "int64", "feature": "str", "message": "str"}


@remembered
def portability_table(run: Record) -> pd.DataFrame:
    """A built-in operator has none, since its source is not the user's."""
    rows = [(file, line, feature, _message(feature)) for file, line, feature in run.beyond_pyasc]
    return pd.DataFrame([] if run.is_built_in else rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def _message(feature: str) -> str:
    return tr("This will not compile in pyasc 1.1.1, which lacks {feature}.", feature=tr(feature))
