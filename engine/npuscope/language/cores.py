"""How cores wait for one another, written in the kernel language as Huawei's are in C++."""

from npuscope.language.composites import flag_pair
from npuscope.language.copies import data_copy
from npuscope.language.datatypes import int32
from npuscope.language.elementwise import duplicate
from npuscope.language.enums import HardEvent, PipeID
from npuscope.language.intrinsic import instruction
from npuscope.language.scalars import get_block_idx, get_block_num
from npuscope.language.special import special_register
from npuscope.language.sync import pipe_barrier
from npuscope.language.tensors import BaseTensor, GlobalTensor, LocalTensor
from npuscope.machine.isa import Op
from npuscope.support.translation import tr

_WORDS = 8
"""32-bit elements in a block."""
_FLAGS = 16


@instruction(Op.SYNC_ALL)
def _sync_all() -> None: ...


def sync_all(
    gm_workspace: GlobalTensor | None = None,
    ub_workspace: LocalTensor | None = None,
    used_cores: int = 0,
    is_aiv_only: bool = True,
) -> None:
    """Drain every pipe, then wait until every core of the launch has done so.

    With workspaces, of 32 bytes a core, the first `used_cores` cores meet by polling. GM's must start zeroed.
    Where all take part, one hardware meeting stands for the polling.
    """
    assert is_aiv_only, tr("Without is_aiv_only, sync_all waits for Cube cores, which a vector kernel lacks.")
    if gm_workspace is None or ub_workspace is None:
        _sync_all()
        return
    shared, seen = gm_workspace.reinterpret_cast(int32), ub_workspace.reinterpret_cast(int32)
    core, everyone = get_block_idx(), used_cores == 0 or used_cores == get_block_num()
    assert used_cores <= get_block_num(), tr("This sync_all waits for more used_cores than the launch has.")
    if everyone:
        _sync_all()
    arrivals = _exchange(seen, shared, seen, core) + 1
    seen.set_value(_WORDS * core, arrivals)
    _exchange(shared, seen, seen, core)
    for other in range(0 if everyone else used_cores):
        while _exchange(seen, shared, seen, other) < arrivals:
            pass


def _exchange(dst: BaseTensor, src: BaseTensor, seen: LocalTensor, core: int) -> int:
    """Copy a core's block between the workspaces, and return its count of arrivals."""
    pipe_barrier(PipeID.PIPE_ALL)
    data_copy(dst[_WORDS * core :], src[_WORDS * core :], _WORDS)
    pipe_barrier(PipeID.PIPE_ALL)
    arrivals: int = seen.get_value(_WORDS * core)
    return arrivals


def cross_core_set_flag(flag_id: int, mode_id: int, pipe: PipeID) -> None:
    """In mode 0 the core waits here for all the others, where the chip lets it go on to its wait."""
    assert mode_id <= 1, tr(
        "Cross-core flags of the modes 2 and 4 are for a Cube core, and npuscope runs only vector kernels."
    )
    if mode_id == 0:
        _sync_all()
    special_register("cross-core flags", _FLAGS)[flag_id % _FLAGS] += 1


def cross_core_wait_flag(flag_id: int, mode_id: int, pipe: PipeID) -> None:
    counts = special_register("cross-core flags", _FLAGS)
    assert counts[flag_id % _FLAGS] > 0, tr(
        "CrossCoreWaitFlag waits for a flag that this core has not set. If a Cube core sets it: npuscope "
        "runs only vector kernels."
    )
    counts[flag_id % _FLAGS] -= 1


def ib_set(
    gm_workspace: GlobalTensor,
    ub_workspace: LocalTensor,
    block_idx: int,
    event_id: int,
    is_aiv_only: bool = True,
) -> None:
    """Raise a core's event in GM, once the last wait for it has ended."""
    _pass_turn(gm_workspace, ub_workspace, block_idx, event_id, is_aiv_only, 0)


def ib_wait(
    gm_workspace: GlobalTensor,
    ub_workspace: LocalTensor,
    block_idx: int,
    event_id: int,
    is_aiv_only: bool = True,
) -> None:
    """Poll until that core's event is up, then clear it."""
    _pass_turn(gm_workspace, ub_workspace, block_idx, event_id, is_aiv_only, 1)


def _pass_turn(
    gm: GlobalTensor, ub: LocalTensor, core: int, event: int, is_aiv_only: bool, awaited: int
) -> None:
    own = gm[_WORDS * (get_block_num() * (1 if is_aiv_only else 2) * event + core) :]
    pipe_barrier(PipeID.PIPE_ALL)
    while True:
        data_copy(ub, own, _WORDS)
        flag_pair(HardEvent.MTE2_S)
        if ub.get_value(0) == awaited:
            break
    ub.set_value(0, 1 - awaited)
    flag_pair(HardEvent.S_MTE3)
    data_copy(own, ub, _WORDS)
    pipe_barrier(PipeID.PIPE_ALL)


def wait_pre_block(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """Cores take turns in order. GM has a zeroed block for each, and UB those and then the round, from 1."""
    cores, agreeing = get_block_num(), 0
    pipe_barrier(PipeID.PIPE_ALL)
    while agreeing < cores:
        data_copy(ub_workspace, gm_workspace, _WORDS * cores)
        flag_pair(HardEvent.MTE2_S)
        round_, agreeing = ub_workspace.get_value(_WORDS * cores), 0
        while agreeing < cores:
            if ub_workspace.get_value(_WORDS * agreeing) != (round_ if agreeing < get_block_idx() else 0):
                break
            agreeing += 1
        flag_pair(HardEvent.S_MTE2)
    pipe_barrier(PipeID.PIPE_ALL)


def notify_next_block(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """End the turn that `wait_pre_block` began. The last core clears all blocks."""
    lanes, own = _WORDS * get_block_num(), _WORDS * get_block_idx()
    pipe_barrier(PipeID.PIPE_ALL)
    round_, is_last = ub_workspace.get_value(lanes), own + _WORDS == lanes
    first, count = 0 if is_last else own, lanes if is_last else _WORDS
    flag_pair(HardEvent.S_V)
    duplicate(ub_workspace[first:], 0 if is_last else round_, count)
    flag_pair(HardEvent.V_MTE3)
    data_copy(gm_workspace[first:], ub_workspace[first:], count)
    ub_workspace.set_value(lanes, round_ + 1)
    pipe_barrier(PipeID.PIPE_ALL)
