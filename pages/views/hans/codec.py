"""The top of the HANS page: the encoder and the decoder, run on the histogram's tensor."""

from dataclasses import dataclass

import streamlit as st

from npuscope.analysis.wording import counted, format_bytes, format_percent, format_time, sentences
from npuscope.charts import hans_codec, hans_costs
from npuscope.hans.rates import PLANNED
from npuscope.hans.stream import stream_size
from npuscope.operators import OPERATORS, Operator
from npuscope.operators.profiling import open_operator, operator_of
from npuscope.run import Run
from npuscope.service import footprint
from npuscope.service.request import Request
from npuscope.support.translation import marked, tr
from pages.state import audience, choice
from pages.widgets.chart import chart
from pages.widgets.current import run_of
from pages.widgets.terms import term
from pages.widgets.text import Figure, figure_row, headline, plain, section

KERNELS = (OPERATORS["hans_encode"], OPERATORS["hans_decode"])
_MOST_VALUES = 1 << 25
"""Of a longer tensor, the codec runs on the start, unless the sidebar itself runs it."""
_BYTES_A_VALUE = 16
"""Of all the decoder's tensors, at most."""
_COMPRESSED = marked("The bytes that the encoder wrote, spilled ones included. The PDF is not counted.")


@dataclass(frozen=True)
class Codec:
    histogram: Run
    encode: Run
    decode: Run

    @property
    def is_whole(self) -> bool:
        """Whether the encoder took all that the histogram counted."""
        return self.encode.inputs["x"].size == self.histogram.inputs["x"].size


def run_codec(sidebars: Run, histogram: Run) -> Codec:
    """With the sidebar's knobs, if it runs either kernel."""
    limits, x = audience.limits(), histogram.inputs["x"]
    is_codec = operator_of(sidebars) in KERNELS
    most = min(x.size if is_codec else _MOST_VALUES, limits.tensor_bytes // _BYTES_A_VALUE)
    length = KERNELS[0].usable_prefix(min(x.size, most)) or x.size
    knobs = dict(sidebars.knobs) if is_codec else {"cores": histogram.trace.cores}

    def run(operator: Operator) -> Run:
        if operator_of(sidebars) is operator and length == x.size:
            return sidebars
        recipe = open_operator(operator.name, x.reshape(-1)[:length])
        key = ("HANS", operator.name, choice.current().request.execution)
        peak_bytes = footprint.estimate(0, length * _BYTES_A_VALUE)
        return run_of(
            Request(
                recipe.changed(knobs, chip=histogram.chip, l2=histogram.l2, startup=histogram.startup),
                limits,
                key,
                peak_bytes,
            )
        )

    return Codec(histogram, *map(run, KERNELS))


def show(codec: Codec) -> None:
    encode, decode = codec.encode, codec.decode
    size = stream_size(encode.outputs["mantissa"], encode.outputs["fixed"])
    both_us = encode.time_us + decode.time_us
    share, speed = format_percent(size.share), size.break_even_gb_s(both_us)
    if speed:
        headline(
            tr(
                "HANS shrinks this tensor to {share} of its size, which pays on links slower than "
                "{speed:.3g} GB/s",
                share=share,
                speed=speed,
            )
        )
    else:
        headline(tr("HANS grows this tensor to {share} of its size, so it pays on no link", share=share))

    def timed(label: str, run: Run) -> Figure:
        return Figure(
            label, f"{format_time(run.time_us)} · {size.original / run.time_us / 1e3:.3g} GB/s", term("time")
        )

    figure_row(
        Figure(tr("Original"), format_bytes(size.original), tr("The tensor's bytes.")),
        Figure(tr("Compressed"), f"{size.total:,} B", tr(_COMPRESSED)),
        Figure(tr("Ratio"), f"{1 / size.share:.3f}", tr("Original bytes over compressed bytes.")),
        timed(tr("Encode"), encode),
        timed(tr("Decode"), decode),
        Figure(
            tr("Break-even link"),
            f"{speed:.3g} GB/s",
            tr("On a slower link, encoding and decoding cost less time than the smaller transfer saves."),
        ),
    )
    if not codec.is_whole:
        st.caption(plain(tr("The codec ran on the first {length:,} values.", length=encode.inputs["x"].size)))

    left, middle, right = st.columns([4.4, 4.2, 3.6], gap="medium")
    with left:
        section(tr("Where the time goes"), tr("Each kernel's critical path, by step of the codec."))
        chart(hans_codec.steps_chart(encode, decode), "hans-steps")
    with middle:
        section(tr("Compressed size on {cores}", cores=counted(encode.trace.cores, "core")), tr(_COMPRESSED))
        chart(hans_costs.size_chart(size, encode.inputs["pdf"]), "hans-size")
    with right:
        help = sentences(
            tr("Encoding, sending and decoding in turn, with npuscope's kernels. Below 100 % it pays."),
            tr(
                "At Huawei's planning figures for large tensors, the break-even would be {speed:.3g} GB/s.",
                speed=PLANNED.break_even_gb_s(size.share),
            ),
        )
        section(tr("Where compressing pays"), help)
        costs = {tr("PDF reused"): both_us}
        if codec.is_whole:
            costs[tr("With the histogram")] = both_us + codec.histogram.time_us
        chart(hans_codec.link_chart(size, costs), "hans-link")
