"""What Huawei's profilers call the columns that npuscope reads, and the mark on what it writes like them."""

from npuscope.machine.architecture import CUBE_CORE, VECTOR_CORE, CoreKind, Pipe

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


def time_name(kind: CoreKind, pipe: Pipe) -> str:
    """Such as `mte1_us`. A Cube core's pipe that vector cores have too is such as `cube_mte2_us`."""
    return f"{'cube_' * (kind is CUBE_CORE and pipe in VECTOR_CORE.pipes)}{pipe.key}_us"


COUNTED_CUBE_PIPES = sorted(set(CUBE_CORE.pipes) - {Pipe.MTE3})
CUBE_TIME_COLUMNS = {
    "cube_core_us": ("aicore_time_us", "aic_time_us"),
    **{
        time_name(CUBE_CORE, pipe): (
            f"{CUBE_CORE.column(pipe)}_time_us",
            *["aic_cube_time_us"] * (pipe is Pipe.CUBE),
        )
        for pipe in COUNTED_CUBE_PIPES
    },
}
RATIO_COLUMNS = {f"{pipe.key}_ratio": (f"{VECTOR_CORE.column(pipe)}_ratio",) for pipe in COUNTED_PIPES}
BLOCK_COLUMNS = ("block_dim", "block_num")
