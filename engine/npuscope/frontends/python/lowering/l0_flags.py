"""On a Cube core, a TPipe sets three flags that say that L0A, L0B and the bias table start free.

Huawei's Matmul library counts on them, and every other kernel has three event ids fewer.
"""

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.frontends.python.builder import Builder
from npuscope.frontends.python.bytecode import Code
from npuscope.frontends.python.lowering.calls import issue, only_if
from npuscope.frontends.python.lowering.special import special_register
from npuscope.frontends.python.values import Scalar
from npuscope.machine.isa import Op

_FLAGS, _EVENT, _HELD = 3, asc.HardEvent.M_MTE1, "holds the L0 flags"


def _switch(b: Builder, holds: bool) -> Scalar:
    """Note whether the core holds them, and return whether that is a change."""
    register = special_register(b, _HELD)
    changes = b.unseen(Code.NOT_EQUAL, b.unseen(Code.LOAD, 0, register, 1), int(holds))
    b.emit(Code.STORE, b.constant(int(holds)), 0, register, 1)
    return Scalar(changes.register, DType.BOOL)


def take_l0_flags(b: Builder, ids_are_free: bool = False) -> None:
    """After a reset the ids are free, though their flags may still be up."""
    if not b.on_cube:
        return
    is_first = _switch(b, True)
    with only_if(b, ids_are_free or is_first):
        for _ in range(_FLAGS):
            issue(b, Op.ALLOC_EVENT, mode=_EVENT)
    with only_if(b, is_first):
        for flag in range(_FLAGS):
            issue(b, Op.SET_FLAG, mode=_EVENT, count=flag)


def give_back_l0_flags(b: Builder) -> None:
    if b.on_cube and _HELD in b.special_registers:
        with only_if(b, _switch(b, False)):
            for flag in range(_FLAGS):
                issue(b, Op.WAIT_FLAG, mode=_EVENT, count=flag)
