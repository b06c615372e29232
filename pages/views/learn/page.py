"""The Learn page."""

from pathlib import Path

import streamlit as st

from pages.state import language, settings
from pages.views.learn.glossary import glossary
from pages.views.learn.lessons import LESSONS
from pages.views.learn.one_lesson import LESSON_SETTINGS, show_lesson, turn_to
from pages.views.learn.wording import Words, words_in

_STYLE = Path(__file__).with_name("style.css")
_GLOSSARY = "glossary"
_CONTENTS = [*LESSONS, _GLOSSARY]


def show() -> None:
    say = words_in(language.current())
    st.html(_STYLE)
    with st.sidebar:
        name = settings.choice(
            "learn.lesson",
            say("contents"),
            _CONTENTS,
            _CONTENTS[0],
            st.radio,
            format_func=lambda name: _label(name, say),
            resets=LESSON_SETTINGS,
        )
    _bar(name, say)
    if name == _GLOSSARY:
        glossary(say)
    else:
        show_lesson(LESSONS[name], say.under(name))


def _label(name: str, say: Words) -> str:
    if name == _GLOSSARY:
        return say("glossary")
    return f"{_CONTENTS.index(name) + 1}&ensp;{say.under(name)('short')}"


def _bar(name: str, say: Words) -> None:
    """Where the learner is, and the ways on and back."""
    at = _CONTENTS.index(name)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="lesson-bar"):
        place = say("reference") if name == _GLOSSARY else say("place", number=at + 1, count=len(LESSONS))
        st.caption(place, width="content")
        if language.current() != "en":
            st.badge(say("translated"), icon=":material/translate:", color="orange")
        st.space("stretch")
        if at > 0:
            back = (_CONTENTS[at - 1],)
            st.button(say("previous"), "previous", icon=":material/arrow_back:", on_click=turn_to, args=back)
        if name != _GLOSSARY:
            following = _CONTENTS[at + 1]
            title = say("glossary") if following == _GLOSSARY else say.under(following)("short")
            st.button(
                say("next", title=title),
                "next",
                type="primary",
                icon=":material/arrow_forward:",
                icon_position="right",
                on_click=turn_to,
                args=(following,),
            )
