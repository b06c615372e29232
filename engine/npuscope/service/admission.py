"""Who may work now. Pages and runs are admitted by the memory that they need, in the order of asking."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import Thread
from weakref import WeakSet

LIGHT_BYTES = 64 << 20
"""Runs up to this size have a queue of their own, so that they never wait for a larger one."""
_POLL_S = 0.05


@dataclass(eq=False)
class Ticket:
    """Memory for a thread and the jobs that it starts. It is given back when the last of them ends."""

    threads: WeakSet[Thread]
    is_heavy: bool
    nbytes: int
    admitted: bool = False


class Admission:
    """A ticket that is larger than its queue's room is admitted alone."""

    def __init__(self, light_room: int, heavy_room: int) -> None:
        self._room = {False: light_room, True: heavy_room}
        self._tickets: list[Ticket] = []
        self._lock = threading.Lock()

    def ask(self, run_bytes: int) -> int:
        """Ask for this thread to work on a run of that size. 0 if it may, or else its place in the queue."""
        is_heavy = run_bytes > LIGHT_BYTES
        # Analysing a run takes as much again, and a large one is also given room for a rerun.
        nbytes = (3 if is_heavy else 2) * run_bytes
        with self._lock:
            self._tickets = [each for each in self._tickets if any(map(Thread.is_alive, each.threads))]
            ticket = self._own()
            if ticket and ticket.admitted and ticket.is_heavy >= is_heavy:
                # A page that waited for a second run while it held a first could wait for ever.
                ticket.nbytes = max(ticket.nbytes, nbytes)
                return 0
            if ticket is None or ticket.is_heavy != is_heavy:
                self._tickets = [each for each in self._tickets if each is not ticket]
                ticket = Ticket(WeakSet([threading.current_thread()]), is_heavy, nbytes)
                self._tickets.append(ticket)
            queue = [each for each in self._tickets if each.is_heavy == is_heavy]
            taken = sum(each.nbytes for each in queue if each.admitted)
            place = [each for each in queue if not each.admitted].index(ticket) + 1
            ticket.admitted = place == 1 and (not taken or taken + nbytes <= self._room[is_heavy])
            ticket.nbytes = nbytes
            return 0 if ticket.admitted else place

    def wait(self, run_bytes: int, waiting: Callable[[int], None]) -> None:
        """Ask until admitted. `waiting` is told the place in the queue, and may raise."""
        while place := self.ask(run_bytes):
            waiting(place)
            time.sleep(_POLL_S)

    def share(self, thread: Thread) -> None:
        """Keep this thread's ticket for as long as `thread` runs too."""
        with self._lock:
            if ticket := self._own():
                ticket.threads.add(thread)

    def has_ticket(self) -> bool:
        with self._lock:
            return self._own() is not None

    def leave(self) -> None:
        """This thread is done with its ticket, or with waiting for one."""
        with self._lock:
            if ticket := self._own():
                ticket.threads.remove(threading.current_thread())

    def heavy_bytes(self) -> int:
        with self._lock:
            live = (each for each in self._tickets if any(map(Thread.is_alive, each.threads)))
            return sum(each.nbytes for each in live if each.admitted and each.is_heavy)

    def _own(self) -> Ticket | None:
        return next((each for each in self._tickets if threading.current_thread() in each.threads), None)
