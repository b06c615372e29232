"""The language of lessons and tooltips: English, or Simplified Chinese."""

import re
import tomllib
from pathlib import Path

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from npuscope.support import translation
from npuscope.support.translation import Language

NAMES: dict[Language, str] = {"en": "EN", "zh": "中文"}
MODEL_TRANSLATED = "课程、术语表和提示由模型翻译。"

_CHINESE: dict[str, str] = tomllib.loads(Path(__file__).with_name("tooltips.zh.toml").read_text("utf-8"))
_SENTENCE_GAP = re.compile(r"(?<=[.?]) +")


def preferred() -> Language:
    """The browser's."""
    return "zh" if (st.context.locale or "").startswith("zh") else "en"


def choose(language: Language) -> None:
    st.session_state["language"] = language


def current() -> Language:
    """The visitor's, in a page, a fragment or a callback. Any other thread has no visitor."""
    return st.session_state.get("language", "en") if get_script_run_ctx(suppress_warning=True) else "en"


translation.follow(current)


def tooltip(english: str | None) -> str | None:
    """A tooltip in the current language, sentence by sentence. What users wrote stays as it is."""
    if english is None or current() == "en":
        return english
    return " ".join(_CHINESE.get(sentence, sentence) for sentence in sentences(english)).replace("。 ", "。")


def sentences(text: str) -> list[str]:
    return _SENTENCE_GAP.split(text)
