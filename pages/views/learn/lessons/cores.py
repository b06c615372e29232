"""Splitting across cores, until the memory that they share is the limit."""

from typing import ClassVar

import numpy as np
import plotly.graph_objects as go

from npuscope.analysis.bandwidth import bandwidth
from npuscope.analysis.bins import bin_edges
from npuscope.analysis.wording import format_bytes, format_rate, format_time
from npuscope.charts import theme
from npuscope.machine.architecture import Pipe
from npuscope.run import Run
from npuscope.support.translation import marked, tr, trp
from pages.views.learn import figures
from pages.views.learn.lesson import Answer, ChartLesson, Runs, format_factor, nearest_factor
from pages.views.learn.subjects import BuiltIn

_BINS = 16
_AS_GOOD = 1.05


class Cores(ChartLesson):
    name = "cores"
    values = (1, 2, 4, 8, 16, 32, 48)
    options = (3, 10, 24, 48)
    asked = 48
    terms = ("core", "spmd", "hbm", "l2", "bandwidth", "launch")
    pages = ("timeline", "memory", "why", "step")

    short = marked("Many cores")
    title = marked("More cores help until the memory cannot keep up")
    intro = marked(
        "The {chip} has {cores} vector cores. Each runs the same kernel on its own share of the data, "
        "with its own UB and its own pipes.\n\n"
        "But they all load from the same memory, the **HBM**, which delivers only so many bytes a "
        "second. This addition loads {bytes}. That is the green area below: it changes its shape, and "
        "never its size."
    )
    question = marked("How much faster are {cores} cores than one?")
    result = marked("They are {gain} as fast. {enough} cores already reach {enough_gain}.")
    why = marked(
        "When the loads fill the memory's bandwidth, another core only joins the queue. From there, the "
        "way to be faster is to move fewer bytes."
    )
    control = marked("Cores")
    picture_title = marked("Loads of all cores together")
    comparison_title = marked("Speed-up over one core")
    option_labels: ClassVar = {
        3: marked("About 3×"),
        10: marked("About 10×"),
        24: marked("About 24×"),
        48: marked("About 48×"),
    }

    def subject(self, value: int) -> BuiltIn:
        return BuiltIn("add", (1024, 1024), {"cores": value})

    def answer(self, runs: Runs) -> Answer:
        gains = _gains(runs)
        enough = min(cores for cores, gain in gains.items() if gain * _AS_GOOD >= max(gains.values()))
        facts = {
            "cores": self.asked,
            "chip": runs[1].chip.title,
            "bytes": format_bytes(runs[1].summary()["bytes_in"]),
            "gain": format_factor(gains[self.asked]),
            "enough": enough,
            "enough_gain": format_factor(gains[enough]),
        }
        return Answer(nearest_factor(gains[self.asked], self.options), facts)

    def reading(self, run: Run) -> str:
        loaded = run.summary()["bytes_in"]
        share, rate = format_bytes(loaded / run.trace.cores), format_rate(loaded, run.time_us)
        return tr(
            "Each core loads {share}. Together they average {rate} over a predicted **{time}**.",
            share=share,
            rate=rate,
            time=format_time(run.time_us),
        )

    def picture(self, runs: Runs, value: int) -> go.Figure:
        run = runs[value]
        window = (0.0, run.time_us)
        loads = bandwidth(run.trace, run.timeline, window, _BINS)[0]
        colour, peak = Pipe.MTE2.colour, run.chip.hbm_gb_s * run.chip.hbm_efficiency
        figure = figures.figure(
            xaxis=figures.axis(
                tr("Predicted time (µs)"), range=(0, max(each.time_us for each in runs.values()))
            ),
            yaxis=figures.axis("GB/s", range=(0, 1.15 * max(peak, loads.max())), tickformat=","),
        ).add_scatter(
            x=bin_edges(window, _BINS),
            y=np.append(loads, 0),
            mode="lines",
            line={"shape": "hv", "color": colour, "width": 1.5},
            fill="tozeroy",
            fillcolor=theme.fade(colour, 0.45),
            hovertemplate="%{x:.1f} µs: %{y:,.0f} GB/s<extra></extra>",
        )
        figures.mark(
            figure, tr("The most that HBM sustains: {peak} GB/s", peak=f"{peak:,.0f}"), theme.ALERT, y=peak
        )
        return figure

    def comparison(self, runs: Runs, value: int) -> go.Figure:
        gains = _gains(runs)
        top = 2 * max(gains.values())
        figure = figures.figure(
            xaxis=figures.axis(tr(self.control), tickvals=[1, *self.values[2:]], range=(0, self.asked + 4)),
            yaxis=figures.axis(tr("Speed-up"), range=(0, top), ticksuffix="×"),
        )
        ideal = {"color": theme.MUTED, "dash": "dash", "width": 1.2}
        figure.add_scatter(
            x=[0, top],
            y=[0, top],
            name=tr("If cores shared nothing"),
            mode="lines",
            line=ideal,
            hoverinfo="skip",
        )
        return figure.add_scatter(
            x=list(gains),
            y=list(gains.values()),
            name=trp("lesson", "Predicted"),
            mode="lines+markers+text",
            text=[f"<b>{format_factor(gain)}</b>" if cores == value else "" for cores, gain in gains.items()],
            textposition="top center",
            cliponaxis=False,
            line_color=theme.ACCENT,
            marker={"size": [14 if cores == value else 7 for cores in gains], "opacity": 1, "line_width": 0},
            hovertemplate="%{x}: %{y:.1f}×<extra></extra>",
        )


def _gains(runs: Runs) -> dict[int, float]:
    return {cores: runs[1].time_us / run.time_us for cores, run in runs.items()}
