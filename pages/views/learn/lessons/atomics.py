"""Atomic adds, and the queue that they form."""

from typing import ClassVar

import plotly.graph_objects as go

from npuscope.analysis.wording import format_time
from npuscope.charts import theme
from npuscope.machine.architecture import Pipe
from npuscope.run import Run
from npuscope.support.translation import marked, tr, trp
from pages.views.learn import figures
from pages.views.learn.lesson import Answer, ChartLesson, Runs, format_factor, nearest_factor
from pages.views.learn.subjects import BuiltIn

_CORES = 16
_SLOWDOWNS = (1, 5, _CORES)


class Atomics(ChartLesson):
    name = "atomics"
    values = (1, 2, 4, 8, _CORES)
    options = ("wrong", *_SLOWDOWNS)
    asked = _CORES
    terms = ("atomic", "contention", "mte3", "gm")
    pages = ("memory", "timeline", "step")

    short = marked("Atomics")
    title = marked("Cores that add to one place take turns")
    intro = marked(
        "Often many cores must add into one result: a sum, a gradient, a histogram. If each read the old "
        "value and wrote a new one, they would overwrite each other.\n\n"
        "An **atomic add** has the memory do the adding, as MTE3 stores. Here {cores} cores each add one "
        "tile to the output. At first, each has a part of the output to itself."
    )
    question = marked("Roughly what happens if all {cores} add to the same addresses?")
    result = marked(
        "{right} of {all} sums are right, and the run takes {slowdown} as long. The last core in the "
        "queue waits {longest}."
    )
    why = marked(
        "Only the adds queue up; the loads still run side by side. So sum within each core first, and "
        "add to GM once."
    )
    control = marked("Cores sharing an address")
    picture_title = marked("Each core's load and atomic add")
    comparison_title = marked("Every degree of sharing")
    option_labels: ClassVar = {
        "wrong": marked("Wrong sums"),
        1: marked("No change"),
        5: marked("5× the time"),
        16: marked("16× the time"),
    }

    def subject(self, value: int) -> BuiltIn:
        overlap = round((value - 1) / (_CORES - 1), 2)
        return BuiltIn("scatter_add", (_CORES, 32, 64), {"cores": _CORES, "overlap": overlap})

    def answer(self, runs: Runs) -> Answer:
        apart, together = runs[1], runs[self.asked]
        slowdown = together.time_us / apart.time_us
        facts = {
            "cores": _CORES,
            "right": f"{(together.outputs['y'] == together.expected['y']).sum():,}",
            "all": f"{together.outputs['y'].size:,}",
            "slowdown": format_factor(slowdown),
            "longest": format_time(together.atomics["wait_us"].max()),
        }
        return Answer(nearest_factor(slowdown, _SLOWDOWNS) if together.verified else "wrong", facts)

    def reading(self, run: Run) -> str:
        waits = run.atomics["wait_us"]
        return tr(
            "{waiting} of {cores} cores wait for another. The run takes a predicted **{time}**.",
            waiting=(waits > 0).sum(),
            cores=len(waits),
            time=format_time(run.time_us),
        )

    def picture(self, runs: Runs, value: int) -> go.Figure:
        run = runs[value]
        atomics, work = run.atomics, figures.work_of(run)
        until = 1.02 * max(each.time_us for each in runs.values())
        figure = figures.figure(
            barmode="overlay",
            xaxis=figures.axis(tr("Predicted time (µs)"), range=(0, until), showgrid=True),
            yaxis=figures.axis(tr("Core"), range=(_CORES - 0.5, -0.5), dtick=4, showgrid=False),
        )
        for kind, rows, start, end, colour in [
            (trp("lesson", "Load"), work[work["bytes_in"] > 0], "start_us", "end_us", Pipe.MTE2.colour),
            (tr("Waiting for its turn"), atomics, "ready_us", "start_us", theme.fade(theme.ALERT, 0.35)),
            (tr("Atomic add"), atomics, "start_us", "end_us", Pipe.MTE3.colour),
        ]:
            times = rows[end] - rows[start]
            hovers = [f"{kind}: {format_time(each)}" for each in times]
            figures.add_bars(
                figure, colour, hovers, name=kind, y=rows["core"], base=rows[start], x=times, width=0.75
            )
        figures.mark(figure, format_time(run.time_us), x=run.time_us)
        # A short run ends under the legend, so the mark's label gets a line of its own.
        figure.update_layout(legend_y=1.1, margin_t=50)
        return figure
