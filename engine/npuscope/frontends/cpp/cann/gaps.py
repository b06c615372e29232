"""Mends the library where it uses what npuscope lacks, so that only a kernel that comes there is refused.

Names reach far more of the library than a launch does: a plain `Exp` brings in every overload of it.
"""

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
        self.unit, self._declarations = (
            unit,
            [each for each in outline.declarations if each.end > each.first + 1],
        )
        self._plain = plain_tokens(outline, "", keeps_host=False)
        self.text = unit.written(self._plain)

    def mend(self, stderr: str) -> bool:
        """Whether `text` has changed. A body that failed becomes a refusal, and a failed head goes whole."""
        before = self._plain.copy()
        tokens, lines, partner = self.unit.tokens, self.unit.lines, self.unit.partner
        for line, message in reversed(_ERROR.findall(stderr)):
            number = int(line)
            owners = [
                each for each in self._declarations if lines[each.first] <= number <= lines[each.end - 1]
            ]
            # Of several on one line, nothing says which has failed.
            if len(owners) != 1:
                continue
            (owner,) = owners
            braces = [at for at in range(owner.first, owner.end) if tokens[at] == "{" and lines[at] <= number]
            bodies = [at for at in braces if FRAME in before[at] and number <= lines[partner[at]]]
            if bodies:
                self._refuse(bodies[0], number, message)
            elif owner.bracket or not braces:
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
