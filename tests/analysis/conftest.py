from functools import cache
from pathlib import Path

import numpy as np
import pytest

import npuscope

SMALL_RUNS = {
    "hans": ("hans_pdf", {"shape": (3 * 32768 + 64,), "dtype": "bf16"}),
    "add": ("add", {"shape": (300_001,), "cores": 5, "tile": 512}),
    "add, one buffer": ("add", {"shape": (9000,), "cores": 2, "tile": 1000, "buffers": 1}),
    "ones_like": ("ones_like", {"shape": (1_000_003,), "cores": 7}),
    "reduce_var_empty": ("reduce_var_empty", {"shape": (300_000, 0), "dims": (1,), "cores": 3}),
    "adjacent_difference": ("adjacent_difference", {"shape": (9001,), "cores": 4, "out_dtype": "int64"}),
    "scatter_add": ("scatter_add", {"shape": (6, 20, 100), "cores": 6, "overlap": 1}),
}


@cache
def _small_run(name):
    operator, options = SMALL_RUNS[name]
    return npuscope.profile(operator, **options)


@pytest.fixture
def small_run():
    return _small_run


@pytest.fixture(params=SMALL_RUNS)
def any_run(request):
    return _small_run(request.param)


@pytest.fixture
def launch():
    def launch(entry, tiles=5, cores=1, **options):
        x, y = np.ones((2, 64 * tiles * cores), np.float32)
        kernel = npuscope.load(Path(__file__).with_name("kernels.py"), entry)
        return kernel.launch(x, y, tiles, cores=cores, **options)

    return launch
