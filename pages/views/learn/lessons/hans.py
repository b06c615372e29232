"""HANS: what its histogram looks like, and the speed-up that follows from that."""

import numpy as np
import plotly.graph_objects as go

from npuscope.analysis.wording import format_percent, format_time
from npuscope.analysis.work import rows_of
from npuscope.charts import theme
from npuscope.hans.codec import compressed_size
from npuscope.hans.counting import read_counting
from npuscope.machine.architecture import Pipe
from npuscope.machine.isa import Op
from npuscope.record import remember
from npuscope.run import Run
from pages.views.learn import figures
from pages.views.learn.lesson import Answer, ChartLesson, Runs, format_factor, nearest_factor
from pages.views.learn.subjects import BuiltIn
from pages.views.learn.wording import Words


class Hans(ChartLesson):
    name = "hans"
    values = ("upstream", "tuned")
    options = (1.2, 3, 15, 100)
    asked = "tuned"
    terms = ("hans", "histogram", "exponent", "bfloat16", "entropy")
    pages = ("hans", "timeline", "why", "step")

    def subject(self, value: str) -> BuiltIn:
        return BuiltIn("hans_pdf", (1024, 1024), {"variant": value})

    def answer(self, runs: Runs) -> Answer:
        upstream, tuned = runs["upstream"], runs["tuned"]
        gain, counting = upstream.time_us / tuned.time_us, read_counting(upstream)
        weights, cores = upstream.inputs["x"], upstream.trace.cores
        size = remember(upstream, "compressed size", lambda: compressed_size(weights, cores, counting.pdf))
        facts = {
            "symbols": np.count_nonzero(counting.pdf),
            "share": format_percent(size.total / size.original),
            "gain": format_factor(gain),
            "before": format_time(upstream.time_us),
            "after": format_time(tuned.time_us),
            "idle": format_percent(counting.idle_pass_share),
            "same": np.count_nonzero(upstream.outputs["pdf"] == tuned.outputs["pdf"]),
        }
        return Answer(nearest_factor(gain, self.options), facts)

    def reading(self, run: Run, say: Words) -> str:
        counting = read_counting(run)
        idle, time = format_percent(counting.idle_pass_share), format_time(run.time_us)
        return say("reading", passes=f"{counting.passes.mean():.0f}", idle=idle, time=time)

    def picture(self, runs: Runs, value: str, say: Words) -> go.Figure:
        """The histogram, over the top bytes that the kernel's compares looked for."""
        run = runs[value]
        pdf = run.outputs["pdf"]
        sought = np.unique(run.trace.value[rows_of(run.trace, run.trace.forms["op"] == Op.COMPARE_SCALAR)])
        ticks, top = np.arange(0, len(pdf), 32), 1.08 * pdf.max()
        figure = figures.figure(
            barmode="overlay",
            xaxis=figures.axis(
                say("byte_axis"),
                range=(-1, len(pdf)),
                tickvals=ticks,
                ticktext=[f"0x{each:02X}" for each in ticks],
            ),
            yaxis=figures.axis(say("count_axis"), range=(0, top), tickformat="~s"),
        )
        for kind, symbols, heights, colour in [
            ("in_vain", sought[pdf[sought] == 0], top, theme.fade(theme.ALERT, 0.22)),
            ("found", np.flatnonzero(pdf), pdf[pdf > 0], Pipe.VECTOR.colour),
        ]:
            hovers = [f"0x{symbol:02X}: {pdf[symbol]:,}" for symbol in symbols]
            y = np.broadcast_to(heights, symbols.shape)
            figures.add_bars(figure, colour, hovers, name=say(kind), x=symbols, y=y, width=1, orientation="v")
        return figure.update_layout(showlegend=True)
