"""Finding a kernel, what surrounds it, and binding its arguments."""

import importlib
import importlib.util
import textwrap

import numpy as np
import pytest

import npuscope
from npuscope import InputError, SourceError, asc
from npuscope.dtypes import DType
from npuscope.frontends import python as compiler
from npuscope.launch.kernel import Kernel

STORE = "g = asc.GlobalTensor(); g.set_global_buffer(out); g.set_value(0, {})"
SCALE = 3


def test_top_level_code_never_runs_and_constants_follow_their_order(evaluate, tmp_path):
    top = f"""
    import torch, no_such_module
    open({str(tmp_path / "touched")!r}, "w")
    A, B = 2, 3
    A += B
    if A > 4:
        C = A * 10
    else:
        C = 0
    try:
        D = {{asc.half: 100}}[asc.float16]
    except KeyError:
        D = 0
    if __name__ == "__main__":
        C = input()
    """
    assert evaluate("result = C + D", top=top) == 150
    assert not (tmp_path / "touched").exists()


def test_classes_have_state_methods_and_bases(evaluate):
    top = """
    from enum import IntEnum, auto
    class Step(IntEnum):
        SMALL = auto()
        LARGE = 10
    class Counter:
        def __init__(self, start=0):
            self.count = start
        def bump(self, by):
            self.count += by
    class Twice(Counter):
        @asc.jit
        def bump(self, by):
            super().bump(2 * by)
        @property
        def last(self):
            return self.count - 1
    """
    body = """
    counter = Twice(start=5)
    for i in range(n):
        counter.bump(Step.LARGE if i == 1 else Step.SMALL)
    result = counter.last
    """
    assert evaluate(body, top=top, n=3) == 5 + 2 * (1 + 10 + 1) - 1


def test_a_nested_kernel_sees_the_constants_of_its_function():
    text = f"""
    import asc
    def test_it(size):
        extra = 4
        @asc.jit
        def first(out): {STORE.format("extra")}
        @asc.jit
        def second(out): {STORE.format("size")}
    """
    text, out = textwrap.dedent(text), np.zeros(1, np.int32)
    assert compiler.kernel_names(text, "k.py") == ["test_it.first", "test_it.second"]
    Kernel(compiler.parse(text, "k.py", "first")).launch(out)
    assert out[0] == 4
    with pytest.raises(SourceError, match="size is an argument of test_it"):
        Kernel(compiler.parse(text, "k.py", "test_it.second")).launch(out)
    with pytest.raises(InputError, match="several kernels"):
        compiler.parse(text, "k.py")
    with pytest.raises(InputError, match=r"Did you mean test_it\.second"):
        compiler.parse(text, "k.py", "test_it.secnd")


STRUCTS = """
from asc.language.core.dtype import KnownTypes as KT
from asc.language.core.struct import Field, Struct, StructField
class Tile(Struct):
    length = Field(KT.uint8, default=7)
class Tiling(Struct):
    tile = StructField(Tile)
    scale = Field(dtype=KT.float32)
"""


def test_parameters_describe_the_signature(kernel):
    signature = "x: asc.GlobalAddress | None, t: Tiling, n: int, tile: asc.ConstExpr[int] = 2 * 64"
    x, t, n, tile = kernel("pass", signature, STRUCTS).source.parameters
    assert [each.kind for each in (x, t, n, tile)] == ["tensor", "struct", "scalar", "constant"]
    assert (n.dtype, n.required, tile.default, tile.required) == (DType.INT32, True, 128, False)
    assert (t.fields[0].fields[0].dtype, t.fields[0].fields[0].default) == (DType.UINT8, 7)


