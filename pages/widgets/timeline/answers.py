"""What the server tells the live timeline of one run."""

import gzip
import threading
import weakref
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from npuscope.live.parts import PARTS, packed
from npuscope.live.question import Question
from npuscope.record import Record
from npuscope.run import Run
from npuscope.service.visitors import Answer
from npuscope.support.errors import InputError
from npuscope.support.translation import tr
from pages.widgets.listing import highlighted

_AT_ONCE = threading.BoundedSemaphore(4)
"""The largest answer takes some 100 MB to work out."""


def answering(run: Run, again: Callable[[], Run]) -> Answer:
    """It does not keep the run in memory, and has it made `again` once nothing else does."""
    kept = weakref.ref(run)

    def answer(part: str, query: Mapping[str, str]) -> bytes:
        try:
            work, asked = _PARTS[part], msgspec.convert(dict(query), Question, strict=False)
        except (KeyError, msgspec.ValidationError) as problem:
            raise InputError(tr("The timeline cannot ask for that: {problem}", problem=problem)) from None
        if not asked.fits(run := kept() or again()):
            raise InputError(tr("This run has no such core or instruction."))
        with _AT_ONCE:
            return gzip.compress(packed(work(run, asked)), 1)

    return answer


def _source(run: Record, _: Question) -> dict[str, Any]:
    return {"files": {file: highlighted(file, text) for file, text in run.trace.sources.items()}}


_PARTS = PARTS | {"source": _source}
