"""The machine's state, as flat records at fixed addresses that compiled code and Python both use."""

from enum import IntEnum

import numpy as np

from npuscope.machine.architecture import EVENTS, Memory
from npuscope.machine.call import CALL, KEY_FIELDS, ROW_FIELDS
from npuscope.machine.cube import CubeRegister
from npuscope.machine.isa import MAX_BUFFERS, MUTEXES, REGISTERS, REPEAT
from npuscope.machine.trace import FORM


class Unit(IntEnum):
    """The compiled routine that carries an instruction out. Those up to FUNCTION leave a row."""

    NONE = 0
    COPY_IN = 1
    COPY_OUT = 2
    MOVE = 3
    LANES = 4
    FIND_EQUAL = 5
    GATHER_MASK = 6
    SHUFFLE = 7
    PARTIAL_REDUCE = 8
    REDUCE = 9
    REARRANGE = 10
    ACCESS = 11
    THREADS = 12
    RESHAPE = 13
    IMG2COL = 14
    MMAD = 15
    CONVERT = 16
    FUNCTION = 17
    REGISTER_LANES = 18
    REGISTER_REDUCE = 19
    REGISTER_MEMORY = 20
    REGISTER_MASK = 21
    REGISTER_ORDER = 22
    REGISTER_SHUFFLE = 23
    REGISTER_COUNT = 24
    STATE = 25
    QUEUE = 26
    SERVICE = 27
    """Rare enough to be left to Python."""
    SKIP = 28


class Outcome(IntEnum):
    """What a unit reports. Those past NOTICE stop the kernel."""

    FINE = 0
    NOTICE = 1
    OUTSIDE_UB = 2
    OUTSIDE_GM = 3
    MISALIGNED = 4
    NO_QUEUE = 5
    NO_FREE_BUFFER = 6
    QUEUE_EMPTY = 7
    NOT_A_QUEUE_TENSOR = 8
    NO_EVENT_ID = 9
    NOT_ENQUEUED = 10
    NO_PEER = 11


KEY_START = len(ROW_FIELDS)
KEY_WORDS = len(KEY_FIELDS)

# The machine's own part of a call's key, `state`, has a byte for each of these, from the lowest.
STATE_BYTES = (
    "counter_mode", "atomic", "atomic_dtype", "saturate", "in_function",
    "queue_calls", "buffer_inits", "state_writes",
)  # fmt: skip


def _words(*names: str) -> list[tuple[str, type]]:
    return [(name, np.int64) for name in names]


ROW = np.dtype([*_words("address", "value"), ("form", "i4"), ("scalar_ops", "u4"), ("float_ops", "u4")])

ENTRY = np.dtype(
    [
        ("key", np.int64, (KEY_WORDS,)),
        ("form", FORM),
        *_words("id", "sets_mask", "counter_mode", "mask_low", "mask_high"),
        *_words("issued", "noticed", "notice_core", "notice_row", "notice_address"),
    ],
    align=True,
)
"""A decoded call, the mask state that it leaves, and how often it was issued and gave cause for a notice."""

RECENT_SITES = 1024
SHORTCUT = np.dtype(_words("caller", "offset"), align=True)
"""For a front end that numbers its calls: the last to take this place, and where in `entries` it led."""
TABLE = np.dtype(
    [
        *_words("entries", "slots", "slot_count"),
        ("recent", np.int32, (RECENT_SITES,)),
        ("shortcuts", SHORTCUT, (RECENT_SITES,)),
    ],
    align=True,
)
"""A hash table of entries. `slots` and `recent`, the last hit of each site, hold an index or -1."""

GM_TENSOR = np.dtype(_words("data", "nbytes", "read", "written", "alias"), align=True)
"""Adding `alias` to an address gives the same byte of the first argument that is this very array."""

UPDATED, LOADED = 1, 2
"""Bits of a tensor's `read`: by an atomic store, and by a load."""

