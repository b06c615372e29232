"""What L2 held when a launch of a sequence began."""

from typing import Any

import numpy as np

from npuscope.output.saved.archive import ArchiveReader, ArchiveWriter
from npuscope.output.saved.fields import Fields, one_of, require
from npuscope.support.translation import marked
from npuscope.timing.residency import CARRIED, Residency
from npuscope.timing.timeline import L2_STATES

_COLUMNS = {"owner": np.int32, "line": np.int32, "dirty": np.bool_}


def pack_residency(l2: str, archive: ArchiveWriter) -> dict[str, Any] | None:
    if not isinstance(l2, Residency) or l2 != CARRIED:
        return None
    columns = {name: archive.array(f"residency.{name}", getattr(l2, name)) for name in _COLUMNS}
    return {"owners": l2.owners, **columns}


def read_l2_word(stored: Fields) -> str:
    return stored.get("l2", one_of((*L2_STATES, CARRIED)))


def read_l2(stored: Fields, archive: ArchiveReader) -> str:
    if (word := read_l2_word(stored)) != CARRIED:
        return word
    entry = stored.part("residency")
    owners = entry.get("owners", list[str])
    owner, line, dirty = columns = [archive.array(entry.part(name)) for name in _COLUMNS]
    damaged = marked("what it says L2 held makes no sense")
    kinds = [(column.dtype, column.shape) for column in columns]
    require(kinds == [(dtype, (owner.size,)) for dtype in _COLUMNS.values()], damaged)
    require((owner >= 0) & (owner < len(owners)) & (line >= 0), damaged)
    return Residency(owners, owner, line, dirty)
