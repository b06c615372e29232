"""Advice and what-ifs on Cube kernels. Each predicted time is held to the kernel with the fix made."""

import pytest

import npuscope
from cube_runs import MIXED, line, product_run
from npuscope.explain.sentences import Evidence, Fix
from npuscope.explain.what_if import on_chip, sensitivity
from npuscope.machine.architecture import CUBE_ONLY

FULL = {"blocks": 24, "tiles": 6, "steps": 4}
WIDE = {"n": 256, "l0c": 1, "steps": 2}


def advised(mix=CUBE_ONLY, **choices):
    return product_run(mix, **FULL | choices).advice.set_index("rule")


@pytest.mark.parametrize(
    ("rule", "place", "slow", "fix"),
    [
        ("single-l1", "load_b", {"l1": 1}, {"l1": 2}),
        ("single-l0", "to_l0b", {"l0": 1}, {"l0": 2}),
        ("single-l0c", "mmad", {"l0c": 1, "steps": 2}, {"l0c": 2}),
        ("unit-flag", "mmad", WIDE, {"unit_flag": True}),
        ("taking-turns", "cube_waits", {"mix": MIXED}, {"ahead": 2}),
    ],
)
def test_a_rule_predicts_its_fix_and_is_quiet_after_it(rule, place, slow, fix):
    advice = advised(**slow).loc[rule]
    assert advice["line"] == line(place)
    assert advice["time_us"] == pytest.approx(product_run(**FULL | slow | fix).time_us, rel=0.01)
    assert rule not in advised(**slow | fix | ({"ahead": 6} if "ahead" in fix else {})).index
    assert any(each.retell(advice["evidence"]) for each in Evidence)
    assert any(each.retell(advice["fix"]) for each in Fix)


def test_larger_tiles_gain_at_least_what_is_promised():
    small, large = {"m": 64, "n": 64, "tiles": 16}, {"tiles": 4}
    before, after = (product_run(**FULL | each).time_us for each in (small, large))
    advice = advised(**small).loc["small-tiles"]
    assert (before - after) / 2 < advice["gain_us"] < before - after
    assert Evidence.SMALL_TILES.retell(advice["evidence"]) and "small-tiles" not in advised(**large).index


def test_ragged_tiles_are_named_where_the_cube_is_what_they_hold_up():
    evidence = advised(m=17, n=129, k=128, l0=1).loc["ragged-tiles", "evidence"]
    assert evidence == "576 Mmads, such as 17 × 128 × 129, fill only 48 % of their fractals."
    assert Evidence.RAGGED_TILES.retell(evidence)


def test_a_second_buffer_that_would_not_fit_is_no_advice():
    assert "single-l0" not in advised(l0=1, k=256).index


def test_a_sound_product_gets_no_advice_meant_for_vector_cores():
    assert advised().index.tolist() == []
    assert (
        advised(blocks=2, steps=8)
        .loc["idle-cores", "evidence"]
        .startswith("The launch uses 2 of 24 Cube cores")
    )


def test_only_the_figures_of_a_runs_own_cores_are_improved():
    alone, mixed = sensitivity(product_run(**FULL)), sensitivity(product_run(MIXED, **FULL))
    assert mixed.keys() - alone.keys() == {"ub", "core-bandwidth", "cross-flag"}
    assert mixed["cross-flag"] < 0.97 * product_run(MIXED, **FULL).time_us
    assert not {"cube", "l1", "cross-flag"} & sensitivity(npuscope.profile("add", shape=(4096,))).keys()


def test_other_memories_and_fewer_cores_run_the_kernel_again():
    run = npuscope.profile("matmul", shape=(512, 512), cores=4)
    smaller = on_chip(run, run.chip.replace(l1_bytes=128 << 10))
    assert (
        smaller.verified
        and smaller.summary()["l1_reserved_bytes"] <= 128 << 10 < run.summary()["l1_reserved_bytes"]
    )
    assert on_chip(run, run.chip.replace(cores=4)).trace.blocks == 2


def test_a_sweep_of_l1_has_the_cubes_columns():
    table = npuscope.sweep("matmul", {"chip.l1_bytes": [128 << 10, 512 << 10]}, shape=(512, 512), cores=4)
    assert table["l1_reserved_bytes"].is_unique and table["multiply_adds"].tolist() == [512**3] * 2
    assert "cube_busy_us" in table and "vector_busy_us" not in table


def test_a_knob_that_resizes_the_workspace_is_still_the_same_job():
    run = npuscope.profile("flash_attention", shape=(1, 512, 1, 64), tile_kv=128, lookahead=0, cores=1)
    assert run.barriers.empty and list(run.stated_inputs) == ["q", "k", "v"]
    advice = run.advice.set_index("knob").loc["lookahead"]
    assert advice["rule"] == "taking-turns" and advice["time_us"] < 0.9 * run.time_us
