"""What a run is held to, besides its reference."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from pathlib import PurePath
from typing import Any, NamedTuple

from npuscope.support.errors import InputError, shown
from npuscope.support.translation import tr


class Tolerance(NamedTuple):
    """An element may be off by `atol + rtol * abs(expected)`."""

    rtol: float = 0.0
    atol: float = 0.0


@dataclass(frozen=True)
class Waiver:
    """It is for findings of one kind with a line that has the number `line` and holds `text`, as given."""

    kind: str
    reason: str
    file: str | None = None
    line: int | None = None
    text: str | None = None

    def covers(self, file: str, line: int, source: str) -> bool:
        wanted = PurePath((self.file or file).replace("\\", "/")).parts
        same_file = PurePath(file).parts[-len(wanted) :] == wanted
        return same_file and self.line in (None, line) and (self.text or "").strip() in source


@dataclass(frozen=True)
class Criteria:
    tolerances: Mapping[str, Tolerance | None] = field(default_factory=dict)
    """Of the outputs that have their own. None is bit for bit."""
    chooses_tolerance: bool = False
    """Whether an output that has none gets the one that suits its dtype and its values."""
    scratch: frozenset[str] = frozenset()
    """The tensors whose final contents are nobody's concern."""
    waivers: tuple[Waiver, ...] = ()
    operands: Mapping[str, str] = field(default_factory=dict)
    """The scalars that say what to compute, and not how: with other values, outputs are not comparable."""


def read_tolerances(given: Any) -> tuple[Tolerance | None, dict[str, Tolerance | None]]:
    """The shared tolerance and the outputs' own, from such as `{"rtol": 1e-3, "y": {"atol": 1}}`."""
    if not isinstance(given, Mapping):
        raise InputError(
            tr('A tolerance is a dict, such as {{"rtol": 1e-3, "atol": 0}}, not {given}.', given=shown(given))
        )
    own = {name: _tolerance(each) for name, each in given.items() if isinstance(each, Mapping)}
    return _tolerance({key: each for key, each in given.items() if key not in own}), own


def _tolerance(given: Mapping[Any, Any]) -> Tolerance | None:
    for key, value in given.items():
        if key not in Tolerance._fields:
            raise InputError(
                tr("A tolerance has rtol and atol, or a table of them for an output, not {key}.", key=key)
            )
        if not isinstance(value, Real) or not 0 <= float(value) <= math.inf:
            raise InputError(tr("rtol and atol are numbers from 0 up."))
    return Tolerance(**{key: float(value) for key, value in given.items()}) if given else None
