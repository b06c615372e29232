"""The Model page."""

import streamlit as st

from npuscope.analysis.wording import counted, format_bytes, format_percent, sentences
from npuscope.charts import model as charts
from npuscope.charts.theme import escape
from npuscope.hans.survey import FIXED, Survey
from npuscope.hans.verdict import Verdict
from npuscope.support.translation import marked, tr, trp
from pages.state import settings
from pages.views.model import source, tensors
from pages.widgets.chart import Click, chart
from pages.widgets.terms import term
from pages.widgets.text import Figure, figure_row, headline, plain, section

_VERDICT_COLUMNS = (6, 5, 5)
_COMPRESSED = marked("The exact bytes that the codec uses, with one PDF for each tensor and nothing spilled.")
_SAVED = marked("Device memory freed: each top byte gives way to the chosen size of fixed.")
_SPILLED = marked("Top bytes that do not fit in fixed. They go to the host as they are.")
_BREAK_EVEN = marked(
    "On a slower link, encoding and decoding cost less time than the smaller transfer saves."
)
_HEATMAP = marked(
    "By tensor, the share of its values that have each top byte. Click to pick a row, drag to zoom."
)


def show() -> None:
    survey = source.current_survey()
    if survey is None:
        source.invite()
        return
    fixed = settings.read(FIXED.name, FIXED.parse, FIXED.default)
    verdict, summary = survey.verdict(fixed), survey.summary(fixed)
    headline(str(verdict))
    left_out = tr(
        "HANS leaves the others as they are: {size} in all.", size=format_bytes(summary["refused_bytes"])
    )
    figure_row(
        Figure(
            tr("Tensors taken"),
            tr("{part:,} of {whole:,}", part=summary["tensors_taken"], whole=summary["tensors"]),
            left_out,
        ),
        Figure(
            tr("Entropy"),
            tr("{entropy_bits:.2f} bits", entropy_bits=summary["entropy_bits"]),
            term("entropy"),
        ),
        Figure(
            tr("Original"),
            format_bytes(verdict.original_bytes),
            tr("The bytes of the tensors that HANS takes."),
        ),
        Figure(
            tr("Compressed on {cores}", cores=counted(survey.cores, "core")),
            f"{verdict.compressed_bytes:,} B",
            tr(_COMPRESSED),
        ),
        Figure(
            trp("part", "Share"),
            format_percent(verdict.share),
            tr("Of the original bytes: a ratio of {ratio:.3f}.", ratio=summary["ratio"]),
        ),
        Figure(trp("memory", "Saved"), format_bytes(verdict.saved_bytes), tr(_SAVED)),
        Figure(tr("Spilled"), format_bytes(verdict.spilled_bytes), tr(_SPILLED)),
        Figure(tr("Break-even link"), f"{verdict.break_even_gb_s:.3g} GB/s", tr(_BREAK_EVEN)),
    )
    if (dtype := source.chosen_dtype()) is not None:
        st.caption(tr("Every tensor of floats is sized as {dtype}, the sidebar's dtype.", dtype=dtype))
    _histograms(survey)
    _verdict(survey, verdict)
    section(tr("Tensors"), tr("Click a row to pick it, or a heading to sort."))
    tensors.table(survey, fixed)


def _histograms(survey: Survey) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        section(tr("Exponent histograms"), tr(_HEATMAP))
        if len(survey.pdfs) > charts.MOST_ROWS:
            st.caption(tr("The {most_rows:,} largest tensors", most_rows=charts.MOST_ROWS), width="content")
        st.space("stretch")
        st.caption(tr("Order by"), width="content")
        order = settings.switch("order", tr("Order by"), {each: tr(each) for each in charts.ORDERS}, "Kind")

    def pick(click: Click) -> None:
        tensors.pick(next((name for name in survey.tensors.index if escape(name) == click.y), None))

    chart(charts.heatmap(survey, order, tensors.picked()), "model-heatmap", on_click=pick)
    tensors.picked_strip(survey)


def _verdict(survey: Survey, verdict: Verdict) -> None:
    reasons = verdict.reasons()
    figures = {
        "Memory": (sentences(tr(_SAVED), tr(_SPILLED)), charts.trade_off_chart(survey, verdict)),
        "One PDF": (tr("A stale PDF costs size, but never loses data."), charts.reuse_chart(verdict)),
        "Link": (tr(_BREAK_EVEN), charts.link_chart(verdict)),
    }
    columns = st.columns(_VERDICT_COLUMNS, gap="medium")
    for number, (topic, (help, figure)) in enumerate(figures.items()):
        # The charts stand at the foot, so that they line up however the sentences wrap.
        with columns[number], st.container(height="stretch", vertical_alignment="distribute"):
            with st.container():
                with st.container(
                    horizontal=True, vertical_alignment="bottom", gap="large", key=f"topic-{number}"
                ):
                    section(tr(topic), help)
                    if topic == "Memory":
                        _fixed_slider()
                st.markdown(plain(reasons[topic]))
            chart(figure, f"model-{number}")


def _fixed_slider() -> None:
    options = {"step": FIXED.step, "help": tr(FIXED.help)}
    settings.number(FIXED.name, tr(FIXED.title), FIXED.default, FIXED.low, FIXED.high, st.slider, **options)
