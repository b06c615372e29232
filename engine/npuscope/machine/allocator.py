"""TPipe's bump allocator: where a core's buffers lie in UB, and when."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from npuscope.machine.architecture import QUEUE_PIPES, event
from npuscope.machine.call import Option
from npuscope.machine.decode.draft import Remark, round_up
from npuscope.machine.frontend import Target, Trap
from npuscope.machine.homes import at_home, byte_of, home_of
from npuscope.machine.isa import EVENT_IDS, MAX_BUFFERS, OPS, Arch, Op, Position
from npuscope.machine.trace import ABSENT, Site
from npuscope.support.translation import tr, trp

_MAX_RESERVATIONS = 10_000
_NO_USER_TAG = -1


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


class Allocator:
    def __init__(self, target: Target, sites: Sequence[Site]) -> None:
        self._target = target
        self._sites = sites
        self._top = 0
        self._closed: list[Reservation] = []
        self._open: dict[tuple[int, int, int], Reservation] = {}
        """By site, address and a third number, which is the same only for a tensor declared again."""
        self._queued: Counter[Position] = Counter()
        self._user_tags: dict[int, int] = {}
        """By the first byte of a buffer: all views of it share its tag."""

    def serve(self, state: Any, row: int) -> Iterator[Remark]:
        """Carry out the core's InitBuffer, tensor declaration, Reset or call on a user tag."""
        call = state["call"]
        op, site, length = OPS[call["op"]], int(call["site"]), int(call["length"])
        if op is Op.RESET_PIPE:
            self._reset(state, row)
            return
        if op in (Op.SET_USER_TAG, Op.GET_USER_TAG):
            home = home_of(int(call["dst"]))[0]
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
            address = byte_of(int(call["dst"]))
            self._declare(Reservation(site, address, length, position, 0, 0, row))
            state["result"], state["result_bytes"] = at_home(address, length), length
            return

        first, nbytes = self._top, round_up(length)
        slots = int(call["count"]) if op is Op.INIT_QUEUE else 1
        if not 1 <= slots <= MAX_BUFFERS - (state["buffer_count"] if op is Op.INIT_QUEUE else 0):
            raise Trap(
                "misuse",
                tr(
                    "A queue needs at least 1 buffer, and a core has at most {max_buffers} in all.",
                    max_buffers=MAX_BUFFERS,
                ),
            )
        yield from self._take(site, nbytes, slots)
        for slot in range(slots):
            reservation = Reservation(site, first + slot * nbytes, nbytes, position, slot, slots, row)
            self._open[site, reservation.address, len(self._open)] = reservation
        state["result"], state["result_bytes"] = at_home(first, nbytes), nbytes
        if op is not Op.DECLARE_TENSOR:
            state["buffer_inits"] += 1
        if op is Op.INIT_QUEUE:
            yield from self._make_queue(state, position, first, nbytes, slots)

    def reservations(self, rows: int) -> list[tuple[int, ...]]:
        self._close(rows)
        return [tuple(vars(reservation).values()) for reservation in self._closed]

    def _declare(self, tensor: Reservation) -> None:
        end = min(tensor.address + tensor.nbytes, self._target.ub_bytes)
        if 0 <= tensor.address < end:
            tensor.nbytes = end - tensor.address
            self._open.setdefault((tensor.site, tensor.address, -tensor.nbytes), tensor)

    def _take(self, site: int, nbytes: int, slots: int) -> Iterator[Remark]:
        target, top = self._target, self._top + slots * nbytes
        if top > target.ub_usable_bytes:
            parts = [
                (taken.site, taken.slots, taken.nbytes) for taken in self._open.values() if taken.slot == 0
            ]
            breakdown = trp("list", ", ").join(
                f"{self._name_at(at)} {count} × {size} B"
                for at, count, size in [*parts, (site, slots, nbytes)]
                if count
            )
            message = tr(
                "{requested} B of UB requested, {available} B available: {breakdown}.",
                requested=top,
                available=target.ub_usable_bytes,
                breakdown=breakdown,
            )
            if top > target.ub_bytes:
                raise Trap(
                    "ub-overflow", tr("{message} Use smaller tiles or fewer buffers.", message=message)
                )
            if self._top <= target.ub_usable_bytes:
                message = tr(
                    "{message} The last {excess} B lie in the part that the system reserves.",
                    message=message,
                    excess=top - target.ub_usable_bytes,
                )
                yield Remark("ub-overflow", "warning", "reserved", message)
        self._top = top

    def _name_at(self, site: int) -> str:
        return self._sites[site].name or tr("line {line}", line=self._sites[site].line)

    def _make_queue(
        self, state: Any, position: Position, first: int, nbytes: int, slots: int
    ) -> Iterator[Remark]:
        producer, consumer = QUEUE_PIPES[position]
        index, number = int(state["buffer_count"]), int(state["queue_count"])
        depth = int(state["call"]["repeats"])
        owns_flags = depth == 0 and self._target.arch is Arch.A2
        depth = depth if 0 < depth <= MAX_BUFFERS else MAX_BUFFERS
        events = event(producer, consumer), event(consumer, producer)
        state["queues"][number] = (index, slots, depth, 0, 0, 0, *events, 0)
        for slot in range(slots):
            address = first + slot * nbytes
            own_flags = [_take_flag(state, each) if owns_flags else -1 for each in events]
            tensor = at_home(address, nbytes)
            state["buffers"][index + slot] = (address, nbytes, 0, 0, 0, -1, 0, -1, tensor, *own_flags)
        state["buffer_count"], state["queue_count"], state["result"] = index + slots, number + 1, number + 1
        self._queued[position] += slots
        if self._target.arch is Arch.A2 and self._queued[position] > EVENT_IDS:
            message = tr(
                "{queued} queue buffers are at {position}, but there are only {event_ids} event "
                "ids for them. Merge queues, or use fewer buffers.",
                queued=self._queued[position],
                position=position.name,
                event_ids=EVENT_IDS,
            )
            yield Remark("misuse", "warning", "queue buffers", message)

    def _close(self, row: int) -> None:
        for reservation in self._open.values():
            reservation.end_row = row
        self._closed += self._open.values()
        self._open.clear()

    def _reset(self, state: Any, row: int) -> None:
        # Tensors at fixed addresses outlive the making of the first TPipe.
        if self._top:
            self._close(row)
        self._top = 0
        self._user_tags.clear()
        self._queued.clear()
        state["events_taken"] = 0
        state["queue_count"] = state["buffer_count"] = state["atomic"] = state["counter_mode"] = 0
        state["mask_low"] = state["mask_high"] = -1
