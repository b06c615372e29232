"""Double buffering."""

from typing import ClassVar

import plotly.graph_objects as go

from npuscope.analysis.wording import format_bytes, format_percent, format_time
from npuscope.run import Run
from npuscope.support.translation import marked, tr
from pages.views.learn import figures
from pages.views.learn.lesson import Answer, ChartLesson, Runs, format_factor, nearest_factor
from pages.views.learn.subjects import Own


class Buffering(ChartLesson):
    name = "buffering"
    values = (1, 2, 3, 4)
    options = (1, 1.5, 2, 3)
    asked = 2
    terms = ("double_buffering", "queue", "buffer", "pipe", "bound")
    pages = ("timeline", "why", "step", "workbench")

    short = marked("Double buffering")
    title = marked("A second buffer lets the pipes work at once")
    intro = marked(
        "With one buffer for each tensor, the pipes get in each other's way. MTE2 cannot load the next "
        "tile while Vector still reads this one, and then Vector has to wait for the load.\n\n"
        "**Double buffering** gives each **queue** two buffers, so that one fills while the other is "
        "used. The loop does not change at all. Here every tile gets {adds} Adds, and each bar shows its "
        "tile's number."
    )
    question = marked("How fast is the kernel with two buffers instead of one?")
    result = marked(
        "It is {gain} as fast: {before} becomes {after}. With {most} buffers it takes {most_time}."
    )
    why = marked(
        "Overlap hides waiting, and never the work itself. Once one pipe is busy without a gap, more "
        "buffers only cost UB."
    )
    control = marked("Buffers in each queue")
    picture_title = marked("What each pipe does, and when")
    comparison_title = marked("Every number of buffers")
    option_labels: ClassVar = {
        1: marked("The same"),
        1.5: marked("About 1.5×"),
        2: marked("About 2×"),
        3: marked("About 3×"),
    }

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

    def reading(self, run: Run) -> str:
        summary = run.summary()
        return tr(
            "With {reserved} of UB, Vector works for {share} of a predicted **{time}**.",
            reserved=format_bytes(summary["ub_reserved_bytes"]),
            share=format_percent(summary["busy_us"]["vector"] / run.time_us),
            time=format_time(run.time_us),
        )

    def picture(self, runs: Runs, value: int) -> go.Figure:
        return figures.pipe_lanes(runs[value], max(run.time_us for run in runs.values()))
