"""The two languages say the same things, and the glossary finds them."""

import re
from string import Formatter

import pytest

from pages.views.learn.glossary import search
from pages.views.learn.lessons import LESSONS
from pages.views.learn.wording import words_in


def texts(table, path=()):
    for key, value in table.items():
        if isinstance(value, dict):
            yield from texts(value, (*path, key))
        else:
            yield (*path, key), value


ENGLISH, CHINESE = (dict(texts(words_in(language).table)) for language in ("en", "zh"))


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


def test_both_languages_have_the_same_keys_and_placeholders():
    assert list(ENGLISH) == list(CHINESE)
    assert {key: placeholders(x) for key, x in ENGLISH.items()} == {
        key: placeholders(x) for key, x in CHINESE.items()
    }


def test_no_sentence_is_left_in_english():
    sentences = [key for key, text in ENGLISH.items() if " " in text]
    assert [key for key in sentences if not re.search("[一-鿿]", CHINESE[key])] == []


def test_the_lessons_terms_are_in_the_glossary():
    assert {term for lesson in LESSONS.values() for term in lesson.terms} <= set(search(""))


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("UB", "ub"),
        (" ｕｂ ", "ub"),
        ("统一缓冲区", "ub"),
        ("buffer UNIFIED", "ub"),
        ("尾块", "tail"),
        ("核间同步", "sync_all"),
        ("mask", "mask"),
        ("WaitFlag", "flag"),
    ],
)
def test_a_search_puts_the_term_itself_first(query, first):
    assert search(query)[0] == first


def test_a_link_opens_the_glossary_on_a_term(open_page):
    app = open_page("learn", **{"learn.lesson": "glossary", "learn.term": "掩码"})
    table = next(each.proto.body for each in app.get("html") if "<table" in each.proto.body)
    assert "<td lang=en>Mask</td><td lang=zh>掩码（Mask）</td>" in table
    assert "HBM" not in table


def test_a_search_that_finds_nothing_is_shown_as_text(open_page):
    app = open_page("learn", **{"learn.lesson": "glossary", "learn.term": "**{x}** <b>"})
    assert r"\*\*{x}\*\* \<b\>" in app.info[0].value
