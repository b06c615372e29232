"""One CSV file of a capture, as a profiler wrote it or a spreadsheet saved it, under our column names."""

import csv
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from lzma import LZMAError
from typing import Any, NamedTuple, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from npuscope.measured.calibration import sheet
from npuscope.measured.captures.files import KINDS, Bounds, File
from npuscope.support.errors import InputError
from npuscope.support.files.text import NOT_TEXT, open_text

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
    "task_us": ("task_duration_us", "duration_us"),
    "blocks": ("block_dim", "block_num"),
    "device": ("device_id",),
    "stream": ("stream_id",),
    "core_us": ("aiv_time_us",),
    "scalar_us": ("aiv_scalar_time_us",),
    "vector_us": ("aiv_vec_time_us",),
    "mte2_us": ("aiv_mte2_time_us",),
    "mte3_us": ("aiv_mte3_time_us",),
    "scalar_ratio": ("aiv_scalar_ratio",),
    "vector_ratio": ("aiv_vec_ratio",),
    "mte2_ratio": ("aiv_mte2_ratio",),
    "mte3_ratio": ("aiv_mte3_ratio",),
    "cycles": ("aiv_total_cycles",),
    "cube_cycles": ("aic_total_cycles",),
    "mhz": ("current_freq",),
    "kib_in": ("gm_to_ub_datas_kb",),
    "kib_out": ("ub_to_gm_datas_kb",),
}
_OURS = {theirs: ours for ours, spellings in (TEXTS | NUMBERS).items() for theirs in spellings}
_OURS |= {"predicted_by": "mark", "kernel": "kernel", "operator": "kernel"}

_EXTRAS = ("device", "stream", "scalar_ratio", "vector_ratio", "mte2_ratio", "mte3_ratio")
"""A task counts even if one of these is no number."""

_HEADER_LINES = 200
_LINE_CHARACTERS = 1 << 16
_BLOCK_CHARACTERS = 8 << 20
_FORESIGHT_MARGIN = 1.25
_MARK_SAMPLE = 500
_LOST_QUOTES_SHARE = 0.05
_MOST_ODD_ROWS = 100_000
_NO_ROW = "a blank line or a comment"
_TOO_MANY = "more cells than the header, as when quotes are lost"
_TOO_FEW = "fewer cells than the header, as when a line is cut short"
_DAMAGED = (OSError, EOFError, zipfile.BadZipFile, zlib.error, LZMAError, RuntimeError)


class NotACapture(InputError):
    """A text file without the header of any capture."""


class _Header(NamedTuple):
    separator: str
    cells: list[str]
    columns: dict[str, int]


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
        with open_text(file.open) as text:
            header = find_header(file.name, text)
            blocks, count = [], rows_before
            for block in _blocks(text, header, skipped):
                blocks.append(block)
                count += len(block)
                # The first block tells, without reading on, of a file that is far too long.
                foreseen = len(blocks[0]) * file.size / _BLOCK_CHARACTERS / _FORESIGHT_MARGIN
                if max(count, foreseen) > bounds.rows:
                    raise bounds.exceeded("rows")
                if skipped.total() > _MOST_ODD_ROWS:
                    break
    except UnicodeError:
        raise InputError(f"{file.name} {NOT_TEXT}") from None
    except (pa.ArrowInvalid, csv.Error):
        raise InputError(
            f"{file.name} has a quote that is never closed. Give the profiler's own file."
        ) from None
    except _DAMAGED as error:
        raise InputError(f"Cannot read {file.name}: {getattr(error, 'strerror', None) or error}.") from None
    if not blocks:
        raise InputError(f"{file.name} has a header and no rows.")
    _check_cell_counts(file, header, skipped, count - rows_before)
    cells = pa.concat_tables(blocks).unify_dictionaries().combine_chunks()
    return Table(file, frozenset(header.columns), _rows(file, header, cells, skipped), skipped)


def find_header(file_name: str, text: TextIO) -> _Header:
    nearest: dict[str, int] = {}
    for _ in range(_HEADER_LINES):
        line = text.readline(_LINE_CHARACTERS)
        for separator in filter(line.__contains__, sheet.SEPARATORS):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            names = [sheet.column_name(cell, {}) for cell in cells]
            columns = {_OURS[name]: place for place, name in enumerate(names) if name in _OURS}
            if "sub_block_id" in names or ("task_us" in columns and columns.keys() & {"name", "type"}):
                _check_repeats(file_name, [name for name in names if name in _OURS])
                return _Header(separator, cells, columns)
            nearest = max(nearest, columns, key=len)
    if len(nearest) > 2:
        lack = "Op Name or Name" if "task_us" in nearest else "Task Duration(us) or Duration(us)"
        raise NotACapture(f"{file_name} has no column {lack}. Keep the profiler's header, units included.")
    raise NotACapture(f"{file_name} has no header of a capture. Give {KINDS}.")


