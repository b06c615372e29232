"""The Cube core, and why a few rows cost as much as many."""

from typing import ClassVar

import plotly.graph_objects as go

from npuscope.analysis.wording import format_bytes, format_percent, format_time
from npuscope.machine.architecture import Pipe
from npuscope.machine.cube import SIDE
from npuscope.run import Run
from npuscope.support.translation import marked, tr
from pages.views.learn import figures
from pages.views.learn.lesson import Answer, ChartLesson, Runs, format_factor, nearest_factor
from pages.views.learn.subjects import BuiltIn

_DEPTH, _COLUMNS = 1024, 256
_LANES = (Pipe.MTE2, Pipe.MTE1, Pipe.CUBE, Pipe.FIX)


class Cube(ChartLesson):
    name = "cube"
    values = (1, 16, 64, 128, 512)
    options = (1, 4, 16, 64)
    asked = 64
    terms = ("cube_core", "l1", "l0", "fractal", "mte1", "fixpipe")
    pages = ("timeline", "step", "why", "memory")

    short = marked("The Cube core")
    title = marked("Matrix products have a core of their own")
    intro = marked(
        "Matrix products run on a **Cube core**, which has pipes of its own. **MTE2** loads both matrices "
        "into its **L1**, and **MTE1** passes pieces on to **L0A** and **L0B**. The **Cube** multiplies "
        "those, {side} rows at a time, and sums in **L0C**, from where **Fixpipe** stores the result.\n\n"
        "Here one core multiplies rows by {depth} × {columns} weights, as a language model does: one row for "
        "each token."
    )
    question = marked("How much longer do {rows} rows take than one?")
    result = marked(
        "{rows} rows take {factor} as long: {before} becomes {after}. Even one row needs all {weights} of "
        "weights, and MTE2 is busy for {loading} of its run."
    )
    why = marked(
        "Loading the weights takes as long for one row as for many, which share them. That is why "
        "a server batches its requests."
    )
    control = marked("Rows")
    picture_title = marked("What each pipe does, and when")
    comparison_title = marked("Every number of rows")
    option_labels: ClassVar = {
        1: marked("Under 2×"),
        4: marked("About 4×"),
        16: marked("About 16×"),
        64: marked("About 64×"),
    }

    def subject(self, value: int) -> BuiltIn:
        return BuiltIn("matmul", (value, _DEPTH), {"n": _COLUMNS, "cores": 1})

    def answer(self, runs: Runs) -> Answer:
        one, many = runs[self.values[0]], runs[self.asked]
        factor = many.time_us / one.time_us
        facts = {
            "side": SIDE,
            "depth": f"{_DEPTH:,}",
            "columns": _COLUMNS,
            "rows": self.asked,
            "factor": format_factor(factor),
            "before": format_time(one.time_us),
            "after": format_time(many.time_us),
            "weights": format_bytes(one.inputs["weight"].nbytes),
            "loading": format_percent(_busy_share(one, Pipe.MTE2)),
        }
        return Answer(nearest_factor(factor, self.options), facts)

    def reading(self, run: Run) -> str:
        return tr(
            "The Cube works for {share} of a predicted **{time}**, which is {each} for each row.",
            share=format_percent(_busy_share(run, Pipe.CUBE)),
            time=format_time(run.time_us),
            each=format_time(run.time_us / len(run.inputs["x"])),
        )

    def picture(self, runs: Runs, value: int) -> go.Figure:
        until_us = max(runs[value].time_us, runs[self.values[-2]].time_us)
        return figures.instruction_lanes(runs[value], _LANES, until_us)


def _busy_share(run: Run, pipe: Pipe) -> float:
    return float(run.summary()["busy_us"][pipe.key] / run.time_us)
