"""Puts the live timeline on a page."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from npuscope.analysis.cores import core_groups, pipes_of
from npuscope.analysis.work import form_lines
from npuscope.charts import theme
from npuscope.charts.gantt import core_in_focus
from npuscope.charts.selection import NOTHING
from npuscope.live.question import MOST_BINS, MOST_LANES, NARROWEST_US
from npuscope.machine.architecture import EVERY_PIPE, PIPE_SLOTS
from npuscope.record import remember
from npuscope.run import Run
from npuscope.support.translation import language
from pages.state import selection, settings
from pages.state.addresses import go_to
from pages.widgets.current import recall
from pages.widgets.terms import term
from pages.widgets.timeline.answers import answering
from pages.widgets.timeline.routes import SCRIPTS_AT, SETTINGS
from pages.widgets.timeline.words import words

TRACKS = ("cubes", "cores", "core", "path", "ub", "map", "dma", "peak", "mask")
"""The browser leaves out those of a kind of core that a run lacks."""

_HERE = Path(__file__).parent
_HTML, _SCRIPT = ((_HERE / name).read_text("utf-8") for name in ("layout.html", "mount.js"))
_STYLE = "".join(file.read_text("utf-8") for file in (_HERE.parent / "listing.css", _HERE / "style.css"))
_KEY = "timeline"


def live_timeline(
    run: Run,
    *,
    height: int | None = None,
    tracks: Sequence[str] = ("cubes", "cores", "core", "ub", "dma", "peak", "mask"),
    folded: Sequence[str] = (),
    panels: bool = True,
    beside: Run | None = None,
    titles: tuple[str, str] | None = None,
    redraws: bool = False,
    remade: Mapping[Run, Callable[[], Run]] | None = None,
) -> None:
    """Show some of TRACKS, of which some start `folded`. A page has room for one timeline.

    Without a `height` it fills the window. The `panels` are the source, the UB and the operator's picture.
    A run `beside` the first shares its time axis. With `redraws`, picking a core draws the page again.
    A run that is not from the cache says in `remade` how it is made again, so that the tab need not hold it.
    """
    runs = [run, beside] if beside else [run]
    _check_settings(run, max(runs, key=lambda each: each.time_us))
    outlines = [_outline(each, title) for each, title in zip(runs, titles or ("", ""), strict=False)]
    visitor = settings.visitor()
    visitor.runs = {
        outline["id"]: answering(each, (remade or {}).get(each) or recall(each))
        for each, outline in zip(runs, outlines, strict=True)
    }
    data = {
        "scripts": SCRIPTS_AT,
        "token": visitor.token,
        "settings": settings.texts(SETTINGS),
        "heard": visitor.heard,
        "runs": outlines,
        "tracks": [{"name": name, "folded": name in folded} for name in tracks],
        "height": height,
        "panels": panels,
        "redraws": redraws,
        "pipes": [
            {"slot": pipe, "title": pipe.title, "colour": pipe.colour, "about": term(pipe.title)}
            for pipe in EVERY_PIPE
        ],
        "slots": PIPE_SLOTS,
        "colours": {"accent": theme.ACCENT, "alert": theme.ALERT, "muted": theme.MUTED},
        "limits": {"bins": MOST_BINS, "lanes": MOST_LANES, "narrowest": NARROWEST_US},
        "words": words(),
    }
    component = st.components.v2.component("npuscope.timeline", html=_HTML, css=_STYLE, js=_SCRIPT)
    asked = component(key=_KEY, data=data, on_step_change=_nothing, on_pick_change=_nothing)
    if asked.get("step") is not None:
        settings.update(at_row=asked["step"])
        go_to("step")


def _nothing() -> None:
    """Streamlit reports only the events that have a callback."""


def _check_settings(run: Run, longest: Run) -> None:
    """Drop what does not fit, so that the browser can trust the rest."""

    def moment(text: str) -> float:
        if not 0 <= float(text) <= longest.time_us * 1.001:
            raise ValueError(text)
        return float(text)

    def stretch(text: str) -> None:
        start, end = map(moment, text.split("_"))
        if start >= end:
            raise ValueError(text)

    selection.current(longest)
    settings.read("at", moment, None)
    settings.read("range", stretch, None)
    settings.read("at_row", lambda text: range(len(run.trace)).index(int(text)), None)
    settings.read("tracks", lambda text: [*map(TRACKS.index, text.split("_"))], None)
    settings.read_choice("critical", (True, False), False)


def _outline(run: Run, title: str) -> dict[str, Any]:
    trace, places = run.trace, form_lines(run.trace)[0]
    files = list(dict.fromkeys([*trace.sources, *(file for file, _ in places)]))
    named = run.verdict.lines if run.finished else [(x.file, x.line) for x in [run.stopped_by] if x]
    return {
        # Answers hold words, so in another language the browser must ask again.
        "id": remember(run, "name in the browser", lambda: secrets.token_hex(8)) + language(),
        "title": title,
        "time": run.time_us,
        "cold": [(first := float(run.timeline.core_start.min())) - run.timeline.cold_us, first],
        "cores": trace.cores,
        "lastCore": core_in_focus(run, NOTHING),
        "mix": trace.mix._asdict(),
        "kinds": [
            {"isCube": group.is_cube, "count": len(group.cores), "slots": group.pipes}
            for group in core_groups(run)
        ],
        "slots": pipes_of(run),
        "ubBytes": run.chip.ub_bytes,
        "peak": run.chip.hbm_gb_s,
        "files": [{"name": file, "short": selection.short_name(file)} for file in files],
        "text": str(hash(tuple(trace.sources.items()))),
        "places": [(files.index(file), line) for file, line in places],
        "named": [(files.index(file), line) for file, line in named if file in files],
    }
