from pathlib import Path

import pytest

from npuscope.cli import main

KERNEL = """import asc

@asc.jit
def gm(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor

@asc.jit
def halve(x: asc.GlobalAddress, y: asc.GlobalAddress, small: asc.GlobalAddress, factor: float):
    values, others = asc.LocalTensorAuto(x.dtype, 64), asc.LocalTensorAuto(x.dtype, 64)
    asc.data_copy(values, gm(x), 64)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.muls(others, values, 1e-6, 64)
    asc.muls(values, values, factor, 64)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(gm(y), values, 64)
    asc.data_copy(gm(small), others, 64)
"""

LAUNCH = """version = 2
source = "kernel.py"

[parameters]
factor = 0.5

[tensors]
x = { shape = [64], dtype = "float32" }
y = { shape = [64], dtype = "float32", output = true }
small = { shape = [64], dtype = "float32", output = true }

[reference]
file = "reference.py"

[tolerance]
rtol = 1e-4
atol = 1e-3
"""

REFERENCE = """def reference(x, factor):
    return {"y": x * factor, "small": x * 1e-6}
"""


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder with the files above, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    for name, text in {"kernel.py": KERNEL, "launch.toml": LAUNCH, "reference.py": REFERENCE}.items():
        Path(name).write_text(text, "utf-8")

    def run(line, *more):
        return main([*line.split(), *more]), *capsys.readouterr()

    return run


@pytest.fixture
def edit(cli):
    """`edit(file, old, new)`. With no `old`, it appends."""

    def change(file, old, new):
        text = Path(file).read_text("utf-8")
        assert old in text
        Path(file).write_text(text.replace(old, new) if old else text + new, "utf-8")

    return change
