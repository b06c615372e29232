"""The dialog that shares and exports the run on screen. A file is made only when its button is clicked."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from npuscope.analysis.wording import counted, format_bytes, listed, sentences
from npuscope.charts.selection import NOTHING
from npuscope.output.export.cut import Cut
from npuscope.output.export.tables import RECORDED
from npuscope.output.saved import SUFFIX
from npuscope.run import Run
from npuscope.service import downloads
from npuscope.support.errors import Error
from npuscope.support.translation import tr, trp
from pages.state import audience, choice, picks, screen, selection, settings
from pages.widgets import current
from pages.widgets.buttons import download_button
from pages.widgets.text import plain

LOCAL_BYTES, HOSTED_BYTES = 1 << 30, 100 << 20
"""The largest download, which the server holds in memory, for its own user and for strangers."""
_SURE_SHARE = 0.9
"""An estimate may be low, so only one this far under the limit is offered."""


def share_button() -> None:
    with st.container(width="content"):
        _button()


@st.fragment
def _button() -> None:
    """A fragment, so that opening the dialog does not redraw the page."""
    if st.button(trp("verb", "Share"), key="share", icon=":material/ios_share:"):
        title = tr("Share and export") if screen.current().request else trp("verb", "Share")
        st.dialog(title, width="medium")(_dialog)()


def _dialog() -> None:
    st.html(Path(__file__).with_suffix(".css"))
    shown = screen.current()
    _link(shown)
    if shown.request is None:
        return
    try:
        run = current.run_of(shown.request, shows_fault=False)
        st.subheader(plain(tr("{name} on the {chip}", name=run.name, chip=tr(run.chip.title))), anchor=False)
        _offer(run, downloads.whole(run, audience.limits()))
        st.subheader(tr("Export all or a part"), anchor=False)
        cut, table = _cut_controls(run, has_picks=shown.is_sidebars or not picks.are_the_sidebars())
    except Error as problem:
        st.warning(plain(problem), icon=":material/error:")
        return
    _offer(run, [downloads.export(cut, format, table) for format in downloads.EXPORTS])
    st.caption(
        tr(
            "{instructions} in the export. Sizes are estimates. The limit here is {limit}; "
            "`npuscope export` writes straight to disk.",
            instructions=counted(int(cut.issues.sum()), "instruction"),
            limit=format_bytes(_most_bytes()),
        )
    )


def _link(shown: screen.Screen) -> None:
    chosen = choice.get() if shown.follows_sidebar else None
    left_out = (*shown.left_out, *(chosen.left_out if isinstance(chosen, choice.Choice) else ()))
    with st.container(key="share-link", gap="xsmall"):
        st.code(f"{st.context.url or ''}?{settings.query()}".rstrip("?"), language=None)
        if left_out:
            lack = tr("A link cannot carry {files}.", files=listed(left_out))
            is_saved = shown.is_sidebars and not shown.left_out
            remedy = tr("Send the saved run, which holds the data.") if is_saved else ""
            st.info(plain(sentences(lack, remedy)), icon=":material/link_off:")
        else:
            where = tr("It opens wherever `npuscope app` runs at this address.") * audience.is_local()
            st.caption(sentences(tr("This link gives the page with its settings and zoom."), where))


def _cut_controls(run: Run, has_picks: bool) -> tuple[Cut, str | None]:
    """They start from what is picked on the page."""
    picked, times = selection.current(run) if has_picks else NOTHING, []
    for_cores, *for_times, for_table = st.columns(4)
    chosen = "" if picked.core is None else str(picked.core)
    example = tr("All, or such as 0-{cores}", cores=run.trace.cores // 2)
    cores = for_cores.text_input(trp("which", "Cores"), chosen, placeholder=example, max_chars=200)
    labels = tr("From (µs)"), tr("To (µs)")
    edges = zip(for_times, labels, picked.window or (None, None), (0, run.time_us), strict=True)
    for place, label, preset, edge in edges:
        options: dict[str, Any] = {"format": "%g", "step": 1.0, "placeholder": f"{edge:.6g}"}
        typed = place.number_input(label, value=None if preset is None else float(preset), **options)
        times.append(edge if typed is None else typed)
    table = for_table.selectbox(
        tr("Tables"), [None, *RECORDED], format_func=downloads.table_title, placeholder=tr("All")
    )
    return Cut.of(run, cores.strip() or None, (times[0], times[1])), table


def _offer(run: Run, offered: list[downloads.Download]) -> None:
    stem, most = re.sub(r"\W+", "_", run.name)[:80], _most_bytes()
    with st.container(gap=None):
        for each in offered:
            fits = each.expected_bytes <= _SURE_SHARE * most
            remedy = (
                tr("Use the command line.") if each.ending == SUFFIX else tr("Take fewer cores or less time.")
            )
            about = each.about if fits else sentences(tr("Too large to download here."), remedy)
            with st.container(horizontal=True, vertical_alignment="center", key=f"offer-{each.name}"):
                st.markdown(f"**{each.title}**  \n:small[{about}]", width="stretch")
                download_button(
                    f"≈ {format_bytes(each.expected_bytes)}",
                    partial(downloads.made, each.write, current.recall(run), most),
                    stem + each.ending,
                    key=f"download-{each.name}",
                    disabled=not fits,
                    width=130,
                )


def _most_bytes() -> int:
    return LOCAL_BYTES if audience.is_local() else HOSTED_BYTES
