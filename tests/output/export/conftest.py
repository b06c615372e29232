from functools import cache
from pathlib import Path

import numpy as np
import pytest

import npuscope
from representative import REPRESENTATIVE

_SMALL = {
    "hans_pdf": {"shape": (32768 + 64,), "dtype": "bf16"},
    "add": {"shape": (60_001,), "cores": 5, "tile": 512},
    "ones_like": {"shape": (1_000_003,), "cores": 7},
    "scatter_add": {"shape": (6, 20, 100), "cores": 6, "overlap": 1},
}


@cache
def _operator_run(name):
    return npuscope.profile(name, **_SMALL.get(name, {}))


@pytest.fixture(params=REPRESENTATIVE)
def any_run(request):
    return _operator_run(request.param)


@pytest.fixture
def run():
    return _operator_run("add")


@pytest.fixture
def launch():
    def launch(entry, cores=1, tiles=4, file=Path(__file__).with_name("kernels.py")):  # noqa: B008
        try:
            return npuscope.load(file, entry).launch(np.ones(64 * tiles, np.float32), tiles, cores=cores)
        except npuscope.KernelFault as fault:
            return fault.run

    return launch
