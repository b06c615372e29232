import pytest

import npuscope

# y = x * scale + offsets[1]
KERNEL = """
import asc

class Inner(asc.Struct):
    step = asc.Field(dtype=asc.int32)

class Tiling(asc.Struct):
    length = asc.Field(dtype=asc.int32)
    inner = asc.StructField(Inner)

@asc.jit
def scale_by(x: asc.GlobalAddress, y: asc.GlobalAddress, scale: float, tiling: Tiling,
             offsets: asc.ConstExpr = (0, 0)):
    source, target = asc.GlobalTensor(), asc.GlobalTensor()
    source.set_global_buffer(x)
    target.set_global_buffer(y)
    for index in range(0, tiling.length, tiling.inner.step):
        target.set_value(index, source.get_value(index) * scale + offsets[1])
"""

LAUNCH = """version = 1
source = "kernel.py"

[parameters]
length = 4
scale = { default = 2.0, low = 0, high = 100, help = "The factor." }

[tensors.x]
shape = ["length"]
dtype = "float32"
fill = 1.5

[tensors.y]
shape = "x.shape"
dtype = "x.dtype"
output = true

[scalars]
tiling.inner.step = 1
"""


@pytest.fixture
def launch(tmp_path):
    """`launch(old, new, ..., extra=)` opens LAUNCH with those replacements, and `extra` at its end."""

    def open_changed(*pairs, extra=""):
        text = LAUNCH
        for old, new in zip(pairs[::2], pairs[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "kernel.py").write_text(KERNEL)
        (tmp_path / "launch.toml").write_text(text + extra, "utf-8")
        return npuscope.open_launch(tmp_path / "launch.toml")

    return open_changed
