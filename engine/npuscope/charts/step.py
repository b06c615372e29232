"""The stepper's pictures as plain data: tables of values, and bars that sum up an operand or a buffer.

A table is sent with a few dozen lanes, whatever its length, and the page shows as many as fit.
"""

from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.wording import counted, format_bytes
from npuscope.machine.footprint import local_accesses
from npuscope.machine.trace import ABSENT
from npuscope.machine.views import Trait
from npuscope.support.translation import marked, tr
from npuscope.values.stepping.history import Local, Moment
from npuscope.values.stepping.places import Buffer, Buffers, gm_element
from npuscope.values.stepping.strips import Cells, Group, Lanes, State, Strip
from npuscope.values.stepping.words import mention, value_texts

WIDEST_BAND = 32
"""The most lanes that the page puts side by side."""

_SURVEYED = 1 << 14
_DIGITS = 5
"""Of a float in a cell. Its hover has them all."""
_BINS = 192
_MOST_BUFFERS = 24
_ALWAYS_MAPPED = 4
"""Of a core's memories: the UB, or L1 to L0C."""
LANE_KINDS = ("same", "changed", "one", "masked", "padding", "unwritten")
_BYTE_KINDS = ("unwritten", "same", "read", "changed")
"""Both from the least to the most notable, which is the one that a bin shows."""
_MARKED = LANE_KINDS.index("one")
_MEANINGS = {
    "masked": marked("masked off"),
    "unwritten": marked("never written: on a chip, whatever an earlier kernel left"),
    "padding": marked("padding"),
}
_ROLES = (
    *(marked("dst before"), marked("dst after"), marked("its index")),
    *(marked("now"), marked("before"), marked("after")),
    *(marked("C before"), marked("C after"), marked("B (2 of 4)"), marked("bias"), marked("scales")),
    *(marked("mask"), marked("offsets"), marked("indices")),
)
"""Those that are words. The others are the API's names for operands."""

Bar = list[tuple[str, int]]
"""Stretches from left to right: the kind of each, and its share of the whole."""


