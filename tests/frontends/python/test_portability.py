"""Notes on what pyasc lacks."""

import numpy as np
import pytest

from npuscope.cli.printing import check
from npuscope.output.baseline.comparison import compare

LOCAL = "t = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)\n"
LACKING = [
    ("for i in range(n):\n    break", "`break`"),
    ("for i in range(n):\n    continue", "`continue`"),
    ("if n > 5:\n    return", "return inside a run-time branch"),
    ("if n > 5:\n    raise ValueError", "`raise`"),
    ("assert n > 0", "assert on a run-time value"),
    ("a = 0 < n < 9", "chained comparisons"),
    ("a = b = n", "chained assignments"),
    ("if n > 0 and n < 9 and n != 4: pass", "a third operand"),
    ("a = n in (1, 2)", "`in`"),
    ("a = [i for i in (1, 2)]", "comprehensions"),
    ("a = {1: 2}", "dict literals"),
    ("a = (*(1, 2), 3)", "unpacking"),
    ("for i in (1, 2): pass", "loops over a sequence"),
    ("a = min(1, 2)", "`min`"),
    ("a = float(n)", "of a run-time value"),
    ("a = -asc.number(n, asc.float32) * 2.0", "negation"),
    ("a = asc.bfloat16", "`asc.bfloat16`"),
    ("a = asc.bit_cast(n, asc.float32)", "`asc.bit_cast`"),
    ("a = x.reinterpret_cast(asc.int32)", "reinterpret_cast in global memory"),
    (f"{LOCAL}asc.create_vec_index(t, 0.0, 64)", "`asc.create_vec_index`"),
    (
        "q = asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 1)\nasc.TPipe().init_buffer(q, 1, 64)",
        "TQueBind",
    ),
]
PORTABLE = [
    "if 1 > 2:\n    a = 0 < n < 9",
    "if 2 > 1:\n    return",
    "assert 2 > 1",
    "a = int(2.5) + len((1, 2))",
    "for i in asc.static_range(2):\n    a = -n",
    f"{LOCAL}a = t.reinterpret_cast(asc.int32)",
]


def launched(kernel, body, top="", **options):
    return kernel(body, "x: asc.GlobalAddress, n: int", top).launch(np.ones(8, np.float32), 3, **options)


@pytest.mark.parametrize(("body", "feature"), LACKING)
def test_what_pyasc_lacks_is_noted_at_its_line(kernel, body, feature):
    (note,) = launched(kernel, body).portability.to_dict("records")
    assert (note["file"], note["line"]) == ("k.py", 4 + body.count("\n"))
    assert feature in note["message"] and "will not compile in pyasc" in note["message"]


@pytest.mark.parametrize("body", PORTABLE)
def test_what_pyasc_takes_is_not(kernel, body):
    assert launched(kernel, body).portability.empty


def test_python_itself_runs_a_helper_without_jit(kernel):
    helper = "def most(a, b=2):\n    return max(a, b)"
    assert launched(kernel, "a = most(1)", f"\n{helper}").portability.empty
    noted = launched(kernel, "a = most(1)", f"\n@asc.jit\n{helper}").portability
    assert noted[["line", "feature"]].to_numpy().tolist() == [[3, "default arguments"], [4, "`max`"]]


def test_a_note_fails_neither_a_strict_run_nor_a_baseline(kernel):
    before, run = (launched(kernel, body, strict=True) for body in ("a = 1", "a = min(1, 2)"))
    assert run.correctness.passed and run.findings.empty and compare(before, run, 0.0).passed
    assert "k.py:4: note: This will not compile in pyasc" in check.as_text(run)
