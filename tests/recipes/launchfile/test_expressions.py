import random

import pytest

from npuscope.recipes.launchfile.expressions import evaluate
from npuscope.support.errors import InputError

NAMES = {"n": 1000, "half": "float16", "x.shape": (3, 5, 7)}


def value(text):
    return evaluate(text, NAMES.__getitem__)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ceil_div(n, 48)", 21),
        ("align_up(n, 64)", 1024),
        ("align_down(n, 64)", 960),
        ("1 << 20", 1048576),
        ("n / 8", 125.0),
        ("32 // sizeof(half)", 16),
        ("prod(x.shape) + len(x.shape) + x.shape[-1]", 115),
        ("n, 2", (1000, 2)),
        ("1 if 0 < n <= 1000 and not n % 2 else 1 // 0", 1),
        ("half == half", True),
        ("max(1, floor(log2(n)), ceil(sqrt(n)))", 32),
        ("n\n  + 1", 1001),
    ],
)
def test_values(text, expected):
    assert (value(text), type(value(text))) == (expected, type(expected))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("n // 0", "divides by zero"),
        ("9 ** 9 ** 9", "too large"),
        ("1 << 10 ** 9", "too large"),
        ("2 ^ 10", r"write \*\*"),
        ("ceildiv(n, 2)", "Did you mean ceil_div"),
        ("half * 2", "the dtype float16"),
        ("x.shape * 1000", "a list"),
        ("x.shape[3]", "no item 3"),
        ("(-1) ** 0.5", "not a real number"),
        ("sqrt(-1)", "does not take"),
        ("(x.shape, 1)", "no other lists"),
        ("open('file')", "not something"),
        ("[n for n in x.shape]", "not something"),
        ("1 +", "not arithmetic"),
        ("1+" * 600 + "1", "1,000 characters"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        value(text)


def test_agrees_with_python_on_random_arithmetic():
    generator = random.Random(0)

    def expression(depth):
        if not depth:
            return generator.choice(["n", "3", "0", "-7", "2.5", "64"])
        sign = generator.choice(["+", "-", "*", "/", "//", "%", "<", "=="])
        return f"({expression(depth - 1)} {sign} {expression(generator.randrange(depth))})"

    for text in (expression(4) for _ in range(500)):
        try:
            expected = eval(text, {"n": 1000})
        except ZeroDivisionError:
            with pytest.raises(InputError):
                value(text)
        else:
            assert value(text) == expected