def value_table(
    moment: Moment, buffers: Buffers, group: Group, first: int | None, in_hex: bool = False, bands: int = 2
) -> dict[str, Any]:
    """The lanes from `first`. Without one, those from zero, and those around the first that stands out."""
    length = group.length
    surveyed, kinds = _survey(moment, group)
    landmark = None
    if first is None or first >= length:
        first, notable = 0, surveyed[kinds >= _MARKED]
        landmark = int(notable[0]) if len(notable) else None
    lanes = np.arange(first, first + bands * WIDEST_BAND)
    if landmark is not None:
        lanes = np.union1d(lanes, np.arange(landmark - WIDEST_BAND, landmark + WIDEST_BAND // 2 + 4))
    lanes = lanes[(lanes >= 0) & (lanes < length)]
    noun, count = {
        "element": (tr("element"), counted(length, "element")),
        "lane": (tr("lane"), counted(length, "lane")),
        "pair": (tr("pair"), counted(length, "pair")),
    }[group.noun]
    return {
        "noun": noun,
        "count": count,
        "overview": tr("All {lanes}. Click to look there.", lanes=count),
        "length": length,
        "first": first,
        "landmark": landmark,
        "bands": bands,
        "hex": in_hex,
        "bar": _bar(kinds, surveyed, length, LANE_KINDS),
        "strips": [strip_cells(moment, buffers, strip, lanes, in_hex) for strip in group.strips],
    }


def memory_map(moment: Moment, buffers: Buffers) -> list[dict[str, Any]]:
    """Of each memory in use: its buffers and then its rest, with what the instruction reads and writes."""
    trace, row = moment.trace, moment.row
    kinds = (moment.after.writer >= 0).astype(np.int8)
    for access in local_accesses(trace, trace.form[row], row):
        for start, end in zip(access.starts.tolist(), access.ends.tolist(), strict=True):
            if not access.view.has(Trait.PEER):
                kinds[start:end] = _BYTE_KINDS.index("changed" if access.writes else "read")
    maps = []
    for number, whole in enumerate(buffers.wholes):
        own = [buffer for buffer in buffers.all if whole.start <= buffer.start < whole.end]
        if own or number < _ALWAYS_MAPPED or kinds[whole.start : whole.end].any():
            maps.append({"name": whole.title, "boxes": _boxes(buffers, whole, own, kinds)})
    return maps


def _boxes(buffers: Buffers, whole: Buffer, own: list[Buffer], kinds: NDArray[Any]) -> list[dict[str, Any]]:
    touched_first = sorted(own, key=lambda buffer: kinds[buffer.start : buffer.end].max() < 2)
    shown = sorted(touched_first[:_MOST_BUFFERS], key=lambda buffer: (buffer.start, buffer.end))
    if (top := max((buffer.end for buffer in own), default=whole.start)) < whole.end:
        shown.append(Buffer(whole.name, top, whole.end, tr("free") if own else whole.title))
    return [_box(buffer, buffers.bare_place(buffer.start), kinds) for buffer in shown]


def _box(buffer: Buffer, place: str, kinds: NDArray[Any]) -> dict[str, Any]:
    nbytes = buffer.end - buffer.start
    return {
        "name": buffer.title,
        "watch": buffer.name,
        "bytes": nbytes,
        "hover": tr(
            "{buffer}: {nbytes} at {place}", buffer=buffer.title, nbytes=format_bytes(nbytes), place=place
        ),
        "bar": _bar(kinds[buffer.start : buffer.end], np.arange(nbytes), nbytes, _BYTE_KINDS),
    }


def _survey(moment: Moment, group: Group) -> tuple[Lanes, NDArray[Any]]:
    """The most notable kind in each lane; of a very long operand, in a sample and in its last lanes."""
    length = group.length
    lanes = np.arange(0, length, -(-length // _SURVEYED))
    if length > _SURVEYED:
        lanes = np.union1d(lanes, np.arange(length - 256, length))
    # What a destination held says little: it is junk in every first tile.
    strips = [strip for strip in group.strips if not strip.role.endswith("before")]
    return lanes, np.max([lane_kinds(strip, strip.cells(moment.trace, lanes)) for strip in strips], axis=0)


def _marks(strip: Strip, cells: Cells) -> dict[str, NDArray[np.bool_]]:
    """Which lanes are of each kind. Where a lane is of several, the first counts."""
    return {
        "masked": ~cells.active,
        "unwritten": cells.state == State.UNWRITTEN,
        "padding": cells.state == State.PADDING,
        "one": (cells.raw > 0) & (strip.layout.dtype is None),
        "changed": cells.changed,
    }


def lane_kinds(strip: Strip, cells: Cells) -> NDArray[Any]:
    tests = {"same": cells.state == State.ABSENT} | _marks(strip, cells)
    return np.select(list(tests.values()), [LANE_KINDS.index(kind) for kind in tests], 0)


def _bar(kinds: NDArray[Any], places: Lanes, length: int, names: tuple[str, ...]) -> Bar:
    bins = min(_BINS, length)
    binned = np.maximum.reduceat(kinds, np.searchsorted(places, np.arange(bins) * length // bins))
    starts = np.flatnonzero(np.diff(binned, prepend=-1))
    widths = np.diff(starts, append=bins)
    return [
        (names[kind], width) for kind, width in zip(binned[starts].tolist(), widths.tolist(), strict=True)
    ]


def strip_cells(moment: Moment, buffers: Buffers, strip: Strip, lanes: Lanes, in_hex: bool) -> dict[str, Any]:
    """By lane, a cell's text, its classes, its hover, and the row that wrote it."""
    trace, dtype = moment.trace, strip.layout.dtype
    cells = strip.cells(trace, lanes)
    is_own = isinstance(strip.memory, Local)
    exact, bits = value_texts(cells.raw, dtype), value_texts(cells.raw, dtype, in_hex=True)
    texts = bits if in_hex else value_texts(cells.raw, dtype, digits=_DIGITS)
    offsets = strip.gm.offsets(lanes) if strip.gm else cells.address
    writers = {row: mention(trace, row, moment.row) for row in set(cells.writer.tolist()) if row >= 0}
    marks = _marks(strip, cells)
    of_lane = np.column_stack(list(marks.values())).tolist()
    meanings = _MEANINGS | ({"masked": marked("only fills up a fractal")} if strip.grid else {})
    by_lane = {}
    for index in np.flatnonzero(cells.state != State.ABSENT).tolist():
        offset, writer = int(offsets[index]), int(cells.writer[index])
        classes = list(compress(marks, of_lane[index]))
        hover = [
            gm_element(strip.gm.tensor, offset)
            if strip.gm
            else buffers.place(offset)
            if is_own
            else strip.place,
            f"{exact[index]} = 0x{bits[index]}",
            *(tr(meanings[name]) for name in classes if name in meanings),
            *([tr("written by {call}", call=writers[writer])] if writer >= 0 else []),
        ]
        earlier = writer if writer not in (ABSENT, moment.row) else None
        by_lane[int(lanes[index])] = (texts[index], " ".join(classes), " · ".join(hover), earlier)
    return {
        "role": tr(strip.role) if strip.role in _ROLES else strip.role,
        "place": strip.place,
        "type": f"{'GM ' * bool(strip.gm)}{tr('bits') if dtype is None else dtype}",
        "cells": by_lane,
    }
