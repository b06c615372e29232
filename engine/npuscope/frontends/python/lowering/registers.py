"""The 950's registers. Each is an Object whose `address` is its number."""

from typing import Any

from npuscope import language as asc
from npuscope.frontends.python.builder import Builder
from npuscope.frontends.python.lowering.calls import issue
from npuscope.frontends.python.lowering.dispatch import lowers
from npuscope.frontends.python.values import Foreign, Number, Object, Refusal
from npuscope.frontends.words import tr_later
from npuscope.language import reg
from npuscope.machine.isa import REGISTERS, MaskPattern, Op
from npuscope.support.translation import tr

VECTOR_SCOPE = Foreign(tr_later("asc.reg.vector_function() outside a `with`"))

_ORDERED = {
    (reg.MemType.VEC_STORE, reg.MemType.VEC_LOAD): 1,
    (reg.MemType.VEC_LOAD, reg.MemType.VEC_STORE): 2,
    (reg.MemType.VEC_STORE, reg.MemType.VEC_STORE): 4,
    (reg.MemType.VEC_ALL, reg.MemType.VEC_ALL): 7,
}
"""A barrier's mode has a bit for each pair of accesses that it orders."""


def _new(b: Builder, kind: type, **members: Any) -> Object:
    if b.vector_registers == REGISTERS:
        raise Refusal(
            tr("A vector function declares at most {registers} registers. Reuse some.", registers=REGISTERS)
        )
    b.vector_registers += 1
    return Object(kind, members | {"address": b.vector_registers - 1})


@lowers(reg.create_mask)
def _create_mask(b: Builder, dtype: asc.DataType, pattern: MaskPattern) -> Object:
    mask = _new(b, reg.MaskReg)
    issue(b, Op.CREATE_MASK, dtype=dtype.element, dst=mask.members["address"], mode=pattern)
    return mask


@lowers(reg.update_mask)
def _update_mask(b: Builder, dtype: asc.DataType, count: Number) -> tuple[Object, Number]:
    mask = _new(b, reg.MaskReg)
    return mask, issue(b, Op.UPDATE_MASK, dtype=dtype.element, dst=mask.members["address"], value=count)[0]


@lowers(reg.local_mem_bar)
def _local_mem_bar(b: Builder, src: reg.MemType, dst: reg.MemType) -> None:
    if (src, dst) not in _ORDERED:
        raise Refusal(
            tr("No barrier orders {src} before {dst}. Use VEC_ALL for both.", src=src.name, dst=dst.name)
        )
    issue(b, Op.LOCAL_MEM_BAR, mode=_ORDERED[src, dst])


lowers(reg.vector_function)(lambda b: VECTOR_SCOPE)
lowers(reg.RegTensor)(lambda b, dtype: _new(b, reg.RegTensor, dtype=dtype))
lowers(reg.MaskReg)(lambda b: _new(b, reg.MaskReg))
lowers(reg.UnalignReg)(lambda b: _new(b, reg.UnalignReg))
