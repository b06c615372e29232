"""A CSV file as people save it: any of the usual separators, a title above the header, decimal commas."""

import csv
import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from npuscope.support.errors import InputError
from npuscope.support.files.text import NOT_TEXT, open_text

MAX_BYTES = 4 << 20

SEPARATORS = ",;\t|"
BLANKS = ("", "-", "–", "—", "na", "n/a", "nan", "null", "none", "#n/a")
_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_NUMBER = re.compile(r"\+?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")


def read_rows(
    path: Path, columns: Collection[str], aliases: Mapping[str, str], key: str, also: Collection[str] = ()
) -> dict[int, dict[str, str]]:
    """By line number, the cells that are not blank under the known `columns` and under `also`. The header is
    the first line that names `key` beside another of `columns`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(
                f"{path.name} is over {MAX_BYTES >> 20} MiB, too much for a table of measurements."
            )
        with open_text(lambda: path.open("rb")) as text:
            lines = text.readlines()
        for number, line in enumerate(lines):
            for separator in SEPARATORS:
                names = [
                    column_name(cell, aliases) for cell in next(csv.reader([line], delimiter=separator), [])
                ]
                if key in names and len(set(names) & set(columns)) > 1:
                    _check_header(path, names, columns)
                    return _body(path, lines, number + 1, separator, names, {*columns, *also})
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"{path.name} {NOT_TEXT}") from None
    except csv.Error as error:
        raise InputError(f"{path.name} is not a CSV file: {error}.") from None
    raise InputError(f"{path.name} has no header with a {key} column. The columns are {', '.join(columns)}.")


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that some of a file's numbers settle, or None where they all fit either."""
    marks = set()
    for cell in map(_compact, cells):
        last = re.findall("[.,]", cell)[-1:]
        if last and not _GROUPED[last[0]].fullmatch(cell):
            marks.add(last[0])
        elif last and cell.count(last[0]) > 1:
            marks.add("," if last[0] == "." else ".")
    if len(marks) > 1:
        raise InputError("some numbers have a decimal point and others a decimal comma. Use one of the two.")
    return marks.pop() if marks else None


def number(cell: str, column: str, mark: str | None) -> float:
    """A number that is not negative. `mark` is the file's `decimal_mark`."""
    text = _compact(cell)
    if mark is None and "," in text:
        raise InputError(f"{column} is {cell}, where the comma may be a decimal mark. Write it with a point.")
    whole, _, decimals = text.partition(mark or ".")
    group = "." if mark == "," else ","
    if _GROUPED[group].fullmatch(whole):
        whole = whole.replace(group, "")
    text = f"{whole}.{decimals}" if decimals else whole
    if not _NUMBER.fullmatch(text) or float(text) > 1e15:
        raise InputError(f"{column} must be a positive number without a unit, not {cell[:40]!r}.")
    return float(text)


def _compact(cell: str) -> str:
    return re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", cell)).lower()


def column_name(cell: str, aliases: Mapping[str, str]) -> str:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", cell).lower().replace("μ", "u"))
    return aliases.get("_".join(words), "_".join(words))


def _check_header(path: Path, names: list[str], columns: Collection[str]) -> None:
    absent = [column for column in columns if column not in names]
    for name in names:
        if name in columns and names.count(name) > 1:
            raise InputError(f"{path.name} has two {name} columns. Keep one.")
        if name not in columns and (near := difflib.get_close_matches(name, absent, 1, 0.85)):
            raise InputError(f"{path.name} has a column {name}. Did you mean {near[0]}?")


def _body(
    path: Path, lines: list[str], first: int, separator: str, names: list[str], columns: Collection[str]
) -> dict[int, dict[str, str]]:
    reader = csv.reader(lines[first:], delimiter=separator, skipinitialspace=True)
    header = next(csv.reader(lines[first - 1 : first], delimiter=separator, skipinitialspace=True))
    rows = {}
    for cells in reader:
        line = first + reader.line_num
        if cells == header or "".join(cells[:1]).startswith("#"):
            continue
        if "".join(cells[len(names) :]).strip():
            raise InputError(
                f"{path.name}, line {line} has more cells than the header. Put quotes round a cell "
                f"that contains {separator!r}."
            )
        row = {name: cell.strip() for name, cell in zip(names, cells, strict=False) if name in columns}
        if filled := {name: cell for name, cell in row.items() if cell.lower() not in BLANKS}:
            rows[line] = filled
    return rows
