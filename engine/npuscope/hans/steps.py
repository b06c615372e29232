"""Where a run of the encoder or the decoder spends its time, by step of the codec."""

import ast

from npuscope.explain.path import path_table
from npuscope.record import Record, remembered
from npuscope.support.translation import marked

_LAUNCH, _OTHER = marked("Launch"), marked("Header and the rest")
STEPS = {
    _LAUNCH: "",
    marked("Sorting the PDF"): "rank_symbols sort_symbols",
    marked("Splitting or joining bytes"): "widen pick store_bytes join every_third",
    marked("Table look-up"): "look_up",
    marked("Packing or unpacking bits"): (
        "find_widths count_full shift_in flush store_tail scale_blocks "
        "read_words count_empty refill shift_out power_of_two"
    ),
    marked("Loads and stores"): "load store move",
    _OTHER: "",
}
"""The kernels' functions that make up each step."""


@remembered
def time_by_step(run: Record) -> dict[str, float]:
    """Microseconds of the critical path, which add up to the run's time."""
    step_of = {function: step for step, functions in STEPS.items() for function in functions.split()}
    at_line = {
        (file, line): step_of[node.name]
        for file, text in run.trace.sources.items()
        for node in ast.parse(text).body
        if isinstance(node, ast.FunctionDef) and node.name in step_of
        for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)
    }
    times = dict.fromkeys(STEPS, 0.0)
    for row in path_table(run).to_dict("records"):
        step = _LAUNCH if row["pipe"] == "launch" else at_line.get((row["file"], row["line"]), _OTHER)
        times[step] += row["time_us"]
    return times
