"""The Model page."""

import streamlit as st

from npuscope.analysis.wording import counted, format_bytes, format_percent
from npuscope.charts import model as charts
from npuscope.charts.theme import escape
from npuscope.hans.survey import FIXED, Survey
from npuscope.hans.verdict import Verdict
from pages.state import settings
from pages.views.model import source, tensors
from pages.widgets.chart import Click, chart
from pages.widgets.terms import term
from pages.widgets.text import Figure, figure_row, headline, plain, section

_VERDICT_COLUMNS = (6, 5, 5)
_COMPRESSED = "The exact bytes that the codec uses, with one PDF for each tensor and nothing spilled."
_SAVED = "Device memory freed: each top byte gives way to the chosen size of fixed."
_SPILLED = "Top bytes that do not fit in fixed. They go to the host as they are."
_BREAK_EVEN = "On a slower link, encoding and decoding cost less time than the smaller transfer saves."
_HEATMAP = "By tensor, the share of its values that have each top byte. Click to pick a row, drag to zoom."


def show() -> None:
    survey = source.current_survey()
    if survey is None:
        source.invite()
        return
    fixed = settings.read(FIXED.name, FIXED.parse, FIXED.default)
    verdict, summary = survey.verdict(fixed), survey.summary(fixed)
    headline(str(verdict))
    left_out = f"HANS leaves the others as they are: {format_bytes(summary['refused_bytes'])} in all."
    figure_row(
        Figure("Tensors taken", f"{summary['tensors_taken']:,} of {summary['tensors']:,}", left_out),
        Figure("Entropy", f"{summary['entropy_bits']:.2f} bits", term("entropy")),
        Figure("Original", format_bytes(verdict.original_bytes), "The bytes of the tensors that HANS takes."),
        Figure(
            f"Compressed on {counted(survey.cores, 'core')}", f"{verdict.compressed_bytes:,} B", _COMPRESSED
        ),
        Figure(
            "Share",
            format_percent(verdict.share),
            f"Of the original bytes: a ratio of {summary['ratio']:.3f}.",
        ),
        Figure("Saved", format_bytes(verdict.saved_bytes), _SAVED),
        Figure("Spilled", format_bytes(verdict.spilled_bytes), _SPILLED),
        Figure("Break-even link", f"{verdict.break_even_gb_s:.3g} GB/s", _BREAK_EVEN),
    )
    if (dtype := source.chosen_dtype()) is not None:
        st.caption(f"Every tensor of floats is sized as {dtype}, the sidebar's dtype.")
    _histograms(survey)
    _verdict(survey, verdict)
    section("Tensors", "Click a row to pick it, or a heading to sort.")
    tensors.table(survey, fixed)


def _histograms(survey: Survey) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        section("Exponent histograms", _HEATMAP)
        if len(survey.pdfs) > charts.MOST_ROWS:
            st.caption(f"The {charts.MOST_ROWS:,} largest tensors", width="content")
        st.space("stretch")
        st.caption("Order by", width="content")
        order = settings.switch("order", "Order by", charts.ORDERS, "Kind")

    def pick(click: Click) -> None:
        tensors.pick(next((name for name in survey.tensors.index if escape(name) == click.y), None))

    chart(charts.heatmap(survey, order, tensors.picked()), "model-heatmap", on_click=pick)
    tensors.picked_strip(survey)


def _verdict(survey: Survey, verdict: Verdict) -> None:
    reasons = verdict.reasons()
    figures = {
        "Memory": (f"{_SAVED} {_SPILLED}", charts.trade_off_chart(survey, verdict)),
        "One PDF": ("A stale PDF costs size, but never loses data.", charts.reuse_chart(verdict)),
        "Link": (_BREAK_EVEN, charts.link_chart(verdict)),
    }
    # A row at a time, so that the charts line up however the sentences wrap.
    headings = st.columns(_VERDICT_COLUMNS, gap="medium", vertical_alignment="bottom")
    sentences, pictures = (st.columns(_VERDICT_COLUMNS, gap="medium") for _ in range(2))
    for number, (topic, (help, figure)) in enumerate(figures.items()):
        with headings[number], st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
            section(topic, help)
            if topic == "Memory":
                _fixed_slider()
        sentences[number].markdown(plain(reasons[topic]))
        with pictures[number]:
            chart(figure, f"model-{number}")


def _fixed_slider() -> None:
    options = {"step": FIXED.step, "help": FIXED.help}
    settings.number(FIXED.name, FIXED.title, FIXED.default, FIXED.low, FIXED.high, st.slider, **options)
