"""The glossary: each term's English and Chinese name side by side, and its meaning."""

import html
import unicodedata

import streamlit as st

from npuscope.support.translation import Language, language, speaking, tr
from pages.state import settings
from pages.views.learn.terms import Term, terms
from pages.widgets.text import headline, plain


def glossary() -> None:
    headline(tr("Glossary"))
    st.caption(
        tr(
            "Chinese names follow Huawei's Ascend C documentation where it has the term, and are "
            "model-translated."
        )
    )
    query = settings.text(
        "learn.term",
        tr("Search in English or Chinese"),
        placeholder=tr("Search in English or Chinese"),
        icon=":material/search:",
        label_visibility="collapsed",
        max_chars=100,
    )
    keys = search(query)
    if not keys:
        st.info(
            plain(tr("No term matches “{query}”. Try a shorter word.", query=query)),
            icon=":material/search_off:",
        )
        return
    english, chinese, shown = _terms_in("en"), _terms_in("zh"), terms()
    rows = [
        f"<td lang=en>{html.escape(english[key].name)}</td><td lang=zh>{html.escape(chinese[key].name)}</td>"
        f"<td lang={language()}>{html.escape(shown[key].meaning)}</td>"
        for key in keys
    ]
    meaning = tr("Meaning")
    head = f"<th>English</th><th lang=zh>中文</th><th>{meaning}</th>"
    st.html(f"<table class=glossary><tr>{head}</tr><tr>{'</tr><tr>'.join(rows)}</tr></table>")


def _terms_in(chosen: Language) -> dict[str, Term]:
    with speaking(chosen):
        return terms()


def search(query: str) -> list[str]:
    """The terms that hold every word of the query in either language, those named by it first."""
    wanted, english, chinese = _folded(query).split(), _terms_in("en"), _terms_in("zh")

    def holds(*texts: str) -> bool:
        text = _folded(" ".join(texts))
        return all(word in text for word in wanted)

    def distance(key: str) -> tuple[bool, bool, int]:
        """Of two names that hold the query, the shorter is nearer to it."""
        is_named = holds(english[key].name, chinese[key].name)
        return [key] != wanted, not is_named, len(chinese[key].name) * is_named

    return sorted((key for key in english if holds(*english[key], *chinese[key])), key=distance)


def _folded(text: str) -> str:
    """Without case, and with the full-width letters of a Chinese keyboard as plain ones."""
    return unicodedata.normalize("NFKC", text).casefold()
