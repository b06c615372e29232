"""Numbers as spreadsheets write them: with a decimal point or comma, and with thousands set apart."""

import re
import unicodedata
from collections.abc import Iterable

from npuscope.support.errors import InputError
from npuscope.support.translation import tr

_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_NUMBER = re.compile(r"\+?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")


def decimal_mark(file_name: str, cells: Iterable[str]) -> str | None:
    """The decimal mark that some of a file's numbers settle, or None where they all fit either."""
    marks = set()
    for cell in map(_compact, cells):
        last = re.findall("[.,]", cell)[-1:]
        if last and not _GROUPED[last[0]].fullmatch(cell):
            marks.add(last[0])
        elif last and cell.count(last[0]) > 1:
            marks.add("," if last[0] == "." else ".")
    if len(marks) > 1:
        raise InputError(
            tr(
                "In {file_name}, some numbers have a decimal point and others a decimal comma. Use one "
                "of the two.",
                file_name=file_name,
            )
        )
    return marks.pop() if marks else None


def number(cell: str, column: str, mark: str | None) -> float:
    """A number that is not negative. `mark` is the file's `decimal_mark`."""
    text = _compact(cell)
    if mark is None and "," in text:
        raise InputError(
            tr(
                "{column} is {cell}, where the comma may be a decimal mark. Write it with a point.",
                column=column,
                cell=cell,
            )
        )
    whole, _, decimals = text.partition(mark or ".")
    group = "." if mark == "," else ","
    if _GROUPED[group].fullmatch(whole):
        whole = whole.replace(group, "")
    text = f"{whole}.{decimals}" if decimals else whole
    if not _NUMBER.fullmatch(text) or float(text) > 1e15:
        raise InputError(
            tr(
                "{column} must be a positive number without a unit, not {cell!r}.",
                column=column,
                cell=cell[:40],
            )
        )
    return float(text)


def _compact(cell: str) -> str:
    return re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", cell)).lower()
