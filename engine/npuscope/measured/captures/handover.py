"""Operators of a capture, handed to calibration as rows of measurements."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from npuscope.dtypes import DType
from npuscope.formats.shapes import shape_text
from npuscope.measured.calibration.measurements import COLUMNS, FOLDER_COLUMNS, Measurement
from npuscope.measured.captures.capture import Capture, operator_at
from npuscope.measured.captures.matching import match, matches, measurement
from npuscope.operators.profiling import OperatorRecipe, operator_of
from npuscope.run import Run
from npuscope.support.errors import InputError
from npuscope.support.files.atomic import replacing
from npuscope.support.files.spreadsheet import as_text
from npuscope.support.translation import marked, tr
from npuscope.timing.chip import Chip

SHEET_COLUMNS = [name for name in COLUMNS if name not in ("fraction", "startup", *FOLDER_COLUMNS)]
MOST_ROWS = 40
"""Handed over when none is chosen."""
STAND_INS = marked(
    "Where our kernel only stands in for the device's, the fit also takes their differences for "
    "the chip's. Rows of your own kernels give a surer profile."
)


def refuse_predictions(operators: Iterable[pd.Series]) -> None:
    for operator in operators:
        if operator["predicted"]:
            raise InputError(
                tr(
                    "Row {operator} was predicted by npuscope, not measured, and a fit to it would "
                    "only give the model back. Calibrate with a capture from a device.",
                    operator=operator.name,
                )
            )


def matched_rows(
    capture: Capture, chip: Chip, rows: Sequence[int] = (), l2: str | None = None
) -> list[Measurement]:
    """The given rows, or else the longest of all that a built-in kernel matches."""
    refuse_predictions(operator_at(capture, row) for row in rows)
    if rows:
        return [match(operator_at(capture, row), chip, capture.name, l2) for row in dict.fromkeys(rows)]
    measured = capture.operators[~capture.operators["predicted"]]
    if measured.empty:
        refuse_predictions([capture.operators.iloc[0]])
    # Products differ too much in their tiling for one to stand in for another unasked.
    found = list(matches(measured[~measured["uses_cube"]], chip, capture.name, l2).values())[:MOST_ROWS]
    if not found:
        raise InputError(
            tr(
                "No built-in kernel matches a row of {capture} on the {chip}. Pair a row with its own "
                "kernel: npuscope compare CAPTURE --row N --against LAUNCH.toml --sheet times.csv",
                capture=capture.name,
                chip=chip.name,
            )
        )
    return found


def is_rebuildable(run: Run) -> bool:
    """Whether a sheet's cells alone can describe the run: a built-in operator on the usual seeded inputs."""
    recipe = run.recipe
    return isinstance(recipe, OperatorRecipe) and recipe.data is None and not recipe.seed


def paired(operator: pd.Series, run: Run, source: str, file: str, settings: Any = ()) -> Measurement:
    """An operator's times as those of a run, which is named by `file` unless it `is_rebuildable`."""
    refuse_predictions([operator])
    if not run.finished:
        raise InputError(
            tr(
                "{run} stopped early, so it cannot stand for row {operator}.",
                run=run.name,
                operator=operator.name,
            )
        )
    fields: dict[str, Any] = {"kernel": file, "settings": dict(settings)}
    if is_rebuildable(run) and (built_in := operator_of(run)):
        tensor = run.inputs[built_in.inputs[0]]
        defaults = {knob.name: _cell(knob.parse(None)) for knob in built_in.knobs_on(run.chip)}
        knobs = {name: _cell(value) for name, value in run.knobs.items() if name != "cores"}
        fields = {
            "kernel": run.name,
            "dtype": DType.parse(tensor.dtype),
            "shape": tensor.shape,
            "cores": run.knobs["cores"],
        }
        fields["settings"] = {name: text for name, text in knobs.items() if text != defaults[name]}
    return measurement(
        operator, source, chip=run.chip, l2=run.l2, startup=run.startup, notes="Chosen for this row", **fields
    )


def _cell(value: object) -> str:
    return f"[{','.join(map(str, value))}]" if isinstance(value, tuple | list) else str(value)


def sheet_text(rows: Sequence[Measurement], chip: str | None = None) -> str:
    """The table that `npuscope calibrate` reads. `chip` is written in place of the chips' names."""
    cells = [
        vars(row)
        | dict(row.times)
        | {
            "chip": chip or row.chip.name,
            "dtype": "" if row.dtype is None else str(row.dtype),
            "shape": "" if row.shape is None else shape_text(row.shape),
            "cores": str(row.cores or ""),
            "settings": " ".join(f"{name}={value}" for name, value in row.settings.items()),
        }
        for row in rows
    ]
    more = ["startup"] * any(row.startup != "model" for row in rows)
    table = as_text(pd.DataFrame(cells, columns=[*SHEET_COLUMNS, *more]))
    return table.to_csv(index=False, float_format="%.8g", lineterminator="\n")


def add_to_sheet(path: Path, rows: Sequence[Measurement], chip: str | None = None) -> None:
    """Start a sheet, or extend one that was started here with the rows that it lacks."""
    table = pd.read_csv(io.StringIO(sheet_text(rows, chip)), dtype=str, keep_default_na=False)
    with replacing(path) as file:
        kept = (path.read_bytes().splitlines() if path.is_file() else []) or [
            ",".join(table.columns).encode()
        ]
        # A sheet need not have the columns that these rows leave blank.
        columns = kept[0].decode(errors="replace").split(",")
        if not set(table.columns[(table != "").any()]) <= set(columns) <= set(table):
            raise InputError(
                tr("{path} exists, and has other columns than a sheet of ours. Name a new file.", path=path)
            )
        lines = table[columns].to_csv(index=False, header=False, lineterminator="\n").encode().splitlines()
        file.writelines(line + b"\n" for line in [*kept, *(line for line in lines if line not in kept)])
