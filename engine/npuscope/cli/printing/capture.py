"""What `npuscope compare` prints."""

import json
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from npuscope.analysis.wording import counted, format_percent, format_time, numbered, shortened
from npuscope.cli.printing.accuracy import signed
from npuscope.cli.printing.tables import aligned, or_dash, records
from npuscope.measured.calibration.measurements import TITLES
from npuscope.measured.captures import Capture
from npuscope.measured.captures.clock import chip_hint, fitting_chips
from npuscope.measured.captures.comparison import (
    busy_shares,
    differences,
    outcome,
    stand_in_caveat,
    time_titles,
    times_table,
)
from npuscope.measured.captures.matching import matches
from npuscope.measured.captures.ranking import (
    MEANINGS,
    PREDICTED,
    RATIOS,
    label,
    lacks_times,
    places_of,
    verdict,
)
from npuscope.run import Run
from npuscope.timing.chip import Chip

_WIDTH = 110


class Pair(NamedTuple):
    """An operator and the run beside it, or the `problem` that left it without one."""

    operator: pd.Series
    run: Run | None
    is_stand_in: bool
    problem: str = ""

    def caveats(self, capture: Capture) -> list[str]:
        if self.run is None:
            return [self.problem]
        stand_in = [stand_in_caveat(self.operator, self.run)] if self.is_stand_in else []
        shares = busy_shares(self.operator, self.run)
        return [*shares, *stand_in, *differences(self.operator, self.run, capture.clock)]


def printable(text: str) -> str:
    """Names come from a file, and must not steer the terminal."""
    return "".join(each if each.isprintable() else " " for each in text)


def text(capture: Capture, chip: Chip, pairs: Sequence[Pair], top: int, rows: Sequence[int]) -> str:
    ranking = capture.ranking(chip)
    shown = ranking[ranking.index.isin(rows)] if rows else ranking.head(top or len(ranking))
    counts = f"{counted(len(capture.tasks), 'task')} of {counted(len(ranking), 'operator')}"
    opening = [
        *([PREDICTED] if capture.predicted else []),
        f"{capture.name}: {counts}.",
        *(f"Skipped {counted(count, 'row')}: {reason}." for reason, count in capture.skipped.items()),
        *capture.notes,
        chip_hint(capture.clock, chip),
    ]
    sections = [_wrapped(opening), _wrapped([f"{verdict(ranking)}."]), _ranking(shown, places_of(ranking))]
    sections.append(_key(shown, chip))
    sections += [_comparison(pair, capture) for pair in pairs]
    closing = []
    if not rows and len(shown) < len(ranking):
        closing.append(f"--top 0 lists the other {counted(len(ranking) - len(shown), 'operator')}.")
    others = matches(capture.operators, chip, capture.name).keys() - {pair.operator.name for pair in pairs}
    if others and not rows:
        closing.append(f"Built-in kernels also match {numbered('row', others, 12)}: give --row.")
    if not pairs:
        closing.append("No built-in kernel matches a row. Set one beside your own with --row and --against.")
    return "\n\n".join(filter(None, [*sections, _wrapped(closing)]))


def _wrapped(paragraphs: Sequence[str]) -> str:
    return "\n".join(textwrap.fill(printable(each), _WIDTH, subsequent_indent="  ") for each in paragraphs)


def _short(text: str, most: int) -> str:
    return printable(shortened(text, most))


def _busiest(ratios: pd.Series) -> str:
    if ratios.isna().all():
        return "–"
    return f"{TITLES[str(ratios.idxmax()).replace('_ratio', '_us')]} {format_percent(ratios.max())}"


