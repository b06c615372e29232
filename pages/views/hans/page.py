"""The HANS page."""

import numpy as np
import streamlit as st

from npuscope.analysis.wording import counted, format_percent, format_time
from npuscope.charts import hans, hans_costs
from npuscope.charts.selection import NOTHING, Selection
from npuscope.dtypes import DType
from npuscope.hans.codec import CompressedSize, compressed_size, entropy_bits
from npuscope.hans.counting import read_counting
from npuscope.operators import OPERATORS
from npuscope.operators.description import TUNED, VARIANT
from npuscope.operators.profiling import open_operator, operator_of
from npuscope.record import remember
from npuscope.run import Run
from npuscope.service import footprint
from npuscope.service.request import Request
from npuscope.support.translation import tr
from npuscope.timing.profile_file import chip as find_chip
from pages.sidebar.data import OPERATOR_SETTINGS, carried_to
from pages.state import audience, choice, selection, settings
from pages.views.hans import codec
from pages.views.hans.player import Frame, player
from pages.widgets.buttons import setting_button
from pages.widgets.chart import chart
from pages.widgets.current import current_run, on_screen, run_of
from pages.widgets.terms import term
from pages.widgets.text import Figure, figure_row, plain, section
from pages.widgets.toolbar import chips

_HANS = OPERATORS["hans_pdf"]
_MOST_BORROWED = 1 << 21
"""Elements taken from another operator's input: few enough to need no progress bar."""


def show() -> None:
    run = sidebars = current_run()
    operator = operator_of(run)
    own = operator is _HANS
    if run.fault and (own or operator in codec.KERNELS):
        return
    picked = selection.current(run) if own else NOTHING
    if operator in codec.KERNELS:
        run = _histogram_for(sidebars)
    elif not own:
        run = _stand_in(run)
        on_screen(run)
    both = codec.run_codec(sidebars, run)
    if not (both.encode.fault or both.decode.fault):
        codec.show(both)

    _build_up(run, picked, own)
    counting = read_counting(run)
    figure_row(
        Figure(tr("Entropy"), tr("{bits:.2f} bits", bits=entropy_bits(counting.pdf)), term("entropy")),
        Figure(tr("Symbols"), tr("{count} of 256", count=np.count_nonzero(counting.pdf)), term("symbol")),
        Figure(tr("Passes a tile"), f"{counting.passes[counting.passes > 0].mean():.3g}", term("pass")),
        Figure(tr("Distinct a tile"), f"{counting.distinct.mean():.1f}", term("distinct")),
        Figure(
            tr("Idle passes"),
            format_percent(counting.idle_pass_share),
            tr("The histogram's passes that find nothing."),
        ),
        Figure(tr("Histogram's time"), format_time(run.time_us), term("time")),
    )
    left, right = st.columns([10, 2.2], gap="medium")
    with left:
        section(tr("Passes against distinct symbols"), term("pass"))
        pick_tile = (lambda click: selection.pick_tile(*click.customdata)) if own else None
        chart(hans_costs.passes_chart(run, picked), "hans-passes", on_click=pick_tile)
    with right:
        section(tr("Block widths"), term("block width"))
        chart(hans_costs.widths_chart(_size(run)), "hans-widths")


def _build_up(run: Run, picked: Selection, own: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        section(tr("Exponent PDF"), term("PDF"))
        chips(picked, run.trace)
        if own and read_counting(run).tries_every_symbol:
            help = tr("Switch to the tuned kernel, which looks only for the symbols that a tile holds.")
            setting_button(
                tr("Skip the idle passes"), "chip-tuned", {VARIANT.name: TUNED}, help, icon=":material/bolt:"
            )
        st.space("stretch")
        bins = settings.switch(
            "bins", tr("Bins"), {"All 256": tr("All 256"), "Occupied": tr("Occupied")}, "All 256"
        )
        scale = settings.switch("counts", tr("Scale"), {"Linear": tr("Linear"), "Log": tr("Log")}, "Linear")

    left, right = st.columns([10, 2.2], gap="medium")
    with left:
        chart(hans.pdf_chart(run, log=scale == "Log", occupied_only=bins == "Occupied"), "hans-pdf")
    with right:
        pick_core = (lambda click: selection.pick_core(round(click.y))) if own else None
        chart(hans.cores_chart(run, picked=picked), "hans-cores", on_click=pick_core)

    counting = read_counting(run)
    moments, tiles, adds = counting.moments(run.time_us), counting.tile_end_us, counting.landed_us
    frames = [
        Frame(
            now,
            tr(
                "{counted:,} of {tiles} counted, {landed:,} of {adds} landed",
                counted=np.count_nonzero(tiles <= now),
                tiles=counted(len(tiles), "tile"),
                landed=np.count_nonzero(adds <= now),
                adds=counted(len(adds), "atomic add"),
            ),
            {"hans-pdf": pdf, "hans-cores": cores},
        )
        for now, (pdf, cores) in zip(moments, hans.restyles(run, moments), strict=True)
    ]
    player(frames, "hans-player")


def _size(run: Run) -> CompressedSize:
    return remember(
        run, "compressed size", lambda: compressed_size(run.inputs["x"], run.trace.cores, run.outputs["pdf"])
    )


def _histogram_for(run: Run) -> Run:
    """Of the encoder's or decoder's whole tensor, which the tuned kernel is quick enough for."""
    knobs = {"cores": run.trace.cores, VARIANT.name: TUNED}
    recipe = open_operator(_HANS.name, run.inputs["x"]).changed(
        knobs, chip=run.chip, l2=run.l2, startup=run.startup
    )
    key = ("HANS histogram", choice.current().request.execution)
    return run_of(Request(recipe, audience.limits(), key, footprint.of_run(run)))


def _stand_in(run: Run) -> Run:
    """HANS on another kernel's input if it can take that, or else on its default weights."""
    name = next((name for name, tensor in run.inputs.items() if _can_take(run, tensor)), None)
    length, subject = 0, tr("seeded bfloat16 weights, as it has no input that HANS takes")
    if name is not None:
        tensor = run.inputs[name]
        length = _HANS.usable_prefix(min(tensor.size, _MOST_BORROWED)) or 0
        subject = (
            tr("its input {name}", name=name)
            if length == tensor.size
            else tr("the first {length:,} values of its {name}", length=length, name=name)
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            plain(
                tr(
                    "The sidebar runs {run}. This page shows HANS on {subject}.",
                    run=run.name,
                    subject=subject,
                )
            ),
            width="content",
        )
        _switch_button(borrows=name is not None)
    chip = run.chip if _HANS.runs_on(run.chip) else find_chip(_HANS.default_chip)
    # A copy, so that it does not keep the whole of the other run's tensor.
    data = None if name is None else run.inputs[name].flat[:length]
    recipe = open_operator(_HANS.name, data).changed(chip=chip, l2=run.l2, startup=run.startup)
    return run_of(
        Request(recipe, audience.limits(), ("HANS on", name and choice.current().request.execution))
    )


def _switch_button(borrows: bool) -> None:
    carried = carried_to(_HANS) if borrows else None
    label = tr("Run HANS on its own data") if borrows and not carried else tr("Switch to HANS")
    changes = carried or {"op": _HANS.name, **dict.fromkeys((*OPERATOR_SETTINGS, "data"))}
    setting_button(label, "chip-hans", changes)


def _can_take(run: Run, tensor: np.ndarray) -> bool:
    has_data = (operator := operator_of(run)) is None or operator.reads_data
    return has_data and DType.parse(tensor.dtype) in _HANS.dtypes and bool(_HANS.usable_prefix(tensor.size))
