"""Finds the entry of a call that Python has decoded before."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.call import CALL, Option
from npuscope.machine.state import ENTRY, KEY_START, KEY_WORDS, RECENT_SITES, TABLE
from npuscope.machine.units.memory import address_of, move_bytes, shift_in_zeros
from npuscope.support.jit import compiled, inlined, view

_CALL_BYTES = CALL.itemsize
_ENTRY_BYTES = ENTRY.itemsize


@inlined
def mix(digest: int, word: int) -> int:
    digest = (digest ^ word) * -0x61C8864680B583EB
    return digest ^ shift_in_zeros(digest, 29)


@inlined
def _probe(table: Any, key: int) -> int:
    """The slot that holds a key's entry, or the empty one where it belongs."""
    words, slots = view(key, KEY_WORDS, np.int64), view(table.slots, table.slot_count, np.int32)
    digest = 0
    for word in range(KEY_WORDS):
        digest = digest * 1_000_003 + words[word]
    slot = mix(0, mix(0, digest)) & (table.slot_count - 1)
    while slots[slot] >= 0 and not _matches(table, slots[slot], key):
        slot = (slot + 1) & (table.slot_count - 1)
    return slot


@inlined
def _matches(table: Any, index: int, key: int) -> bool:
    words = view(key, KEY_WORDS, np.int64)
    stored = view(table.entries + index * _ENTRY_BYTES, KEY_WORDS, np.int64)
    different = 0
    for word in range(KEY_WORDS):
        different |= words[word] ^ stored[word]
    return different == 0


@inlined
def state_of(core: Any) -> int:
    """The machine's own part of a key."""
    return (
        core.counter_mode
        | core.atomic << 8
        | core.atomic_dtype << 16
        | core.saturate << 24
        | core.in_function << 32
        | min(core.queue_calls, 255) << 40
        | min(core.buffer_inits, 255) << 48
        | min(core.state_writes, 127) << 56
    )


@inlined
def find_entry(core: Any, call: Any) -> int:
    """The address of a call's entry. If there is none yet, 0, with the call left in `core.missed`."""
    call.state = state_of(core)
    if call.options & Option.KEEP_MASK.value:
        call.mask_low, call.mask_high = core.mask_low, core.mask_high
    table, key = view(core.table, 1, TABLE)[0], address_of(call) + 8 * KEY_START
    index = table.recent[call.site & (RECENT_SITES - 1)]
    if index < 0 or not _matches(table, index, key):
        index = view(table.slots, table.slot_count, np.int32)[_probe(table, key)]
        if index < 0:
            move_bytes(address_of(core.missed), address_of(call), _CALL_BYTES)
            return 0
        table.recent[call.site & (RECENT_SITES - 1)] = index
    return table.entries + index * _ENTRY_BYTES


@compiled
def index_entries(tables: NDArray[Any], first: int, end: int) -> None:
    table = tables[0]
    slots = view(table.slots, table.slot_count, np.int32)
    for index in range(first, end):
        slots[_probe(table, table.entries + index * _ENTRY_BYTES)] = index
