"""TQue, event ids and mutexes. A queue call becomes the SetFlag or WaitFlag that it stands for.

Issuing that flag may need the driver first, so each call changes no state until its flag is out.
"""

from typing import Any

import numpy as np

from npuscope.machine.architecture import PIPE_SLOTS, Pipe, event
from npuscope.machine.frontend import Status
from npuscope.machine.homes import byte_of, home_of, tag_of
from npuscope.machine.isa import EVENT_IDS, MAX_BUFFERS, Arch, Op
from npuscope.machine.spaces import MEMORY_SHIFT
from npuscope.machine.state import CORE, ENTRY, QUEUE_BUFFER, ROW, Outcome
from npuscope.machine.units.issue import fault, issue, notice
from npuscope.machine.units.lookup import find_entry
from npuscope.machine.units.memory import lowest_bit
from npuscope.support.jit import inlined, routine, view

_EVENT = np.array([[event(source, target) for target in range(PIPE_SLOTS)] for source in range(PIPE_SLOTS)])
_AWAITS_SET, _AWAITS_WAIT = 1, 2


@routine(CORE, int, int, int, int)
def _find_sync(core: Any, site: int, op: int, mode: int, flag: int) -> int:
    call = core.flag_call
    call.site, call.op, call.mode, call.count = site, op, mode, flag
    # `length` tells the decoder that the machine chose this flag, which may be a lock.
    call.length = 1
    return find_entry(core, call)


@routine(CORE, int, int, int, int)
def _issue_sync(core: Any, op: int, mode: int, flag: int, buffer_address: int) -> int:
    found = _find_sync(core, core.call.site, op, mode, flag)
    if not found:
        return Status.DECODE.value
    return issue(core, view(found, 1, ENTRY)[0], buffer_address, core.call.op)


@inlined
def _lowest_free_id(core: Any, event: int) -> int:
    return lowest_bit(~core.events_taken[event])


@routine(CORE, ENTRY, int, int, int)
def _signal(core: Any, entry: Any, buffer: int, event: int, flag: int) -> int:
    """Set a flag on behalf of a buffer, and leave its id in `core.result`. `flag` is its own, or -1."""
    if flag < 0:
        flag = _lowest_free_id(core, event) if core.arch == Arch.A2 else EVENT_IDS + buffer
    if core.arch == Arch.A2 and flag >= EVENT_IDS:
        return fault(core, entry, Outcome.NO_EVENT_ID.value)
    status = _issue_sync(core, Op.SET_FLAG.value, event, flag, core.buffers[buffer].address)
    if status == Status.OK and flag < EVENT_IDS:
        core.events_taken[event] |= 1 << flag
    core.result = flag
    return status


@routine(CORE, int, int, QUEUE_BUFFER)
def _await(core: Any, event: int, flag: int, buffer: Any) -> int:
    if flag < 0:
        return Status.OK.value
    status = _issue_sync(core, Op.WAIT_FLAG.value, event, flag, buffer.address)
    if status == Status.OK and flag < EVENT_IDS and buffer.own_free_flag < 0:
        core.events_taken[event] &= ~(1 << flag)
    return status


@inlined
def _buffer_at(core: Any, queue: Any, address: int) -> int:
    """A tensor knows its own buffer, so one from another queue is accepted too."""
    first, end = home_of(address)
    tag = tag_of(address)
    address = core.memory_starts[tag >> MEMORY_SHIFT] + (first if end > 0 else byte_of(address) - tag)
    for turn in range(core.buffer_count):
        index = (queue.first + turn) % core.buffer_count
        buffer = core.buffers[index]
        if buffer.address <= address < buffer.address + max(buffer.bytes, 1):
            return index
    return -1


@inlined
def _alloc(core: Any, entry: Any, queue: Any) -> int:
    for turn in range(queue.buffers):
        slot = (queue.cursor + turn) % queue.buffers
        buffer = core.buffers[queue.first + slot]
        if not buffer.taken:
            status = _await(core, buffer.free_event, buffer.free_flag, buffer)
            if status == Status.OK:
                buffer.taken, buffer.site, buffer.free_flag = 1, core.call.site, -1
                queue.cursor = slot + 1
                core.result, core.result_bytes = buffer.tensor, buffer.bytes
            return status
    return fault(core, entry, Outcome.NO_FREE_BUFFER.value)


