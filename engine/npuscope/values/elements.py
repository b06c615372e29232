"""An element at a moment of a run, and the instruction that it comes from."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.isa import OPS, Family
from npuscope.machine.trace import ABSENT
from npuscope.machine.views import SRC1, View
from npuscope.support.translation import marked, tr

TAKE_A_SCALAR = (Family.WITH_SCALAR, Family.FILL, Family.COMPARE, Family.SELECT)
"""In place of a second source."""


class Element(NamedTuple):
    """An element as `row` finds it, or as step `step` of that row's vector function does."""

    space: Literal["gm", "local", "register"]
    address: int
    """In a register, 256 times its number plus the byte."""
    dtype: DType
    row: int
    step: int = ABSENT
    bit: int = ABSENT
    """For one bit of a packed mask, or where in its byte an element of 4 bits starts."""


@dataclass(frozen=True)
class Source:
    """The instruction behind an element. Without one, `row` is ABSENT and `note` says what is there."""

    row: int
    form: Any = None
    note: str = ""
    inputs: list[Element] = field(default_factory=list)


JUNK_NOTES = {
    "unwritten": marked("never written: junk"),
    "unstored": marked("never stored"),
    "work": marked("junk left in its work tensor"),
    "scratch": marked("junk left in its scratch"),
    "padding": marked("padding, not data"),
}
"""The notes of a source that gives no data."""


def scalar_note(form: Any, views: list[View], bits: int) -> str:
    op = OPS[form["op"]]
    if op.family not in TAKE_A_SCALAR or views[SRC1].memory:
        return ""
    return tr("scalar {value}", value=str(np.array([bits], np.int64).view(DType(form["src_dtype"]).numpy)[0]))
