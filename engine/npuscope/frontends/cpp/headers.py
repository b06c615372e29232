"""The headers that follow from the machine's tables, and the flags that put all of ours in reach."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import cache
from pathlib import Path

from npuscope.dtypes import DType
from npuscope.frontends.cpp import toolchain
from npuscope.frontends.cpp.fields import FIELDS
from npuscope.frontends.cpp.sides import VECTOR_SIDE, Side
from npuscope.frontends.cpp.types import GRAPH_NUMBERS
from npuscope.machine import call, cube, isa, small_floats
from npuscope.machine.architecture import EVENTS, MEMORY_AT, Memory, Pipe, event_name
from npuscope.machine.cube import Quant
from npuscope.machine.decode.compound import FIRST_STEP
from npuscope.machine.frontend import Status
from npuscope.machine.isa import Arch, Family, Op
from npuscope.machine.spaces import MEMORY_SHIFT
from npuscope.machine.state import CORE, REGISTER_FILE
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

INCLUDE = Path(__file__).parent / "include"
WORDS = INCLUDE / "npuscope" / "words.h"

LINE_SLOTS, LINE_SLOT_WORDS = 63, 8
"""Cores leave their last line in a shared page, a cache line each. Its first word names the newest slot."""

_OTHER_GRAPH_NUMBERS = {
    "DT_COMPLEX64": 16,
    "DT_COMPLEX128": 17,
    "DT_UINT1": 30,
    "DT_COMPLEX32": 33,
}
"""Types that npuscope lacks. Left undefined, each would equal DT_FLOAT in an `#if`."""
_FAMILIES = (Family.UNARY, Family.BINARY, Family.WITH_SCALAR, Family.FILL, Family.MATH)
_WRITTEN_BY_HAND = (
    *(Op.COPY, Op.AXPY, Op.MUL_ADD_DST, Op.XOR, Op.TRUNCATE, Op.PRELU, Op.SHIFT_LEFT_BY, Op.SHIFT_RIGHT_BY),
    *(Op.SUBS, Op.DIVS, Op.ANDS, Op.ORS, Op.PAD_PIECE, *FIRST_STEP, *isa.MATH_OF_TWO),
)

_ROUND_MODES_OF_SIMT = {"CAST_EVEN": isa.RoundMode.CAST_RINT, "CAST_ZERO": isa.RoundMode.CAST_TRUNC}

_NEEDING_NOTHING = re.compile(
    r"((adv_api|basic_api|micro_api|simt_api|lib|kernel_tiling|std|utils)(/\w+)+|kernel_(\w+_intf|\w*(type|util|tensor|tpipe|log|common|macro|event|stack_buffer)s?)"
    r"|ascendc/host_api/tiling/template_argument|op_kernel/(platform|math)_util|register/(tilingdata_base|op_\w+_registry)"
    r"|graph/c_types|(torch|torch_npu|pybind11|ATen|c10)(/\w+)+)\.h"
)
"""Headers whose contents, as far as we have them, are all in kernel_operator.h; and those of
PyTorch, which only host code that we leave out would need."""


def _enum(name: str, members: Iterable[tuple[str, int]], scoped: bool = True) -> str:
    listed = ", ".join(f"{member} = {int(number)}" for member, number in members)
    return f"enum {'class ' if scoped else ''}{name} : int {{ {listed} }};"


def _cube_lines() -> list[str]:
    """Those that follow `Call`."""

    def any_of(modes: Iterable[Quant]) -> str:
        return " || ".join(f"mode == QuantMode_t::{each.name}" for each in modes)

    by_column = [each for each in Quant if each.name.startswith("V")]
    scaled = [Quant[each.name[1:]] for each in by_column]
    arguments = ", ".join(f"&Call::{name}" for name in cube.ARGUMENTS)
    memories = ", ".join(f"Memory::{MEMORY_AT[each].name}" for each in isa.Position)
    names = ", ".join(f'"{Memory(number).name}"' for number in range(len(Memory)))
    return [
        f"constexpr int64_t Call::* CUBE_ARGUMENTS[] = {{{arguments}}};",
        f"constexpr Memory MEMORY_AT[] = {{{memories}}};",
        f"constexpr const char* MEMORY_NAMES[] = {{{names}}};",
        f"constexpr bool scales_by_column(QuantMode_t mode) {{ return {any_of(by_column)}; }}",
        f"constexpr bool has_one_scale(QuantMode_t mode) {{ return {any_of(scaled)}; }}",
    ]


def _enum_of(kind: type[IntEnum], name: str = "", /, **more: int) -> str:
    return _enum(name or kind.__name__, (dict(kind.__members__) | more).items())


def _each(name: str, ops: Iterable[Op]) -> str:
    listed = " ".join(f"X({op.label}, {op.name})" for op in ops if op not in _WRITTEN_BY_HAND)
    return f"#define NPUSCOPE_{name}(X) {listed}"


@cache
def machine_header() -> str:
    codes = "".join(f"source == {a} && target == {b} ? {code} : " for code, (a, b) in EVENTS.items())
    constants = {name: getattr(isa, name) for name in ("BLOCK", "REPEAT", "PAIR", "REGISTERS")}
    constants |= {f"CORE_{name.upper()}": field[1] for name, field in (CORE.fields or {}).items()}
    constants |= {"TENSOR_SHIFT": call.TENSOR_SHIFT, "REGISTER_FILE": REGISTER_FILE}
    constants |= {"NO_MASK": call.NO_MASK, "LINE_SLOTS": LINE_SLOTS, "LINE_SLOT_WORDS": LINE_SLOT_WORDS}
    constants |= {"MEMORY_SHIFT": MEMORY_SHIFT, "MEMORIES": len(Memory)}
    events = [(event_name(*pipes), code) for code, pipes in EVENTS.items()]
    dtype_names = ", ".join(f'"{dtype}"' for dtype in DType)
    small = ", ".join(map(str, small_floats.VALUES.astype("f4").view("u4").flat))
    enums: tuple[type[IntEnum], ...] = (Op, DType, Status, call.Span, call.Option)
    enums += (isa.Atomic, isa.Position, isa.Operands, isa.Saturation, Memory, cube.CubeRegister, cube.Product)
    lines = [
        "// Generated by headers.py.",
        "#pragma once",
        "#include <stddef.h>",
        "#include <stdint.h>",
        _enum("QuantMode_t", Quant.__members__.items(), scoped=False),
        "namespace npuscope {",
        *(_enum_of(kind) for kind in enums),
        _enum("Field", ((name, number) for number, name in enumerate(FIELDS))),
        *(f"constexpr int64_t {name} = {number};" for name, number in constants.items()),
        f"constexpr const char* DTYPE_NAMES[] = {{{dtype_names}}};",
        f"constexpr uint32_t SMALL_FLOATS[][256] = {{{small}}};",
        f"constexpr size_t DTYPE_BYTES[] = {{{', '.join(str(dtype.size) for dtype in DType)}}};",
        f"constexpr int event(int source, int target) {{ return {codes}-1; }}",
        f"struct Call {{ int64_t {', '.join(call.CALL.names or ())}; }};",
        *_cube_lines(),
        "}",
        _enum("pipe_t", [(f"PIPE_{pipe.word}", pipe) for pipe in Pipe], False),
        "namespace AscendC {",
        _enum("HardEvent", [*events, ("MAX", 255)]),
        _enum_of(isa.RoundMode, UNKNOWN=-1, **_ROUND_MODES_OF_SIMT),
        _enum_of(isa.CompareMode, "CMPMODE"),
        _enum_of(isa.SelectMode, "SELMODE"),
        _enum_of(isa.ReduceOrder),
        _enum_of(isa.MaskMode),
        f"namespace Reg {{ {_enum_of(isa.MaskPattern)} }}",
        "}",
        *(
            f"#define {prefix}{name} {number}"
            for name, number in (GRAPH_NUMBERS | _OTHER_GRAPH_NUMBERS).items()
            for prefix in ("", "C_")
        ),
        *(_each(family.name, (op for op in Op if op.family is family)) for family in _FAMILIES),
    ]
    return "\n".join(lines) + "\n"


def _generated_folder() -> Path:
    def make(folder: Path) -> None:
        (folder / "npuscope").mkdir(parents=True)
        (folder / "npuscope" / "machine.h").write_text(machine_header(), "utf-8")

    return toolchain.cached(machine_header(), "-include", make)


def add_stand_in(name: str) -> bool:
    """Make an empty header, if `name` is a part of the API that needs no more. Says whether it did."""
    path = _generated_folder() / name
    if not _NEEDING_NOTHING.fullmatch(name):
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    return True


def flags(arch: Arch, side: Side = VECTOR_SIDE) -> list[str]:
    return ["-isystem", str(INCLUDE), "-isystem", str(_generated_folder()), *side.flags(arch)]


def runtime_library() -> Path:
    source = Path(__file__).with_name("runtime.cpp")

    def make(path: Path) -> None:
        done = toolchain.run_compiler([*flags(Arch.A2), "-O2", "-fPIC", "-shared", source, "-o", path])
        if done.returncode:
            raise InputError(
                tr(
                    "{compiler} cannot build npuscope's runtime. It takes g++ 11 or clang 14 or later, "
                    "on Linux.\n{stderr}",
                    compiler=toolchain.compiler()[0],
                    stderr=done.stderr[:2000],
                )
            )

    paths = (
        source,
        *(INCLUDE / "npuscope" / name for name in ("runtime.h", "threads.h")),
        WORDS,
        *sorted(source.parent.glob("*.h")),
    )
    texts = [path.read_text("utf-8") for path in paths]
    return toolchain.cached("".join([*texts, machine_header()]), ".so", make)
