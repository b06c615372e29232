"""One CSV file of a capture, as a profiler wrote it or a spreadsheet saved it, under our column names."""

import zipfile
import zlib
from collections import Counter
from dataclasses import dataclass
from lzma import LZMAError
from typing import Any, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from npuscope.formats import sheets
from npuscope.formats.decimals import decimal_mark, number
from npuscope.formats.sheets import NO_ROW, TOO_FEW, TOO_MANY, Header
from npuscope.frontends.words import tr_later
from npuscope.measured.captures.files import KINDS, Bounds, File
from npuscope.output.profiler import BLOCK_COLUMNS, CUBE_TIME_COLUMNS, RATIO_COLUMNS, TIME_COLUMNS
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

TEXTS = {
    "name": ("op_name", "name"),
    "type": ("op_type", "type"),
    "unit": ("task_type", "accelerator_core", "sub_block_id"),
    "input_shapes": ("input_shapes",),
    "input_dtypes": ("input_data_types",),
    "output_shapes": ("output_shapes",),
    "output_dtypes": ("output_data_types",),
}
NUMBERS = {
    **TIME_COLUMNS,
    **CUBE_TIME_COLUMNS,
    "blocks": BLOCK_COLUMNS,
    "device": ("device_id",),
    "stream": ("stream_id",),
    **RATIO_COLUMNS,
    "cycles": ("aiv_total_cycles",),
    "cube_cycles": ("aic_total_cycles",),
    "mhz": ("current_freq",),
    "kib_in": ("gm_to_ub_datas_kb",),
    "kib_out": ("ub_to_gm_datas_kb",),
    "cube_kib_in": ("gm_to_l1_datas_kb",),
    "cube_kib_out": ("l0c_to_gm_datas_kb",),
}
_OURS = {theirs: ours for ours, spellings in (TEXTS | NUMBERS).items() for theirs in spellings}
_OURS |= {"predicted_by": "mark", "kernel": "kernel", "operator": "kernel"}

_EXTRAS = ("device", "stream", *RATIO_COLUMNS, *CUBE_TIME_COLUMNS, "cube_kib_in", "cube_kib_out")
"""A task counts even if one of these is no number."""

_HEADER_LINES = 200
_FORESIGHT_MARGIN = 1.25
_MARK_SAMPLE = 500
_LOST_QUOTES_SHARE = 0.05
_MOST_ODD_ROWS = 100_000
_DAMAGED = (OSError, EOFError, zipfile.BadZipFile, zlib.error, LZMAError, RuntimeError)


class NotACapture(InputError):
    """A text file without the header of any capture."""


@dataclass(frozen=True)
class Table:
    """`rows` has every column of TEXTS, as categories, and of NUMBERS; blank where the file has none."""

    file: File
    columns: frozenset[str]
    """Those that the file does have."""
    rows: pd.DataFrame
    skipped: Counter[str]

    @property
    def is_by_core(self) -> bool:
        return "task_us" not in self.columns


def read_table(file: File, bounds: Bounds, rows_before: int = 0) -> Table:
    skipped = Counter[str]()
    try:
        file.refuse_report()
        with sheets.opened(file.name, file.open) as text:
            header, columns = find_header(file.name, text)
            blocks, count = [], rows_before
            for block in sheets.blocks(text, header, columns, skipped):
                blocks.append(block)
                count += len(block)
                # The first block tells, without reading on, of a file that is far too long.
                foreseen = len(blocks[0]) * file.size / sheets.BLOCK_CHARACTERS / _FORESIGHT_MARGIN
                if max(count, foreseen) > bounds.rows:
                    raise bounds.exceeded("rows")
                if skipped.total() > _MOST_ODD_ROWS:
                    break
    except sheets.MALFORMED:
        raise InputError(
            tr("{file} has a quote that is never closed. Give the profiler's own file.", file=file.name)
        ) from None
    except _DAMAGED as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(tr("Cannot read {file}: {reason}.", file=file.name, reason=reason)) from None
    if not blocks:
        raise InputError(tr("{file} has a header and no rows.", file=file.name))
    _check_cell_counts(file, header, skipped, count - rows_before)
    cells = pa.concat_tables(blocks).unify_dictionaries().combine_chunks()
    titles = {name: header.cells[place].strip() for name, place in columns.items()}
    return Table(file, frozenset(columns), _rows(file, titles, cells, skipped), skipped)


def find_header(file_name: str, text: TextIO) -> tuple[Header, dict[str, int]]:
    """And the place of each of our columns."""
    nearest: dict[str, int] = {}
    for header in sheets.headers(text.readline(sheets.LINE_CHARACTERS) for _ in range(_HEADER_LINES)):
        columns = {_OURS[name]: place for place, name in enumerate(header.names) if name in _OURS}
        if "sub_block_id" in header.names or ("task_us" in columns and columns.keys() & {"name", "type"}):
            _check_repeats(file_name, [name for name in header.names if name in _OURS])
            return header, columns
        nearest = max(nearest, columns, key=len)
    if len(nearest) > 2:
        one, other = ("Op Name", "Name") if "task_us" in nearest else ("Task Duration(us)", "Duration(us)")
        raise NotACapture(
            tr(
                "{file_name} has no column {one} or {other}. Keep the profiler's header, units included.",
                file_name=file_name,
                one=one,
                other=other,
            )
        )
    raise NotACapture(
        tr("{file_name} has no header of a capture. Give {kinds}.", file_name=file_name, kinds=tr(KINDS))
    )


