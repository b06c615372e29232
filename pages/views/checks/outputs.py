"""Why an output is wrong: its wrong elements by core and tile, and the chain behind one element."""

import html
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from numpy.typing import NDArray

from npuscope.analysis.cores import core_title
from npuscope.analysis.places import place
from npuscope.analysis.wording import sentences
from npuscope.charts.checks import wrong_elements
from npuscope.explain.chain import branches, parse_element
from npuscope.explain.path import source_text
from npuscope.judging.mismatches import summaries
from npuscope.judging.verify import element_name, value_text
from npuscope.machine.architecture import Pipe
from npuscope.record import remember
from npuscope.run import Run
from npuscope.support.errors import InputError
from npuscope.support.translation import tr, trp
from npuscope.values.elements import JUNK_NOTES
from pages.state import settings
from pages.widgets import tables
from pages.widgets.chart import Click, chart
from pages.widgets.current import recall
from pages.widgets.terms import term
from pages.widgets.text import plain, section

_MOST_GROUPS = 2000
_NEAR_ELEMENTS = 256


def mismatches(run: Run) -> None:
    section(
        tr("Wrong elements"),
        tr("Grouped by the core and tile that stored them. Click a group to explain its first."),
    )
    st.markdown(plain(sentences(*summaries(run, run.mismatches))))
    if run.mismatches.empty:
        return
    groups = run.mismatches.head(_MOST_GROUPS)
    names = [_first(run, each) for each in groups.to_dict("records")]

    def pick_row() -> None:
        for row, _ in st.session_state["mismatches"].selection.cells:
            settings.update(element=names[row])

    again = recall(run)

    def pick_tile(click: Click) -> None:
        every = again().mismatches
        distance = (every["core"] - click.y).abs() + (every["tile"] - click.x).abs()
        if distance.notna().any():
            settings.update(element=_first(again(), every.loc[distance.idxmin()]))

    picture, table = st.columns((1, 1.5), gap="medium")
    with picture:
        chart(
            wrong_elements(run, run.mismatches),
            "wrong",
            on_click=pick_tile,
            alt=tr("Wrong elements by core and tile"),
        )
    columns = {
        "core": tables.number(tr("Core"), term("core")),
        "tile": tables.number(tr("Tile"), term("tile")),
        "part": tables.text(tr("Part"), tr("A tail is a store that is shorter than others from its line.")),
        "wrong": tables.number(trp("elements", "Wrong")),
        "name": tables.text(trp("elements", "First")),
        "got": tables.text(tr("Got"), alignment="right"),
        "expected": tables.text(tr("Expected"), alignment="right"),
        "largest_error": tables.number(tr("Largest error"), format="%.3g"),
    }
    parts = np.select(
        [~groups["stored"], groups["tail"]], [tr("never stored"), trp("part", "tail")], trp("part", "body")
    )
    with table:
        tables.table(
            groups.assign(name=names, part=parts),
            columns,
            most_rows=10,
            key="mismatches",
            on_select=pick_row,
            selection_mode="single-cell",
        )


def _first(run: Run, group: Any) -> str:
    return element_name(group["output"], run.outputs[group["output"]].shape, group["first"])


def chain(run: Run, wrong: bool) -> None:
    """By default it explains the first wrong element, or else one near the middle."""
    filled = [name for name, array in run.outputs.items() if array.size]
    if not filled:
        return
    default = element_name(filled[-1], run.outputs[filled[-1]].shape, _telling(run.outputs[filled[-1]]))
    if wrong and len(run.mismatches):
        default = _first(run, run.mismatches.iloc[0])
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        section(
            tr("What produced"),
            tr("Each element is followed by those that it was computed from, back to the inputs."),
        )
        text = settings.text(
            "element",
            tr("Element"),
            default,
            lambda text: parse_element(run, text),
            label_visibility="collapsed",
            width=170,
        )
        try:
            output, index = parse_element(run, text or default)
        except InputError as problem:
            st.caption(plain(problem))
            return
        if (expected := run.expected.get(output)) is not None and np.size(expected) > index:
            st.caption(tr("The reference gives {value}.", value=value_text(np.asarray(expected).flat[index])))
    st.html(_chain_html(run, output, index))


def _telling(output: NDArray[Any]) -> int:
    """The first element from the middle on that is not zero, if one is near."""
    middle = output.size // 2
    return middle + int(np.argmax(output.flat[middle : middle + _NEAR_ELEMENTS] != 0))


def _chain_html(run: Run, output: str, index: int) -> str:
    def rows() -> str:
        links = run.explain(output, index)
        lines = zip(branches(links["depth"].tolist()), links.to_dict("records"), strict=True)
        return "".join(_link(run, *each) for each in lines)

    # Explaining replays the run, which no redraw should do again.
    body = remember(run, "chain", rows, (output, index))
    head = (
        f"<tr><th>{tr('Element')}<th class=right>{tr('Value')}<th>{tr('Written by')}<th>"
        f"<th class=right>{tr('Core')}<th class=right>{tr('Line')}<th>{tr('Source')}</tr>"
    )
    return f"<div class=checks-chain><table>{head}{body}</table></div>"


def _link(run: Run, branch: str, link: dict[Any, Any]) -> str:
    element, value, note = (html.escape(link[name]) for name in ("element", "value", "note"))
    suspect = "alert" if link["note"].startswith(tuple(map(tr, JUNK_NOTES.values()))) else "faint"
    cells = f"<td class=code><span class=faint>{branch}</span>{element}<td class='code right'>{value}"
    if pd.isna(link["line"]):
        return f"<tr>{cells}<td colspan=5 class={suspect}>{note}</tr>"
    pipe = Pipe(run.trace.forms["pipe"][run.trace.form[link["row"]]])
    core = core_title(run.trace, link["core"]) if run.trace.mix.cubes else link["core"]
    source = source_text(run.trace, link["file"], link["line"])
    line = html.escape(place(run.trace.sources, link["file"], link["line"]))
    return (
        f"<tr>{cells}<td><span style='color:{pipe.colour}'>■</span> {html.escape(link['call'])}"
        f"<td class={suspect}>{note}<td class=right>{core}<td class=right>{line}"
        f"<td class='code source faint'>{html.escape(source)}</tr>"
    )
