"""A core's side of the flags between cores. `machine/signals.py` passes them on."""

from typing import Any

import numpy as np

from npuscope.machine.architecture import Pipe
from npuscope.machine.cube import CrossMode
from npuscope.machine.frontend import Status
from npuscope.machine.isa import Arch, Op
from npuscope.machine.state import CORE, ENTRY, SIGNALS
from npuscope.machine.units.issue import issue
from npuscope.machine.units.lookup import find_entry
from npuscope.support.jit import routine, view

_DRAIN, _END = (Op.PIPE_BARRIER, Pipe.ALL, 0, 0), (0, 0, 0, 0)
_KIND, _BLOCK = CrossMode.ALL_OF_A_KIND, CrossMode.BLOCK


def _set(mode: CrossMode, flag: int, pipe: Pipe) -> tuple[int, ...]:
    return Op.CROSS_SET, mode, flag, pipe


def _wait(mode: CrossMode, flag: int) -> tuple[int, ...]:
    return Op.CROSS_WAIT, mode, flag, Pipe.SCALAR


_SYNC_ALL = np.array(
    [
        [_DRAIN, _set(_KIND, 14, Pipe.MTE3), _wait(_KIND, 14), _END, _END, _END],
        [_DRAIN, _set(_BLOCK, 12, Pipe.MTE3), _wait(_BLOCK, 13), _END, _END, _END],
        [
            _DRAIN,
            _wait(_BLOCK, 12),
            _set(_KIND, 11, Pipe.FIX),
            _wait(_KIND, 11),
            _set(_BLOCK, 13, Pipe.MTE3),
            _END,
        ],
    ],
    np.int64,
)
"""Huawei's flags: for cores of one kind, and for a vector core and a Cube core among all."""


@routine(CORE, ENTRY, int)
def cross_flag(core: Any, entry: Any, caller: int) -> int:
    form = entry.form
    if form.op == Op.CROSS_WAIT and not core.granted:
        core.awaited_mode, core.awaited_flag, core.awaiting_pipe = form.mode, form.flag, form.pipe
        return Status.WAIT.value
    if core.signal_count == SIGNALS:
        return Status.PAUSE.value
    status = issue(core, entry, 0, caller)
    if status == Status.OK:
        core.granted = core.rereads = 0
        if form.op == Op.CROSS_SET:
            signal = core.signals[core.signal_count]
            signal.mode, signal.flag, signal.row = form.mode, form.flag, core.rows_before + core.row_count - 1
            core.signal_count += 1
    return status


@routine(CORE)
def sync_mixed(core: Any) -> int:
    """SyncAll where blocks have both kinds of core."""
    call, way = core.flag_call, 1 + core.is_cube if core.call.mode else 0
    if way == 0 and core.is_cube and core.arch == Arch.A5:
        return Status.OK.value
    while _SYNC_ALL[way, core.piece, 0]:
        call.site, call.op, call.mode = (
            core.call.site,
            _SYNC_ALL[way, core.piece, 0],
            _SYNC_ALL[way, core.piece, 1],
        )
        call.count, call.repeats = _SYNC_ALL[way, core.piece, 2], _SYNC_ALL[way, core.piece, 3]
        found, call.repeats = find_entry(core, call), 0
        if not found:
            return Status.DECODE.value
        status = cross_flag(core, view(found, 1, ENTRY)[0], Op.SYNC_ALL.value)
        if status != Status.OK:
            return status
        core.piece += 1
    core.piece = 0
    return Status.OK.value
