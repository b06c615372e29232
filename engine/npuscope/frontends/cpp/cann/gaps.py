"""Mends the library where it uses what npuscope lacks, so that only a kernel that comes there is refused.

Names reach far more of the library than a launch does: a plain `Exp` brings in every overload of it.
"""

import bisect
import json
import re

from npuscope.frontends.cpp import diagnostics
from npuscope.frontends.cpp.counters import FRAME
from npuscope.frontends.cpp.instrument import plain_tokens
from npuscope.frontends.cpp.outline import Declaration, Outline
from npuscope.frontends.cpp.unit import Unit
from npuscope.frontends.words import tr_later

_ERROR = re.compile(rf"^{diagnostics.KERNEL}:(\d+):(?:\d+:)? error: (?!static.assert)([^;\n]{{0,200}})", re.M)
"""A failed static_assert is the library's own word to its caller."""


class LibraryCode:
    def __init__(self, unit: Unit) -> None:
        outline = Outline(unit)
        self.unit, self._declarations = unit, outline.declarations
        self._plain = plain_tokens(outline, "", keeps_host=False)
        self._token_on = dict(zip(reversed(unit.lines), reversed(range(len(unit.lines))), strict=True))
        self.text = unit.written(self._plain)

    def mend(self, stderr: str) -> bool:
        """Whether `text` has changed. A body that failed becomes a refusal, and a failed head goes whole."""
        before = self._plain.copy()
        for line, message in reversed(_ERROR.findall(stderr)):
            if (at := self._token_on.get(int(line))) is None:
                continue
            owner = self._declarations[bisect.bisect(self._declarations, at, key=lambda each: each.first) - 1]
            tokens, lines, partner = self.unit.tokens, self.unit.lines, self.unit.partner
            bodies = (
                brace
                for brace in range(owner.first, owner.end)
                if FRAME in before[brace] and lines[brace] <= lines[at] <= lines[partner[brace]]
            )
            if (brace := next(bodies, None)) is not None:
                self._refuse(brace, int(line), message)
            elif owner.bracket or "{" not in tokens[owner.first : at]:
                self._leave_out(owner)
        self.text = self.unit.written(self._plain)
        return self._plain != before

    def _refuse(self, brace: int, line: int, message: str) -> None:
        place, end = self.unit.places[line], self.unit.partner[brace]
        reason = tr_later(
            "npuscope cannot run this part of Huawei's library. In {file}, line {line}: {message}",
            file=place.file,
            line=place.line,
            message=message.encode("ascii", "replace").decode(),
        )
        if self._plain[brace]:
            self._plain[brace:end] = [
                f'{{ npuscope_trap("misuse", {json.dumps(reason)});',
                *[""] * (end - brace - 1),
            ]

    def _leave_out(self, owner: Declaration) -> None:
        self._plain[owner.first : owner.end] = [""] * (owner.end - owner.first)
