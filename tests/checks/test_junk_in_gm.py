"""Junk that starts in GM, or passes through it, is followed like the UB's."""

from dataclasses import replace

import pytest

from npuscope.checks.checker import check

ADD = "asc.set_atomic_add(f32)\n{}\nasc.set_atomic_none()\ndrain()\n"
ONES = "t = filled(f32, 64, 1.0)\n"


def severities(run, junk, outputs=("y",)):
    tensors = tuple(replace(each, junk=each.name == junk) for each in run.trace.tensors)
    found = check(replace(run.trace, tensors=tensors), outputs)
    return [each.severity for each in found if "uninitialised" in each.message]


@pytest.mark.parametrize(("cleared", "expected"), [(0, ["error"]), (56, ["error"]), (64, [])])
def test_an_atomic_add_needs_cleared_memory(body, cleared, expected):
    run = body(ONES + f"emit(y, filled(f32, 64, 0.0), {cleared})\n" + ADD.format("asc.data_copy(y, t, 64)"))
    assert severities(run, junk="y") == expected
    assert severities(run, junk="") == []


@pytest.mark.parametrize(("used", "expected"), [(8, []), (9, ["error"])])
def test_junk_in_a_workspace_matters_only_if_it_gets_out(body, used, expected):
    run = body(ONES + f"emit(x, t, 8)\nemit(y, loaded(x, f32, 64), {used})")
    assert severities(run, junk="x") == expected


@pytest.mark.parametrize(("index", "expected"), [(0, []), (1, ["error"])])
def test_get_value_of_junk(body, index, expected):
    assert severities(body(f"x.set_value(0, 1.0)\nx.get_value({index})"), junk="x") == expected


@pytest.mark.parametrize(("used", "expected"), [(8, ["warning"]), (9, ["warning", "error"])])
def test_junk_keeps_its_nature_through_scratch_memory(body, used, expected):
    text = (
        f"t = scratch(f32, 64)\nasc.duplicate(t, 1.0, 8)\nemit(x, t, 64)\nemit(y, loaded(x, f32, 64), {used})"
    )
    assert severities(body(text), junk="x") == expected


@pytest.mark.parametrize("store", ["emit(y, t, 24)\n", "drain()\n" + ADD.format("asc.data_copy(y, t, 24)")])
def test_padding_that_stays_in_an_output_is_an_error_even_if_it_is_read_back(body, store):
    run = body(f"t = scratch(f32, 24)\nasc.duplicate(t, 1.0, 20)\n{store}asc.data_copy(t, y, 24)")
    assert severities(run, junk="") == ["error"]


@pytest.mark.parametrize(("start", "expected"), [("pass", ["error"]), ("reg.duplicate(total, 0.0)", [])])
def test_a_register_that_was_never_set_is_junk(body, start, expected):
    text = f"""
        t = loaded(x, f32, 64)
        with reg.vector_function():
            r, total, every = reg.RegTensor(f32), reg.RegTensor(f32), reg.create_mask(f32)
            {start}
            reg.load_aligned(r, t)
            reg.add(total, total, r, every)
            reg.store_aligned(t, total, every)
        emit(y, t, 64)
    """
    assert severities(body(text, chip="950pr"), junk="") == expected


@pytest.mark.parametrize(
    ("before", "expected"), [("asc.reset_mask()", ["error"]), ("asc.set_pad_value(0.0)", [])]
)
def test_only_a_pad_value_makes_padding_sound(body, before, expected):
    text = f"""
        t = scratch(f32, 8)
        {before}
        asc.data_copy_pad(t, x, exactly(5, f32), asc.DataCopyPadExtParams(f32, False, 0, 3))
        emit(y, t, 8)
    """
    assert severities(body(text, size=8), junk="") == expected
