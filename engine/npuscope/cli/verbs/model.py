"""`npuscope model`."""

import argparse
import json
from typing import Any

import pandas as pd

from npuscope.analysis.wording import counted
from npuscope.cli.options.pairs import chosen_limits
from npuscope.cli.printing.status import status_line
from npuscope.cli.printing.tables import columns, paragraphs, records, wrapped
from npuscope.hans.survey import FIXED, Survey
from npuscope.operators.survey import survey_model

_LARGEST = 8


def main(arguments: argparse.Namespace) -> int:
    fixed = FIXED.parse(arguments.fixed)
    limits = chosen_limits(arguments)
    with status_line() as show:
        survey = survey_model(
            arguments.source,
            cores=arguments.cores,
            dtype=arguments.dtype,
            limits=limits,
            progress=lambda done: show(f"Reading: {done:4.0%}"),
        )
    table = survey.tensors.join(survey.spill(fixed).astype("Int64")).reset_index()
    if arguments.json:
        print(json.dumps(survey.summary(fixed) | {"by_tensor": records(table)}, indent=2))
    else:
        print(_as_text(survey, fixed, table, arguments.all))
    return 0


def _as_text(survey: Survey, fixed: float, table: pd.DataFrame, whole: bool) -> str:
    summary, verdict = survey.summary(fixed), survey.verdict(fixed)
    figures = [
        ("Tensors", f"{summary['tensors_taken']:,} of {summary['tensors']:,}", "that HANS takes"),
        ("Original", f"{verdict.original_bytes:,} B", f"and {summary['refused_bytes']:,} B left as they are"),
        (
            "Compressed",
            f"{verdict.compressed_bytes:,} B",
            f"ratio {summary['ratio']:.3f} on {counted(survey.cores, 'core')}",
        ),
        ("Entropy", f"{summary['entropy_bits']:.2f} bits", "a top byte"),
        ("Saved", f"{verdict.saved_bytes:,} B", "on the device"),
        ("Spilled", f"{verdict.spilled_bytes:,} B", f"by {counted(verdict.spilling_tensors, 'tensor')}"),
    ]
    rates = [("GB/s", "Encode", "Decode", "Break-even")] + [
        (each["title"], *(f"{each[f'{name}_gb_s']:.1f}" for name in ("encode", "decode", "break_even")))
        for each in summary["rates"]
    ]
    shown = table if whole else table.nlargest(_LARGEST, "original_bytes")
    tensors = [("Tensor" if whole else "Largest tensors", "Entropy", "Original B", "HANS B", "Spilled B")]
    tensors += map(_cells, shown.to_dict("records"))
    sections = [
        [f"{verdict}."],
        columns(figures, "<><"),
        [wrapped(f"{topic}: {text}") for topic, text in verdict.reasons().items()],
        columns(rates, "<>>>"),
        columns(tensors, "<>>>>"),
    ]
    return paragraphs(sections)


def _cells(row: dict[Any, Any]) -> tuple[str, str, str, str, str]:
    def cell(column: str, form: str = ",") -> str:
        return "-" if pd.isna(row[column]) else format(row[column], form)

    name = "".join(letter if letter.isprintable() else "?" for letter in row["name"])
    name = name if len(name) <= 48 else f"...{name[-45:]}"
    sizes = cell("original_bytes"), cell("compressed_bytes"), cell("spilled_bytes")
    return name, cell("entropy_bits", ".2f"), *sizes
