"""The advice that a saved run keeps.

A built-in operator is npuscope's own code, so its name is enough to run it again. Any other kernel would have
to be compiled from the file, which never happens. In its place the file keeps any advice that it has given.
"""

from dataclasses import fields, replace
from typing import Any

import pandas as pd

from npuscope.explain.advice import advice_table, as_table
from npuscope.explain.rules.case import Advice
from npuscope.output.saved.fields import Fields, Whole, packed, require
from npuscope.record import Record
from npuscope.support.translation import marked

_ADVICE = tuple(each.name for each in fields(Advice))


def pack_advice(run: Record) -> list[dict[str, Any]] | None:
    """Only advice that is already worked out, since that takes many runs of the kernel."""
    if run.is_built_in or not advice_table.is_known(run):
        return None
    return [{name: packed(row[name]) for name in _ADVICE} for row in advice_table(run).to_dict("records")]


def read_advice(entries: list[Fields], run: Record) -> pd.DataFrame:
    found = [_advice(entry) for entry in entries]
    knobs = [each.knob for each in found if each.knob]
    require(len(set(knobs)) == len(knobs) and len(found) <= 1000, marked("its advice repeats itself"))
    return as_table(run, found)


def _advice(stored: Fields) -> Advice:
    time_us = stored.value("time_us")
    require(isinstance(time_us, float) and not time_us <= 0, marked("its advice has an impossible time"))
    return replace(
        stored.read_as(Advice, line=Whole, time_us=Any), time_us=time_us, value=stored.value("value")
    )
