"""One number for each line of a kernel's files. The compiler sees only these numbers."""

import bisect
import re

from npuscope.machine.trace import Frame
from npuscope.support.files.names import legible

MOST_LINES = 16_000_000
"""A line's number must fit beside its path: see stacks.h."""

_MEMBER = r"(?:this\s*->\s*)?\*?(\w[\w.\[\]]*)"
_NAMED = re.compile(
    rf"InitBuffer\s*\(\s*{_MEMBER}"
    rf"|{_MEMBER}\s*(?:\.|->)\s*(?:template\s+)?(?:AllocTensor|EnQue|DeQue|FreeTensor)\b"
    r"|LocalTensor<[^;(]*>\s+(\w+)\s*(?:\(|=[^;]*(?:Alloc<|LocalTensor<))"
)


class Lines:
    """The first file's lines keep their own numbers. A file that has no source is the library's.

    A mixed kernel's files are numbered twice, once for each kind of core.
    """

    def __init__(self) -> None:
        self.sources: dict[str, str] = {}
        self.functions: dict[int, str] = {}
        """By line, for those that the build has given a counter."""
        self.markers = 0
        """How many the counters have, each with a number from 1 up."""
        self._files: list[str] = []
        self._firsts = [0]
        self._first_of: dict[str, int] = {}

    def add(self, file: str, last_line: int, source: str | None) -> None:
        self._files.append(legible(file))
        self._first_of[file] = self._firsts[-1]
        self._firsts.append(self._firsts[-1] + last_line + 1)
        if source is not None:
            self.sources[legible(file)] = source

    def number(self, file: str, line: int) -> int:
        return self._first_of[file] + line

    def __len__(self) -> int:
        return self._firsts[-1]

    def __getitem__(self, number: int) -> Frame:
        file, line = self._place(number)
        return Frame(file, line, self.functions.get(number, ""))

    def is_library(self, number: int) -> bool:
        return self._place(number)[0] not in self.sources

    def is_in_first_file(self, number: int) -> bool:
        return self._place(number)[0] == self._files[0]

    def buffer_name(self, number: int) -> str:
        """The buffer or queue that a line makes or uses."""
        file, line = self._place(number)
        lines = self.sources.get(file, "").split("\n", line + 1)[line - 1 : line + 1]
        # A long call may break after its opening bracket.
        named = _NAMED.search(" ".join(lines if lines and lines[0].rstrip().endswith("(") else lines[:1]))
        return named[named.lastindex or 0] if named else ""

    def _place(self, number: int) -> tuple[str, int]:
        if not 0 <= number < len(self):
            raise IndexError(number)
        index = bisect.bisect_right(self._firsts, number) - 1
        return self._files[index], max(number - self._firsts[index], 1)
