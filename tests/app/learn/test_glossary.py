"""The glossary finds a term in either language."""

import pytest

from pages.views.learn.glossary import search
from pages.views.learn.lessons import LESSONS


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
