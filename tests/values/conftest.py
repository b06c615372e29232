from functools import cache

import pytest

import npuscope
from npuscope.recipes.launchfile.examples import example_files
from npuscope.values.stepping.history import History
from npuscope.values.stepping.operands import operand_groups
from npuscope.values.stepping.places import Buffers

OPERATOR_RUNS = {
    "hans bf16": ("hans_pdf", {"shape": (2 * 32768 + 64,), "dtype": "bf16"}),
    "hans f32 tuned": ("hans_pdf", {"shape": (32768 + 192,), "dtype": "f32", "variant": "tuned"}),
    "add f16": ("add", {"shape": (3001,), "dtype": "f16", "cores": 3, "tile": 256}),
    "add i32 950": ("add", {"shape": (999,), "dtype": "i32", "cores": 2, "tile": 200, "chip": "950pr"}),
    "ones_like i8": ("ones_like", {"shape": (10_003,), "dtype": "i8", "cores": 3}),
    "ones_like bf16": ("ones_like", {"shape": (777,), "dtype": "bf16"}),
    "reduce_var_empty": ("reduce_var_empty", {"shape": (3001, 0), "dims": (1,), "cores": 3}),
    "adjacent_difference u8": ("adjacent_difference", {"shape": (2001,), "dtype": "u8", "cores": 2}),
    "adjacent_difference f32": ("adjacent_difference", {"shape": (9001,), "cores": 4, "out_dtype": "int64"}),
    "scatter_add": ("scatter_add", {"shape": (6, 20, 100), "cores": 6, "overlap": 1}),
}
EXAMPLE_RUNS = {
    "through a workspace": ("sum_across_cores", {"length": 5001, "tile": 512, "cores": 3}),
    "by atomics": ("sum_across_cores", {"length": 5001, "tile": 512, "cores": 3, "atomic": True}),
    "softmax": ("row_softmax", {"rows": 5, "columns": 13, "cores": 2}),
    "bursts": ("strided_copy", {"rows": 49, "width": 7, "dtype": "int8"}),
    "casts": ("fused_swiglu", {"length": 301, "tile": 100, "cores": 2}),
}


@cache
def _run(name):
    if name in OPERATOR_RUNS:
        operator, options = OPERATOR_RUNS[name]
        return npuscope.profile(operator, **options)
    example, knobs = EXAMPLE_RUNS[name]
    return npuscope.open_launch(example_files()[example]).changed(knobs).run()


@pytest.fixture(params=[*OPERATOR_RUNS, *EXAMPLE_RUNS])
def any_run(request):
    return _run(request.param)


@pytest.fixture
def named_run():
    return _run


@pytest.fixture
def strips_at():
    """`strips_at(trace, row)` is that row's moment, and its strips by role."""
    history = cache(History)

    def strips_at(trace, row):
        moment = history(trace).at(row)
        groups = operand_groups(moment, Buffers(trace, row))
        return moment, {strip.role: strip for group in groups for strip in group.strips}

    return strips_at
