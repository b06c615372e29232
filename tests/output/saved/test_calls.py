"""Whatever the decoder can make of a call, the stored call decodes to the same."""

import os
import random

import pytest

import npuscope
from npuscope.machine.encode import calls_of
from npuscope.machine.isa import Op
from npuscope.machine.trace import FORM_FIELDS
from npuscope.output.saved.calls import forms_of
from output.saved.random_calls import ADDRESSES, OPS, random_forms

TRIES = 80 * int(os.environ.get("NPUSCOPE_FUZZ", "1"))


@pytest.mark.parametrize("chip", ["910b1", "950pr"])
def test_random_calls(chip):
    target = npuscope.chip(chip).target
    forms = random_forms(random.Random(0), (OPS + [Op.CAST] * 20 + [Op.AXPY] * 3) * TRIES, target)
    assert set(forms["op"]) == {op for op in OPS if op.dtypes[target.arch]}
    again, _ = forms_of(calls_of(forms), target, (), [ADDRESSES])
    assert not {(Op(op).name, name) for name in FORM_FIELDS for op in forms["op"][forms[name] != again[name]]}
