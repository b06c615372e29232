"""The language of the app: English, or Simplified Chinese."""

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from npuscope.support import translation
from npuscope.support.translation import Language

NAMES: dict[Language, str] = {"en": "EN", "zh": "中文"}
TAGS: dict[Language, str] = {"en": "en", "zh": "zh-CN"}
MODEL_TRANSLATED = "中文由模型翻译。"


def preferred() -> Language:
    """The browser's."""
    return "zh" if (st.context.locale or "").startswith("zh") else "en"


def choose(language: Language) -> None:
    st.session_state["language"] = language


def current() -> Language:
    """The visitor's, in a page, a fragment or a callback. Any other thread has no visitor."""
    return st.session_state.get("language", "en") if get_script_run_ctx(suppress_warning=True) else "en"


translation.follow(current)
