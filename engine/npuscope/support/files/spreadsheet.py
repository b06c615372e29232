"""Tables for spreadsheets, which run a cell as a formula if it starts like one."""

import re
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def inert(cell: Any) -> Any:
    """The cell, behind an apostrophe if it is text that a spreadsheet would run."""
    runs = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with its text and its column names made `inert`. Numbers stay as they are."""
    safe = frame.rename(columns=inert)
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "O":
            # A categorical column maps only its categories.
            safe.isetitem(position, column.map(inert, na_action="ignore").array)
    return safe
