"""One number for each line of the user's files. The compiler and the machine see only these numbers."""

import bisect
import re
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from npuscope.machine.trace import Site
from npuscope.support.files.names import legible

_MEMBER = r"(?:this\s*->\s*)?\*?(\w[\w.\[\]]*)"
_NAMED = re.compile(
    rf"InitBuffer\s*\(\s*{_MEMBER}"
    rf"|{_MEMBER}\s*(?:\.|->)\s*(?:template\s+)?(?:AllocTensor|EnQue|DeQue|FreeTensor)\b"
    r"|LocalTensor<[^;(]*>\s+(\w+)\s*(?:\(|=[^;]*(?:Alloc<|LocalTensor<))"
)


class Sites(Sequence[Site]):
    """The first file's lines keep their own numbers."""

    def __init__(self, sources: Mapping[str, str], last_lines: Mapping[str, int]) -> None:
        self.sources = {legible(file): text for file, text in sources.items()}
        self._files = list(last_lines)
        self._lines = {file: text.split("\n") for file, text in sources.items()}
        self._firsts = [0, *accumulate(last + 1 for last in last_lines.values())]

    def number(self, file: str, line: int) -> int:
        return self._firsts[self._files.index(file)] + line

    def __len__(self) -> int:
        return self._firsts[-1]

    def __getitem__(self, number: Any) -> Any:
        if not 0 <= number < len(self):
            raise IndexError(number)
        index = bisect.bisect_right(self._firsts, number) - 1
        file, line = self._files[index], max(number - self._firsts[index], 1)
        lines = self._lines[file][line - 1 : line + 1]
        # A long call may break after its opening bracket.
        named = _NAMED.search(" ".join(lines if lines and lines[0].rstrip().endswith("(") else lines[:1]))
        return Site(legible(file), line, named[named.lastindex or 0] if named else "")
