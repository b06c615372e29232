"""What Huawei's profilers call the columns that npuscope reads, and the mark on what it writes like them."""

PREDICTED_SUFFIX = "_npuscope_predicted"
"""Ends the name of a task that npuscope exported, since a spreadsheet may drop the column that says so."""

TIME_COLUMNS = {
    "task_us": ("task_duration_us", "duration_us"),
    "core_us": ("aiv_time_us",),
    "scalar_us": ("aiv_scalar_time_us",),
    "vector_us": ("aiv_vec_time_us",),
    "mte2_us": ("aiv_mte2_time_us",),
    "mte3_us": ("aiv_mte3_time_us",),
}
"""By our name, as `sheets.Header.names` spells theirs."""
BLOCK_COLUMNS = ("block_dim", "block_num")