@inlined
def _enque(core: Any, entry: Any, queue: Any, index: int) -> int:
    event = entry.form.mode if entry.form.mode else queue.ready_event
    status = _signal(core, entry, index, event, core.buffers[index].own_ready_flag)
    if status == Status.OK:
        core.buffers[index].ready_event, core.buffers[index].ready_flag = event, core.result
        if queue.queued == queue.depth:
            notice(core, entry, 0)
            queue.head, queue.queued = queue.head + 1, queue.queued - 1
        queue.fifo[(queue.head + queue.queued) & (MAX_BUFFERS - 1)] = index
        queue.queued += 1
    return status


@inlined
def _bring_forward(queue: Any, index: int) -> bool:
    """Put a buffer at the head of the queue, and say whether it was in it."""
    for place in range(queue.head, queue.head + queue.queued):
        if queue.fifo[place & (MAX_BUFFERS - 1)] == index:
            queue.fifo[place & (MAX_BUFFERS - 1)] = queue.fifo[queue.head & (MAX_BUFFERS - 1)]
            queue.fifo[queue.head & (MAX_BUFFERS - 1)] = index
            return True
    return False


@inlined
def _deque(core: Any, entry: Any, queue: Any) -> int:
    if queue.queued == 0 and (queue.depth > 1 or queue.head == 0):
        return fault(core, entry, Outcome.QUEUE_EMPTY.value)
    if queue.queued == 0:
        # A queue of depth 1 still holds its last tensor, whose flag has been waited for.
        notice(core, entry, 0)
        queue.head, queue.queued = queue.head - 1, 1
    buffer = core.buffers[queue.fifo[queue.head & (MAX_BUFFERS - 1)]]
    event = entry.form.mode if entry.form.mode else buffer.ready_event
    status = _await(core, event, buffer.ready_flag, buffer)
    if status == Status.OK:
        buffer.ready_flag = -1
        queue.head, queue.queued = queue.head + 1, queue.queued - 1
        core.result, core.result_bytes = buffer.tensor, buffer.bytes
    return status


@inlined
def _free(core: Any, entry: Any, queue: Any, index: int) -> int:
    buffer = core.buffers[index]
    if not buffer.taken:
        notice(core, entry, 0)
        return Status.OK.value
    status = _signal(core, entry, index, queue.free_event, buffer.own_free_flag)
    if status == Status.OK:
        buffer.taken, buffer.free_event, buffer.free_flag = 0, queue.free_event, core.result
    return status


@routine(CORE, int, int)
def _await_freed(core: Any, first: int, end: int) -> int:
    for index in range(first, end):
        buffer = core.buffers[index]
        status = _await(core, buffer.free_event, buffer.free_flag, buffer)
        if status != Status.OK:
            return status
        buffer.free_flag = -1
    return Status.OK.value


@inlined
def _wind_up(core: Any, op: int) -> int:
    status = _await_freed(core, 0, core.buffer_count)
    if status != Status.OK:
        return status
    if op == Op.RESET_PIPE:
        return Status.SERVICE.value
    return _issue_sync(core, Op.PIPE_BARRIER.value, Pipe.ALL.value, 0, 0)


@inlined
def _reset_pool(core: Any) -> int:
    for number in range(core.queue_count):
        queue = core.queues[number]
        if queue.pool == core.call.value:
            status = _await_freed(core, queue.first, queue.first + queue.buffers)
            if status != Status.OK:
                return status
    return Status.SERVICE.value if core.call.count else Status.OK.value


@inlined
def note_unlock(core: Any, entry: Any) -> None:
    mutex = core.mutexes[entry.form.flag]
    mutex.unlocked, mutex.pipe, mutex.site, mutex.form = (
        _AWAITS_SET,
        entry.form.mode,
        core.call.site,
        entry.id,
    )
    mutex.row = core.rows_before + core.row_count - 1


