"""What the browser asks about a run."""

from typing import Annotated

from msgspec import Meta, Struct

from npuscope.analysis.bins import Window
from npuscope.record import Record

MOST_BINS, MOST_LANES = 2048, 64
NARROWEST_US = 0.002

_Time = Annotated[float, Meta(ge=0, le=1e15)]
_Number = Annotated[int, Meta(ge=0)]


class Question(Struct, forbid_unknown_fields=True):
    """Each part reads the fields that it needs."""

    start: _Time = 0.0
    end: _Time = 0.0
    bins: Annotated[int, Meta(ge=1, le=MOST_BINS)] = 1
    lanes: Annotated[int, Meta(ge=1, le=MOST_LANES)] = 1
    core: _Number | None = None
    tile: _Number | None = None
    pipe: _Number = 0
    place: _Number | None = None
    """The picked line, among `form_lines`."""
    row: _Number | None = None

    @property
    def window(self) -> Window:
        return self.start, max(self.end, self.start + NARROWEST_US / 2)

    def fits(self, run: Record) -> bool:
        trace = run.trace
        return (self.core or 0) < trace.cores and (self.row is None or self.row < len(trace))
