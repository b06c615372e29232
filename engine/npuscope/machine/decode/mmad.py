"""Mmad: C = A × B, onto zeros, a bias or what C holds."""

from types import SimpleNamespace

from npuscope.dtypes import DType
from npuscope.machine.architecture import Kinds, Memory, Pipe
from npuscope.machine.cube import FRACTAL, SIDE, Product
from npuscope.machine.decode.draft import Draft, member
from npuscope.machine.decode.matrices import parameters, place_matrices, set_layout
from npuscope.machine.frontend import Trap
from npuscope.machine.homes import tag_of
from npuscope.machine.isa import BLOCK, Arch, Saturation, dtypes_named
from npuscope.machine.layouts import Layout
from npuscope.machine.state import Unit
from npuscope.machine.views import Trait
from npuscope.support.integers import ceil_div
from npuscope.support.translation import marked, tr

_FAMILIES = {
    (Arch.A2, Product.DENSE): "i4, i8, f16, bf16, f32",
    (Arch.A2, Product.SPARSE): "i8",
    (Arch.A5, Product.DENSE): "i8, f16, bf16, f32, hif8, e4m3 e5m2",
    (Arch.A5, Product.MX): "e4m3 e5m2, e2m1 e1m2",
}
"""A and B may be any two of one family."""
_LABELS = {Product.DENSE: "Mmad", Product.SPARSE: "MmadWithSparse", Product.MX: "MmadMx"}
_HF32_FRACTION = {Arch.A2: 11, Arch.A5: 10}
_MX_GROUP = 64
_C_ALIGNMENT = 1024


def _operand_types(draft: Draft, given: SimpleNamespace) -> tuple[DType, DType]:
    a, b = (member(DType, number, marked("dtype")) for number in (draft.call.src_dtype, given.b_dtype))
    kind = member(Product, given.kind, marked("operation"))
    families = _FAMILIES.get((draft.target.arch, kind), "").split(",")
    sums_in = DType.FLOAT32 if a.is_float else DType.INT32
    if not any({a, b} <= dtypes_named(family) for family in families) or draft.dtype is not sums_in:
        raise draft.lacks(
            tr("{op} of {a} and {b} into {dtype}", op=_LABELS[kind], a=a, b=b, dtype=draft.dtype)
        )
    return a, b


def _check_side_buffer(draft: Draft, operand: str, memory: Memory, share: int, nbytes: int) -> int:
    """Where in the local space the scales or indices of an operand start."""
    address, space = getattr(draft.call, operand), draft.target.space
    start = (address - tag_of(address)) // share
    if start + nbytes > space.sizes[memory]:
        raise draft.outside(memory, start, nbytes, False)
    return int(space.starts[memory] + start)


def mmad(draft: Draft) -> None:
    flags = dict.fromkeys(("k_aligned", "from_bias", "from_zero", "no_gemv"), 1)
    given, form, arch = (
        parameters(draft, m=12, k=12, n=12, unit_flag=2, **flags),
        draft.form,
        draft.target.arch,
    )
    a, b = _operand_types(draft, given)
    for operand, memory in (("dst", Memory.L0C), ("src0", Memory.L0A), ("src1", Memory.L0B)):
        draft.require_in(operand, memory)
    form.pipe, form.absent_from, form.src_dtype, form.read_as = Pipe.CUBE, Kinds.VECTOR, a, a
    if not min(given.m, given.k, given.n):
        return
    form.unit, form.m, form.k, form.n = Unit.MMAD, given.m, given.k, given.n
    form.unit_flag, form.reads_dst = (
        given.unit_flag * (given.unit_flag > 1),
        not (given.from_zero or given.from_bias),
    )
    form.saturate = a.is_float and draft.saturates(Saturation.FLOATS)
    form.hf32 = _HF32_FRACTION[arch] * (a is DType.FLOAT32 and given.registers[0] & 1)
    width, is_sparse = 8 * BLOCK // a.bits, given.kind == Product.SPARSE
    down, deep, across = ceil_div(given.m, SIDE), ceil_div(given.k, width), ceil_div(given.n, SIDE)

    form.rounds = down * SIDE
    if given.m == 1 and not is_sparse and not (given.no_gemv and arch is Arch.A5):
        form.rounds, left = 1, Layout.plain(0)
    elif arch is Arch.A5:
        left = Layout.fractals(a.bits, 1, down)
    else:
        left = Layout.fractals(
            a.bits, ceil_div(given.k, SIDE) * 2 if given.k_aligned and a is DType.FLOAT32 else deep, 1
        )
    set_layout(draft, "from", place_matrices(draft, "src0", left, (1, form.rounds, deep * width), a))
    b_deep = ceil_div(deep, 2) if is_sparse else deep
    right = Layout.fractals(b.bits, 1, across)
    set_layout(draft, "to", place_matrices(draft, "src1", right, (1, across * SIDE, b_deep * width), b))
    draft.place("dst", down * across * SIDE * SIDE * 4, _C_ALIGNMENT)
    if given.from_bias and not given.from_zero:
        draft.require_in("src2", Memory.BIAS)
        draft.place("src2", across * SIDE * 4, 64, traits=Trait.UNBOUNDED)

    if is_sparse:
        form.right_pad = _check_side_buffer(
            draft, "src1", Memory.SPARSE_INDICES, 4, b_deep * across * FRACTAL // 4
        )
    elif given.kind == Product.MX:
        if given.k % _MX_GROUP:
            raise Trap(
                "misuse",
                tr("MmadMx takes a k that is a multiple of {group}, not {k}.", group=_MX_GROUP, k=given.k),
            )
        nbytes = given.k // _MX_GROUP * BLOCK
        form.left_pad = _check_side_buffer(draft, "src0", Memory.SCALES_A, 16, down * nbytes)
        form.right_pad = _check_side_buffer(draft, "src1", Memory.SCALES_B, 16, across * nbytes)