@inlined
def _lock(core: Any, form: Any) -> int:
    """An Unlock does not know which pipe will lock next. Now that is known, and its row becomes a SetFlag.

    If that row has left the core's buffer, the flag is set here: later than on the chip, and never sooner.
    """
    mutex, status = core.mutexes[form.flag], Status.OK.value
    event, flag = _EVENT[mutex.pipe, form.mode], EVENT_IDS + MAX_BUFFERS + form.flag
    if mutex.pipe == form.mode or form.absent_from & core.kind:
        return status
    if mutex.unlocked == _AWAITS_SET:
        rows, place = view(core.rows, core.row_capacity, ROW), mutex.row - core.rows_before
        found = _find_sync(core, mutex.site, Op.SET_FLAG.value, event, flag)
        if not found:
            return Status.DECODE.value
        entry = view(found, 1, ENTRY)[0]
        if 0 <= place < core.row_count and rows[place].form == mutex.form:
            rows[place].form, rows[place].value = entry.id, Op.UNLOCK.value
        else:
            status = issue(core, entry, 0, Op.UNLOCK.value)
        mutex.unlocked += status == Status.OK
    if mutex.unlocked == _AWAITS_WAIT:
        status = _issue_sync(core, Op.WAIT_FLAG.value, event, flag, 0)
        mutex.unlocked *= status != Status.OK
    return status


@inlined
def _event_call(core: Any, entry: Any) -> int:
    form = entry.form
    core.result = _lowest_free_id(core, form.mode)
    if form.op == Op.RELEASE_EVENT:
        core.events_taken[form.mode] &= ~(1 << form.flag)
    elif core.result >= EVENT_IDS:
        return fault(core, entry, Outcome.NO_EVENT_ID.value)
    elif form.op == Op.ALLOC_EVENT:
        core.events_taken[form.mode] |= 1 << core.result
    return Status.OK.value


@routine(CORE, ENTRY)
def queue_call(core: Any, entry: Any) -> int:
    op, call = entry.form.op, core.call
    if op == Op.RESET_PIPE or op == Op.DESTROY_PIPE:
        return _wind_up(core, op)
    if op == Op.FETCH_EVENT or op == Op.ALLOC_EVENT or op == Op.RELEASE_EVENT:
        return _event_call(core, entry)
    if op == Op.LOCK:
        return _lock(core, entry.form)
    if op == Op.RESET_POOL:
        return _reset_pool(core)
    if op == Op.SET_USER_TAG or op == Op.GET_USER_TAG:
        return Status.SERVICE.value
    if not 1 <= call.src0 <= core.queue_count or not core.queues[call.src0 - 1].buffers:
        return fault(core, entry, Outcome.NO_QUEUE.value)
    queue = core.queues[call.src0 - 1]
    if op == Op.FREE_EVENTS:
        return _await_freed(core, queue.first, queue.first + queue.buffers)
    if op == Op.COUNT_QUEUED or op == Op.COUNT_IDLE:
        idle = 0
        for slot in range(queue.buffers):
            idle += 1 - core.buffers[queue.first + slot].taken
        core.result = idle if op == Op.COUNT_IDLE else queue.queued
        return Status.OK.value

    core.queue_calls += 1
    if op == Op.ALLOC_TENSOR:
        status = _alloc(core, entry, queue)
    elif op == Op.DEQUE:
        # A count of 1 asks for the tensor in `dst`, and not for the oldest.
        if call.count and not _bring_forward(queue, _buffer_at(core, queue, call.dst)):
            return fault(core, entry, Outcome.NOT_ENQUEUED.value)
        status = _deque(core, entry, queue)
    else:
        index = _buffer_at(core, queue, call.dst)
        if index < 0:
            return fault(core, entry, Outcome.NOT_A_QUEUE_TENSOR.value)
        status = _enque(core, entry, queue, index) if op == Op.ENQUE else _free(core, entry, queue, index)
    if status != Status.OK:
        core.queue_calls -= 1
    return status
