"""The keys of a launch file and of a sequence file, and the types of their values."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from npuscope.formats.distributions import DISTRIBUTIONS
from npuscope.support.translation import marked


class Kind(NamedTuple):
    """What a value may be. A table has fixed `keys`, and if there is `each`, such values under any name."""

    noun: str
    """Marked, for `tr`."""
    types: tuple[type, ...]
    keys: Mapping[str, Kind] | None = None
    each: Kind | None = None


_A_TABLE = marked("a table")


def _table(keys: Mapping[str, Kind], noun: str = _A_TABLE, *others: type) -> Kind:
    return Kind(noun, (dict, *others), keys=keys)


_TEXT = Kind(marked("text in quotes"), (str,))
_FLAG = Kind(marked("true or false"), (bool,))
_NUMBER = Kind(marked("a number, or arithmetic in quotes"), (int, float, str))
_ITEM = Kind(marked("a number, true, false, or arithmetic in quotes"), (int, float, bool, str))
_VALUE = Kind(
    marked("a number, true, false, a list, or arithmetic in quotes"), (*_ITEM.types, list), each=_ITEM
)
_TEXTS = Kind(marked("a list of texts in quotes"), (list,), each=_TEXT)
_NESTED = Kind(
    marked("a number, true, false, a list, or arithmetic in quotes, or a table of fields"),
    (*_VALUE.types, dict),
)

_PARAMETER = _table(
    {
        "default": _VALUE,
        **dict.fromkeys(("low", "high", "step"), _NUMBER),
        "choices": Kind(marked("a list"), (list,), each=_ITEM),
        "help": _TEXT,
    },
    marked("a number, true, false, a list, or arithmetic in quotes, or a table with a default"),
    *_VALUE.types,
)
RANDOM = _table(
    {"distribution": _TEXT, "seed": _NUMBER}
    | {each.name: _NUMBER for kind in DISTRIBUTIONS.values() for each in kind.parameters},
    marked("a distribution's name in quotes, or a table"),
    str,
)
_FILE = _table(
    {"path": _TEXT, "tensor": _TEXT}, marked("a path in quotes, or a table with a path and a tensor"), str
)
_TENSOR = _table(
    {
        "shape": Kind(marked("a list of lengths, or arithmetic in quotes"), (list, int, str), each=_NUMBER),
        "dtype": _TEXT,
        "random": RANDOM,
        "fill": _ITEM,
        "values": Kind(marked("a list"), (list, str), each=_ITEM),
        "file": _FILE,
        "same_as": _TEXT,
        "null": _FLAG,
        "output": _FLAG,
        "expected": _FILE,
        "scratch": _FLAG,
    }
)
_MACRO = _table(
    {"value": _ITEM}, marked('text, a number, or { value = "arithmetic" }'), str, int, float, bool
)
BOUNDS = dict.fromkeys(("rtol", "atol"), _NUMBER)
_WHOLE = Kind(marked("a whole number"), (int,))
_WAIVER = _table({"line": _WHOLE, **dict.fromkeys(("kind", "reason", "file", "text"), _TEXT)})
LAUNCH = _table(
    {
        "version": _WHOLE,
        **dict.fromkeys(("description", "source", "code", "entry", "operator", "chip"), _TEXT),
        **dict.fromkeys(("l2", "startup"), _TEXT),
        "cores": _NUMBER,
        "require": _TEXTS,
        "include": _TEXTS,
        "cann": _TEXTS,
        "auto_sync": _FLAG,
        "define": Kind(_A_TABLE, (dict,), each=_MACRO),
        "parameters": Kind(_A_TABLE, (dict,), each=_PARAMETER),
        "tensors": Kind(marked("a table of tensors, such as [tensors.x]"), (dict,), each=_TENSOR),
        "scalars": Kind(_A_TABLE, (dict,), each=_NESTED),
        "reference": _table(dict.fromkeys(("file", "code", "function"), _TEXT)),
        "tolerance": Kind(_A_TABLE, (dict,), keys=BOUNDS, each=_table(BOUNDS)),
        "waive": Kind(marked("a list of tables, each under [[waive]]"), (list,), each=_WAIVER),
    },
    marked("A launch file"),
)

_SHAPE = (_TENSOR.keys or {})["shape"]
_FEED = _table(
    {"from": _TEXT, "shape": _SHAPE}, marked("a tensor's name in quotes, or a table with from and shape"), str
)
_STEP = _table(
    {
        **dict.fromkeys(("run", "dtype", "reference"), _TEXT),
        "inputs": Kind(_A_TABLE, (dict,), each=_FEED),
        "knobs": Kind(_A_TABLE, (dict,), each=_VALUE),
        "shape": _SHAPE,
        "seed": _WHOLE,
        **dict.fromkeys(("include", "cann"), _TEXTS),
        "define": Kind(_A_TABLE, (dict,), each=_ITEM),
    }
)
_SHARED = _table(
    {key: (_TENSOR.keys or {})[key] for key in ("shape", "dtype", "random", "fill", "values", "file")}
)
SEQUENCE = _table(
    {
        "version": _WHOLE,
        **dict.fromkeys(("title", "description", "chip", "l2", "startup"), _TEXT),
        "require": _TEXTS,
        "parameters": Kind(_A_TABLE, (dict,), each=_PARAMETER),
        "tensors": Kind(marked("a table of tensors, such as [tensors.x]"), (dict,), each=_SHARED),
        "launches": Kind(marked("a table of launches, such as [launches.norm]"), (dict,), each=_STEP),
        "stack": Kind(_A_TABLE, (dict,), each=_TEXT),
    },
    marked("A sequence file"),
)