QUEUE = np.dtype(
    [
        *_words("first", "buffers", "depth", "cursor", "head", "queued", "ready_event", "free_event"),
        ("pool", np.int64),
        ("fifo", np.int8, (MAX_BUFFERS,)),
    ],
    align=True,
)

QUEUE_BUFFER = np.dtype(
    [
        *_words("address", "bytes", "taken", "site", "ready_event", "ready_flag", "free_event", "free_flag"),
        *_words("tensor", "own_ready_flag", "own_free_flag"),
    ],
    align=True,
)
"""A flag is -1 unless it has been set and not yet waited for. `site` is where the buffer was last taken,
and `tensor` is its address as calls give it. Only a buffer of a queue of depth 0 has flags of its own."""

MUTEX = np.dtype(_words("unlocked", "pipe", "site", "row", "form"), align=True)
"""Its last Unlock, if the next Lock has yet to wait for one."""

RECENT_READS = 64

UNTIL_MMAD = 1 << 61
"""The `store_limit` of a turn that ends at the core's next Mmad."""

SIGNALS = 32
SIGNAL = np.dtype(_words("mode", "flag", "row"), align=True)
"""A cross-core flag that has been set, and that the driver has yet to see."""

RECENT_DECLARATIONS = 128
DECLARATION = np.dtype(_words("site", "dst", "length", "result"), align=True)

CORE = np.dtype(
    [
        ("call", CALL),
        ("flag_call", CALL),
        ("missed", CALL),
        *_words("result", "result_bytes", "served", "outcome", "outcome_form", "work", "repeatable"),
        *_words("block", "arch", "ub", "ub_bytes", "scratch", "table", "tensors", "tensor_count"),
        *_words("stores", "store_limit", "thread_stores"),
        *_words("rows", "row_count", "row_capacity", "rows_before"),
        *_words("steps", "step_count", "step_capacity", "in_function", "function_site", "active"),
        *_words("counter_mode", "mask_low", "mask_high", "counter_site", "mask_site", "has_pad_value"),
        *_words("atomic", "atomic_dtype", "atomic_site", "pad_value", "deq_scale", "saturate", "gathered"),
        *_words("scalar_ops", "float_ops", "queue_calls", "buffer_inits", "state_writes"),
        *_words("rereads", "patience", "spin_row", "spin_address", "queue_count", "buffer_count"),
        # `group` is the block. `kind` and `missing` are Kinds: this core's, and what the block lacks.
        *_words("is_cube", "group", "sub_block", "kind", "missing", "piece", "matrices", "sgemm"),
        *_words("granted", "awaited_mode", "awaited_flag", "awaiting_pipe", "signal_count"),
        *_words("cube_units", "products"),
        ("signals", SIGNAL, (SIGNALS,)),
        ("peers", np.int64, (3,)),
        ("memory_starts", np.int64, (len(Memory),)),
        ("cube_registers", np.int64, (len(CubeRegister),)),
        ("recent_reads", np.int64, (RECENT_READS,)),
        ("addresses", np.int64, (32,)),
        ("events_taken", np.int64, (max(EVENTS) + 1,)),
        ("declared", DECLARATION, (RECENT_DECLARATIONS,)),
        ("mutexes", MUTEX, (MUTEXES,)),
        ("queues", QUEUE, (MAX_BUFFERS,)),
        ("buffers", QUEUE_BUFFER, (MAX_BUFFERS,)),
    ],
    align=True,
)

UB_SLACK = 1024
"""Readable bytes past the UB: whole words and registers are read even where only a part counts."""

CHUNK = 512
"""Lanes that are widened and worked on at a time."""

# Offsets into a core's scratch memory. The odd spacing keeps the arrays off one another's cache sets.
_SPACING = 8 * CHUNK + 320
LANES_A, LANES_B, LANES_C, LANES_OUT, STAGE, ACTIVE, PARTIALS, REGISTER_FILE = (
    index * _SPACING for index in range(8)
)
ORIGINS = LANES_A
"""Where the lanes of the last register shuffle came from."""
SCRATCH_BYTES = REGISTER_FILE + REGISTERS * REPEAT
