"""The one look of every table, and its kinds of column."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

MICROSECONDS = "%,.2f"

_ROW_PIXELS = 26
_HEAD_PIXELS = 36


def table(
    frame: pd.DataFrame, columns: Mapping[str, Any] | None = None, most_rows: int = 12, **options: Any
) -> None:
    """Show `columns` of a frame, or all. Pass users' text through `as_text`: a table saves itself as CSV."""
    st.dataframe(
        frame if columns is None else frame[list(columns)],
        column_config=columns,
        hide_index=True,
        placeholder="–",
        row_height=_ROW_PIXELS,
        # Half a row shows that there are more.
        height="content" if len(frame) <= most_rows else _HEAD_PIXELS + int((most_rows - 0.5) * _ROW_PIXELS),
        **options,
    )


def picking(key: str, picked: int | None, pick: Callable[[int | None], None]) -> dict[str, Any]:
    """The options of a table in which a click picks a row. `pick` gets its position, or None to let go."""

    def changed() -> None:
        chosen = st.session_state[key]["selection"]
        row = next(iter([row for row, _ in chosen["cells"]] or chosen["rows"]), None)
        # The browser also reports the selection that it was given.
        if row != picked:
            pick(row)

    rows = [] if picked is None else [picked]
    st.session_state[key] = {"selection": {"rows": rows, "columns": [], "cells": []}}
    return {"key": key, "on_select": changed, "selection_mode": ["single-row", "single-cell"]}


def text(label: str, help: str | None = None, **options: Any) -> Any:
    return st.column_config.TextColumn(label, help=help, **options)


def number(label: str, help: str | None = None, format: str = "%,d", **options: Any) -> Any:
    return st.column_config.NumberColumn(label, help=help, format=format, **options)


def bar(label: str, help: str | None, format: str, longest: float, colour: str, width: int) -> Any:
    return st.column_config.ProgressColumn(
        label, help=help, format=format, max_value=longest, color=colour, width=width
    )