def test_a_struct_comes_as_a_dict_with_defaults_and_checks(kernel):
    k, out = (
        kernel(STORE.format("t.tile.length * t.scale"), "out, t: Tiling", STRUCTS),
        np.zeros(1, np.float32),
    )
    k.launch(out, {"scale": 0.5})
    assert out[0] == 3.5
    k.launch(out, {"scale": 2, "tile": {"length": 9}, "unread": 1})
    assert out[0] == 18
    for given, words in [
        ({}, "needs a value for scale"),
        ({"scale": 1, "tile": {"lenght": 9}}, "Did you mean length"),
        ({"scale": 1, "tile": {"length": 256}}, "from 0 to 255"),
        (3, "t is a Tiling"),
    ]:
        with pytest.raises(InputError, match=words):
            k.launch(out, given)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((1, 1, 1), "x is a tensor"),
        ((None, np.zeros(1), 1), "n is a scalar"),
        ((None, 1.5, 1), "n must be a whole number"),
        ((None, float("nan"), 1), "n must be a whole number"),
        ((None, 1, "8"), "c must be a whole number"),
        ((np.zeros(1, complex), 1, 1), "complex128 is not supported"),
        ((None,), "needs a value for n, c"),
    ],
)
def test_a_wrong_argument_is_named(kernel, arguments, words):
    with pytest.raises(InputError, match=words):
        kernel("pass", "x: asc.GlobalAddress, n: int, c: asc.ConstExpr[int]").launch(*arguments)


def test_bytecode_depends_on_dtypes_and_constants_but_not_on_shapes_or_scalars(kernel):
    source = kernel("pass", "x: asc.GlobalAddress, n: int, c: asc.ConstExpr").source

    def program(x, n, c):
        return source.bind({"x": x, "n": n, "c": c}).program

    first = program(np.zeros(8, np.float32), 1, 1)
    assert program(np.zeros((5, 3), np.float32), 99, 1) is first
    assert program(np.zeros(8, np.float16), 1, 1) is not first
    assert program(np.zeros(8, np.float32), 1, 1.0) is not first


def test_auto_sync_is_a_switch_of_the_kernel(kernel):
    assert kernel("pass").launch().trace.auto_sync
    assert (
        not kernel("pass", decorator="asc.jit(auto_sync=False, opt_level=unknown)").launch().trace.auto_sync
    )


@asc.jit
def scaled(value):
    return value * SCALE


def test_a_script_launches_a_kernel_with_the_globals_of_the_moment(monkeypatch):
    bias = int(np.prod([2, 5]))

    class Offsets(asc.Struct):
        first = asc.Field(asc.int32, 0)

    @asc.jit
    def fill(out: asc.GlobalAddress, offsets: Offsets):
        g = asc.GlobalTensor()
        g.set_global_buffer(out + 16 * asc.get_block_idx())
        g.set_value(0, scaled(asc.get_block_idx() + offsets.first) + bias)

    out = np.zeros((2, 16), np.int32)
    run = fill[2, "a stream"](out, Offsets(first=1), chip="910b1")
    assert isinstance(run, npuscope.Run) and run.chip.name == "910b1"
    assert out[:, 0].tolist() == [13, 16]
    monkeypatch.setitem(globals(), "SCALE", 100)
    assert not fill[2](out, offsets=Offsets(), auto_sync=False).trace.auto_sync
    assert out[:, 0].tolist() == [10, 110]
    with pytest.raises(InputError, match=r"fill\[8\]"):
        fill(out, Offsets())


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="torch is not installed")
def test_torch_tensors_are_written_in_place():
    import torch

    @asc.jit
    def put(out: asc.GlobalAddress):
        g = asc.GlobalTensor()
        g.set_global_buffer(out)
        g.set_value(1, 1.5)

    for dtype in torch.bfloat16, torch.float32:
        out = torch.zeros(2, dtype=dtype, requires_grad=True)
        put[1](out)
        assert out.tolist() == [0, 1.5]


def test_the_public_modules_of_the_language_are_those_that_the_compiler_knows():
    adv = importlib.import_module("npuscope.asc.adv")

    @asc.jit
    def kernel(x: asc.GlobalAddress):
        adv.sine(x)

    with pytest.raises(SourceError, match=r": asc\.adv\.sine is not supported\. Did you mean sin"):
        kernel[1](np.zeros(8, np.float32))
