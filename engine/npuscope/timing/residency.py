"""What L2 holds between two launches, and how the scheduler takes it up and hands it back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from npuscope.support.translation import marked

CARRIED = marked("carried")
UNNAMED = ""
"""The owner of lines that belong to no tensor which a launch could name."""


class Residency(str):
    """The lines in L2, oldest first. It is a state of L2 like "cold", so it goes wherever those go.

    Line `line[i]` of the tensor `owners[owner[i]]` is `dirty[i]`. A launch finds the lines of those owners
    that have the name of one of its tensors. The others only take up room, and are written back if dirty.
    """

    owners: tuple[str, ...]
    owner: NDArray[np.int32]
    line: NDArray[np.int32]
    dirty: NDArray[np.bool_]

    def __new__(
        cls, owners: Sequence[str] = (), owner: Any = (), line: Any = (), dirty: Any = (), word: str = CARRIED
    ) -> Self:
        self = super().__new__(cls, word)
        self.owners, self.dirty = tuple(owners), np.asarray(dirty, np.bool_)
        self.owner, self.line = np.asarray(owner, np.int32), np.asarray(line, np.int32)
        return self

    @classmethod
    def of_state(cls, state: str, capacity: int) -> Self:
        """A `cold` or a `dirty` L2 of so many lines, under that name."""
        count = capacity if state == "dirty" else 0
        return cls((UNNAMED,), np.zeros(count), np.arange(count), np.ones(count), state)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.owners, self.owner, self.line, self.dirty, str(self))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Residency):
            return str(self) == other
        columns = zip(
            (self.owner, self.line, self.dirty), (other.owner, other.line, other.dirty), strict=True
        )
        return self is other or (self.owners == other.owners and all(np.array_equal(*x) for x in columns))

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    def renamed(self, names: Mapping[str, str]) -> Self:
        owners = [names.get(name, name) for name in self.owners]
        return type(self)(owners, self.owner, self.line, self.dirty, str(self))

    def lines_of(self, name: str) -> int:
        return int(np.isin(self.owner, [i for i, each in enumerate(self.owners) if each == name]).sum())


class Seating:
    """A Residency in the scheduler's terms. Lines that the launch cannot reach are numbered after its own."""

    def __init__(
        self, start: Residency, tensors: Sequence[str], first_line: NDArray[np.int64], capacity: int
    ) -> None:
        newest = slice(max(len(start.line) - capacity, 0), None)
        owner, line, dirty = start.owner[newest], start.line[newest], start.dirty[newest]
        numbers = {name: number for number, name in enumerate(tensors)}
        tensor = np.array([numbers.get(name, -1) for name in start.owners], np.int64)[owner]
        foreign = (tensor < 0) | (line >= np.diff(first_line)[tensor])
        self._tensors, self._first_line = tuple(tensors), first_line
        self._others = Residency(start.owners, owner[foreign], line[foreign], dirty[foreign])
        index = np.where(foreign, first_line[-1] + np.cumsum(foreign) - 1, first_line[tensor] + line)
        self.count = int(first_line[-1] + foreign.sum())
        """Of all lines, the launch's own included."""
        self.clean, self.dirty = index[~dirty], index[dirty]
        self.residents = np.zeros(capacity, np.int32)
        """The ring, with its empty places first."""
        self.residents[capacity - len(index) :] = index

    def left(self, dirty: NDArray[np.bool_], cursor: int) -> Residency:
        """What the ring holds once the launch has gone through it. `dirty` is by line."""
        index = np.roll(self.residents, -cursor)
        index = index[index > 0]
        owner = np.searchsorted(self._first_line, index, side="right") - 1
        line = index - self._first_line[owner]
        foreign = index >= self._first_line[-1]
        among_others = line[foreign]
        owner[foreign] = len(self._tensors) + self._others.owner[among_others]
        line[foreign] = self._others.line[among_others]
        names = (*self._tensors, *self._others.owners)
        present, owner = np.unique(owner, return_inverse=True)
        return Residency([names[each] for each in present], owner, line, dirty[index])
