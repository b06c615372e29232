"""The core's special registers and caches, in the kernel language."""

from npuscope.language.composites import flag_pair
from npuscope.language.copies import set_atomic_none
from npuscope.language.datatypes import uint8
from npuscope.language.enums import AtomicDtype, AtomicOp, HardEvent, MemDsbT, PipeID
from npuscope.language.intrinsic import instruction
from npuscope.language.modes import reset_mask, set_deq_scale, set_mask_norm
from npuscope.language.special import is_on_950, reset_load_registers, special_register
from npuscope.language.sync import pipe_barrier
from npuscope.language.tensors import GlobalTensor, LocalTensor
from npuscope.machine.call import Span
from npuscope.machine.isa import Op


def init_soc_state() -> None:
    """Reset the mask and the atomic mode, as making a TPipe does."""
    set_atomic_none()
    set_mask_norm()
    reset_mask()
    reset_load_registers()
    if is_on_950():
        set_deq_scale(1.0)


@instruction(Op.GET_CMP_MASK, span=Span.BURSTS)
def _get_cmp_mask(dst: LocalTensor) -> None: ...


@instruction(Op.SET_CMP_MASK, span=Span.BURSTS)
def _set_cmp_mask(src: LocalTensor) -> None: ...


def _drain_on_950() -> None:
    """It keeps the compare mask in scalar variables."""
    if is_on_950():
        pipe_barrier(PipeID.PIPE_ALL)


def get_cmp_mask(dst: LocalTensor) -> None:
    """Store the 16 bytes that a `compare` without a destination left."""
    _drain_on_950()
    _get_cmp_mask(dst.reinterpret_cast(uint8))
    _drain_on_950()


def set_cmp_mask(src: LocalTensor) -> None:
    """Load the 16 bytes that a `select` without a mask reads."""
    _drain_on_950()
    _set_cmp_mask(src.reinterpret_cast(uint8))
    _drain_on_950()


def set_store_atomic_config(atomic_type: AtomicDtype, atomic_op: AtomicOp) -> None:
    """For scalar stores that no call of the API makes."""
    special_register("store atomic type")[0] = atomic_type.value


def get_store_atomic_config() -> tuple[int, int]:
    return special_register("store atomic type")[0], AtomicOp.ATOMIC_SUM.value


def data_sync_barrier(arg0: MemDsbT) -> None:
    """With ALL or UB, the other pipes wait for the scalar unit's stores to the UB."""
    if arg0 in (MemDsbT.ALL, MemDsbT.UB):
        flag_pair(HardEvent.S_V)
        flag_pair(HardEvent.S_MTE2)
        flag_pair(HardEvent.S_MTE3)


def data_cache_preload(src: GlobalTensor, cache_offset: int) -> None:
    """It fetches sooner, and changes no value."""


def icache_preload(pre_fetch_len: int) -> None:
    """It fetches sooner, and changes no value."""


def get_icache_preload_status() -> int:
    """No preload is ever under way."""
    return 0


def metrics_prof_start() -> None:
    """It speaks to Huawei's profiler."""


def metrics_prof_stop() -> None:
    """It speaks to Huawei's profiler."""
