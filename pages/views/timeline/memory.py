"""What the Timeline says of memory beside its tracks: buffers, tensors, and the queue at atomic copies."""

import streamlit as st

from npuscope.analysis.atomics import contention_table
from npuscope.analysis.bandwidth import traffic_table
from npuscope.analysis.occupancy import NEVER_READ, NEVER_USED, NEVER_WRITTEN, USED, Occupancy, occupancy
from npuscope.analysis.wording import counted, format_bytes, format_percent
from npuscope.charts.atomics import atomic_queue
from npuscope.charts.gantt import core_in_focus
from npuscope.charts.selection import Selection
from npuscope.record import remember
from npuscope.run import Run
from npuscope.support.files.spreadsheet import as_text
from npuscope.support.translation import tr, trp
from pages.state import selection
from pages.widgets import tables
from pages.widgets.chart import Click, chart
from pages.widgets.run_figures import run_figures
from pages.widgets.terms import term
from pages.widgets.text import Figure, section

_MOST_PAIRS = 500
_NOTABLE_UNUSED = 0.02
"""A smaller share of the reserved bytes is not the news."""


def answer(run: Run) -> tuple[str, list[Figure]]:
    summary, chip, occupied = run.summary(), run.chip, _over_its_life(run)
    live, reserved = occupied.live.sum(), int(occupied.reserved["bytes"].to_numpy().max(initial=0))
    unused = occupied.buffers[occupied.buffers["use"] == NEVER_USED]
    moved = summary["bytes_in"] + summary["bytes_out"]
    of_peak = moved / run.time_us / 1000 / chip.hbm_gb_s if moved else 0

    fields = {"core": occupied.core, "reserved": format_percent(reserved / chip.ub_bytes)}
    if unused["bytes"].sum() > _NOTABLE_UNUSED * reserved:
        idle = unused["name"].iloc[0] if len(unused) == 1 else counted(len(unused), "buffer")
        ub = tr("Core {core} reserves {reserved} of its UB but never uses {idle}", idle=idle, **fields)
    else:
        kept = format_percent(live / chip.ub_bytes)
        ub = tr("Core {core} reserves {reserved} of its UB and keeps {kept} live", kept=kept, **fields)
    if of_peak <= 1:
        sentence = tr("{ub}; DMA averages {share} of the HBM peak", ub=ub, share=format_percent(of_peak))
    else:
        sentence = tr("{ub}; L2 lifts DMA to {times:.2f} × the HBM peak", ub=ub, times=of_peak)
    return sentence, [
        Figure(tr("UB capacity"), format_bytes(chip.ub_bytes), term("UB")),
        Figure(tr("Reserved"), format_bytes(reserved), term("reserved")),
        Figure(tr("Live, mean"), format_bytes(round(live)), term("live")),
        Figure(tr("Never used"), format_bytes(unused["bytes"].sum()), term("never used")),
        *run_figures(run, "DMA in", "DMA out", "Bandwidth", "Atomic wait"),
    ]


def tables_of(run: Run) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        _buffers(_over_its_life(run))
    with right:
        _tensors(run)
    _atomics(run, selection.current(run).core)


def _over_its_life(run: Run) -> Occupancy:
    core, timeline = core_in_focus(run, selection.current(run)), run.timeline
    life = timeline.core_start[core], timeline.core_end[core]
    return remember(run, "mean occupancy", lambda: occupancy(run.trace, timeline, core, life, bins=1), core)


def _buffers(occupied: Occupancy) -> None:
    section(tr("Buffers of core {core}", core=occupied.core), term("reserved"))
    uses = {
        USED: tr("used"),
        NEVER_USED: tr("never used"),
        NEVER_READ: tr("never read"),
        NEVER_WRITTEN: tr("never written"),
    }
    columns = {
        "name": tables.text(tr("Buffer"), pinned=True),
        "bytes": tables.number(tr("Bytes"), term("reserved")),
        "use": tables.text(tr("Use"), tr("Whether instructions write it and read it.")),
        "bytes_written": tables.number(tr("Written"), tr("Bytes written into it, in all.")),
        "bytes_read": tables.number(tr("Read"), tr("Bytes read from it, in all.")),
    }
    tables.table(as_text(occupied.buffers.assign(use=occupied.buffers["use"].map(uses))), columns)


def _tensors(run: Run) -> None:
    section(tr("Tensors"), term("GM"))
    columns = {
        "tensor": tables.text(tr("Tensor"), pinned=True),
        "bytes": tables.number(tr("Bytes"), tr("The tensor's own size.")),
        "bytes_in": tables.number(tr("Bytes in"), term("bytes in")),
        "bytes_out": tables.number(tr("Bytes out"), term("bytes out")),
        "copies": tables.number(tr("Copies"), tr("DMA instructions, of all cores.")),
    }
    tables.table(as_text(traffic_table(run.trace)), columns)


def _atomics(run: Run, core: int | None) -> None:
    def pick_core(click: Click) -> None:
        selection.pick_core(round(click.y))

    title = tr("Queue at the atomic copies")
    if run.atomics.empty:
        section(title, term("atomic wait"))
        st.caption(tr("This kernel makes no atomic copy."))
        return
    charts, figures = st.columns((1.7, 1), gap="medium")
    with charts:
        section(title, tr("Where they take a small part of the run, this chart opens on that part."))
        alt = tr("Each core's atomic copies and its waits for them")
        chart(atomic_queue(run, Selection(core)), "atomics", on_click=pick_core, alt=alt)
    with figures:
        section(tr("Who waited for whom"), term("atomic wait"))
        _waits(run, core)


def _waits(run: Run, core: int | None) -> None:
    pairs = contention_table(run.atomics)
    if core is not None:
        pairs = pairs[(pairs["core"] == core) | (pairs["holder"] == core)]
    if pairs.empty:
        scope = counted(len(run.atomics), "atomic instruction") if core is None else tr("this core")
        st.caption(tr("No wait involves {scope}.", scope=scope))
        return
    pairs = pairs.head(_MOST_PAIRS)
    spans = [
        f"{each['tensor']} {each['first_byte']:,}–{each['end_byte'] - 1:,}"
        for each in pairs.to_dict("records")
    ]
    columns = {
        "core": tables.number(tr("Core"), tr("The core that waited.")),
        "holder": tables.number(tr("For core"), tr("The core whose copy held the addresses.")),
        "wait_us": tables.number(tr("Wait µs"), term("atomic wait"), tables.MICROSECONDS),
        "addresses": tables.text(tr("Addresses"), tr("The span of the addresses that they shared.")),
        "waits": tables.number(trp("how often", "Times"), tr("How often it waited for that core.")),
    }
    tables.table(as_text(pairs.assign(addresses=spans)), columns)
