"""What Huawei's profilers call the columns that npuscope reads, and the mark on what it writes like them."""

from npuscope.machine.architecture import VECTOR_CORE

PREDICTED_SUFFIX = "_npuscope_predicted"
"""Ends the name of a task that npuscope exported, since a spreadsheet may drop the column that says so."""

COUNTED_PIPES = sorted(VECTOR_CORE.pipes)
"""Those whose times are read."""
TIME_COLUMNS = {
    "task_us": ("task_duration_us", "duration_us"),
    "core_us": ("aiv_time_us",),
    **{f"{pipe.key}_us": (f"{VECTOR_CORE.column(pipe)}_time_us",) for pipe in COUNTED_PIPES},
}
"""By our name, as `sheets.Header.names` spells theirs."""
RATIO_COLUMNS = {f"{pipe.key}_ratio": (f"{VECTOR_CORE.column(pipe)}_ratio",) for pipe in COUNTED_PIPES}
BLOCK_COLUMNS = ("block_dim", "block_num")
