"""Writes the reference page of supported calls: `python -m npuscope.machine.reference`."""

from collections.abc import Iterable, Iterator

from npuscope.dtypes import TENSOR_DTYPES, DType
from npuscope.machine.casts import CASTS, cast_modes
from npuscope.machine.isa import Arch, Family, Op, RoundMode

_INTRODUCTION = """\
# Supported calls

<!-- Generated: python -m npuscope.machine.reference > docs/instructions.md -->

Calls go by their Ascend C names; [the kernel language](kernel-language.md) spells them in snake case.
A call or dtype that a chip lacks is an error that names all three. [The machine](machine.md) says how
each call behaves at the edges.

Results are bit-exact, except for the calls marked ≈. Huawei documents those only to a tolerance, and
npuscope gives the correctly rounded result to within one unit in the last place.
"""

_SECTIONS = {
    "Copies and scalar access": (Family.COPY, Family.ACCESS),
    "Elementwise": (Family.UNARY, Family.BINARY, Family.WITH_SCALAR, Family.FILL),
    "Compare and select": (Family.COMPARE, Family.SELECT),
    "Gathers and transposes": (Family.GATHER_MASK, Family.GATHER, Family.SHUFFLE),
    "Reductions": (Family.PARTIAL_REDUCE, Family.REDUCE),
    "Library calls, whose time is an estimate": (Family.MATH, Family.REARRANGE),
    "The Cube core, by the type of the result": (Family.CUBE,),
    "Registers": (Family.REGISTER,),
    "The rows of a SIMT function, whose time is an estimate": (Family.SIMT,),
    "Synchronisation, modes, buffers and queues": (Family.SYNC, Family.STATE, Family.BUFFER),
}
_INTERNAL = (Op.EXIT, Op.SET_ADDRESS, Op.MASK_BITS)
_ORDINARY = {dtype for dtype in TENSOR_DTYPES if not dtype.is_small_float}


def _names(dtypes: Iterable[DType]) -> str:
    listed = sorted(dtypes)
    if not set(listed) >= _ORDINARY:
        return ", ".join(map(str, listed)) or "–"
    return "any"


def _added(older: frozenset[DType], newer: frozenset[DType]) -> str:
    small = {dtype for dtype in newer - older if dtype.is_small_float}
    if not small or newer - older >= _ORDINARY:
        return _names(newer - older)
    return ", ".join([*map(str, sorted(newer - older - small)), "small floats"])


def _calls(families: tuple[Family, ...]) -> Iterator[str]:
    yield "| Call | 910B | The 950 adds |\n|---|---|---|"
    for op in {op.label: op for op in Op if op.family in families and op not in _INTERNAL}.values():
        older, newer = op.dtypes[Arch.A2], op.dtypes[Arch.A5]
        yield f"| `{op.label}`{'' if op.exact else ' ≈'} | {_names(older)} | {_added(older, newer)} |"


def _modes(modes: tuple[RoundMode, ...]) -> str:
    return ", ".join(mode.name.removeprefix("CAST_") for mode in modes) or "–"


def _casts() -> Iterator[str]:
    yield "| From | To | 910B | 950 |\n|---|---|---|---|"
    for (source, target), modes in sorted(CASTS[Arch.A5].items()):
        yield f"| {source} | {target} | {_modes(cast_modes(Arch.A2, source, target))} | {_modes(modes)} |"


def reference_page() -> str:
    sections = {title: _calls(families) for title, families in _SECTIONS.items()} | {"Cast": _casts()}
    tables = (f"\n## {title}\n\n" + "\n".join(rows) + "\n" for title, rows in sections.items())
    return _INTRODUCTION + "".join(tables)


if __name__ == "__main__":
    print(reference_page(), end="")
