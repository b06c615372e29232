"""Advice is kept in English, and retold in the reader's language."""

import re
from string import Formatter

import pytest

import npuscope
from npuscope.explain.advice import advice_table
from npuscope.explain.sentences import Evidence, Fix, Part, retold
from npuscope.support.translation import speaking, tr

WORDS = {"kind": "PIPE_ALL", "pipe": "MTE2", "knob": "tile", "queues": "x_queue", "narrower": "PIPE_V"}
ENGLISH = re.compile(r"\b[a-z]+ [a-z]+\b")


@pytest.mark.parametrize("template", [*Evidence, *Fix], ids=lambda each: each.name)
def test_a_sentence_is_retold_as_it_would_be_translated(template):
    names = [name for _, name, _, _ in Formatter().parse(template.value) if name]
    fields = {name: WORDS.get(name, 1234 + number) for number, name in enumerate(names)}
    assert retold(english := template(**fields)) == english
    with speaking("zh"):
        assert retold(english) == tr(template.value, **fields) != english


def test_words_inside_a_field_are_retold_and_names_are_not():
    queues = Part.AND(first=f"flag, {Part.QUEUE(line=7)}", others="times")
    with speaking("zh"):
        told = retold(Evidence.SINGLE_BUFFER(queues=queues, size="1.5 KiB"))
    assert "flag、第 7 行的队列 和 times" in told and "1.5 KiB" in told


@pytest.mark.parametrize(
    "text", ["", "Use larger tiles. Or {not}", Fix.NARROW_BARRIER(narrower="a, " * 9999)]
)
def test_other_text_stays_as_it_is(text):
    with speaking("zh"):
        assert retold(text) == text


def test_advice_is_worked_out_once_and_in_english_for_readers_of_any_language():
    run = npuscope.profile("add", shape=(65536,), cores=2, buffers=1, tile=256)
    with speaking("zh"):
        table = run.advice
        told = [retold(text) for text in (*table["fix"], *table["evidence"])]
    assert advice_table.is_known(run) and run.advice is table
    assert len(told) >= 6 and not any(map(ENGLISH.search, told))
    assert all(map(ENGLISH.search, table["evidence"]))