def _check_repeats(file_name: str, names: list[str]) -> None:
    counts = Counter(map(_OURS.get, names))
    if twice := [name for name in names if counts[_OURS[name]] > 1]:
        raise InputError(
            tr("{file_name} has two columns for {twice}. Keep one.", file_name=file_name, twice=twice[0])
        )


def _check_cell_counts(file: File, header: Header, skipped: Counter[str], rows: int) -> None:
    if skipped[TOO_MANY] > max(_LOST_QUOTES_SHARE * rows, 1 if rows else 0):
        raise InputError(
            tr(
                "{file} has {skipped:,} rows with more cells than the header. The quotes round cells "
                "that contain {separator!r}, such as shapes, seem to be lost. Give the profiler's own "
                "file, or save it with tabs between the cells.",
                file=file.name,
                skipped=skipped[TOO_MANY],
                separator=header.separator,
            )
        )
    if skipped.total() > _MOST_ODD_ROWS or (skipped[TOO_FEW] and not rows):
        raise InputError(
            tr(
                "The rows of {file} have {problem}. Give the profiler's own file.",
                file=file.name,
                problem=tr(TOO_FEW),
            )
        )
    del skipped[NO_ROW]


def _rows(file: File, titles: dict[str, str], cells: Any, skipped: Counter[str]) -> pd.DataFrame:
    """Cells are cleaned and parsed once for each distinct text, and then spread over the rows."""
    texts, codes = {}, {}
    empty, repeated = np.ones(len(cells), bool), np.ones(len(cells), bool)
    for name, title in titles.items():
        column = cells[name].combine_chunks()
        distinct = pc.utf8_trim(column.dictionary, ' \t"\xa0\u200b\u3000')
        is_blank = pc.is_in(pc.utf8_lower(distinct), pa.array(sheets.BLANKS))
        texts[name], codes[name] = pc.if_else(is_blank, "", distinct), column.indices.to_numpy()
        empty &= np.asarray(is_blank)[codes[name]]
        repeated &= np.asarray(pc.equal(distinct, title))[codes[name]]

    kept = ~empty & ~repeated
    rows: dict[str, Any] = dict.fromkeys(NUMBERS, np.nan)
    numeric = [name for name in NUMBERS if name in texts]
    mark = _decimal_mark(file, [texts[name] for name in numeric])
    for name in numeric:
        values = _numbers(file, titles[name], texts[name], mark)
        odd = kept & (np.isnan(values) & np.asarray(pc.not_equal(texts[name], "")))[codes[name]]
        odd &= name not in _EXTRAS
        skipped[tr_later("{column} is not a plain number", column=titles[name])] += int(odd.sum())
        rows[name], kept = values[codes[name]], kept & ~odd
    for name in TEXTS:
        merged = texts.get(name, pa.array([""])).dictionary_encode()
        places = merged.indices.to_numpy()[codes.get(name, np.zeros(len(cells), int))]
        rows[name] = pd.Categorical.from_codes(places, merged.dictionary.to_pandas())
    return pd.DataFrame(rows)[kept]


def _decimal_mark(file: File, columns: list[Any]) -> str | None:
    sample = []
    for column in columns:
        # Numbers such as 13,360 fit either mark, so those that cannot be thousands come first.
        for pattern in (r"\.\d{0,2}$|^0\.|\..*\.", r",\d{0,2}$|^0,|,.*,", r"[.,]"):
            numbers = column.filter(pc.match_substring_regex(column, pattern))[:_MARK_SAMPLE].to_pylist()
            sample += [cell for cell in numbers if cell[:1].isdigit() and cell[-1].isdigit()]
    return decimal_mark(file.name, sample)


def _numbers(file: File, title: str, cells: Any, mark: str | None) -> NDArray[np.float64]:
    """NaN for a cell that is blank, negative or no number."""
    is_plain = pc.match_substring_regex(cells, rf"^\d{{1,15}}(\{mark or '.'}\d+)?$")
    plain = pc.replace_substring(pc.if_else(is_plain, cells, "nan"), ",", ".")
    values = np.array(pc.cast(plain, pa.float64()))
    for place in np.flatnonzero(~np.asarray(is_plain)):
        cell = cells[place].as_py()
        try:
            values[place] = number(cell, title, mark)
        except InputError as error:
            if mark is None and "," in cell and cell.replace(",", "").isdigit():
                raise InputError(tr("In {file}, {error}", file=file.name, error=error)) from None
    return values
