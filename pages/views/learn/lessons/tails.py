"""Tails, alignment and masks."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from npuscope.charts import theme
from npuscope.machine.architecture import Pipe
from npuscope.machine.footprint import active_lanes
from npuscope.machine.isa import BLOCK, Op
from npuscope.run import Run
from pages.views.learn import figures
from pages.views.learn.lesson import Answer, ChartLesson, Runs
from pages.views.learn.subjects import Own
from pages.views.learn.wording import Words

_COLOURS = {
    "stored": Pipe.VECTOR.colour,
    "lost": theme.ALERT,
    "masked": theme.fade(theme.MUTED, 0.28),
}


class Tails(ChartLesson):
    name = "tails"
    values = (256, 255, 250, 248, 200, 193)
    options = (192, 248, 250, 256)
    asked = 250
    terms = ("block", "alignment", "repeat", "mask", "lane", "tail")
    pages = ("checks", "vector", "step", "workbench")
    shows_findings = True

    def subject(self, value: int) -> Own:
        return Own("tail", {"length": value})

    def answer(self, runs: Runs) -> Answer:
        run = runs[self.asked]
        plain, padded = (int(_right(run, output).sum()) for output in ("plain", "padded"))
        facts = {"length": self.asked, "plain": plain, "lost": self.asked - plain, "padded": padded}
        return Answer(plain, facts)

    def reading(self, run: Run, say: Words) -> str:
        summary = run.summary()
        return say(
            "reading",
            repeats=summary["vector_repeats"],
            use=theme.format_percent(summary["mask_utilisation"]),
            plain=_right(run, "plain").sum(),
            padded=_right(run, "padded").sum(),
        )

    def picture(self, runs: Runs, value: int, say: Words) -> go.Figure:
        """A cell for each lane of the Add, grouped into blocks."""
        run = runs[value]
        (add,) = run.trace.forms[run.trace.forms["op"] == Op.ADD]
        active = active_lanes(add)
        stored = np.zeros(active.shape, bool)
        stored.flat[:value] = _right(run, "plain")
        per_block = BLOCK // run.inputs["x"].itemsize
        repeats, lanes = active.shape
        blocks = np.arange(lanes // per_block)
        figure = figures.figure(
            barmode="overlay",
            xaxis=figures.axis(
                say("block_axis"),
                tickvals=blocks * (per_block + 1) + per_block / 2,
                ticktext=blocks,
                range=(-0.5, lanes + len(blocks) - 0.5),
                showgrid=False,
            ),
            yaxis=figures.axis(
                tickvals=np.arange(repeats),
                ticktext=[say("repeat", repeat=each) for each in range(repeats)],
                range=(repeats - 0.5, -0.5),
                showgrid=False,
            ),
        )
        for kind, cells in {"stored": stored, "lost": active & ~stored, "masked": ~active}.items():
            repeat, lane = np.nonzero(cells)
            hovers = [f"{each}: {say(kind)}" for each in repeat * lanes + lane]
            base, x = lane + lane // per_block, np.full(len(lane), 0.8)
            figures.add_bars(
                figure, _COLOURS[kind], hovers, name=say(kind), y=repeat, base=base, x=x, width=0.7
            )
        return figure.update_layout(showlegend=True)

    def comparison(self, runs: Runs, value: int, say: Words) -> go.Figure:
        lost = {str(length): int((~_right(run, "plain")).sum()) for length, run in runs.items()}
        xaxis = figures.axis(say("lost_axis"), range=(0, max(lost.values()) + 1), dtick=1, showgrid=False)
        return figures.compared(lost, list(lost.values()), str(value), at_fault=lost, xaxis=xaxis, say=say)


def _right(run: Run, output: str) -> NDArray[Any]:
    return run.outputs[output] == run.expected[output]