def _ranking(shown: pd.DataFrame, places: Sequence[str]) -> str:
    has_shapes, has_bytes = (shown["inputs"] != "").any(), shown["bytes"].notna().any()
    columns = {
        "row": shown.index.to_series(),
        "operator": shown.apply(label, axis=1).map(lambda name: _short(name, 24 if has_shapes else 60)),
        "inputs": shown["inputs"].map(lambda tensors: _short(tensors, 26)) if has_shapes else None,
        "blocks": shown["blocks"].map(lambda blocks: blocks or "–") if shown["blocks"].any() else None,
        **{name: shown[name].map(or_dash("{:.0f}".format)) for name in places},
        "times": shown["launches"].map("{:,}".format),
        "each": shown["task_us"].map(format_time),
    }
    if lacks_times(shown).any():
        columns["cycles"] = shown["cycles"].map(or_dash("{:,.0f}".format))
        columns["busiest"] = shown[RATIOS].apply(_busiest, axis=1)
    if has_bytes:
        columns["of roof"] = shown["roof_share"].map(or_dash(format_percent))
        columns |= {"to save": shown["saving_us"].map(or_dash(format_time)), "": shown["standing"]}
    else:
        columns["in all"] = shown["total_us"].map(format_time)
    table = pd.DataFrame({name: column for name, column in columns.items() if column is not None})
    return aligned(table, [place for place, name in enumerate(table) if name in ("operator", "inputs", "")])


def _key(shown: pd.DataFrame, chip: Chip) -> str:
    lines = [
        f"The roof is the {chip.name}'s rated {chip.hbm_gb_s:,g} GB/s. To save is over all launches, down "
        f"to a launch plus the bytes at the {format_percent(chip.hbm_efficiency)} of it that copies reach.",
        *["Where the Cube works for longer than the bytes take, its time stands in their place."]
        * bool(shown["cube_us"].notna().any()),
        *(f"{standing.capitalize()}: {MEANINGS[standing]}" for standing in shown["standing"].unique()),
    ] * bool(shown["bytes"].notna().any())
    for note, noted in shown[shown["note"] != ""].groupby("note", sort=False):
        lines.append(f"{numbered('Row', noted.index)}: {note}.")
    return _wrapped(lines)


def _comparison(pair: Pair, capture: Capture) -> str:
    operator, run = pair.operator, pair.run
    if run is None:
        return _wrapped([f"Row {operator.name}, {label(operator)}, was not predicted: {pair.problem}"])
    times = times_table(operator, run)
    columns = {
        "": time_titles(times),
        "exported µs" if operator["predicted"] else "measured µs": times["captured_us"].map(
            or_dash("{:,.3f}".format)
        ),
        "predicted µs": times["predicted_us"].map(or_dash("{:,.3f}".format)),
        "error": times["error"].map(signed),
    }
    table = textwrap.indent(aligned(pd.DataFrame(columns)), "  ")
    parts = [_wrapped([f"{outcome(operator, run)}."]), table, _wrapped(pair.caveats(capture))]
    return "\n".join(filter(None, parts))


def document(capture: Capture, chip: Chip, pairs: Sequence[Pair]) -> dict[str, Any]:
    ranking = capture.ranking(chip)
    kernels = {row: found.kernel for row, found in matches(capture.operators, chip, capture.name).items()}
    operators = ranking.assign(match=ranking.index.map(kernels)).reset_index()
    return {
        "name": capture.name,
        "predicted": capture.predicted,
        "tasks": len(capture.tasks),
        "skipped": capture.skipped,
        "notes": capture.notes,
        "mhz": capture.clock and capture.clock.mhz,
        "fitting_chips": [each.name for each in fitting_chips(capture.clock)],
        "chip": chip.name,
        "roof_gb_s": chip.hbm_gb_s,
        "verdict": verdict(ranking),
        "operators": records(operators),
        "comparisons": [_compared(pair, capture) for pair in pairs],
    }


def _compared(pair: Pair, capture: Capture) -> dict[str, Any]:
    operator, run = pair.operator, pair.run
    return {
        "row": int(str(operator.name)),
        "kernel": run and run.name,
        "chip": run and run.chip.name,
        "l2": run and run.l2,
        "stand_in": pair.is_stand_in,
        "times": run and json.loads(times_table(operator, run).to_json(orient="index", double_precision=6)),
        "caveats": pair.caveats(capture),
    }
