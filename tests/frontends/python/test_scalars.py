"""Scalar arithmetic against NumPy, and against C's rules worked by hand."""

import operator

import ml_dtypes
import numpy as np
import pytest

from npuscope import InputError, KernelFault, Limits, SourceError, asc

INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
FLOATS = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64]
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "<": operator.lt, "!=": operator.ne}
BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor, ">=": operator.ge}

ELEMENTWISE = """
gx, gy, gz = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
gx.set_global_buffer(x)
gy.set_global_buffer(y)
gz.set_global_buffer(z)
for i in range(n):
    a, b = gx.get_value(i), gy.get_value(i)
    gz.set_value(i, {})
"""


@pytest.fixture
def elementwise(kernel):
    def run(expression, x, y, dtype):
        z = np.zeros(len(x), dtype)
        kernel(ELEMENTWISE.format(expression), "x, y, z, n").launch(x, y, z, len(x))
        return z

    return run


def any_bits(dtype, seed):
    return np.random.default_rng(seed).integers(0, 256, 256 * np.dtype(dtype).itemsize, np.uint8).view(dtype)


@pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
def test_typed_scalars_wrap_and_round_as_numpy_does(elementwise, dtype):
    x, y = any_bits(dtype, 0), any_bits(dtype, 1)
    for symbol, function in (OPERATORS | (BITWISE if dtype in INTEGERS else {"/": operator.truediv})).items():
        with np.errstate(all="ignore"):
            expected = function(x, y).astype(np.float64)
        np.testing.assert_array_equal(elementwise(f"a {symbol} b", x, y, np.float64), expected, symbol)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_division_truncates_towards_zero(elementwise, dtype):
    x, y = any_bits(dtype, 0), any_bits(dtype, 1) >> dtype(4 * np.dtype(dtype).itemsize) | dtype(2)
    rest = np.fmod(x, y)
    np.testing.assert_array_equal(elementwise("a % b", x, y, dtype), rest)
    np.testing.assert_array_equal(elementwise("a // b", x, y, dtype), (x - rest) // y)
    np.testing.assert_array_equal(elementwise("a >> 3", x, y, dtype), x >> 3)
    ceilings = [-(-int(a) // int(b)) for a, b in zip(x, y, strict=True)]
    assert elementwise("a.ceildiv(b)", x, y, dtype).tolist() == ceilings


@pytest.mark.parametrize("source", INTEGERS)
@pytest.mark.parametrize("target", [np.int8, np.uint16, np.int32, np.uint64, np.float16, np.float32])
def test_number_converts_in_a_kernel_as_in_python(elementwise, source, target):
    x, name = any_bits(source, 2), np.dtype(target).name
    with np.errstate(over="ignore"):
        expected = x.astype(target)
    np.testing.assert_array_equal(elementwise(f"asc.number(a, asc.{name})", x, x, target), expected)
    np.testing.assert_array_equal(asc.number(x, asc.DataType(name)), expected)


def test_bit_cast_keeps_every_bit_even_of_a_signalling_nan(elementwise):
    bits = np.append(any_bits(np.uint32, 3), np.uint32([0x7F80_0001, 0xFFC1_2345, 1]))
    x = bits.view(np.float32)
    np.testing.assert_array_equal(elementwise("asc.bit_cast(a, asc.uint32)", x, x, np.uint32), bits)
    back = elementwise("asc.bit_cast(a, asc.float32)", bits, bits, np.float32)
    np.testing.assert_array_equal(back.view(np.uint32), bits)
    np.testing.assert_array_equal(asc.bit_cast(x, asc.uint32), bits)
    assert asc.bit_cast(1.0, asc.uint32) == 0x3F80_0000


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("RINT", [2, -2, 4]), ("FLOOR", [2, -3, 3]), ("CEIL", [3, -2, 4]), ("ROUND", [3, -3, 4])],
)
def test_scalar_cast_rounds_and_saturates(elementwise, mode, expected):
    x = np.float32([2.5, -2.5, 3.5, 1e20, -np.inf, np.nan])
    result = elementwise(f"asc.scalar_cast(a, asc.int32, asc.RoundMode.CAST_{mode})", x, x, np.int32)
    assert result.tolist() == [*expected, 2**31 - 1, -(2**31), 0]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("n // 2", -3),
        ("n / 2", -3),
        ("n % 2", -1),
        ("-7 // 2", -4),
        ("int(float(n) * 0.5)", -3),
        ("(int(n) << 61) // -1", -(2**61)),
        ("(n + 247 << 24) >> 24", -16),
        ("n * 2**30", 2**30),
        ("n * 2**31", -7 * 2**31),
        ("n / 2.0", -3),
        ("n * asc.number(2**32 + 1, asc.int64)", -7),
        ("asc.number(2**32 + 1, asc.int64) * n", -7 * (2**32 + 1)),
        ("n < asc.number(1, asc.uint32)", 1),
        ("asc.number(1, asc.uint32) < n", 1),
        ("(asc.get_block_num() << 31) >> 31", -1),
        ("n or 5", 1),
        ("(n < 0) * n", 1),
        ("n * (n < 0)", -7),
        ("1 << (n + 38)", -(2**31)),
        ("(n - n + -(2**63)) // -1", -(2**63)),
        ("1 << (n + 71)", 0),
        ("asc.number(200, asc.uint8) + 100", 44),
        ("asc.number(200, asc.uint8) + n * -100", 132),
        ("(10, 20, 30)[n + 9]", 30),
        ("n in (1, -7)", 1),
        ("sum(i * n for i in range(4) if i % 2)", -28),
    ],
)
def test_constants_follow_python_and_run_time_values_follow_c(evaluate, expression, expected):
    assert evaluate(f"result = {expression}", n=-7) == expected