def _check_repeats(file_name: str, names: list[str]) -> None:
    counts = Counter(map(_OURS.get, names))
    if twice := [name for name in names if counts[_OURS[name]] > 1]:
        raise InputError(f"{file_name} has two columns for {twice[0]}. Keep one.")


def _blocks(text: TextIO, header: _Header, skipped: Counter[str]) -> Iterator[Any]:
    """The wanted columns, some megabytes of rows at a time, with each distinct cell kept once."""
    blank = f'{header.separator}" \t\n'
    named = max(place for place, cell in enumerate(header.cells, 1) if cell.strip())
    width = 0

    def skip(row: Any) -> str:
        if not row.text.strip(blank) or row.text.startswith("#"):
            skipped[_NO_ROW] += 1
        else:
            skipped[_TOO_MANY if row.actual_columns > width else _TOO_FEW] += 1 + row.text.count("\n")
        return "skip"

    while block := text.read(_BLOCK_CHARACTERS) + text.readline(_BLOCK_CHARACTERS):
        if not width:
            # msprof op ends each line with a separator, which an editor may leave on the header or the rows.
            first = block.lstrip("\n").partition("\n")[0][:_LINE_CHARACTERS]
            cells = next(csv.reader([first], delimiter=header.separator), [])
            width = len(cells) if len(cells) >= named and not any(cells[named:]) else len(header.cells)
        content, wanted = block.encode(), [str(place) for place in header.columns.values()]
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
        ).rename_columns(list(header.columns))


def _check_cell_counts(file: File, header: _Header, skipped: Counter[str], rows: int) -> None:
    if skipped[_TOO_MANY] > max(_LOST_QUOTES_SHARE * rows, 1 if rows else 0):
        raise InputError(
            f"{file.name} has {skipped[_TOO_MANY]:,} rows with more cells than the header. The quotes round "
            f"cells that contain {header.separator!r}, such as shapes, seem to be lost. Give the profiler's "
            "own file, or save it with tabs between the cells."
        )
    if skipped.total() > _MOST_ODD_ROWS or (skipped[_TOO_FEW] and not rows):
        raise InputError(f"The rows of {file.name} have {_TOO_FEW}. Give the profiler's own file.")
    del skipped[_NO_ROW]


def _rows(file: File, header: _Header, cells: Any, skipped: Counter[str]) -> pd.DataFrame:
    """Cells are cleaned and parsed once for each distinct text, and then spread over the rows."""
    texts, codes = {}, {}
    empty, repeated = np.ones(len(cells), bool), np.ones(len(cells), bool)
    for name, place in header.columns.items():
        column = cells[name].combine_chunks()
        distinct = pc.utf8_trim(column.dictionary, ' \t"\xa0\u200b\u3000')
        is_blank = pc.is_in(pc.utf8_lower(distinct), pa.array(sheet.BLANKS))
        texts[name], codes[name] = pc.if_else(is_blank, "", distinct), column.indices.to_numpy()
        empty &= np.asarray(is_blank)[codes[name]]
        repeated &= np.asarray(pc.equal(distinct, header.cells[place].strip()))[codes[name]]

    kept = ~empty & ~repeated
    rows: dict[str, Any] = dict.fromkeys(NUMBERS, np.nan)
    numeric = [name for name in NUMBERS if name in texts]
    mark = _decimal_mark(file, [texts[name] for name in numeric])
    for name in numeric:
        title = header.cells[header.columns[name]].strip()
        values = _numbers(file, title, texts[name], mark)
        odd = kept & (np.isnan(values) & np.asarray(pc.not_equal(texts[name], "")))[codes[name]]
        odd &= name not in _EXTRAS
        skipped[f"{title} is not a plain number"] += int(odd.sum())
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
    try:
        return sheet.decimal_mark(sample)
    except InputError as error:
        raise InputError(f"In {file.name}, {error}") from None


def _numbers(file: File, title: str, cells: Any, mark: str | None) -> NDArray[np.float64]:
    """NaN for a cell that is blank, negative or no number."""
    is_plain = pc.match_substring_regex(cells, rf"^\d{{1,15}}(\{mark or '.'}\d+)?$")
    plain = pc.replace_substring(pc.if_else(is_plain, cells, "nan"), ",", ".")
    values = np.array(pc.cast(plain, pa.float64()))
    for place in np.flatnonzero(~np.asarray(is_plain)):
        cell = cells[place].as_py()
        try:
            values[place] = sheet.number(cell, title, mark)
        except InputError as error:
            if mark is None and "," in cell and cell.replace(",", "").isdigit():
                raise InputError(f"In {file.name}, {error}") from None
    return values
