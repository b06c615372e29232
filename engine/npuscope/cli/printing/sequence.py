"""A sequence's run, as text and as JSON."""

from collections.abc import Mapping

import pandas as pd

from npuscope.analysis.wording import format_percent, format_range, format_time
from npuscope.cli.printing.tables import columns, json_text, or_dash, paragraphs, records, wrapped
from npuscope.judging.correctness import Correctness
from npuscope.recipes.sequence import SequenceRun, fusion
from npuscope.recipes.sequence.comparison import Comparison

Judged = Mapping[str, Correctness]

_MOST_FUSIONS = 5
_MOST_PROBLEMS = 3


def as_json(run: SequenceRun, description: str, comparison: Comparison, judged: Judged) -> str:
    launches = records(run.launches.merge(run.alone))
    for launch in launches:
        if found := judged.get(launch["launch"]):
            launch |= {"passed": found.passed, "output": found.output, "problems": list(found.problems)}
    chips = {
        name: {
            "time_us": comparison.time_us[name],
            "launches": records(x.launches),
            "fusions": records(x.fusions),
        }
        for name, x in comparison.chips.items()
    }
    tables = {"launches": launches, "fusions": records(run.fusions), "chips": chips}
    return json_text(run.summary() | {"description": description, **tables, "refused": comparison.refused})


def as_text(run: SequenceRun, description: str, comparison: Comparison, judged: Judged) -> str:
    summary = run.summary()
    cold, dirty = (format_time(summary[f"all_{state}_us"]) for state in ("cold", "dirty"))
    figures = [
        (
            "Predicted",
            format_time(run.time_us),
            f"likely {format_range(*run.time_range_us)}; {run.l2} L2 at first",
        ),
        ("Launching", format_time(summary["launch_us"]), "of that, to start the tasks and their cores"),
        ("All cold", cold, "if no L2 carried over, and each launch found it empty"),
        ("All dirty", dirty, "if each found it full of another kernel's output"),
    ]
    heading = [wrapped(f"{run.verdict}."), *[wrapped(description)] * bool(description)]
    return paragraphs(
        [heading, columns(figures, "<><"), _launches(run), _chips(comparison), _fusions(run), _checks(judged)]
    )


def _launches(run: SequenceRun) -> list[str]:
    rows = [("Launch", "Kernel", "Time", "Share", "Bound", "Inputs in L2", "Cold", "Dirty")]
    rows += [
        (
            *(each["launch"], each["kernel"], format_time(each["time_us"]), format_percent(each["share"])),
            *(each["bound"], or_dash(format_percent)(each["in_l2"])),
            *(format_time(each["cold_us"]), format_time(each["dirty_us"])),
        )
        for each in run.launches.merge(run.alone).to_dict("records")
    ]
    return columns(rows, "<<>><>>>")


def _chips(comparison: Comparison) -> list[str]:
    refusals = [wrapped(f"Not on {chip}: {reason}") for chip, reason in comparison.refused.items()]
    if len(comparison.chips) < 2:
        return refusals
    table = comparison.launches
    rows = [
        ["Launch", *table.columns],
        *([str(x), *map(format_time, times)] for x, times in table.iterrows()),
    ]
    rows.append(["Total", *map(format_time, comparison.time_us.values())])
    for label, column in (("Best fusion saves", "saved_us"), ("  with overlap", "overlapped_us")):
        if (best := pd.Series([x.fusions[column].max() for x in comparison.chips.values()])).notna().all():
            rows.append([label, *map(format_time, best)])
    return columns(rows, "<" + ">" * len(table.columns)) + refusals


def _fusions(run: SequenceRun) -> list[str]:
    rows = [("Fusing", "Saves", "Share", "Launch", "Traffic", "With overlap", "Kept on chip")]
    rows += [
        (
            *(f"{each['first']} + {each['second']}", format_time(each["saved_us"])),
            *(format_percent(each["saved_us"] / run.time_us), format_time(each["launch_us"])),
            *(
                format_time(each["traffic_us"]),
                or_dash(format_time)(each["overlapped_us"]),
                each["passed"] or "–",
            ),
        )
        for each in fusion.best_fusions(run.fusions, _MOST_FUSIONS).to_dict("records")
    ]
    return [*columns(rows, "<>>>>><"), wrapped(fusion.METHOD)] if rows[1:] else []


def _checks(judged: Judged) -> list[str]:
    lines = []
    for name, found in judged.items():
        if not found.passed:
            lines += [
                f"{name}: {found}.",
                *(wrapped(f"  {each}") for each in found.problems[:_MOST_PROBLEMS]),
            ]
    if lines or not judged:
        return lines
    right = sum(each.output == "right" for each in judged.values())
    return [f"No launch has an error, and {right} of {len(judged)} match a reference."]