@pytest.mark.parametrize(
    ("first", "step", "expected"),
    [
        ("0.0", "result + 0.25", 0.75),
        ("0", "0.25", 0.25),
        ("0", "i << 30", -(2**31)),
    ],
)
def test_a_loop_has_pyascs_types(evaluate, first, step, expected):
    body = f"result = {first}\nfor i in range(n):\n    result = {step}"
    assert evaluate(body, np.float32, n=np.int64(3)) == expected


@pytest.mark.parametrize(
    "body",
    [
        "result = n * 0.5",
        "result = 0.5 < n",
        "result = n * x",
        "result = 0\nfor i in range(n):\n    result += x",
    ],
)
def test_a_float_is_not_silently_cut_to_an_integer(evaluate, body):
    with pytest.raises(SourceError, match=r"Write float\(n\)"):
        evaluate(body, n=3, x=0.5)


def test_an_int_that_needs_64_bits_must_be_passed_as_such(evaluate):
    with pytest.raises(InputError, match=r"32 bits.*numpy\.int64"):
        evaluate("result = n", n=2**31)
    assert evaluate("result = n + 1", n=np.int64(2**31)) == 2**31 + 1


def test_a_range_that_would_wrap_is_a_fault(evaluate):
    with pytest.raises(KernelFault, match="does not fit 32 bits"):
        evaluate("result = 0\nfor i in range(n, n + 2):\n    result += 1", n=np.int64(2**32))


@pytest.mark.parametrize(
    ("body", "kind", "line", "words"),
    [
        ("a = 1\nb = a // zero", "misuse", 5, "divides an integer by zero"),
        ("for i in range(3):\n    b = 5 % zero", "misuse", 5, "divides an integer by zero"),
        ("a = asc.array(asc.int32, 4)\na[zero + 4] = 1", "out-of-bounds", 5, "Index 4"),
        ("a = asc.array(asc.int32, 4)\nb = a[zero - 1]", "out-of-bounds", 5, "Index -1"),
        ("for i in range(0, 4, zero):\n    pass", "misuse", 4, "step"),
        ("assert zero > 0, 'needs rows'", "misuse", 4, "needs rows"),
        ("if zero == 0:\n    raise ValueError('no rows')", "misuse", 5, "no rows"),
        ("while zero < 1:\n    pass", "deadlock", 4, "never ends"),
        ("while True:\n    asc.set_mask_norm()", "deadlock", 4, "never ends"),
        ("while zero >= 0:\n    zero += 1", "deadlock", 4, "10,000,000 scalar operations"),
    ],
)
def test_a_trap_names_its_line(kernel, body, kind, line, words):
    with pytest.raises(KernelFault, match=words) as caught:
        kernel(body, "zero: int").launch(0, limits=Limits(scalar_steps=10_000_000))
    assert (caught.value.run.fault.kind, caught.value.line) == (kind, line)


def test_a_guarded_division_is_not_lifted_out_of_its_guard(evaluate):
    assert evaluate("result = 1\nfor i in range(3):\n    if n != 0:\n        result += 6 // n", n=0) == 1


def test_an_endless_loop_that_optimises_to_nothing_is_stopped(kernel):
    endless = kernel("i = 0\nwhile i != 7:\n    i += 2")
    with pytest.raises(KernelFault, match="100,000"):
        endless.launch(limits=Limits(scalar_steps=100_000))


def test_operations_are_counted_as_an_optimising_compiler_leaves_them(kernel):
    body = """
    total, real = 0, 0.0
    for i in range(n):
        unused = i * i * i
        total += n * n + n // 3 + 2 * 3 + (i ^ 5) + (i ^ 5)
        real += 0.5
    asc.duplicate(asc.LocalTensor(asc.float32), real, total & 7)
    """
    few, many = (kernel(body, "n: int").launch(n).trace for n in (10, 110))
    # A pass has an xor, a doubling and two additions; then the counter's addition, a compare and a branch.
    assert many.scalar_ops.sum() - few.scalar_ops.sum() == 100 * 7
    assert many.float_ops.sum() - few.float_ops.sum() == 100


@pytest.mark.parametrize(
    "expression",
    [
        "round(2.567, 2)",
        "round(1250, ndigits=-2)",
        "round(2.5)",
        "int(1e19) // 10**18",
        "int(-2.7)",
        "sum((1, 2), 0.5)",
        "sum([i * x for i, x in enumerate((5, 7), start=3)])",
    ],
)
def test_built_ins_on_constants_are_pythons(evaluate, expression):
    assert evaluate(f"result = {expression}", np.float64) == eval(expression)


def test_rounding_to_an_absurd_place_is_quick(evaluate):
    assert evaluate("result = round(7, -10**12) + round(7, 10**12)") == 7


def test_floor_division_of_run_time_floats_only_divides(evaluate):
    assert evaluate("result = x // 2.0", np.float32, x=7.0) == 3.5


def test_a_parameter_may_have_the_name_of_a_launch_option():
    @asc.jit
    def mark(out: asc.GlobalAddress, debug: int = 0):
        target = asc.GlobalTensor()
        target.set_global_buffer(out)
        target.set_value(0, debug)

    out = np.zeros(1, np.int64)
    mark[1](out, debug=5, opt_level=3)
    assert out[0] == 5
