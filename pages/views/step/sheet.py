"""Draws an instruction's source, neighbours, values and map of memory, and brings clicks on them back."""

from pathlib import Path
from typing import Any

import streamlit as st

from npuscope.analysis.places import line_words
from npuscope.analysis.wording import numbered
from npuscope.charts.step import WIDEST_BAND
from npuscope.machine.architecture import Pipe
from npuscope.run import Run
from npuscope.support.translation import tr
from npuscope.values.stepping import words
from npuscope.values.stepping.history import Moment
from npuscope.values.stepping.moves import Moves
from pages.state import selection, settings
from pages.views.step import position
from pages.widgets.current import recall
from pages.widgets.listing import highlighted

_ASSETS = {kind: Path(__file__).with_suffix(f".{kind}").read_text("utf-8") for kind in ("css", "js")}
_LISTING_STYLE = Path(__file__).parents[2].joinpath("widgets/listing.css").read_text("utf-8")
_SYNTAX_COLOURS = _LISTING_STYLE.partition("/* Pygments' classes. */")[2]
_LINES_AROUND = 60
_NEIGHBOURS = 7


def sheet(key: str, run: Run, pages_by: str, **parts: Any) -> None:
    """`parts` are `context`, `tables` and `map`. Moving along a table changes the setting `pages_by`."""
    key, again = f"sheet-{key}", recall(run)

    def act() -> None:
        run, event = again(), st.session_state[key].get("act") or {}
        if "lane" in event:
            settings.update(**{pages_by: event["lane"]})
        elif "watch" in event:
            settings.update(watch=event["watch"], watch_from=None)
        elif "row" in event and event["row"] in range(len(run.trace)):
            position.go(run, event["row"])
        elif "line" in event and (row := position.current(run, selection.current(run))) is not None:
            moves = Moves(run.trace, run.tile_map, row, flags=False)
            position.go(run, moves.to_line(run.trace.site_of(row).file, event["line"]))

    component = st.components.v2.component(
        "npuscope.step_sheet", html="<main></main>", css=_ASSETS["css"] + _SYNTAX_COLOURS, js=_ASSETS["js"]
    )
    component(key=key, data=parts | {"widest": WIDEST_BAND, "words": _words()}, on_act_change=act)


def _words() -> dict[str, Any]:
    return {
        "toLine": tr("Run to this line"),
        "predicted": tr("Predicted"),
        "waited": tr("Waited for"),
        "earlier": tr("Earlier"),
        "later": tr("Later"),
        "map": tr("This core's memory. Click a buffer to watch it, or a value for its writer."),
        "whole": tr("The whole matrix. Click to look there."),
        "moves": [tr("Columns to the left"), tr("Rows above"), tr("Rows below"), tr("Columns to the right")],
        "kinds": {
            "read": tr("read"),
            "changed": tr("changed"),
            "masked": tr("masked off"),
            "padding": tr("padding"),
            "unwritten": tr("never written"),
        },
    }


def context(run: Run, moment: Moment, moves: Moves, in_hex: bool) -> dict[str, Any]:
    """The source around the instruction, the instructions around it, and its facts."""
    trace, timeline, row = run.trace, run.timeline, moment.row
    before, after = (moves.nearby(way, _NEIGHBOURS - 1) for way in (-1, 1))
    before = before[: max(_NEIGHBOURS // 2, _NEIGHBOURS - 1 - len(after))]
    rows = [*reversed(before), row, *after][:_NEIGHBOURS]
    reason, blamed = words.waited_for(trace, timeline, row)
    tile = run.tile_map.tile[run.tile_map.group[row]]
    number, total = row - moves.rows.start + 1, moves.rows.stop - moves.rows.start
    count = tr("Instruction {number:,} of {total:,}", number=number, total=total)
    return {
        "source": _source(run, row),
        "row": row,
        "count": count if tile < 0 else f"{count} · {numbered('tile', [tile])}",
        "neighbours": [_neighbour(run, each, moves.rows.start) for each in rows],
        "amounts": words.amounts(moment, in_hex),
        "timing": words.timing(timeline, row),
        "reason": reason,
        "blamed": [(each, words.mention(trace, each, row)) for each in blamed],
    }


def _neighbour(run: Run, row: int, first: int) -> dict[str, Any]:
    form = run.trace.forms[run.trace.form[row]]
    pipe, site = Pipe(form["pipe"]), run.trace.site_of(row)
    return {
        "row": row,
        "number": f"{row - first + 1:,}",
        "title": words.title(form),
        "pipe": pipe.title,
        "colour": pipe.colour,
        "line": line_words(run.trace.sources, site.file, site.line),
    }


def _source(run: Run, row: int) -> dict[str, Any]:
    trace, site = run.trace, run.trace.site_of(row)
    lines = highlighted(site.file, trace.sources[site.file]) if site.file in trace.sources else []
    first = max(site.line - _LINES_AROUND, 1)
    sites = [trace.sites[index] for index in set(trace.forms["site"].tolist())]
    return {
        "file": site.file,
        "line": site.line,
        "first": first,
        "html": lines[first - 1 : site.line + _LINES_AROUND],
        "issuing": sorted({each.line for each in sites if each.file == site.file}),
    }
