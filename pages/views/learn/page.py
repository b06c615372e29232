"""The Learn page."""

from pathlib import Path
from typing import Any

import streamlit as st

from pages.state import language, settings
from pages.views.learn.glossary import glossary
from pages.views.learn.lessons import LESSONS
from pages.views.learn.one_lesson import show_lesson
from pages.views.learn.wording import Words, words_in
from pages.widgets.buttons import setting_button

_STYLE = Path(__file__).with_name("style.css")
_GLOSSARY = "glossary"
_CONTENTS = [*LESSONS, _GLOSSARY]
_OF_ONE_LESSON = ("learn.value", "learn.guess", "learn.term")
"""What goes back to its default when the lesson changes."""


def show() -> None:
    say = words_in(language.current())
    st.html(_STYLE)
    with st.sidebar:
        labels = {name: _label(name, say) for name in _CONTENTS}
        name = settings.choice(
            "learn.lesson", say("contents"), labels, _CONTENTS[0], st.radio, resets=_OF_ONE_LESSON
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
            setting_button(
                say("previous"), "previous", _turn_to(_CONTENTS[at - 1]), icon=":material/arrow_back:"
            )
        if name != _GLOSSARY:
            following = _CONTENTS[at + 1]
            title = say("glossary") if following == _GLOSSARY else say.under(following)("short")
            look: dict[str, Any] = {
                "type": "primary",
                "icon": ":material/arrow_forward:",
                "icon_position": "right",
            }
            setting_button(say("next", title=title), "next", _turn_to(following), **look)


def _turn_to(name: str) -> dict[str, str | None]:
    return dict.fromkeys(_OF_ONE_LESSON) | {"learn.lesson": name}
