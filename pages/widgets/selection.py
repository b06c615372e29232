"""The core, tile, source line and time window that all pages show. They are settings, so links carry them."""

import math
from collections.abc import Callable
from typing import Any

import streamlit as st

from npuscope.charts.selection import Selection
from npuscope.charts.theme import format_time, time_decimals
from npuscope.run import Run
from pages.state import settings
from pages.state.language import tooltip
from pages.widgets.text import plain

_NARROWEST_US = 0.002


def current(run: Run) -> Selection:
    """What is picked, without whatever `run` does not have."""
    core = settings.read("core", lambda text: _among(int(text), range(run.trace.cores)), None)
    tile = settings.read("at_tile", lambda text: _among(int(text), _tiles_of(run, core)), None)
    place = settings.read("line", lambda text: _line(run, text), None)
    file, line = place or (None, None)
    window = settings.read("window", lambda text: _window(run, text), None)
    return Selection(core, tile, file, line, window)


def pick_core(core: int | None) -> None:
    settings.update(core=core, at_tile=None)


def pick_tile(core: int, tile: int) -> None:
    settings.update(core=core, at_tile=tile)


def pick_line(file: str, line: int) -> None:
    settings.update(line=f"{_short(file)}:{line}")


def zoom(window: tuple[float, float] | None) -> None:
    """Show a stretch of time on every time axis, or with None the whole run."""
    if window is None:
        settings.update(window=None)
        return
    start = max(min(window), 0)
    end = max(*window, start + _NARROWEST_US)
    decimals = time_decimals((start, end)) + 1
    settings.update(window=f"{start:.{decimals}f}_{end:.{decimals}f}")


def chips(picked: Selection) -> None:
    """What is picked, as buttons that each let go of one thing. Put them in a horizontal container."""
    labels = {
        "core": picked.core is not None and f"Core {picked.core}",
        "at_tile": picked.tile is not None and f"Tile {picked.tile}",
        "line": picked.line is not None and f"Line {picked.line}",
        "window": picked.window and f"{format_time(picked.window[1] - picked.window[0])} in view",
    }
    for name, label in labels.items():
        if label:
            st.button(
                plain(label),
                key=f"chip-{name}",
                icon=":material/close:",
                on_click=settings.update,
                kwargs={name: None},
            )


def toolbar(run: Run, picked: Selection, hint: str, beside: Callable[[], None] | None = None) -> None:
    """A row for above a time axis: what is picked, what `beside` draws, a hint, and the window's buttons."""
    start, end = picked.span(run.time_us)
    middle, width = (start + end) / 2, end - start
    moves = {
        "earlier": ("chevron_left", middle - width / 2, width, start > 0),
        "zoom in": ("add", middle, width / 3, width > 2 * _NARROWEST_US),
        "zoom out": ("remove", middle, min(width * 3, run.time_us), picked.window is not None),
        "later": ("chevron_right", middle + width / 2, width, end < run.time_us),
    }
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="toolbar"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            chips(picked)
            if beside:
                beside()
            st.caption(hint, width="content")
        for name, (icon, centre, length, possible) in moves.items():
            first = min(max(centre - length / 2, 0), run.time_us - length)
            st.button(
                "",
                key=f"move-{name}",
                help=tooltip(name.capitalize()),
                icon=f":material/{icon}:",
                disabled=not possible,
                on_click=zoom,
                args=((first, first + length),),
            )


def _among(value: int, allowed: Any) -> int:
    if value not in allowed:
        raise ValueError(value)
    return value


def _tiles_of(run: Run, core: int | None) -> Any:
    return run.tiles["tile"][run.tiles["core"] == core].to_numpy()


def _short(file: str) -> str:
    """A file's name with its folder: enough to tell sources apart, without the server's paths."""
    return "/".join(file.replace("\\", "/").split("/")[-2:])


def _line(run: Run, text: str) -> tuple[str, int]:
    name, _, number = text.rpartition(":")
    file = {_short(file): file for file in run.trace.sources}[name]
    return file, _among(int(number), range(1, run.trace.sources[file].count("\n") + 2))


def _window(run: Run, text: str) -> tuple[float, float] | None:
    start, end = map(float, text.split("_"))
    if not (math.isfinite(end) and 0 <= start < min(end, run.time_us)):
        raise ValueError(text)
    whole = min(end, run.time_us) - start > 0.999 * run.time_us
    return None if whole else (start, max(min(end, run.time_us), start + _NARROWEST_US))
