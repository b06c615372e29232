"""CSV files as profilers write and people save them: in any usual encoding and separator, under a title.

`opened` gives the lines and `headers` finds the header. `rows` then reads a small file line by line, and
`blocks` a large one column by column.
"""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, TextIO

import pyarrow as pa
import pyarrow.csv

from npuscope.support.errors import InputError
from npuscope.support.files.text import encoding_of
from npuscope.support.translation import marked, tr

BLANKS = ("", "-", "–", "—", "na", "n/a", "nan", "null", "none", "#n/a")
LINE_CHARACTERS = 1 << 16
BLOCK_CHARACTERS = 8 << 20
MALFORMED = (csv.Error, pa.ArrowInvalid)

NO_ROW = marked("a blank line or a comment")
TOO_MANY = marked("more cells than the header, as when quotes are lost")
TOO_FEW = marked("fewer cells than the header, as when a line is cut short")

_SEPARATORS = ",;\t|"


class Header(NamedTuple):
    line: int
    separator: str
    cells: list[str]
    names: list[str]
    """The cells as lower-case words: `Duration(µs)` is `duration_us`."""


@contextmanager
def opened(name: str, open_bytes: Callable[[], IO[bytes]]) -> Iterator[TextIO]:
    """A file may be too large to hold, so its first line that is not ASCII decides the encoding."""
    with open_bytes() as stream:
        telling = next((line for line in stream if not line.isascii()), b"").removesuffix(b"\n")
    try:
        with io.TextIOWrapper(open_bytes(), encoding_of(telling)) as text:
            yield text
    except UnicodeError:
        raise InputError(tr("{name} is not text in UTF-8 or GBK. Save it as CSV UTF-8.", name=name)) from None


def headers(lines: Iterable[str]) -> Iterator[Header]:
    """Each line, split by each separator that it has. The caller stops at the one that names its columns."""
    for number, line in enumerate(lines, 1):
        for separator in filter(line.__contains__, _SEPARATORS):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            yield Header(number, separator, cells, list(map(_column_name, cells)))


def _column_name(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", cell).lower().replace("μ", "u")))


def rows(lines: Iterable[str], header: Header) -> Iterator[tuple[int, list[str]]]:
    """The line number and the cells of each row after the header, but for comments and the header again."""
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
    for cells in reader:
        if cells != header.cells and not "".join(cells[:1]).startswith("#"):
            yield header.line + reader.line_num, [cell.strip() for cell in cells]


def blocks(text: TextIO, header: Header, columns: Mapping[str, int], skipped: Counter[str]) -> Iterator[Any]:
    """The `columns` at those places, some megabytes of rows at a time, with each distinct cell kept once."""
    blank = f'{header.separator}" \t\n'
    named = max(place for place, cell in enumerate(header.cells, 1) if cell.strip())
    width = 0

    def skip(row: Any) -> str:
        if not row.text.strip(blank) or row.text.startswith("#"):
            skipped[NO_ROW] += 1
        else:
            skipped[TOO_MANY if row.actual_columns > width else TOO_FEW] += 1 + row.text.count("\n")
        return "skip"

    while block := text.read(BLOCK_CHARACTERS) + text.readline(BLOCK_CHARACTERS):
        if not width:
            # msprof op ends each line with a separator, which an editor may leave on the header or the rows.
            first = block.lstrip("\n").partition("\n")[0][:LINE_CHARACTERS]
            cells = next(csv.reader([first], delimiter=header.separator), [])
            width = len(cells) if len(cells) >= named and not any(cells[named:]) else len(header.cells)
        content, wanted = block.encode(), [str(place) for place in columns.values()]
        yield pyarrow.csv.read_csv(
            pa.py_buffer(content),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(content) + 1, column_names=list(map(str, range(width)))
            ),
            pyarrow.csv.ParseOptions(
                delimiter=header.separator, newlines_in_values=True, invalid_row_handler=skip
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=wanted,
                column_types=dict.fromkeys(wanted, pa.dictionary(pa.int32(), pa.string())),
            ),
        ).rename_columns(list(columns))
