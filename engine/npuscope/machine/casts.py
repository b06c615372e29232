"""The pairs of dtypes that Cast takes on each architecture, and their rounding modes."""

from npuscope.dtypes import DType
from npuscope.machine.isa import Arch, RoundMode, dtypes_named

_NONE = (RoundMode.CAST_NONE,)
_ROUNDING = tuple(RoundMode(number) for number in range(RoundMode.CAST_RINT, RoundMode.CAST_TRUNC + 1))
_UP_TO_ODD = (*_NONE, *_ROUNDING, RoundMode.CAST_ODD)

_Rows = list[tuple[str, str, tuple[RoundMode, ...]]]

_A2: _Rows = [
    ("f32", "f16", _UP_TO_ODD),
    ("f32", "bf16 i16 i32 i64 f32", _ROUNDING),
    ("f16 bf16 i16", "f32", _NONE),
    ("f16", "i16 i32", _ROUNDING),
    ("f16", "i8 u8 i4", _NONE + _ROUNDING),
    ("bf16", "i32", _ROUNDING),
    ("i8 u8 i4", "f16", _NONE),
    ("i16", "f16", _NONE + _ROUNDING),
    ("i32", "f32", _NONE + _ROUNDING),
    ("i32", "i16 i64", _NONE),
    ("i32", "f16", _UP_TO_ODD),
    ("i64", "i32", _NONE),
    ("i64", "f32", _ROUNDING),
]

_CHANGED_ON_950: _Rows = [
    ("f16", "bf16 i8 u8", _ROUNDING),
    ("bf16 i16", "f16", _ROUNDING),
    ("i32", "f32", _ROUNDING),
    ("i8", "i16 i32", _NONE),
    ("u8", "u16 u32", _NONE),
    ("i16", "u8 i32 u32", _NONE),
    ("u16", "u8 u32", _NONE),
    ("i32", "u8 u16", _NONE),
    ("u32", "u8 i16 u16", _NONE),
    ("i16", "i4", _NONE),
    ("i4", "i16 bf16", _NONE),
    ("f32", "e4m3 e5m2", (RoundMode.CAST_RINT,)),
    ("f16 f32", "hif8", (RoundMode.CAST_ROUND, RoundMode.CAST_HYBRID)),
    ("bf16", "e2m1 e1m2", _ROUNDING),
    ("bf16", "e8m0", _NONE),
    ("e4m3 e5m2 hif8", "f32", _NONE),
    ("hif8", "f16", _NONE),
    ("e8m0 e2m1 e1m2", "bf16", _NONE),
    ("f64", "f32 bf16", _ROUNDING),
    ("f64", "i32 i64", (RoundMode.CAST_TRUNC,)),
    ("i64", "f64", _ROUNDING),
]

CASTS: dict[Arch, dict[tuple[DType, DType], tuple[RoundMode, ...]]] = {
    arch: {
        (source, target): modes
        for sources, targets, modes in rows
        for source in sorted(dtypes_named(sources))
        for target in sorted(dtypes_named(targets))
    }
    for arch, rows in [(Arch.A2, _A2), (Arch.A5, _A2 + _CHANGED_ON_950)]
}


def cast_modes(arch: Arch, source: DType, target: DType) -> tuple[RoundMode, ...]:
    return CASTS[arch].get((source, target), ())
