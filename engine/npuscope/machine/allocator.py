"""TPipe's bump allocator: where a core's buffers lie in its memories, and when."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from npuscope.machine.architecture import EVENTS, MEMORY_AT, QUEUE_PIPES, CoreKind, Memory, event
from npuscope.machine.call import Option
from npuscope.machine.decode.draft import Remark, round_up
from npuscope.machine.frontend import Target, Trap
from npuscope.machine.homes import at_home, byte_of, home_of, memory_of, tag_of
from npuscope.machine.isa import EVENT_IDS, MAX_BUFFERS, OPS, Arch, Op, Position
from npuscope.machine.spaces import address_in
from npuscope.machine.trace import ABSENT, Site
from npuscope.support.translation import tr, trp

_MAX_RESERVATIONS = 10_000
_NO_USER_TAG = -1
_GIVEN_BACK = -1
_FORGETS = 1
_L1_SYSTEM_BYTES = {Arch.A2: 128, Arch.A5: 0}

_Key = tuple[int, int, int]


@dataclass
class Reservation:
    """A row of `trace.BUFFER`, without the core and with rows counted within it."""

    site: int
    address: int
    nbytes: int
    position: int
    slot: int
    slots: int
    first_row: int
    end_row: int = ABSENT

    def meets(self, other: "Reservation") -> bool:
        return -self.nbytes < self.address - other.address < other.nbytes


def _split(address: int) -> tuple[Memory, int]:
    return memory_of(address), byte_of(address) - tag_of(address)


def _tensor(memory: Memory, byte: int, nbytes: int) -> int:
    return address_in(memory, at_home(byte, nbytes))


def _take_flag(state: Any, code: int) -> int:
    taken = int(state["events_taken"][code])
    flag = (~taken & (taken + 1)).bit_length() - 1
    if flag >= EVENT_IDS:
        raise Trap(
            "misuse",
            tr(
                "Each buffer of a queue of depth 0 keeps an event id, and all {event_ids} are taken. "
                "Use fewer buffers.",
                event_ids=EVENT_IDS,
            ),
        )
    state["events_taken"][code] = taken | 1 << flag
    return flag


def _free_slots(state: Any, slots: int) -> int:
    """The first of so many neighbouring queue buffers that are not in use."""
    used = bytes(
        tensor != _GIVEN_BACK for tensor in state["buffers"]["tensor"][: state["buffer_count"]].tolist()
    )
    index = used.ljust(MAX_BUFFERS, b"\0").find(bytes(slots)) if 1 <= slots <= MAX_BUFFERS else -1
    if index < 0:
        message = tr(
            "A queue needs at least 1 buffer, and a core has at most {max_buffers} in all.",
            max_buffers=MAX_BUFFERS,
        )
        raise Trap("misuse", message)
    return index


def _give_back(state: Any, queue: Any, buffer: Any) -> None:
    for kind in ("ready", "free"):
        if (flag := int(buffer[f"own_{kind}_flag"])) >= 0:
            state["events_taken"][queue[f"{kind}_event"]] &= ~(1 << flag)
    buffer["address"] = buffer["tensor"] = _GIVEN_BACK
    buffer["bytes"] = buffer["taken"] = 0


class Allocator:
    def __init__(self, target: Target, sites: Sequence[Site], kind: CoreKind) -> None:
        self._target, self._space = target, target.space
        self._sites = sites
        self._kind = kind
        self._tops = dict.fromkeys(Memory, 0)
        self._shared = 0
        """The bytes that TSCM has taken from the end of L1."""
        self._closed: list[Reservation] = []
        self._open: dict[_Key, Reservation] = {}
        """By site, address and a third number, which is the same only for a tensor declared again."""
        self._pools: dict[_Key, int] = {}
        """The pool of each open buffer that is in one."""
        self._stale: set[int] = set()
        """Pools that have been reset. Their buffers last until others take their place."""
        self._positions: dict[int, Position] = {}
        """By the number of a queue."""
        self._made = count()
        self._user_tags: dict[int, int] = {}
        """By the first byte of a buffer: all views of it share its tag."""

    def serve(self, state: Any, row: int) -> Iterator[Remark]:
        """Carry out the core's InitBuffer, InitBufPool, tensor declaration, Reset or call on a user tag."""
        call = state["call"]
        op, site, length = OPS[call["op"]], int(call["site"]), int(call["length"])
        if op is Op.RESET_PIPE:
            self._reset(state, row)
            return
        if op is Op.RESET_POOL:
            self._reset_pool(state, int(call["value"]), row)
            return
        if op in (Op.SET_USER_TAG, Op.GET_USER_TAG):
            home = home_of(int(call["dst"]))[0] + tag_of(int(call["dst"]))
            if op is Op.SET_USER_TAG:
                self._user_tags[home] = int(call["value"])
            state["result"] = self._user_tags.get(home, _NO_USER_TAG)
            return
        if len(self._closed) + len(self._open) > _MAX_RESERVATIONS:
            raise Trap(
                "misuse",
                tr(
                    "A core may set up at most {max_reservations:,} buffers. Do it outside the loop.",
                    max_reservations=_MAX_RESERVATIONS,
                ),
            )
        if length < 0:
            raise Trap("ub-overflow", tr("A buffer cannot have the negative size {length}.", length=length))
        position = Position(call["mode"])
        if op is Op.DECLARE_TENSOR and not call["options"] & Option.ALLOCATE:
            memory, address = _split(int(call["dst"]))
            self._declare(memory, Reservation(site, address, length, position, 0, 0, row))
            state["result"], state["result_bytes"] = _tensor(memory, address, length), length
            return

        if op is Op.PLACE_BUFFER:
            memory, address = _split(int(call["dst"]))
            yield from self._place(state, memory, Reservation(site, address, length, position, 0, 1, row))
            return

        is_placed = bool(call["options"] & Option.PLACED)
        memory, nbytes = MEMORY_AT[position], 0 if is_placed else round_up(length)
        slots = int(call["count"]) if op is Op.INIT_QUEUE else 1
        index = _free_slots(state, slots) if op is Op.INIT_QUEUE else 0
        first = self._tops[memory]
        yield from self._take(site, nbytes, slots, position)
        if position is Position.TSCM:
            first = self._usable(memory)
        local = self._space.starts[memory] + first
        for slot in range(0 if is_placed or op is Op.INIT_POOL else slots):
            reservation = Reservation(site, local + slot * nbytes, nbytes, position, slot, slots, row)
            self._open[site, reservation.address, next(self._made)] = reservation
        state["result"], state["result_bytes"] = _tensor(memory, first, nbytes), nbytes
        if op is not Op.DECLARE_TENSOR:
            state["buffer_inits"] += 1
        if op is Op.INIT_QUEUE:
            yield from self._make_queue(state, position, first, nbytes, range(index, index + slots))

    def reservations(self, rows: int) -> list[tuple[int, ...]]:
        """Both kinds of core work out every address, but each holds only what is in its own memories."""
        self._close(rows)
        is_cube, l1 = Memory.L1 in self._kind.memories, self._space.starts[Memory.L1]
        return [tuple(vars(each).values()) for each in self._closed if (each.address >= l1) == is_cube]

    def _declare(self, memory: Memory, tensor: Reservation) -> None:
        end = min(tensor.address + tensor.nbytes, self._space.sizes[memory])
        if 0 <= tensor.address < end:
            tensor.nbytes = end - tensor.address
            tensor.address += self._space.starts[memory]
            self._open.setdefault((tensor.site, tensor.address, -tensor.nbytes), tensor)

    def _place(self, state: Any, memory: Memory, buffer: Reservation) -> Iterator[Remark]:
        call, end = state["call"], buffer.address + buffer.nbytes
        if buffer.address < 0 or end > self._space.sizes[memory]:
            message = tr(
                "This buffer would take the bytes {start} to {end}, but the {memory} has {size}.",
                start=buffer.address,
                end=end,
                memory=tr(memory.title),
                size=self._space.sizes[memory],
            )
            # Matmul with a constant tiling puts a buffer for a bias after a full L1, and never uses it.
            if memory is not Memory.L1 or buffer.address < 0:
                raise Trap("ub-overflow", message)
            message = tr("{message} The kernel runs for as long as it leaves those unused.", message=message)
            yield Remark("ub-overflow", "warning", "past the end", message)
        state["result"], state["result_bytes"] = _tensor(memory, buffer.address, buffer.nbytes), buffer.nbytes
        inside = min(end, self._space.sizes[memory]) - buffer.address
        buffer.address += self._space.starts[memory]
        if call["src0"]:
            queue = state["queues"][call["src0"] - 1]
            buffer.slot, buffer.slots = int(call["count"] % queue["buffers"]), int(queue["buffers"])
            placed = state["buffers"][queue["first"] + buffer.slot]
            placed["address"], placed["bytes"], placed["tensor"] = (
                buffer.address,
                buffer.nbytes,
                state["result"],
            )
            queue["pool"] = call["value"]
        else:
            state["buffer_inits"] += 1
        if inside <= 0 < buffer.nbytes:
            return
        key = buffer.site, buffer.address, next(self._made)
        self._open[key] = replace(buffer, nbytes=inside)
        self._pools[key] = int(call["value"])
        self._end_displaced(buffer.first_row)

    def _end_displaced(self, row: int) -> None:
        live = [self._open[key] for key, pool in self._pools.items() if pool not in self._stale]
        stale = [key for key, pool in self._pools.items() if pool in self._stale]
        self._end([key for key in stale if any(map(self._open[key].meets, live))], row)

    def _end(self, keys: list[_Key], row: int) -> None:
        """What they overlap starts again, since to the checker each byte has one buffer."""
        ended = [replace(self._open.pop(key), end_row=row) for key in keys]
        self._pools = {key: pool for key, pool in self._pools.items() if key not in keys}
        for key in self._pools:
            if (other := self._open[key]).first_row < row and any(map(other.meets, ended)):
                self._closed.append(replace(other, end_row=row))
                other.first_row = row
        self._closed += ended

    def _reset_pool(self, state: Any, pool: int, row: int) -> None:
        if state["call"]["count"] != _FORGETS:
            self._stale.add(pool)
            self._end_displaced(row)
            return
        self._stale.discard(pool)
        self._end([key for key, own in self._pools.items() if own == pool], row)
        for queue in state["queues"][: state["queue_count"]]:
            if queue["pool"] == pool:
                for buffer in state["buffers"][queue["first"] :][: queue["buffers"]]:
                    _give_back(state, queue, buffer)
                queue["buffers"] = 0

    def _usable(self, memory: Memory) -> int:
        """What lies below TSCM, and below what the system keeps."""
        if memory is Memory.L1:
            return self._space.sizes[memory] - _L1_SYSTEM_BYTES[self._target.arch] - self._shared
        return self._target.ub_usable_bytes if memory is Memory.UB else self._space.sizes[memory]

    def _take(self, site: int, nbytes: int, slots: int, position: Position) -> Iterator[Remark]:
        memory = MEMORY_AT[position]
        top, usable = self._tops[memory] + slots * nbytes, self._usable(memory)
        size = self._space.sizes[memory] - self._shared * (memory is Memory.L1)
        if top > (usable if memory is Memory.UB or position is Position.TSCM else size):
            own = (each for each in self._open.values() if self._space.memory_at(each.address) == memory)
            parts = [(taken.site, taken.slots, taken.nbytes) for taken in own if taken.slot == 0]
            breakdown = trp("list", ", ").join(
                f"{self._name_at(at)} {buffers} × {size} B"
                for at, buffers, size in [*parts, (site, slots, nbytes)]
                if buffers
            )
            message = tr(
                "{requested} B of {memory} requested, {available} B available: {breakdown}.",
                requested=top,
                memory=tr(memory.title),
                available=usable if memory is Memory.UB else min(size, top - 1),
                breakdown=breakdown,
            )
            if top > size or memory is not Memory.UB:
                raise Trap(
                    "ub-overflow", tr("{message} Use smaller tiles or fewer buffers.", message=message)
                )
            if self._tops[memory] <= usable:
                message = tr(
                    "{message} The last {excess} B lie in the part that the system reserves.",
                    message=message,
                    excess=top - usable,
                )
                yield Remark("ub-overflow", "warning", "reserved", message)
        if position is Position.TSCM:
            self._shared += slots * nbytes
        else:
            self._tops[memory] = top

    def _name_at(self, site: int) -> str:
        return self._sites[site].name or tr("line {line}", line=self._sites[site].line)

    def _make_queue(
        self, state: Any, position: Position, first: int, nbytes: int, slots: range
    ) -> Iterator[Remark]:
        producer, consumer = int(state["call"]["left_pad"]) - 1, int(state["call"]["right_pad"]) - 1
        if event(producer, consumer) not in EVENTS or min(producer, consumer) < 0:
            producer, consumer = QUEUE_PIPES[position]
        memory = MEMORY_AT[position]
        sizes = state["queues"]["buffers"][: state["queue_count"]].tolist()
        number = [*sizes, 0].index(0)
        depth = int(state["call"]["repeats"])
        owns_flags = depth == 0 and self._target.arch is Arch.A2
        depth = depth if 0 < depth <= MAX_BUFFERS else MAX_BUFFERS
        events = event(producer, consumer), event(consumer, producer)
        state["queues"][number] = (slots.start, len(slots), depth, 0, 0, 0, *events, 0, 0)
        for slot, index in enumerate(slots):
            address = first + slot * nbytes
            own_flags = [_take_flag(state, each) if owns_flags else -1 for each in events]
            tensor, local = _tensor(memory, address, nbytes), self._space.starts[memory] + address
            state["buffers"][index] = (local, nbytes, 0, 0, 0, -1, 0, -1, tensor, *own_flags)
        state["buffer_count"] = max(state["buffer_count"], slots.stop)
        state["queue_count"], state["result"] = max(len(sizes), number + 1), number + 1
        self._positions[number] = position
        queued = sum(
            int(state["queues"][each]["buffers"]) for each, at in self._positions.items() if at is position
        )
        if self._target.arch is Arch.A2 and queued > EVENT_IDS:
            message = tr(
                "{queued} queue buffers are at {position}, but there are only {event_ids} event "
                "ids for them. Merge queues, or use fewer buffers.",
                queued=queued,
                position=position.name,
                event_ids=EVENT_IDS,
            )
            yield Remark("misuse", "warning", "queue buffers", message)

    def _close(self, row: int) -> None:
        for reservation in self._open.values():
            reservation.end_row = row
        self._closed += self._open.values()
        self._open.clear()
        self._pools.clear()

    def _reset(self, state: Any, row: int) -> None:
        # Tensors at fixed addresses outlive the making of the first TPipe.
        if any(self._tops.values()) or self._shared:
            self._close(row)
        self._tops, self._shared = dict.fromkeys(Memory, 0), 0
        self._user_tags.clear()
        self._positions.clear()
        state["events_taken"] = 0
        state["queue_count"] = state["buffer_count"] = state["atomic"] = state["counter_mode"] = 0
        state["mask_low"] = state["mask_high"] = -1
