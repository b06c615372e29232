"""How cores wait for one another, written in the kernel language as Huawei's are in C++."""

from npuscope.language.composites import flag_pair
from npuscope.language.copies import data_copy
from npuscope.language.datatypes import int32
from npuscope.language.elementwise import duplicate
from npuscope.language.enums import HardEvent, PipeID
from npuscope.language.intrinsic import instruction
from npuscope.language.scalars import get_block_idx, get_block_num, get_task_ratio
from npuscope.language.special import has_cube_core, is_cube_core
from npuscope.language.sync import pipe_barrier
from npuscope.language.tensors import BaseTensor, GlobalTensor, LocalTensor
from npuscope.machine.isa import Op
from npuscope.support.translation import tr

_WORDS = 8
"""32-bit elements in a block."""


@instruction(Op.SYNC_ALL)
def _sync_all(mode: int) -> None: ...


def sync_all(
    gm_workspace: GlobalTensor | None = None,
    ub_workspace: LocalTensor | None = None,
    used_cores: int = 0,
    is_aiv_only: bool = True,
) -> None:
    """Drain every pipe, then wait until all vector cores have done so; without `is_aiv_only`, all cores.

    With workspaces, of 32 bytes a core, the first `used_cores` vector cores meet by polling. GM's must start
    zeroed. Where all of a vector kernel's take part, one hardware meeting stands for the polling.
    """
    assert is_aiv_only or has_cube_core(), tr(
        "Without is_aiv_only, sync_all waits for Cube cores, which a vector kernel lacks."
    )
    if gm_workspace is None or ub_workspace is None:
        _sync_all(0 if is_aiv_only else 1)
        return
    if is_cube_core():
        return
    shared, seen = gm_workspace.reinterpret_cast(int32), ub_workspace.reinterpret_cast(int32)
    # With is_aiv_only, Huawei's counts blocks and not cores.
    core = get_block_idx() // (get_task_ratio() if is_aiv_only else 1)
    cores = get_block_num() * (1 if is_aiv_only else get_task_ratio())
    assert used_cores <= cores, tr("This sync_all waits for more used_cores than the launch has.")
    polled = cores if used_cores == 0 else used_cores
    if get_task_ratio() == 1 and polled == cores:
        _sync_all(0)
        polled = 0
    arrivals = _exchange(seen, shared, seen, core) + 1
    seen.set_value(_WORDS * core, arrivals)
    _exchange(shared, seen, seen, core)
    for other in range(polled):
        while _exchange(seen, shared, seen, other) < arrivals:
            pass


def _exchange(dst: BaseTensor, src: BaseTensor, seen: LocalTensor, core: int) -> int:
    """Copy a core's block between the workspaces, and return its count of arrivals."""
    pipe_barrier(PipeID.PIPE_ALL)
    data_copy(dst[_WORDS * core :], src[_WORDS * core :], _WORDS)
    pipe_barrier(PipeID.PIPE_ALL)
    arrivals: int = seen.get_value(_WORDS * core)
    return arrivals


@instruction(Op.CROSS_SET)
def cross_core_set_flag(flag_id: int, mode_id: int, pipe: PipeID) -> None:
    """Signal other cores once `pipe` has finished its earlier work.

    Mode 0 is among all cores of a kind, 1 between a block's two vector cores, 2 between those two and its
    Cube core, and on the 950 mode 4 between one of them and the Cube core.
    """


@instruction(Op.CROSS_WAIT)
def cross_core_wait_flag(flag_id: int, mode_id: int, pipe: PipeID) -> None:
    """Wait until all the cores that the mode names have set the flag. The 910B stops every pipe's issue."""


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
    if is_cube_core():
        return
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
    if is_cube_core():
        return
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
    if is_cube_core():
        return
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
