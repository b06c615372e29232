"""One lesson on the page: read, predict, try."""

import html
from typing import Any

import streamlit as st

from npuscope.run import Run
from pages.state import addresses, settings
from pages.views.learn.glossary import entry
from pages.views.learn.lesson import Answer, Lesson
from pages.views.learn.wording import Words
from pages.widgets.buttons import setting_button
from pages.widgets.current import run_of
from pages.widgets.text import headline, plain


def show_lesson(lesson: Lesson, say: Words) -> None:
    with st.container(gap=None, key="lesson-heading"):
        headline(say("title"))
        runs = {value: run_of(lesson.subject(value).request(), shows_fault=False) for value in lesson.values}
    answer = lesson.answer(runs)
    guess = settings.read_choice("learn.guess", lesson.options, None)

    left, right = st.columns([1, 1], gap="medium")
    with left:
        st.markdown(say("intro", **answer.facts))
        _terms(lesson, say)
    with right, st.container(key="lesson-question", gap="xsmall"):
        _question(lesson, answer, guess, say)

    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium", key="lesson-control"):
        labels = {value: lesson.value_label(value, say) for value in lesson.values}
        value = settings.switch(
            "learn.value", say("control"), labels, lesson.values[0], label_visibility="visible"
        )
        st.markdown(lesson.reading(runs[value], say), width="stretch")
    lesson.draw(runs, value, guess is not None, say)
    with st.container(gap="xsmall"):
        if lesson.shows_findings and guess is not None:
            _findings(runs[value], say)
        _open_in(lesson, value, say)
        _source(runs[value], say)
    st.caption(say("predictions", chip=runs[value].chip.title))


def _terms(lesson: Lesson, say: Words) -> None:
    """Each shows its meaning under the pointer, or when it has the focus."""
    entries = [entry(key, say("language")) for key in lesson.terms]
    chips = "".join(
        f"<span tabindex=0>{html.escape(each['name'])}"
        f"<i role=tooltip>{html.escape(each['meaning'])}</i></span>"
        for each in entries
    )
    st.html(f"<div class=lesson-terms>{chips}</div>")


def _question(lesson: Lesson, answer: Answer, guess: Any, say: Words) -> None:
    st.markdown(f":primary[**{say('predict')}**] &ensp;**{say('question', **answer.facts)}**")
    with st.container(horizontal=True, gap="xsmall"):
        for option in lesson.options:
            mark = "right" if option == answer.option else "wrong" if option == guess else "other"
            if guess is None:
                mark = "open"
            shown = option if lesson.asked is None else lesson.asked
            setting_button(
                lesson.option_label(option, say),
                f"guess-{mark}-{option}",
                {"learn.guess": option, "learn.value": shown},
                icon={"right": ":material/check:", "wrong": ":material/close:"}.get(mark),
                disabled=guess is not None,
            )
    if guess is None:
        st.caption(say("pick"))
        return
    verdict = f":green[**{say('right')}**]" if guess == answer.option else f":orange[**{say('wrong')}**]"
    option = lesson.option_label(answer.option, say)
    st.markdown(f"{verdict} {say('answer', option=option, **answer.facts)}")
    st.caption(say("why"))


def _findings(run: Run, say: Words) -> None:
    for finding in run.findings.head(1).to_dict("records"):
        text = f"**{say('finding', line=finding['line'])}** {plain(finding['message'])}"
        (st.error if finding["severity"] == "error" else st.warning)(text, icon=":material/rule:")


def _open_in(lesson: Lesson, value: Any, say: Words) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(say("open_in"), width="content")
        for name in lesson.pages:
            page = addresses.page_named(name)
            if st.button(page.title, key=f"chip-open-{name}", icon=page.icon):
                lesson.subject(value).make_current()
                addresses.go_to(name)


def _source(run: Run, say: Words) -> None:
    file = run.trace.site_of(0).file if len(run.trace) else next(iter(run.trace.sources))
    with st.expander(say("source", file=plain(file))):
        st.code(run.trace.sources[file], "python", line_numbers=True)
