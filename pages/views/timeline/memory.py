"""What the Timeline says of memory beside its tracks: buffers, tensors, and the queue at atomic copies."""

from functools import partial

import pandas as pd
import streamlit as st

from npuscope.analysis.atomics import contention_table
from npuscope.analysis.bandwidth import route_table, traffic_table
from npuscope.analysis.buffers import memories_of
from npuscope.analysis.cores import core_title, core_words
from npuscope.analysis.occupancy import NEVER_READ, NEVER_USED, NEVER_WRITTEN, USED, Occupancy, occupancy
from npuscope.analysis.wording import counted, format_bytes, format_percent, sentences
from npuscope.charts.atomics import atomic_queue
from npuscope.charts.gantt import core_in_focus
from npuscope.charts.selection import Selection
from npuscope.machine.architecture import Memory, Pipe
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
    summary, memories = run.summary(), _over_its_life(run)
    held, figures = (_of_cube if run.trace.mix.is_cube(memories[0].core) else _of_ub)(run, memories)
    moved = summary["bytes_in"] + summary["bytes_out"]
    of_peak = moved / run.time_us / 1000 / run.chip.hbm_gb_s if moved else 0
    if of_peak <= 1:
        sentence = tr("{ub}; DMA averages {share} of the HBM peak", ub=held, share=format_percent(of_peak))
    else:
        sentence = tr("{ub}; L2 lifts DMA to {times:.2f} × the HBM peak", ub=held, times=of_peak)
    return sentence, [*figures, *run_figures(run, "DMA in", "DMA out", "Bandwidth", "Atomic wait")]


def _reserved(occupied: Occupancy) -> int:
    return int(occupied.reserved["bytes"].to_numpy().max(initial=0))


def _of_ub(run: Run, memories: list[Occupancy]) -> tuple[str, list[Figure]]:
    (occupied,), capacity = memories, run.chip.ub_bytes
    live, reserved = occupied.live.sum(), _reserved(occupied)
    unused = occupied.buffers[occupied.buffers["use"] == NEVER_USED]
    fields = {"core": core_title(run.trace, occupied.core), "reserved": format_percent(reserved / capacity)}
    if unused["bytes"].sum() > _NOTABLE_UNUSED * reserved:
        idle = unused["name"].iloc[0] if len(unused) == 1 else counted(len(unused), "buffer")
        held = tr("{core} reserves {reserved} of its UB but never uses {idle}", idle=idle, **fields)
    else:
        kept = format_percent(live / capacity)
        held = tr("{core} reserves {reserved} of its UB and keeps {kept} live", kept=kept, **fields)
    return held, [
        Figure(tr("UB capacity"), format_bytes(capacity), term("UB")),
        Figure(tr("Reserved"), format_bytes(reserved), term("reserved")),
        Figure(tr("Live, mean"), format_bytes(round(live)), term("live")),
        Figure(tr("Never used"), format_bytes(unused["bytes"].sum()), term("never used")),
    ]


def _of_cube(run: Run, memories: list[Occupancy]) -> tuple[str, list[Figure]]:
    shares = {
        each.memory: format_percent(_reserved(each) / run.trace.space.sizes[each.memory]) for each in memories
    }
    core = core_title(run.trace, memories[0].core)
    held = tr(
        "{core} reserves {l1} of L1 and {l0c} of L0C", core=core, l1=shares[Memory.L1], l0c=shares[Memory.L0C]
    )
    return held, [
        Figure(
            tr("{memory} reserved", memory=tr(each.memory.title)),
            format_bytes(_reserved(each)),
            sentences(
                tr(
                    "{share} of its {capacity}, with {live} live on average.",
                    share=shares[each.memory],
                    capacity=format_bytes(run.trace.space.sizes[each.memory]),
                    live=format_bytes(round(each.live.sum())),
                ),
                term("Cube memories"),
            ),
        )
        for each in memories
    ]


def tables_of(run: Run) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        _buffers(run, _over_its_life(run))
    with right:
        _tensors(run)
    _atomics(run, selection.current(run).core)


def _over_its_life(run: Run) -> list[Occupancy]:
    core, timeline = core_in_focus(run, selection.current(run)), run.timeline
    life = timeline.core_start[core], timeline.core_end[core]
    each = partial(occupancy, run.trace, timeline, core, life, 1)
    return remember(run, "mean occupancy", lambda: [*map(each, memories_of(run.trace, core))], core)


def _buffers(run: Run, memories: list[Occupancy]) -> None:
    section(tr("Buffers of {core}", core=core_words(run.trace, memories[0].core)), term("reserved"))
    buffers = pd.concat(
        [each.buffers.assign(memory=tr(each.memory.title)) for each in memories], ignore_index=True
    )
    uses = {
        USED: tr("used"),
        NEVER_USED: tr("never used"),
        NEVER_READ: tr("never read"),
        NEVER_WRITTEN: tr("never written"),
    }
    columns = {
        "name": tables.text(tr("Buffer"), pinned=True),
        **({"memory": tables.text(tr("Memory"), term("Cube memories"))} if len(memories) > 1 else {}),
        "bytes": tables.number(tr("Bytes"), term("reserved")),
        "use": tables.text(tr("Use"), tr("Whether instructions write it and read it.")),
        "bytes_written": tables.number(tr("Written"), tr("Bytes written into it, in all.")),
        "bytes_read": tables.number(tr("Read"), tr("Bytes read from it, in all.")),
    }
    tables.table(as_text(buffers.assign(use=buffers["use"].map(uses))), columns)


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
    if run.trace.mix.cubes:
        _routes(run)


def _routes(run: Run) -> None:
    section(tr("Traffic between memories"), term("Cube memories", "summed"))
    routes = route_table(run.trace)
    ends = ([tr(Memory[name].title) for name in routes[end]] for end in ("source", "target"))
    columns = {
        "route": tables.text(tr("Route"), pinned=True),
        "pipe": tables.text(tr("Pipe")),
        "bytes": tables.number(tr("Bytes"), tr("The bytes that arrive.")),
        "copies": tables.number(tr("Copies"), tr("DMA instructions, of all cores.")),
    }
    pipes = [Pipe[name.upper()].title for name in routes["pipe"]]
    tables.table(routes.assign(route=[*map("{} → {}".format, *ends)], pipe=pipes), columns)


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
    for name, title in {"core": tr("Core"), "holder": tr("For core")}.items() if run.trace.mix.cubes else ():
        pairs = pairs.assign(**{name: [core_title(run.trace, each) for each in pairs[name]]})
        columns[name] = tables.text(title, term("core"))
    tables.table(as_text(pairs.assign(addresses=spans)), columns)
