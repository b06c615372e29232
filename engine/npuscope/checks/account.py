"""What the command line and the app both say about a run's findings."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from npuscope.support.translation import marked

KINDS = {
    "race": (
        marked("Races"),
        marked("Two accesses to the same bytes, one a write, that nothing keeps in order."),
    ),
    "out-of-bounds": (marked("Bounds"), marked("An access past a GM tensor, or out of its buffer.")),
    "uninitialised": (
        marked("Initialisation"),
        marked("Junk that reaches GM or steers the program, or output left unwritten."),
    ),
    "truncated": (
        marked("Wrapping"),
        marked("An argument that wraps in its field, or a length that rounds down."),
    ),
    "misaligned": (
        marked("Alignment"),
        marked("An operand that does not start on its memory's boundary: in UB, 32 bytes."),
    ),
    "ub-overflow": (marked("Memory size"), marked("Buffers that take more of a memory than there is.")),
    "deadlock": (marked("Deadlock"), marked("A wait that nothing can end.")),
    "leftover": (marked("Leftovers"), marked("A flag, a tensor or a mode that the kernel leaves behind.")),
    "misuse": (marked("API rules"), marked("A call made against its rules.")),
}
"""Each kind of finding: the name of its check, and what that looks for."""


def places(finding: Mapping[Any, Any]) -> list[tuple[str, int]]:
    """The one or two (file, line) of a row of `Run.findings`, in order."""
    found = {(finding["file"], finding["line"])}
    if not pd.isna(finding["other_line"]):
        file = finding["file"] if pd.isna(finding["other_file"]) else finding["other_file"]
        found.add((file, finding["other_line"]))
    return sorted(found)
