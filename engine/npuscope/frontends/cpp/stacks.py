"""The sites of a C++ kernel, by the numbers that stacks.h gives them."""

from collections.abc import Callable, Sequence
from typing import Any

from npuscope.frontends.cpp.lines import Lines
from npuscope.machine.trace import Site

_PATH_BITS = 39


def site_at(line: int) -> int:
    """The number of a line that has no caller."""
    return line << _PATH_BITS


class Stacks(Sequence[Site]):
    """Few of its numbers are sites. `caller` gives the site of the call that leads to a path."""

    def __init__(self, lines: Lines, caller: Callable[[int], int] = lambda path: 0) -> None:
        self._lines, self._caller = lines, caller

    def __len__(self) -> int:
        return site_at(len(self._lines))

    def __getitem__(self, number: Any) -> Any:
        line, path = divmod(int(number), site_at(1))
        stack = [line]
        while path:
            line, path = divmod(self._caller(path), site_at(1))
            stack.insert(0, line)
        lines = self._lines
        frames = tuple(lines[each] for each in stack)
        own = max((depth for depth, each in enumerate(stack) if not lines.is_library(each)), default=0)
        shown = frames[own]
        name = lines.buffer_name(stack[own])
        return Site(shown.file, shown.line, name, shown.function, frames[:own], frames[own + 1 :])
