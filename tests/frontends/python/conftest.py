import textwrap

import numpy as np
import pytest

from npuscope.frontends import python as compiler
from npuscope.launch.kernel import Kernel


@pytest.fixture
def kernel():
    """`kernel(body, parameters, top)` is a Kernel whose body starts at line 4 when `top` is empty."""

    def make(body, parameters="", top="", decorator="asc.jit"):
        body = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
        text = f"import asc{textwrap.dedent(top).rstrip()}\n@{decorator}\ndef k({parameters}):\n{body}\n"
        return Kernel(compiler.parse(text, "k.py", "k"))

    return make


@pytest.fixture
def evaluate(kernel):
    """What `body` leaves in `result`, as a `dtype`. The other keywords are run-time scalars."""

    def run(body, dtype=np.int64, top="", **scalars):
        store = "\ng = asc.GlobalTensor()\ng.set_global_buffer(out)\ng.set_value(0, result)"
        out = np.zeros(1, dtype)
        kernel(textwrap.dedent(body) + store, ", ".join(["out", *scalars]), top).launch(out, **scalars)
        return out[0]

    return run
