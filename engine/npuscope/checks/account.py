"""What the command line and the app both say about a run's findings."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

KINDS = {
    "race": ("Races", "Two accesses to the same bytes, one a write, that nothing keeps in order."),
    "out-of-bounds": ("Bounds", "An access past a GM tensor, or out of its UB buffer."),
    "uninitialised": (
        "Initialisation",
        "Junk that reaches GM or steers the program, or output left unwritten.",
    ),
    "truncated": ("Wrapping", "An argument that wraps in its field, or a length that rounds down."),
    "misaligned": ("Alignment", "A UB operand that does not start on a 32-byte block."),
    "ub-overflow": ("UB size", "Buffers that take more UB than there is."),
    "deadlock": ("Deadlock", "A wait that nothing can end."),
    "leftover": ("Leftovers", "A flag, a tensor or a mode that the kernel leaves behind."),
    "misuse": ("API rules", "A call made against its rules."),
}
"""Each kind of finding: the name of its check, and what that looks for."""


def places(finding: Mapping[Any, Any]) -> list[tuple[str, int]]:
    """The one or two (file, line) of a row of `Run.findings`, in order."""
    found = {(finding["file"], finding["line"])}
    if not pd.isna(finding["other_line"]):
        file = finding["file"] if pd.isna(finding["other_file"]) else finding["other_file"]
        found.add((file, finding["other_line"]))
    return sorted(found)
