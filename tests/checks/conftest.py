import textwrap
from pathlib import Path

import numpy as np
import pytest

import npuscope
from npuscope.frontends import python as compiler
from npuscope.launch.kernel import run_kernel

HELPERS = Path(__file__).with_name("bugs.py").read_text("utf-8").partition("@asc.jit\ndef dropped_tail")[0]
PRELUDE = """
from asc import reg
f16, f32, u8, u16, u32 = asc.float16, asc.float32, asc.uint8, asc.uint16, asc.uint32
E = asc.HardEvent

@asc.jit
def drain():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)

@asc.jit
def loaded(x, dtype, count):
    tensor = scratch(dtype, count)
    asc.data_copy(tensor, x, count)
    drain()
    return tensor

@asc.jit
def emit(y, tensor, count):
    drain()
    asc.data_copy_pad(y, tensor, exactly(count, tensor.dtype))
    drain()
"""


@pytest.fixture
def body():
    """Runs the body of a kernel on the GlobalTensors `x`, a ramp, and `y`. A faulted run is returned too."""

    def run(text, *, size=64, cores=1, chip="910b1", auto_sync=True, **options):
        head = f"@asc.jit(auto_sync={auto_sync})\ndef main(x: asc.GlobalAddress, y: asc.GlobalAddress):\n"
        text = "x, y, core = gm(x), gm(y), asc.get_block_idx()\n" + textwrap.dedent(text)
        source = compiler.parse(HELPERS + PRELUDE + head + textwrap.indent(text, "    "), "k.py", "main")
        dtype = options.pop("dtype", np.float32)
        arrays = {"x": np.arange(4096).astype(dtype), "y": np.zeros(size, options.pop("out_dtype", dtype))}
        try:
            return run_kernel(source, arrays, cores, chip, **options)
        except npuscope.KernelFault as fault:
            return fault.run

    return run


@pytest.fixture
def marks():
    """Each finding as (kind, severity, the comment on its line, the comment on its other line)."""

    def of(run):
        def comment(file, line):
            return "" if line is None else run.trace.sources[file].split("\n")[line - 1].partition("# ")[2]

        return [
            (
                each["kind"],
                each["severity"],
                comment(each["file"], each["line"]),
                comment(each["other_file"], each["other_line"]),
            )
            for each in run.findings.to_dict("records")
        ]

    return of
