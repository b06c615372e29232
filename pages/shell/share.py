"""The dialog that shares and exports the current run. A file is made only when its button is clicked."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from npuscope.analysis.wording import counted, format_bytes, listed
from npuscope.output.export.cut import Cut
from npuscope.output.export.tables import RECORDED
from npuscope.output.saved import SUFFIX
from npuscope.run import Run
from npuscope.service import downloads
from npuscope.support.errors import Error
from pages.state import audience, choice, selection, settings
from pages.widgets import current
from pages.widgets.buttons import download_button
from pages.widgets.text import plain

LOCAL_BYTES, HOSTED_BYTES = 1 << 30, 100 << 20
"""The largest download, which the server holds in memory, for its own user and for strangers."""
_SURE_SHARE = 0.9
"""An estimate may be low, so only one this far under the limit is offered."""


def share_button() -> None:
    st.html(Path(__file__).with_suffix(".css"))
    with st.container(width="content"):
        _button()


@st.fragment
def _button() -> None:
    """A fragment, so that opening the dialog does not redraw the page."""
    has_run = not isinstance(choice.get(), Error)
    if st.button("Share", key="share", icon=":material/ios_share:", disabled=not has_run):
        _dialog()


@st.dialog("Share and export", width="medium")
def _dialog() -> None:
    _link()
    try:
        run = current.current_run(shows_fault=False)
        _offer(run, downloads.whole(run, audience.limits()))
        st.subheader("Export all or a part", anchor=False)
        cut, table = _cut_controls(run)
    except Error as problem:
        st.warning(plain(problem), icon=":material/error:")
        return
    _offer(run, [downloads.export(cut, format, table) for format in downloads.EXPORTS])
    held = counted(int(cut.issues.sum()), "instruction")
    st.caption(
        f"{held} in the export. Sizes are estimates. The limit here is {format_bytes(_most_bytes())}; "
        "`npuscope export` writes straight to disk."
    )


def _link() -> None:
    with st.container(key="share-link", gap="xsmall"):
        st.code(f"{st.context.url or ''}?{settings.query()}".rstrip("?"), language=None)
        if left_out := choice.current().left_out:
            lack = f"A link cannot carry {listed(left_out)}. Send the saved run, which holds the data."
            st.info(plain(lack), icon=":material/link_off:")
        else:
            where = " It opens wherever `npuscope app` runs at this address." if audience.is_local() else ""
            st.caption(f"This link gives the page with its settings and zoom.{where}")


def _cut_controls(run: Run) -> tuple[Cut, str | None]:
    """They start from what is picked on the page."""
    picked, times = selection.current(run), []
    for_cores, *for_times, for_table = st.columns(4)
    chosen = "" if picked.core is None else str(picked.core)
    example = f"All, or such as 0-{run.trace.cores // 2}"
    cores = for_cores.text_input("Cores", chosen, placeholder=example, max_chars=200)
    edges = zip(for_times, ("From", "To"), picked.window or (None, None), (0, run.time_us), strict=True)
    for place, label, preset, edge in edges:
        options: dict[str, Any] = {"format": "%g", "step": 1.0, "placeholder": f"{edge:.6g}"}
        typed = place.number_input(
            f"{label} (µs)", value=None if preset is None else float(preset), **options
        )
        times.append(edge if typed is None else typed)
    table = for_table.selectbox(
        "Tables", [None, *RECORDED], format_func=downloads.table_title, placeholder="All"
    )
    return Cut.of(run, cores.strip() or None, (times[0], times[1])), table


def _offer(run: Run, offered: list[downloads.Download]) -> None:
    stem, most = re.sub(r"\W+", "_", run.name)[:80], _most_bytes()
    with st.container(gap=None):
        for each in offered:
            fits = each.expected_bytes <= _SURE_SHARE * most
            remedy = "Use the command line." if each.ending == SUFFIX else "Take fewer cores or less time."
            about = each.about if fits else f"Too large to download here. {remedy}"
            key = re.sub(r"\W", "", each.title.split()[-1]).lower()
            with st.container(horizontal=True, vertical_alignment="center", key=f"offer-{key}"):
                st.markdown(f"**{each.title}**  \n:small[{about}]", width="stretch")
                download_button(
                    f"≈ {format_bytes(each.expected_bytes)}",
                    partial(downloads.made, each.write, current.recall(run), most),
                    stem + each.ending,
                    key=f"download-{key}",
                    disabled=not fits,
                    width=130,
                )


def _most_bytes() -> int:
    return LOCAL_BYTES if audience.is_local() else HOSTED_BYTES
