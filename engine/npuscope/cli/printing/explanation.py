"""What `npuscope run --advice` adds to the report."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from npuscope.analysis.places import line_title, place
from npuscope.analysis.wording import format_percent, format_time
from npuscope.cli.printing.tables import columns, records, wrapped
from npuscope.explain.advice import advice_table
from npuscope.explain.barriers import cost_text, gain_note
from npuscope.run import Run
from npuscope.support.limits import Limits

Tables = Mapping[str, pd.DataFrame]

_MOST_STRETCHES = 8


def tables(run: Run, limits: Limits) -> Tables:
    return {"critical_path": run.critical_path, "barriers": run.barriers, "advice": advice_table(run, limits)}


def as_data(run: Run, tables: Tables) -> dict[str, Any]:
    return {"roofline": run.roofline.verdict, **{name: records(table) for name, table in tables.items()}}


def sections(run: Run, tables: Tables) -> list[list[str]]:
    advice = [_advice(each) for each in tables["advice"].to_dict("records")]
    return [
        [str(run.roofline)],
        _path(run, tables["critical_path"]),
        _barriers(run, tables["barriers"]),
        advice or ["No advice: nothing tried gains."],
    ]


def _path(run: Run, path: pd.DataFrame) -> list[str]:
    rows = [("Critical path", "Share", "Pipe", "Cause", "Line", "Source")]
    for each in path.head(_MOST_STRETCHES).to_dict("records"):
        time, share = format_time(each["time_us"]), format_percent(each["share"])
        line = "" if pd.isna(each["line"]) else place(run.trace.sources, each["file"], each["line"])
        rows.append((time, share, each["pipe"], each["cause"], line, each["source"]))
    return columns(rows, ">><<><")


def _barriers(run: Run, barriers: pd.DataFrame) -> list[str]:
    if barriers.empty:
        return []
    rows, notes = [("Barrier", "Line", "Costs", "Checker")], []
    for each in barriers.to_dict("records"):
        need = "needed" if each["needed"] else "no race without it"
        line = run.trace.sources, each["file"], each["line"]
        rows.append((each["kind"], place(*line), cost_text(each["cost_us"]), need))
        if note := gain_note(run, each["without_us"]):
            notes.append(f"{line_title(*line)}: {note}")
    return columns(rows, "<>><") + notes


def _advice(advice: Mapping[Any, Any]) -> str:
    knob = f" (--set {advice['knob']}={advice['value']})" if advice["knob"] else ""
    after = "not timed" if math.isnan(advice["time_us"]) else f"{format_time(advice['time_us'])} after"
    after += ", a gain within the prediction's doubt" * advice["within_doubt"]
    text = f"{advice['file']}:{advice['line']}: {advice['fix']}{knob}, {after}. {advice['evidence']}"
    return wrapped(text, break_on_hyphens=False)
