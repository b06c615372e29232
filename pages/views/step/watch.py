"""Any buffer of the core, as any dtype, while stepping."""

from typing import Any

import streamlit as st

from npuscope.charts.step import value_table
from npuscope.charts.step_matrices import matrix_sheet
from npuscope.dtypes import DType
from npuscope.run import Run
from npuscope.support.translation import marked, tr
from npuscope.values.stepping.history import Moment
from npuscope.values.stepping.places import Buffers
from npuscope.values.stepping.watching import likely_dtype, watched, watched_matrix
from pages.state import settings
from pages.views.step.controls import first_lane
from pages.views.step.sheet import sheet
from pages.widgets.text import section

_AS_WRITTEN = marked("as written")
_DTYPES = {marked("bits"): None} | {str(dtype): dtype for dtype in DType}
_BANDS = 4


def watch(run: Run, moment: Moment, buffers: Buffers, in_hex: bool) -> None:
    by_name = {buffer.name: buffer for buffer in (*buffers.all, *buffers.wholes)}
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="step-watch"):
        section(tr("Watch a buffer"), tr("Any buffer of this core, which stays in view while you step."))
        hidden: dict[str, Any] = {"label_visibility": "collapsed"}
        name = settings.choice(
            "watch",
            tr("Buffer"),
            list(by_name),
            next(iter(by_name)),
            resets=["watch_from"],
            format_func=lambda name: by_name[name].title,
            width=220,
            **hidden,
        )
        shown_as = settings.choice(
            "watch_as", tr("As"), [_AS_WRITTEN, *_DTYPES], _AS_WRITTEN, format_func=tr, width=130, **hidden
        )
        first = first_lane("watch_from", tr("From element"))
    buffer = by_name[name]
    if shown_as == _AS_WRITTEN and (matrix := watched_matrix(moment, buffer)):
        sheet("watch", run, "watch_from", tables=[matrix_sheet(moment, buffers, matrix, first, in_hex)])
        return
    group = watched(moment, buffer, _DTYPES.get(shown_as, likely_dtype(moment, buffer)))
    if not group.length:
        st.caption(tr("The buffer is smaller than one such element."))
        return
    sheet("watch", run, "watch_from", tables=[value_table(moment, buffers, group, first, in_hex, _BANDS)])
