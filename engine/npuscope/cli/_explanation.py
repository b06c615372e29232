"""What `npuscope run --advice` adds to the report."""

import json
import math
import textwrap
from collections.abc import Mapping
from typing import Any

import pandas as pd

from npuscope.analysis.wording import format_percent, format_time
from npuscope.cli._report import columns
from npuscope.limits import Limits
from npuscope.run import Run

Tables = Mapping[str, pd.DataFrame]

_WIDTH = 100
_MOST_STRETCHES = 8


def tables(run: Run, limits: Limits) -> Tables:
    from npuscope.explain.advice import advice_table

    return {"critical_path": run.critical_path, "barriers": run.barriers, "advice": advice_table(run, limits)}


def as_data(run: Run, tables: Tables) -> dict[str, Any]:
    records = {name: json.loads(table.to_json(orient="records")) for name, table in tables.items()}
    return {"roofline": run.roofline.verdict, **records}


def as_text(run: Run, tables: Tables) -> list[str]:
    path = [("Critical path", "Share", "Pipe", "Cause", "Line", "Source")] + [
        (
            format_time(x["time_us"]),
            format_percent(x["share"]),
            x["pipe"],
            x["cause"],
            str(x["line"] or ""),
            x["source"],
        )
        for x in tables["critical_path"].fillna({"line": 0}).head(_MOST_STRETCHES).to_dict("records")
    ]
    barriers = [
        (
            x["kind"],
            str(x["line"]),
            format_time(round(x["cost_us"], 3)),
            "needed" if x["needed"] else "no race without it",
        )
        for x in tables["barriers"].to_dict("records")
    ]
    sections = [
        [str(run.roofline)],
        columns(path, ">><<><"),
        barriers and columns([("Barrier", "Line", "Costs", "Checker"), *barriers], "<>><"),
        [_advice(each) for each in tables["advice"].to_dict("records")]
        or ["No advice: nothing tried gains."],
    ]
    return ["\n".join(section) for section in sections if section]


def _advice(advice: Mapping[Any, Any]) -> str:
    knob = f" (--set {advice['knob']}={advice['value']})" if advice["knob"] else ""
    after = "not timed" if math.isnan(advice["time_us"]) else f"{format_time(advice['time_us'])} after"
    text = f"{advice['file']}:{advice['line']}: {advice['fix']}{knob}, {after}. {advice['evidence']}"
    return textwrap.fill(text, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
