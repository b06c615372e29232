"""Atomic adds, and the queue that they form."""

import plotly.graph_objects as go

from npuscope.analysis.wording import format_time
from npuscope.charts import theme
from npuscope.machine.architecture import Pipe
from npuscope.run import Run
from pages.views.learn import figures
from pages.views.learn.lesson import Answer, ChartLesson, Runs, format_factor, nearest_factor
from pages.views.learn.subjects import BuiltIn
from pages.views.learn.wording import Words

_CORES = 16
_SLOWDOWNS = (1, 2, _CORES)


class Atomics(ChartLesson):
    name = "atomics"
    values = (1, 2, 4, 8, _CORES)
    options = ("wrong", *_SLOWDOWNS)
    asked = _CORES
    terms = ("atomic", "contention", "mte3", "gm")
    pages = ("memory", "timeline", "step")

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

    def reading(self, run: Run, say: Words) -> str:
        waits = run.atomics["wait_us"]
        return say("reading", waiting=(waits > 0).sum(), cores=len(waits), time=format_time(run.time_us))

    def picture(self, runs: Runs, value: int, say: Words) -> go.Figure:
        run = runs[value]
        atomics, work = run.atomics, figures.work_of(run)
        until = 1.02 * max(each.time_us for each in runs.values())
        figure = figures.figure(
            barmode="overlay",
            xaxis=figures.axis(say("time_axis"), range=(0, until), showgrid=True),
            yaxis=figures.axis(say("core_axis"), range=(_CORES - 0.5, -0.5), dtick=4, showgrid=False),
        )
        for kind, rows, start, end, colour in [
            ("loading", work[work["bytes_in"] > 0], "start_us", "end_us", Pipe.MTE2.colour),
            ("queueing", atomics, "ready_us", "start_us", theme.fade(theme.ALERT, 0.35)),
            ("adding", atomics, "start_us", "end_us", Pipe.MTE3.colour),
        ]:
            times = rows[end] - rows[start]
            hovers = [f"{say(kind)}: {format_time(each)}" for each in times]
            figures.add_bars(
                figure, colour, hovers, name=say(kind), y=rows["core"], base=rows[start], x=times, width=0.75
            )
        figures.mark(figure, format_time(run.time_us), x=run.time_us)
        return figure
