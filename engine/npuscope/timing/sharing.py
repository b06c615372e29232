"""Event heaps, and resources that are shared equally among the jobs present at each moment.

Each resource keeps the service that a job would have had by now, so a job's end is a fixed key in a heap,
and an arrival or a departure costs O(log cores).
"""

from typing import Any

from npuscope.support.jit import inlined
from npuscope.timing.state import Memory, Queue


@inlined
def _before(key: float, lane: int, other: Any) -> bool:
    return key < other.key or (key == other.key and lane < other.lane)


@inlined
def push(memory: Memory, queue: int, key: float, lane: int) -> None:
    heap, server = memory.events[queue], memory.servers[queue]
    at = server.count
    server.count += 1
    while at > 0 and _before(key, lane, heap[(at - 1) >> 1]):
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at].key = key
    heap[at].lane = lane


@inlined
def pop(memory: Memory, queue: int, now: float) -> int:
    """Remove the first event of a queue, which falls at `now`, and return its lane."""
    heap, server = memory.events[queue], memory.servers[queue]
    lane = heap[0].lane
    server.served = heap[0].key
    server.at = now
    server.count -= 1
    last = heap[server.count]
    at = 0
    while 2 * at + 1 < server.count:
        child = 2 * at + 1
        if child + 1 < server.count and _before(heap[child + 1].key, heap[child + 1].lane, heap[child]):
            child += 1
        if _before(last.key, last.lane, heap[child]):
            break
        heap[at] = heap[child]
        at = child
    heap[at] = last
    return lane


@inlined
def join(memory: Memory, queue: int, now: float, work: float, lane: int) -> None:
    """Start a job that would take `work` microseconds with the resource to itself."""
    server = memory.servers[queue]
    if server.count:
        server.served += (now - server.at) / server.count
    server.at = now
    push(memory, queue, server.served + work, lane)


@inlined
def hold_up(memory: Memory, queue: int, time: float) -> None:
    """Make every job that is present end that much later."""
    server = memory.servers[queue]
    if server.count:
        server.served -= time / server.count


@inlined
def earliest(memory: Memory) -> tuple[int, float]:
    """The queue with the next event, or -1, and that event's time."""
    first, first_time = -1, 0.0
    for queue in range(len(memory.servers)):
        server = memory.servers[queue]
        if server.count:
            time = memory.events[queue, 0].key
            if queue != Queue.TIMED:
                time = server.at + max(0.0, time - server.served) * server.count
            if first < 0 or time < first_time:
                first, first_time = queue, time
    return first, first_time
