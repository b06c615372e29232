"""The kernel's source, with the time on each line. A click picks a line."""

import html
import sys
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import CppLexer, PythonLexer

from npuscope.analysis.start_up import without_start_up
from npuscope.charts.selection import Selection
from npuscope.charts.theme import MUTED, fade, format_count, format_time
from npuscope.machine.architecture import PIPES
from npuscope.run import Run
from npuscope.support.caches import Recent
from pages.state import selection, settings

_STYLE, _SCRIPT = (Path(__file__).with_suffix(suffix).read_text("utf-8") for suffix in (".css", ".js"))
_HIGHLIGHTED: Recent[list[str]] = Recent(8 << 20)
_COLUMN_NAMES = "<span class=time>Busy</span><span class=wait>Waiting</span><span class=bar></span>"


def listing(run: Run, lines: pd.DataFrame, picked: Selection, cores: int, height: int) -> None:
    """Show every source file with `lines`, a table like `Run.lines` whose times are summed over `cores`."""
    start_up, lines = float(lines["start_up_us"].sum()), without_start_up(lines)
    files = sorted(run.trace.sources, key=lambda file: -lines["busy_us"][lines["file"] == file].sum())
    longest = float((lines["busy_us"] + lines["wait_us"]).max()) if len(lines) else 0.0
    costs = {(each["file"], each["line"]): each for each in lines.to_dict("records")}
    busiest = max(costs, key=lambda place: costs[place]["busy_us"], default=None)
    chosen = (picked.file, picked.line)

    rows = []
    for index, file in enumerate(files):
        rows.append(f"<h4>{_COLUMN_NAMES}{html.escape(file)}</h4>")
        for number, code in enumerate(highlighted(file, run.trace.sources[file]), 1):
            cost = costs.get((file, number))
            classes = {"line": True, "costed": cost, "picked": (file, number) == chosen}
            classes["focus"] = (file, number) == (busiest if picked.line is None else chosen)
            rows.append(
                f"<div class='{' '.join(name for name, on in classes.items() if on)}' "
                f"data-place='{index}:{number}'{' tabindex=0' if cost else ''}>"
                f"{_gutter(cost, longest, cores)}<span class=number>{number}</span><code>{code}</code></div>"
            )

    def pick() -> None:
        if place := st.session_state["listing"].get("pick"):
            index, number = map(int, place.split(":"))
            if (files[index], number) == chosen:
                settings.update(line=None)
            else:
                selection.pick_line(files[index], number)

    component = st.components.v2.component(
        "npuscope.listing", html="<section></section>", css=_STYLE, js=_SCRIPT
    )
    component(key="listing", data={"rows": "".join(rows), "height": height}, on_pick_change=pick)
    if start_up:
        st.caption(f"A core also takes {format_time(start_up / cores)} to start, which belongs to no line.")


def highlighted(file: str, text: str) -> list[str]:
    return _HIGHLIGHTED.get_or_make(
        (file, text), lambda: _highlight(file, text), lambda lines: sum(map(sys.getsizeof, [text, *lines]))
    )


def _highlight(file: str, text: str) -> list[str]:
    lexer = (PythonLexer if file.endswith(".py") else CppLexer)(stripnl=False)
    return highlight(text, lexer, HtmlFormatter(nowrap=True)).removesuffix("\n").split("\n")


def _gutter(cost: dict[Any, Any] | None, longest: float, cores: int) -> str:
    if cost is None:
        return "<span class=time></span><span class=wait></span><span class=bar></span>"
    parts = [(pipe.title, pipe.colour, cost[f"{pipe.key}_busy_us"]) for pipe in PIPES] + [
        ("Waiting", fade(MUTED, 0.35), cost["wait_us"])
    ]
    parts = [part for part in parts if part[2] > 0]
    bars = "".join(
        f"<i style='width:{time / longest:.2%};background:{colour}'></i>" for _, colour, time in parts
    )
    facts = [f"{name} {format_time(time / cores)}" for name, _, time in parts]
    title = " · ".join([*facts, f"issued {format_count(cost['instructions'])} times"])
    busy, wait = (format_time(cost[name] / cores) if cost[name] else "" for name in ("busy_us", "wait_us"))
    times = f"<span class=time>{busy}</span><span class=wait>{wait}</span>"
    return f"{times}<span class=bar title='{title}'>{bars}</span>"
