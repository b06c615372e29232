"""One lesson on the page: read, predict, try."""

import html
import re
from collections.abc import Mapping
from typing import Any

import streamlit as st

from npuscope.run import Run
from npuscope.support.translation import tr, trp
from pages.state import addresses, settings
from pages.views.learn.lesson import Answer, Lesson
from pages.views.learn.terms import terms
from pages.widgets.buttons import setting_button
from pages.widgets.current import on_screen, run_of
from pages.widgets.text import headline, plain

_BEFORE_UNIT = re.compile(r"(?<=\d) (?=(?:[nµm]?s|[KMGT]?i?B)\b|%)")


def show_lesson(lesson: Lesson) -> None:
    with st.container(gap=None, key="lesson-heading"):
        headline(tr(lesson.title))
        runs = {value: run_of(lesson.subject(value).request(), shows_fault=False) for value in lesson.values}
    answer = lesson.answer(runs)
    guess = settings.read_choice("learn.guess", lesson.options, None)

    left, right = st.columns([1, 1], gap="medium")
    with left:
        st.markdown(_told(lesson.intro, answer.facts))
        _terms(lesson)
    with right, st.container(key="lesson-question", gap="xsmall"):
        _question(lesson, answer, guess)

    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium", key="lesson-control"):
        labels = {value: lesson.value_label(value) for value in lesson.values}
        value = settings.switch(
            "learn.value", tr(lesson.control), labels, lesson.values[0], label_visibility="visible"
        )
        st.markdown(_unbroken(lesson.reading(runs[value])), width="stretch")
    on_screen(runs[value])
    lesson.draw(runs, value, guess is not None)
    with st.container(gap="xsmall"):
        if lesson.shows_findings and guess is not None:
            _findings(runs[value])
        _open_in(lesson, value)
        _source(runs[value])
    st.caption(
        tr(
            "The kernel really runs, on a simulated {chip}, so outputs and counts are exact. Times are a "
            "model's predictions, not measurements.",
            chip=runs[value].chip.title,
        )
    )


def _told(message: str, facts: Mapping[str, object]) -> str:
    return _unbroken(tr(message, **facts))


def _unbroken(text: str) -> str:
    return _BEFORE_UNIT.sub("\N{NO-BREAK SPACE}", text)


def _terms(lesson: Lesson) -> None:
    """Each shows its meaning under the pointer, or when it has the focus."""
    entries = map(terms().__getitem__, lesson.terms)
    chips = "".join(
        f"<span tabindex=0>{html.escape(each.name)}<i role=tooltip>{html.escape(each.meaning)}</i></span>"
        for each in entries
    )
    st.html(f"<div class=lesson-terms>{chips}</div>")


def _question(lesson: Lesson, answer: Answer, guess: Any) -> None:
    predict = trp("lesson", "Predict")
    st.markdown(f":primary[**{predict}**] &ensp;**{_told(lesson.question, answer.facts)}**")
    with st.container(horizontal=True, gap="xsmall"):
        for option in lesson.options:
            mark = "right" if option == answer.option else "wrong" if option == guess else "other"
            if guess is None:
                mark = "open"
            shown = option if lesson.asked is None else lesson.asked
            setting_button(
                lesson.option_label(option),
                f"guess-{mark}-{option}",
                {"learn.guess": option, "learn.value": shown},
                icon={"right": ":material/check:", "wrong": ":material/close:"}.get(mark),
                disabled=guess is not None,
            )
    if guess is None:
        st.caption(tr("Pick one. The answer comes from running the kernel."))
        return
    right, wrong = trp("lesson", "Right."), tr("Not quite.")
    verdict = f":green[**{right}**]" if guess == answer.option else f":orange[**{wrong}**]"
    option = lesson.option_label(answer.option)
    st.markdown(f"{verdict} {_told(lesson.result, {**answer.facts, 'option': option})}")
    st.caption(tr(lesson.why))


def _findings(run: Run) -> None:
    for finding in run.findings.head(1).to_dict("records"):
        lead = tr("The checker, on line {line}:", line=finding["line"])
        text = f"**{lead}** {plain(finding['message'])}"
        (st.error if finding["severity"] == "error" else st.warning)(text, icon=":material/rule:")


def _open_in(lesson: Lesson, value: Any) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(tr("Open this run in"), width="content")
        for name in lesson.pages:
            page = addresses.page_named(name)
            if st.button(tr(page.title), key=f"chip-open-{name}", icon=page.icon):
                lesson.subject(value).make_current()
                addresses.go_to(name)


def _source(run: Run) -> None:
    file = run.trace.site_of(0).file if len(run.trace) else next(iter(run.trace.sources))
    with st.expander(tr("The kernel: {file}", file=plain(file))):
        st.code(run.trace.sources[file], "python", line_numbers=True)
