"""Caches that suit a server: they are bounded in bytes, and no thread waits for another's work."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Generic, TypeVar

Value = TypeVar("Value")

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property:
        """Python 3.11's holds one lock for all instances, so a large run's table would stall every other."""

        def __init__(self, work):
            self._work, self.__doc__ = work, work.__doc__

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return vars(instance).setdefault(self._work.__name__, self._work(instance))


class Recent(Generic[Value]):
    """Values by key. The least recently used go once they take over `capacity` bytes; the newest stays."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._taken = 0
        self._entries: OrderedDict[Hashable, tuple[Value, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: Value, nbytes: int) -> None:
        """`nbytes` is all that the entry keeps alive, its key included."""
        with self._lock:
            self._taken += nbytes - self._entries.pop(key, (None, 0))[1]
            self._entries[key] = value, nbytes
            while self._taken > self._capacity and len(self._entries) > 1:
                self._taken -= self._entries.popitem(last=False)[1][1]

    def get_or_make(self, key: Hashable, make: Callable[[], Value], weigh: Callable[[Value], int]) -> Value:
        if (value := self.get(key)) is None:
            value = make()
            self.put(key, value, weigh(value))
        return value
