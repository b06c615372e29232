"""HANS: what its histogram looks like, and the speed-up that follows from that."""

from typing import ClassVar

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
from npuscope.support.translation import marked, tr, trp
from pages.views.learn import figures
from pages.views.learn.lesson import Answer, ChartLesson, Runs, format_factor, nearest_factor
from pages.views.learn.subjects import BuiltIn


class Hans(ChartLesson):
    name = "hans"
    values = ("upstream", "tuned")
    options = (1.2, 3, 15, 100)
    asked = "tuned"
    terms = ("hans", "histogram", "exponent", "bfloat16", "entropy")
    pages = ("hans", "timeline", "why", "step")

    short = marked("HANS")
    title = marked("HANS: from a histogram to a speed-up")
    intro = marked(
        "**HANS** is Huawei's lossless compressor for tensors. A weight's top byte is its sign and most "
        "of its **exponent**, and in these bfloat16 weights only {symbols} of the 256 possible bytes "
        "occur. Short codes for the common ones shrink the tensor to {share}.\n\n"
        "First it needs their **histogram**. Huawei's own kernel, the *upstream* one, makes one pass "
        "over a tile for every byte from 0 to the largest. Our tuned one looks only for bytes that are "
        "there, drops what it has counted, and takes longer tiles."
    )
    question = marked("How much faster is the tuned kernel?")
    result = marked(
        "It is {gain} as fast: {before} becomes {after}, and {same} of the 256 counts agree. Of "
        "upstream's passes, {idle} find nothing."
    )
    why = marked(
        "The skew that makes weights compressible also makes them quick to count. Look at your data "
        "before you tune a kernel."
    )
    control = marked("Kernel")
    picture_title = marked("The histogram, and where the kernel looked")
    comparison_title = marked("Both kernels")
    value_labels: ClassVar = {"upstream": marked("Upstream"), "tuned": marked("Tuned")}
    option_labels: ClassVar = {
        1.2: marked("About 1.2×"),
        3: marked("About 3×"),
        15: marked("About 15×"),
        100: marked("About 100×"),
    }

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

    def reading(self, run: Run) -> str:
        counting = read_counting(run)
        idle, time = format_percent(counting.idle_pass_share), format_time(run.time_us)
        return tr(
            "A tile takes {passes} passes, of which {idle} find nothing. The run takes a predicted "
            "**{time}**.",
            passes=f"{counting.passes.mean():.0f}",
            idle=idle,
            time=time,
        )

    def picture(self, runs: Runs, value: str) -> go.Figure:
        """The histogram, over the top bytes that the kernel's compares looked for."""
        run = runs[value]
        pdf = run.outputs["pdf"]
        sought = np.unique(run.trace.value[rows_of(run.trace, run.trace.forms["op"] == Op.COMPARE_SCALAR)])
        ticks, top = np.arange(0, len(pdf), 32), 1.08 * pdf.max()
        figure = figures.figure(
            barmode="overlay",
            xaxis=figures.axis(
                tr("Top byte"),
                range=(-1, len(pdf)),
                tickvals=ticks,
                ticktext=[f"0x{each:02X}" for each in ticks],
            ),
            yaxis=figures.axis(trp("lesson", "Values"), range=(0, top), tickformat="~s"),
        )
        for kind, symbols, heights, colour in [
            (tr("Looked for, and never there"), sought[pdf[sought] == 0], top, theme.fade(theme.ALERT, 0.22)),
            (trp("lesson", "Counted"), np.flatnonzero(pdf), pdf[pdf > 0], Pipe.VECTOR.colour),
        ]:
            hovers = [f"0x{symbol:02X}: {pdf[symbol]:,}" for symbol in symbols]
            y = np.broadcast_to(heights, symbols.shape)
            figures.add_bars(figure, colour, hovers, name=kind, x=symbols, y=y, width=1, orientation="v")
        return figure.update_layout(showlegend=True)
