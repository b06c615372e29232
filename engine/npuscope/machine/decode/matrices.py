"""What the Cube's instructions share: their parameters, their routes, and the placing of matrices."""

from collections.abc import Collection
from types import SimpleNamespace

from npuscope.dtypes import DType
from npuscope.machine.architecture import CUBE_CORE, Kinds, Memory, carrier
from npuscope.machine.call import Option
from npuscope.machine.cube import ARGUMENTS, FRACTAL, PARAMETERS, REGISTER_WORDS
from npuscope.machine.decode.copies import make_atomic
from npuscope.machine.decode.draft import Draft
from npuscope.machine.frontend import Trap
from npuscope.machine.homes import memory_of, tag_of
from npuscope.machine.isa import BLOCK
from npuscope.machine.layouts import LAYOUT_FIELDS, Layout
from npuscope.machine.state import Unit
from npuscope.machine.views import Trait
from npuscope.support.integers import ceil_div
from npuscope.support.translation import tr

Shape = tuple[int, int, int]
"""Matrices, rows and columns."""

_ALIGNMENTS = {Memory.L0A: FRACTAL, Memory.L0B: FRACTAL, Memory.L0C: 64, Memory.BIAS: 64, Memory.FIXPIPE: 128}
_MOST_ELEMENTS = 1 << 24


def parameters(draft: Draft, **widths: int) -> SimpleNamespace:
    """As they arrive in the chip's fields, which have 16 bits unless `widths` says otherwise.

    One with a negative width is signed. `registers` and `piece` are what the machine has added.
    """
    given = SimpleNamespace(piece=draft.call.right_pad)
    given.registers = [getattr(draft.call, name) for name in REGISTER_WORDS]
    for name, field in zip(PARAMETERS[draft.op], ARGUMENTS, strict=False):
        if (bits := widths.get(name, 16)) < 0:
            half = 1 << (-bits - 1)
            setattr(draft.call, field, (getattr(draft.call, field) + half) % (2 * half) - half)
        else:
            setattr(draft.call, field, draft.wrapped(field, bits, name))
        setattr(given, name, getattr(draft.call, field))
    draft.keep_call()
    if draft.has(Option.CONTINUED) != (given.piece > 0):
        draft.form.options ^= Option.CONTINUED
    return given


def take_route(
    draft: Draft, sources: Collection[Memory], targets: Collection[Memory]
) -> tuple[Memory, Memory]:
    """Put a copy on its pipe, and return its ends."""
    ends = source, target = draft.memory("src0"), draft.memory("dst")
    kind = carrier(draft.target.arch, *ends) if source in sources and target in targets else None
    if kind is None:
        what = tr(
            "{op} from {source} to {target}",
            op=draft.op.label,
            source=tr(source.title),
            target=tr(target.title),
        )
        raise draft.lacks(what)
    draft.form.pipe = kind.routes[ends]
    draft.form.absent_from = Kinds.VECTOR if kind.name == CUBE_CORE.name else Kinds.CUBE
    # Only the block's Cube core has an L1.
    draft.form.peer = int(source is Memory.UB)
    return ends


def place_matrices(
    draft: Draft, operand: str, layout: Layout, shape: Shape, dtype: DType, start: int | None = None
) -> Layout:
    """Give an operand its view, and return its layout as seen from the start of that."""
    form, cover = draft.form, layout.cover(*shape)
    first, pitch = cover.first * dtype.bits // 8, cover.pitch * dtype.bits // 8
    length = ceil_div(cover.length * dtype.bits, 8)
    nbytes = (cover.rounds - 1) * pitch + length
    view = {"dtype": dtype, "rounds": cover.rounds, "pitch": pitch, "length": length}
    if draft.memory(operand) is Memory.GM:
        stores = operand == "dst"
        form.gm_offset, form.gm_high, form.gm_bytes = first, nbytes, cover.rounds * length
        form.bursts, form.burst_bytes, form.gm_pitch, form.writes_gm = cover.rounds, length, pitch, stores
        if stores:
            make_atomic(draft)
        draft.describe("address", Memory.GM, 0, nbytes, traits=Trait.BURSTS | Trait.WRITES * stores, **view)  # type: ignore[arg-type]
    else:
        start = getattr(draft.call, operand) if start is None else start
        memory, byte = memory_of(start), start - tag_of(start) + first
        if not 0 <= byte <= draft.target.space.sizes[memory]:
            raise draft.outside(memory, byte, nbytes, operand == "dst")
        alignment = _ALIGNMENTS.get(memory, BLOCK)
        is_abroad = operand == "dst" and form.peer
        traits = (Trait.PEER | Trait.UNBOUNDED) if is_abroad else 0
        draft.place(operand, nbytes, alignment, start + first, traits=traits, **view)
    return layout._replace(start=layout.start - cover.first)


def set_layout(draft: Draft, side: str, layout: Layout) -> None:
    for name, number in zip(LAYOUT_FIELDS, layout.fields(), strict=True):
        setattr(draft.form, f"{side}_{name}", number)


def set_shape(draft: Draft, shape: Shape, unit: Unit) -> bool:
    """Returns whether there is anything to do: to the chip, a size of zero makes no instruction."""
    form = draft.form
    if min(shape) <= 0:
        return False
    if shape[0] * shape[1] * shape[2] > _MOST_ELEMENTS:
        message = tr(
            "{op} moves more than its memories hold. Check its sizes and strides.", op=draft.op.label
        )
        raise Trap("out-of-bounds", message)
    form.unit, (form.matrices, form.m, form.n) = unit, shape
    return True


def reshape(draft: Draft, shape: Shape, source: Layout, target: Layout, dtype: DType | None = None) -> None:
    """Make the instruction a copy of elements from one layout to the other."""
    dtype = draft.dtype if dtype is None else dtype
    if set_shape(draft, shape, Unit.RESHAPE):
        draft.form.element_bits = dtype.bits
        set_layout(draft, "from", place_matrices(draft, "src0", source, shape, dtype))
        set_layout(draft, "to", place_matrices(draft, "dst", target, shape, dtype))
