"""Double buffering."""

import plotly.graph_objects as go

from npuscope.analysis.wording import format_bytes, format_percent, format_time
from npuscope.run import Run
from pages.views.learn import figures
from pages.views.learn.lesson import Answer, ChartLesson, Runs, format_factor, nearest_factor
from pages.views.learn.subjects import Own
from pages.views.learn.wording import Words


class Buffering(ChartLesson):
    name = "buffering"
    values = (1, 2, 3, 4)
    options = (1, 1.5, 2, 3)
    asked = 2
    terms = ("double_buffering", "queue", "buffer", "pipe", "bound")
    pages = ("timeline", "why", "step", "workbench")

    def subject(self, value: int) -> Own:
        return Own("stream", {"tile": 2048, "adds": 8, "buffers": value})

    def answer(self, runs: Runs) -> Answer:
        single, double, most = runs[1], runs[self.asked], runs[self.values[-1]]
        gain = single.time_us / double.time_us
        facts = {
            "adds": single.knobs["adds"],
            "gain": format_factor(gain),
            "before": format_time(single.time_us),
            "after": format_time(double.time_us),
            "most": self.values[-1],
            "most_time": format_time(most.time_us),
        }
        return Answer(nearest_factor(gain, self.options), facts)

    def reading(self, run: Run, say: Words) -> str:
        summary = run.summary()
        return say(
            "reading",
            reserved=format_bytes(summary["ub_reserved_bytes"]),
            share=format_percent(summary["busy_us"]["vector"] / run.time_us),
            time=format_time(run.time_us),
        )

    def picture(self, runs: Runs, value: int, say: Words) -> go.Figure:
        return figures.pipe_lanes(runs[value], max(run.time_us for run in runs.values()), say)
