"""Size every tensor of a model under HANS, and say whether it is worth turning on."""

from __future__ import annotations

import argparse
import json
from textwrap import fill
from typing import TYPE_CHECKING, Any

import npuscope
from npuscope.cli import _workload
from npuscope.cli._json import records
from npuscope.cli._status import status_line

if TYPE_CHECKING:
    import pandas as pd

    from npuscope.hans.survey import Survey

_LARGEST = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help="a .safetensors file, a folder of shards, or a model as OWNER/NAME")
    parser.add_argument("--cores", default="48", metavar="N", help="cores that the codec may use (48)")
    parser.add_argument(
        "--fixed", default="0.5", metavar="BYTES", help="device bytes a value for the coded top bytes (0.5)"
    )
    parser.add_argument("--dtype", help="convert floats to bf16, fp16 or fp32 first (default: as stored)")
    parser.add_argument("--all", action="store_true", help="list every tensor, and not just the largest")
    _workload.add_limit_argument(parser)
    parser.add_argument("--json", action="store_true", help="print JSON in place of the report")


def main(arguments: argparse.Namespace) -> int:
    from npuscope.hans.survey import FIXED

    fixed = FIXED.parse(arguments.fixed)
    limits = _workload.chosen_limits(arguments)
    with status_line() as show:
        survey = npuscope.survey_model(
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
    from npuscope.analysis.wording import counted
    from npuscope.cli._report import columns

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
        [fill(f"{topic}: {text}", 100, subsequent_indent="  ") for topic, text in verdict.reasons().items()],
        columns(rates, "<>>>"),
        columns(tensors, "<>>>>"),
    ]
    return "\n\n".join("\n".join(section) for section in sections)


def _cells(row: dict[Any, Any]) -> tuple[str, str, str, str, str]:
    import pandas as pd

    def cell(column: str, form: str = ",") -> str:
        return "-" if pd.isna(row[column]) else format(row[column], form)

    name = "".join(letter if letter.isprintable() else "?" for letter in row["name"])
    name = name if len(name) <= 48 else f"...{name[-45:]}"
    sizes = cell("original_bytes"), cell("compressed_bytes"), cell("spilled_bytes")
    return name, cell("entropy_bits", ".2f"), *sizes
