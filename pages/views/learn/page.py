"""The Learn page."""

from pathlib import Path
from typing import Any

import streamlit as st

from npuscope.support.translation import tr, trp
from pages.state import language, settings
from pages.views.learn.glossary import glossary
from pages.views.learn.lessons import LESSONS
from pages.views.learn.one_lesson import show_lesson
from pages.widgets.buttons import setting_button

_STYLE = Path(__file__).with_name("style.css")
_GLOSSARY = "glossary"
_CONTENTS = [*LESSONS, _GLOSSARY]
_OF_ONE_LESSON = ("learn.value", "learn.guess", "learn.term")
"""What goes back to its default when the lesson changes."""


def show() -> None:
    st.html(_STYLE)
    with st.sidebar:
        labels = {name: _label(name) for name in _CONTENTS}
        name = settings.choice(
            "learn.lesson", tr("Lessons"), labels, _CONTENTS[0], st.radio, resets=_OF_ONE_LESSON
        )
    _bar(name)
    if name == _GLOSSARY:
        glossary()
    else:
        show_lesson(LESSONS[name])


def _label(name: str) -> str:
    if name == _GLOSSARY:
        return tr("Glossary")
    return f"{_CONTENTS.index(name) + 1}&ensp;{tr(LESSONS[name].short)}"


def _bar(name: str) -> None:
    """Where the learner is, and the ways on and back."""
    at = _CONTENTS.index(name)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="lesson-bar"):
        place = (
            trp("lesson", "Reference")
            if name == _GLOSSARY
            else tr("Lesson {number} of {count}", number=at + 1, count=len(LESSONS))
        )
        st.caption(place, width="content")
        if language.current() != "en":
            st.badge(tr("Model-translated"), icon=":material/translate:", color="orange")
        st.space("stretch")
        if at > 0:
            setting_button(
                trp("lesson", "Previous"),
                "previous",
                _turn_to(_CONTENTS[at - 1]),
                icon=":material/arrow_back:",
            )
        if name != _GLOSSARY:
            following = _CONTENTS[at + 1]
            title = tr("Glossary") if following == _GLOSSARY else tr(LESSONS[following].short)
            look: dict[str, Any] = {
                "type": "primary",
                "icon": ":material/arrow_forward:",
                "icon_position": "right",
            }
            setting_button(tr("Next: {title}", title=title), "next", _turn_to(following), **look)


def _turn_to(name: str) -> dict[str, str | None]:
    return dict.fromkeys(_OF_ONE_LESSON) | {"learn.lesson": name}
