"""The language of the app: English, or Simplified Chinese."""

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from npuscope.support import translation
from npuscope.support.translation import Language
from pages.state import settings

NAMES: dict[Language, str] = {"en": "EN", "zh": "中文"}
TAGS: dict[Language, str] = {"en": "en", "zh": "zh-CN"}
MODEL_TRANSLATED = "中文由模型翻译。"


def preferred() -> Language:
    """The browser's."""
    return "zh" if (st.context.locale or "").startswith("zh") else "en"


def settle() -> Language:
    """The language of this drawing. It is known before the page is, since the menus need it."""
    asked = settings.upcoming("lang")
    chosen = st.session_state["language"] = next((each for each in NAMES if each == asked), preferred())
    settings.visitor().language = chosen
    return chosen


def current() -> Language:
    """The visitor's, in a page, a fragment or a callback. Any other thread has no visitor."""
    return st.session_state.get("language", "en") if get_script_run_ctx(suppress_warning=True) else "en"


translation.follow(current)
