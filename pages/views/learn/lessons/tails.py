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
from npuscope.support.translation import marked, tr
from pages.views.learn import figures
from pages.views.learn.lesson import Answer, ChartLesson, Runs
from pages.views.learn.subjects import Own


class Tails(ChartLesson):
    name = "tails"
    values = (256, 255, 250, 248, 200, 193)
    options = (192, 248, 250, 256)
    asked = 250
    terms = ("block", "alignment", "repeat", "mask", "lane", "tail")
    pages = ("checks", "vector", "step", "workbench")
    shows_findings = True

    short = marked("Tails and masks")
    title = marked("The hardware counts in blocks, and your data does not")
    intro = marked(
        "A plain `DataCopy` moves whole **blocks** of 32 bytes: 8 float32 values. Vector works in "
        "**repeats** of 8 blocks, or 64 **lanes**, and a **mask** switches off the lanes past the end.\n\n"
        "What is left over when a length does not divide evenly is the **tail**, a favourite home of "
        "bugs. This kernel doubles x and stores the result twice: with `DataCopy`, and with "
        "`DataCopyPad`."
    )
    question = marked("You ask DataCopy to store {length} values. How many arrive?")
    result = marked("{plain} arrive, and {lost} are never written. DataCopyPad stores {padded}.")
    why = marked(
        "DataCopy rounds down to whole blocks without a word. A masked lane is harmless, but takes as "
        "long as a working one."
    )
    control = marked("Elements in the tensor")
    picture_title = marked("Every lane of the Add")
    comparison_title = marked("Every length")

    def subject(self, value: int) -> Own:
        return Own("tail", {"length": value})

    def answer(self, runs: Runs) -> Answer:
        run = runs[self.asked]
        plain, padded = (int(_right(run, output).sum()) for output in ("plain", "padded"))
        facts = {"length": self.asked, "plain": plain, "lost": self.asked - plain, "padded": padded}
        return Answer(plain, facts)

    def reading(self, run: Run) -> str:
        summary = run.summary()
        return tr(
            "{repeats} repeats use {use} of their lanes. DataCopy stores **{plain}** values, and DataCopyPad "
            "**{padded}**.",
            repeats=summary["vector_repeats"],
            use=theme.format_percent(summary["mask_utilisation"]),
            plain=_right(run, "plain").sum(),
            padded=_right(run, "padded").sum(),
        )

    def picture(self, runs: Runs, value: int) -> go.Figure:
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
                tr("Block of 32 bytes"),
                tickvals=blocks * (per_block + 1) + per_block / 2,
                ticktext=blocks,
                range=(-0.5, lanes + len(blocks) - 0.5),
                showgrid=False,
            ),
            yaxis=figures.axis(
                tickvals=np.arange(repeats),
                ticktext=[tr("Repeat {repeat}", repeat=each) for each in range(repeats)],
                range=(repeats - 0.5, -0.5),
                showgrid=False,
            ),
        )
        for kind, cells, colour in [
            (tr("Computed and stored"), stored, Pipe.VECTOR.colour),
            (tr("Lost by DataCopy"), active & ~stored, theme.ALERT),
            (tr("Masked off"), ~active, theme.fade(theme.MUTED, 0.28)),
        ]:
            repeat, lane = np.nonzero(cells)
            hovers = [f"{each}: {kind}" for each in repeat * lanes + lane]
            base, x = lane + lane // per_block, np.full(len(lane), 0.8)
            figures.add_bars(figure, colour, hovers, name=kind, y=repeat, base=base, x=x, width=0.7)
        return figure.update_layout(showlegend=True)

    def comparison(self, runs: Runs, value: int) -> go.Figure:
        lost = {str(length): int((~_right(run, "plain")).sum()) for length, run in runs.items()}
        xaxis = figures.axis(
            tr("Values that DataCopy loses"), range=(0, max(lost.values()) + 1), dtick=1, showgrid=False
        )
        return figures.compared(
            lost, list(lost.values()), str(value), at_fault=lost, xaxis=xaxis, control=tr(self.control)
        )


def _right(run: Run, output: str) -> NDArray[Any]:
    return run.outputs[output] == run.expected[output]
