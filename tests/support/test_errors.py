import numpy as np
import pytest

import npuscope
from npuscope import tileop
from npuscope.operators import OPERATORS
from npuscope.support.errors import shown

HUGE = 10**5000
X = np.zeros(8, np.float32)


def launch(**changes):
    arguments = {"total_length": 8, "block_length": 8, "tile_length": 8, "buffer_num": 1}
    return npuscope.load(OPERATORS["add"].kernel_file).launch(X, X, X.copy(), **arguments | changes)


def profile(**changes):
    return npuscope.profile("add", **{"shape": 8} | changes)


def set_one(function, name):
    return pytest.param(lambda value: function(**{name: value}), id=f"{function.__name__} {name}")


CALLS = [
    *(
        set_one(profile, name)
        for name in ("shape", "dtype", "seed", "chip", "l2", "cores", "tile", "buffers")
    ),
    *(set_one(launch, name) for name in ("cores", "l2", "total_length", "buffer_num")),
    set_one(npuscope.chip("910b1").replace, "mhz"),
    pytest.param(npuscope.profile, id="operator"),
    pytest.param(lambda value: npuscope.profile("reduce_var_empty", dims=value), id="dims"),
    pytest.param(lambda value: npuscope.profile("scatter_add", alpha=value), id="alpha"),
    pytest.param(lambda value: npuscope.load("kernel.py", entry=value), id="entry"),
    pytest.param(lambda value: npuscope.Limits(blocks=[value]), id="limit"),
    pytest.param(lambda value: tileop.cast(1, "int32", value), id="mode"),
]


@pytest.mark.parametrize("value", [HUGE, -HUGE, [HUGE], {HUGE: 1}], ids=["huge", "negative", "list", "dict"])
@pytest.mark.parametrize("call", CALLS)
def test_an_integer_too_long_to_print_is_refused_like_any_other(call, value):
    with pytest.raises(npuscope.InputError):
        call(value)


def test_a_long_value_is_cut_short():
    assert shown("warm") == "'warm'"
    assert shown(10**200) == "1" + "0" * 79 + "…"
