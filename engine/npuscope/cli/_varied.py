"""What `sweep` and `tune` share: the option that says what to vary, and how their tables are printed."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def axes(options: Sequence[str]) -> dict[str, str | None]:
    """From each `NAME` or `NAME=VALUES`."""
    return {name.strip(): values or None for name, _, values in (option.partition("=") for option in options)}


def records(table: pd.DataFrame) -> Any:
    return json.loads(table.to_json(orient="records", default_handler=str))
