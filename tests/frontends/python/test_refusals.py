"""What the compiler refuses: with its line, its reason and the nearest name, and quickly."""

import numpy as np
import pytest

from npuscope import SourceError
from npuscope.frontends import python as compiler

TENSOR = "t = asc.LocalTensor(asc.half)\n"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("asc.data_cpy()", "asc.data_cpy is not supported. Did you mean data_copy?"),
        ("asc.adv.Matmul()", "In Python, use asc.load_data, asc.mmad"),
        ("asc.TQue(asc.TPosition.CO2)", "C2PIPE2GM, not CO2"),
        ("asc.rp_sort16()", "These sort with asc.sort32"),
        (TENSOR + "t.get_valu(0)", "Did you mean get_value?"),
        (TENSOR + "asc.add(t, t, t, cont=8)", "no parameter cont. Did you mean count?"),
        (TENSOR + "asc.add(t, t, t)", "Add takes (dst, src0, src1, count, "),
        (TENSOR + "asc.add(t, t, 1, 8)", "src1 must be a LocalTensor, not 1"),
        (TENSOR + "asc.add(t, t, t.reinterpret_cast(asc.int16), 8)", "src0 is float16, src1 is int16"),
        (TENSOR + "asc.abs(t, t, 0.5)", "count must be an integer"),
        (TENSOR + "t[0:8]", "write t[start:]"),
        (TENSOR + "t[0] = 1", "Use set_value"),
        (TENSOR + "2 * t", "calls such as asc.add"),
        (TENSOR + "len(t)", "get_size"),
        (TENSOR + "t.set_value(0, t[1])", "t.get_value(i) is the element"),
        (TENSOR + "asc.abs(t, asc.GlobalTensor(), 8)", "move the data with asc.data_copy"),
        ("asc.TPipe().init_buffer(asc.TQue(), 256)", "number of its buffers"),
        ("asc.DataCopy", "Did you mean data_copy?"),
        ("asc.SELMODE", "Did you mean SelMode?"),
        ("asc.tanh", "Did you mean adv.tanh?"),
        ("asc.subs", "asc.adds with the negative"),
        ("round(n, 2)", "compile-time constants only"),
        ("int(1e999)", "cannot take inf"),
        (TENSOR + "t + t", "calls such as asc.add"),
        ("asc.GlobalTensor().get_value(0)", "Call set_global_buffer"),
        ("asc.TQue().alloc_tensor(asc.half)", "Call init_buffer"),
        ("asc.reg.create_mask(asc.half)", "inside `with asc.reg.vector_function():`"),
        ("with asc.reg.vector_function():\n    asc.sync_all()", "only asc.reg calls"),
        ("for i in range(n):\n    with asc.reg.vector_function():\n        break", "cannot leave"),
        ("length = 1\nlenght + 1", "Did you mean length?"),
        ("if n:\n    a = 1\na + 1", "a is assigned only on some paths"),
        ("a = asc.half\nif n:\n    a = asc.int8\na.sizeof()", "a holds different kinds of value"),
        ("asc.array(asc.int32, n)", "compile-time constant"),
        ("assert x.dtype == asc.half, 'half only'", "half only"),
        ("a = 1\nb = 1 // 0", "divides by zero"),
        ("n + 2**64", "does not fit a 64-bit register"),
        ("del n", "`del n` is not supported"),
    ],
)
def test_an_error_has_its_line_and_says_what_to_change(kernel, body, words):
    with pytest.raises(SourceError) as caught:
        kernel(body, "x, n").launch(np.zeros(8, np.float32), 1)
    assert words in caught.value.message
    assert (caught.value.file, caught.value.line) == ("k.py", 4 + body.count("\n"))


@pytest.mark.parametrize(
    "body",
    [
        "open('PATH', 'w')",
        "os.mkdir('PATH')",
        "np.save('PATH', 1)",
        "npuscope.load('PATH')",
        "import os",
        "__import__('os').mkdir('PATH')",
        "eval('1')",
        "().__class__.__base__",
        "asc.add.__class__",
        "asc.__builtins__",
        "asc.launcher.sys",
        "asc.half.element.numpy",
        "tileop.rounding.np.save('PATH', 1)",
        "tileop.cast(1.0, asc.half)",
        "math.factorial(10**9)",
    ],
)
def test_a_kernel_reaches_nothing_of_python(kernel, body, tmp_path):
    top = "\nimport os, math, npuscope, numpy as np\nfrom npuscope import tileop"
    with pytest.raises(SourceError):
        kernel(body.replace("PATH", str(tmp_path / "made")), top=top).launch()
    assert not list(tmp_path.iterdir())


DOUBLING = "".join(f"\ndef f{n}(): f{n + 1}(); f{n + 1}()" for n in range(20)) + "\ndef f20(): pass"


@pytest.mark.parametrize(
    ("body", "top", "words"),
    [
        ("pass", "\n#" + "x" * 200_000, "the limit is 200,000"),
        ("a = " + "1 + " * 500 + "1", "", "nested"),
        ("a = " + "-" * 50_000 + "1", "", "nested"),
        ("a = " + "(" * 500 + "1" + ")" * 500, "", "nested"),
        ("f(1)", "\ndef f(n): return f(n + 1)", "Calls nest more than 24"),
        ("f0()", DOUBLING, "too large"),
        ("for i in asc.static_range(4096):\n    sum(range(4096))", "", "too large"),
        ("for i in asc.static_range(10**12): pass", "", "can be unrolled"),
        ("a = 9**9**9", "", "1024 bits"),
        ("a = 1 << 10**10", "", "1024 bits"),
        ("a = 0x" + "f" * 5000, "", "1024 bits"),
        ("a = 3\nfor i in asc.static_range(64): a *= a", "", "1024 bits"),
        ("a = (1,) * 10**12", "", "at most 4,096 items"),
        ("a = (1,)\nfor i in asc.static_range(64): a = (a, a)", "", "at most 4,096 items"),
        ("a = 'x' * 10**12", "", "does not apply"),
        ("asc.array(asc.int8, 10**12)", "", "at most 65,536 elements"),
    ],
    ids=lambda text: text[:24],
)
def test_a_source_past_a_limit_is_refused(kernel, body, top, words):
    with pytest.raises(SourceError, match=words):
        kernel(body, top=top).launch()


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [("x = 1\ndef k(:\n", 2, "not valid Python"), ("x = 1", 1, "@asc.jit"), ("\0", 1, "null|plain text")],
)
def test_a_file_without_a_kernel_says_so(text, line, words):
    with pytest.raises(SourceError, match=words) as caught:
        compiler.parse(text, "k.py")
    assert caught.value.line == line
