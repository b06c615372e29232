"""The rules of the Ascend C API: turns a call into the form that the machine carries out.

Each distinct call is decoded once, so this is plain Python. Where the call lies in GM and what its
scalar operand is are not part of it.
"""

from collections.abc import Callable

from npuscope.machine.architecture import Kinds, Memory, Pipe
from npuscope.machine.call import Option, Span
from npuscope.machine.decode import (
    cast,
    compound,
    control,
    copies,
    cube_loads,
    elementwise,
    fixpipe,
    img2col,
    library,
    mmad,
    pieces,
    rearrange,
    reductions,
    registers,
    simt,
)
from npuscope.machine.decode.draft import Draft
from npuscope.machine.decode.masks import apply_masks
from npuscope.machine.decode.overlaps import check_overlaps
from npuscope.machine.decode.ranges import check_ranges
from npuscope.machine.frontend import Trap
from npuscope.machine.isa import Arch, Family, Op
from npuscope.machine.state import Unit
from npuscope.support.translation import tr

_DECODERS: dict[Family, Callable[[Draft], None]] = {
    Family.COPY: copies.copy,
    Family.ACCESS: copies.access,
    Family.UNARY: elementwise.arithmetic,
    Family.BINARY: elementwise.arithmetic,
    Family.WITH_SCALAR: elementwise.arithmetic,
    Family.FILL: elementwise.arithmetic,
    Family.MATH: elementwise.arithmetic,
    Family.CAST: cast.cast,
    Family.COMPARE: elementwise.compare,
    Family.SELECT: elementwise.select,
    Family.GATHER: rearrange.gather,
    Family.GATHER_MASK: rearrange.gather_mask,
    Family.SHUFFLE: rearrange.shuffle,
    Family.REARRANGE: rearrange.whole_tensor,
    Family.PARTIAL_REDUCE: reductions.partial_reduce,
    Family.REDUCE: reductions.reduce,
    Family.SIMT: simt.summary,
    Family.SYNC: control.sync,
    Family.STATE: control.state,
    Family.BUFFER: control.buffer,
    Family.FUNCTION: registers.function,
    Family.REGISTER: registers.register_only,
}
_OWN_DECODERS: dict[Op, Callable[[Draft], None]] = {
    **dict.fromkeys(pieces.PIECES, pieces.piece),
    Op.CAST_DEQUANT: compound.cast_dequant,
    Op.GATHER_BLOCKS: rearrange.gather_blocks,
    Op.ND_TO_NZ: cube_loads.to_nz,
    Op.DN_TO_NZ: cube_loads.to_nz,
    Op.LOAD_2D: cube_loads.load_2d,
    Op.LOAD_2D_V2: cube_loads.load_2d_v2,
    Op.LOAD_TRANSPOSED: cube_loads.load_transposed,
    Op.LOAD_3D: img2col.load_3d,
    Op.LOAD_SPARSE: cube_loads.load_sparse,
    Op.LOAD_SCALES: cube_loads.load_scales,
    Op.FILL_MATRIX: cube_loads.fill,
    Op.MMAD: mmad.mmad,
    Op.FIXPIPE: fixpipe.fixpipe,
}

_NOT_ON_REGISTERS = (
    *(Family.GATHER, Family.GATHER_MASK, Family.SHUFFLE, Family.PARTIAL_REDUCE),
    *(Family.MATH, Family.REARRANGE, Family.SIMT),
)


def decode(draft: Draft) -> None:
    """Fill in a draft, or raise Trap if the call cannot be carried out."""
    op = draft.op
    draft.require_dtype()
    on_registers = draft.call.span == Span.PREDICATE or op.family is Family.REGISTER
    if draft.state.in_function:
        if op is not Op.VECTOR_FUNCTION and (
            not on_registers or op.family in _NOT_ON_REGISTERS or op in _OWN_DECODERS
        ):
            raise Trap("misuse", tr("{op} cannot be called like this inside a vector function.", op=op.label))
    elif on_registers or op is Op.VECTOR_FUNCTION:
        raise Trap("misuse", tr("{op} on registers must be called inside a vector function.", op=op.label))
    if op is Op.MOVE and not draft.memory("dst") is draft.memory("src0") is Memory.UB:
        cube_loads.move(draft)
    else:
        (_OWN_DECODERS.get(op) or _DECODERS[op.family])(draft)
    form = draft.form
    if form.unit != Unit.NONE and not form.absent_from and (form.pipe == Pipe.VECTOR or op in pieces.PIECES):
        form.absent_from = Kinds.CUBE
    library.side_effects(draft)


def decode_issued(draft: Draft) -> None:
    """`decode` for a call as a kernel makes it. A saved run holds the instructions that its calls came to."""
    draft.require_dtype()
    draft.mask_after = apply_masks(draft)
    if draft.op is Op.BRCB and draft.target.arch is Arch.A5:
        draft.call.dst_block = draft.call.dst_block or 1
    decode(draft)
    if not draft.form.blocks_scalar and reductions.waits_for_result(draft):
        draft.form.options, draft.form.blocks_scalar = draft.form.options | Option.WAITS, True
    check_ranges(draft)
    check_overlaps(draft)
