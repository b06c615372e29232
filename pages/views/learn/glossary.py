"""The glossary: each term's English and Chinese name side by side, and its meaning."""

import html
import unicodedata

import streamlit as st

from pages.state import settings
from pages.views.learn.wording import Words, words_in
from pages.widgets.text import headline, plain


def glossary(say: Words) -> None:
    headline(say("glossary"))
    st.caption(say("glossary_note"))
    query = settings.text(
        "learn.term",
        say("search"),
        placeholder=say("search"),
        icon=":material/search:",
        label_visibility="collapsed",
        max_chars=100,
    )
    keys = search(query)
    if not keys:
        st.info(plain(say("no_term", query=query)), icon=":material/search_off:")
        return
    columns = [("en", "name"), ("zh", "name"), (say("language"), "meaning")]
    rows = [
        "".join(
            f"<td lang={language}>{html.escape(entry(key, language)[part])}</td>"
            for language, part in columns
        )
        for key in keys
    ]
    head = f"<th>English</th><th lang=zh>中文</th><th>{say('meaning')}</th>"
    st.html(f"<table class=glossary><tr>{head}</tr><tr>{'</tr><tr>'.join(rows)}</tr></table>")


def entry(key: str, language: str) -> dict[str, str]:
    """A term's `name` and `meaning`."""
    return words_in(language).table["terms"][key]


def search(query: str) -> list[str]:
    """The terms that hold every word of the query in either language, those named by it first."""
    wanted = _folded(query).split()

    def holds(key: str, *parts: str) -> bool:
        text = _folded(" ".join(entry(key, language)[part] for language in ("en", "zh") for part in parts))
        return all(word in text for word in wanted)

    found = [key for key in words_in("en").table["terms"] if holds(key, "name", "meaning")]
    return sorted(found, key=lambda key: ([key] != wanted, not holds(key, "name")))


def _folded(text: str) -> str:
    """Without case, and with the full-width letters of a Chinese keyboard as plain ones."""
    return unicodedata.normalize("NFKC", text).casefold()
