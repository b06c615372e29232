"""Tables and paragraphs as text, and tables as JSON data."""

import json
import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

WIDTH = 100


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A dict for each row, with None for what is missing."""
    return json.loads(table.to_json(orient="records", default_handler=str))


def json_text(data: Any) -> str:
    return json.dumps(data, indent=2, allow_nan=False)


def columns(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    """A line for each row, cut to the width. Each column is aligned by a `<` or a `>`."""
    return [line if len(line) <= WIDTH else f"{line[: WIDTH - 3]}..." for line in _lines(rows, alignments)]


def aligned(table: pd.DataFrame, left: Collection[int] = (0,)) -> str:
    """The columns at the places in `left` to the left, and the others to the right."""
    alignments = "".join("<" if place in left else ">" for place in range(len(table.columns)))
    return "\n".join(_lines([list(table.columns), *table.astype(str).to_numpy().tolist()], alignments))


def _lines(rows: Sequence[Sequence[str]], alignments: str) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, alignments, widths, strict=True)
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip()


def or_dash(format: Callable[[Any], str]) -> Callable[[Any], str]:
    return lambda value: "–" if pd.isna(value) else format(value)


def wrapped(text: str, **options: Any) -> str:
    """Within the width, and indented after the first line."""
    return textwrap.fill(text, WIDTH, subsequent_indent="  ", **options)


def paragraphs(sections: Iterable[Sequence[str]]) -> str:
    """The lines of each section that has any, with a blank line between two sections."""
    return "\n\n".join("\n".join(section) for section in sections if section)
