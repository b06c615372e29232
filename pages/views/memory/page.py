"""The Memory page."""

import streamlit as st

from npuscope.analysis.atomics import contention_table
from npuscope.analysis.bandwidth import traffic_table
from npuscope.analysis.occupancy import NEVER_USED, Occupancy, occupancy
from npuscope.analysis.wording import counted, format_bytes, format_percent
from npuscope.charts.atomics import atomic_queue
from npuscope.charts.memory import dma_bandwidth, occupancy_in_view, ub_curve, ub_map
from npuscope.charts.selection import Selection
from npuscope.run import Run
from npuscope.support.files.spreadsheet import as_text
from pages.state import selection
from pages.widgets import tables
from pages.widgets.chart import Click, chart
from pages.widgets.current import current_run
from pages.widgets.run_figures import run_figures
from pages.widgets.terms import term
from pages.widgets.text import Figure, figure_row, headline, section
from pages.widgets.toolbar import core_select, toolbar

_COLUMNS = (1.7, 1)
_MOST_PAIRS = 500
_NOTABLE_UNUSED = 0.02
"""A smaller share of the reserved bytes is not the news."""


def show() -> None:
    run = current_run()
    picked = selection.current(run)
    occupied = occupancy_in_view(run, picked)
    _answer(run, occupied)
    toolbar(run, picked, "Drag to zoom, double-click to reset. Click a buffer to pick its line.")
    _unified_buffer(run, picked, occupied)
    _dma(run, picked)
    _atomics(run, picked)


def _answer(run: Run, occupied: Occupancy) -> None:
    summary, chip, core = run.summary(), run.chip, occupied.core
    lifetime = (run.timeline.core_start[core], run.timeline.core_end[core])
    live = occupancy(run.trace, run.timeline, core, lifetime, bins=1).live.sum()
    reserved = int(occupied.reserved["bytes"].to_numpy().max(initial=0))
    unused = occupied.buffers[occupied.buffers["use"] == NEVER_USED]
    moved = summary["bytes_in"] + summary["bytes_out"]
    of_peak = moved / run.time_us / 1000 / chip.hbm_gb_s if moved else 0

    sentence = f"Core {core} reserves {format_percent(reserved / chip.ub_bytes)} of its UB"
    if unused["bytes"].sum() > _NOTABLE_UNUSED * reserved:
        idle = unused["name"].iloc[0] if len(unused) == 1 else counted(len(unused), "buffer")
        sentence += f" but never uses {idle}"
    else:
        sentence += f" and keeps {format_percent(live / chip.ub_bytes)} live"
    dma = f"DMA averages {format_percent(of_peak)} of" if of_peak <= 1 else f"L2 lifts DMA to {of_peak:.2f} ×"
    headline(f"{sentence}; {dma} the HBM peak")
    figure_row(
        Figure("UB capacity", format_bytes(chip.ub_bytes), term("UB")),
        Figure("Reserved", format_bytes(reserved), term("reserved")),
        Figure("Live, mean", format_bytes(round(live)), term("live")),
        Figure("Never used", format_bytes(unused["bytes"].sum()), term("never used")),
        *run_figures(run, "DMA in", "DMA out", "Bandwidth", "Atomic wait"),
    )


def _unified_buffer(run: Run, picked: Selection, occupied: Occupancy) -> None:
    def pick_line(click: Click) -> None:
        if click.meta:
            selection.pick_line(*click.meta)

    charts, figures = st.columns(_COLUMNS, gap="medium")
    with charts:
        section(f"UB of core {occupied.core}", f"Pale is reserved, and solid is live. {term('live')}")
        if occupied.buffers.empty and not occupied.live.any():
            st.caption("This core reserves no UB.")
        else:
            alt = "Map of named UB buffers, address against time"
            chart(ub_map(run, picked, occupied), "ub-map", zooms_time=True, on_click=pick_line, alt=alt)
        alt = "Bytes reserved and live against UB capacity"
        chart(ub_curve(run, picked, occupied), "ub-curve", zooms_time=True, alt=alt)
    with figures:
        with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
            section("Buffers", term("reserved"))
            core_select(run, occupied.core, "memory-core", 130, selection.pick_core)
        columns = {
            "name": tables.text("Buffer", pinned=True),
            "bytes": tables.number("Bytes", term("reserved")),
            "use": tables.text("Use", "Whether instructions write it and read it."),
            "bytes_written": tables.number("Written", "Bytes written into it, in all."),
            "bytes_read": tables.number("Read", "Bytes read from it, in all."),
        }
        tables.table(as_text(occupied.buffers), columns)


def _dma(run: Run, picked: Selection) -> None:
    charts, figures = st.columns(_COLUMNS, gap="medium")
    with charts:
        section(
            "DMA bandwidth of all cores", "Above the HBM peak, L2 is serving the reads or taking the writes."
        )
        chart(dma_bandwidth(run, picked), "dma", zooms_time=True, alt="DMA bandwidth over time")
    with figures:
        section("Tensors", term("GM"))
        columns = {
            "tensor": tables.text("Tensor", pinned=True),
            "bytes": tables.number("Bytes", "The tensor's own size."),
            "bytes_in": tables.number("Bytes in", term("bytes in")),
            "bytes_out": tables.number("Bytes out", term("bytes out")),
            "copies": tables.number("Copies", "DMA instructions, of all cores."),
        }
        tables.table(as_text(traffic_table(run.trace)), columns)


def _atomics(run: Run, picked: Selection) -> None:
    def pick_core(click: Click) -> None:
        selection.pick_core(round(click.y))

    if run.atomics.empty:
        section("Queue at the atomic copies", term("atomic wait"))
        st.caption("This kernel makes no atomic copy.")
        return
    charts, figures = st.columns(_COLUMNS, gap="medium")
    with charts:
        section(
            "Queue at the atomic copies",
            "Where they take a small part of the run, this chart opens on that part.",
        )
        alt = "Each core's atomic copies and its waits for them"
        chart(atomic_queue(run, picked), "atomics", zooms_time=True, on_click=pick_core, alt=alt)
    with figures:
        section("Who waited for whom", term("atomic wait"))
        pairs = contention_table(run.atomics)
        if picked.core is not None:
            pairs = pairs[(pairs["core"] == picked.core) | (pairs["holder"] == picked.core)]
        if pairs.empty:
            scope = counted(len(run.atomics), "atomic instruction") if picked.core is None else "this core"
            st.caption(f"No wait involves {scope}.")
            return
        pairs = pairs.head(_MOST_PAIRS)
        spans = [
            f"{each['tensor']} {each['first_byte']:,}–{each['end_byte'] - 1:,}"
            for each in pairs.to_dict("records")
        ]
        columns = {
            "core": tables.number("Core", "The core that waited."),
            "holder": tables.number("For core", "The core whose copy held the addresses."),
            "wait_us": tables.number("Wait µs", term("atomic wait"), tables.MICROSECONDS),
            "addresses": tables.text("Addresses", "The span of the addresses that they shared."),
            "waits": tables.number("Times", "How often it waited for that core."),
        }
        tables.table(as_text(pairs.assign(addresses=spans)), columns)
