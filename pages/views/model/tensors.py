"""A model's tensors as a table, and the one that is picked, which is the sidebar's."""

from typing import Any

import streamlit as st

from npuscope.analysis.wording import format_percent
from npuscope.charts.theme import ACCENT
from npuscope.hans.codec import CORE_SHARE
from npuscope.hans.survey import Survey
from npuscope.support.files.spreadsheet import as_text
from npuscope.support.translation import tr, trp
from pages.state import settings
from pages.state.addresses import go_to
from pages.widgets import tables
from pages.widgets.terms import term
from pages.widgets.text import plain


def picked() -> str:
    return st.session_state["setting-tensor"]


def pick(name: str | None) -> None:
    if name is not None:
        settings.update(tensor=name, prefix=None)


def picked_strip(survey: Survey) -> None:
    """The picked tensor in a line, with the way to the profiler."""
    name = picked()
    row: Any = survey.tensors.loc[name]
    outcome = (
        tr("left as it is: {refusal}", refusal=tr(row["refusal"]))
        if row["refusal"]
        else tr(
            "{entropy_bits:.2f} bits · {compressed_bytes:,} B, {share} of its size",
            entropy_bits=row["entropy_bits"],
            compressed_bytes=row["compressed_bytes"],
            share=format_percent(row["share"]),
        )
    )
    with st.container(horizontal=True, vertical_alignment="center", key="figures-picked"):
        st.markdown(f"**{plain(name)}** · {plain(row['shape'])} {plain(row['dtype'])} · {outcome}")
        st.space("stretch")
        unfit = bool(row["elements"] < CORE_SHARE or row["dtype"].startswith(("F8", "V1")))
        if st.button(tr("Watch it counted"), key="model-open-hans", disabled=unfit):
            go_to("hans")
        if st.button(tr("Open in the profiler"), key="model-open-timeline", type="primary", disabled=unfit):
            go_to("timeline")


def table(survey: Survey, fixed: float) -> None:
    rows = survey.tensors.join(survey.spill(fixed)).reset_index()
    rows["share"] *= 100
    rows["refusal"] = rows["refusal"].map(tr)
    columns = {
        "name": tables.text(tr("Tensor"), pinned=True),
        "shape": tables.text(tr("Shape")),
        "dtype": tables.text(tr("Dtype")),
        "entropy_bits": tables.number(tr("Entropy"), term("entropy"), "%.2f"),
        "original_bytes": tables.number(tr("Bytes"), tr("The tensor's bytes.")),
        "compressed_bytes": tables.number(tr("Compressed"), term("compressed")),
        "share": tables.bar(trp("part", "Share"), None, "%.1f %%", 100, ACCENT, 110),
        "pooled_pdf_bytes": tables.number(
            tr("With one PDF"), tr("Its compressed bytes with the whole model's PDF.")
        ),
        "spilled_bytes": tables.number(tr("Spilled"), tr("Top bytes that do not fit in fixed.")),
        "refusal": tables.text(
            trp("tensors", "Left out"),
            tr(
                "HANS takes 16- and 32-bit floats, from {least:,} elements up, in multiples of 64.",
                least=CORE_SHARE,
            ),
        ),
    }
    names = rows["name"].tolist()
    picking = tables.picking(
        "model-table", names.index(picked()), lambda row: pick(None if row is None else names[row])
    )
    tables.table(as_text(rows), columns, most_rows=14, **picking)
