from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import npuscope
from npuscope.explain import edits
from npuscope.explain.rules import memory, overlap
from npuscope.explain.rules.case import Case
from npuscope.recipes.launchfile.examples import example_files

KERNELS = Path(__file__).with_name("slow_kernels.py")


def launch(rule, cores=1, **named):
    x, y = np.ones(1 << 18, np.float32), np.zeros(1 << 18, np.float32)
    return npuscope.load(KERNELS, rule.replace("-", "_")).launch(x, y, cores=cores, **named)


def advice_on(run, rule):
    (advice,) = run.advice[run.advice["rule"] == rule].to_dict("records")
    return advice


@pytest.mark.parametrize(
    "rule",
    [
        "single-buffer",
        "needless-barrier",
        "wide-barrier",
        "copy-loop",
        "ragged-bursts",
        "round-trip",
        "pass-through",
        "bank-conflict",
        "body-and-tail",
        "repeated-mask",
        "shared-lines",
    ],
)
def test_the_time_after_a_fix_is_that_of_the_kernel_really_fixed(rule):
    cores = 16 if rule == "shared-lines" else 1
    slow, fixed = (launch(rule, cores, fixed=fixed) for fixed in (0, 1))
    advice = advice_on(slow, rule)
    assert advice["source"].endswith(f"# {rule}")
    assert advice["gain_us"] == pytest.approx(slow.time_us - fixed.time_us, rel=0.15)
    assert advice["time_us"] == pytest.approx(fixed.time_us, rel=0.05)
    assert rule not in set(fixed.advice["rule"])


@pytest.mark.parametrize("chip", ["910b1", "950pr"])
def test_a_second_buffer_supposed_agrees_with_one_given(chip):
    one, two = (npuscope.profile("add", tile=1024, cores=4, buffers=n, chip=chip) for n in (1, 2))
    (supposed,) = overlap.single_buffers(Case(one))
    assert supposed.time_us == pytest.approx(two.time_us, rel=0.02)
    assert two.time_us < 0.9 * one.time_us


def test_a_second_buffer_that_does_not_fit_is_not_advised():
    assert not list(overlap.single_buffers(Case(npuscope.profile("add", cores=2, tile=12000, buffers=1))))


def test_a_large_reduction_is_folded():
    advice = advice_on(launch("large-reduction"), "large-reduction")
    assert advice["source"].endswith("# large-reduction")
    assert advice["gain_us"] > 0


def test_what_needs_another_tiling_comes_last_and_has_no_time():
    run = launch("uneven-cores", cores=4)
    assert np.isnan(advice_on(run, "uneven-cores")["time_us"])
    assert "Core 0 runs 48 tiles" in advice_on(run, "uneven-cores")["evidence"]
    assert "4 of 48" in advice_on(run, "idle-cores")["evidence"]
    assert run.advice["time_us"].isna().is_monotonic_increasing


def test_alignment_and_l2_rules_look_at_addresses_and_sizes():
    def found(rule, size, **figures):
        chip = npuscope.chip("910b1").replace(**figures)
        return [each.rule for each in rule(Case(npuscope.profile("add", shape=(size,), chip=chip)))]

    assert found(memory.misaligned_copies, 48 * 1000) == ["misaligned-copies"]
    assert found(memory.misaligned_copies, 48 * 1024) == []
    assert found(memory.beyond_l2, 1 << 18, l2_bytes=1 << 20) == ["beyond-l2"]
    assert found(memory.beyond_l2, 1 << 18) == []


def test_knob_advice_is_ranked_and_comes_true():
    settings = {"tile": 256, "buffers": 1, "cores": 4, "shape": (1 << 18,)}
    run = npuscope.profile("add", **settings)
    by_knob = run.advice.dropna(subset="knob")
    assert dict(zip(by_knob["knob"], by_knob["rule"], strict=True)) == {
        "tile": "small-copies",
        "buffers": "single-buffer",
        "cores": "idle-cores",
    }
    assert run.advice["gain_us"].dropna().is_monotonic_decreasing
    for advice in by_knob.to_dict("records"):
        assert (
            npuscope.profile("add", **settings | {advice["knob"]: advice["value"]}).time_us
            == advice["time_us"]
        )


def test_given_data_and_a_retimed_chip_are_kept_when_knobs_are_tried():
    data, chip = (np.arange(1 << 16, dtype=np.float32),) * 2, npuscope.chip("910b1").replace(mhz=2400)
    advice = advice_on(npuscope.profile("add", data, cores=2, buffers=1).retime(chip), "single-buffer")
    assert advice["time_us"] == npuscope.profile("add", data, cores=2, chip=chip).time_us


def test_a_choice_knob_is_tried_whatever_it_is_called():
    run = npuscope.profile("hans_pdf", shape=(1 << 16,))
    assert run.advice.loc[0, ["knob", "value"]].tolist() == ["variant", "tuned"]


def test_a_knob_that_changes_the_result_is_no_advice():
    run = npuscope.profile("reduce_var_empty")
    assert run.recipe.changed({"is_mean_out": False}).run().time_us < 0.9 * run.time_us
    assert "is_mean_out" not in set(run.advice["knob"])


def test_a_launch_file_has_its_parameters_tried():
    (file,) = (file for file in example_files().values() if "swiglu" in str(file))
    recipe = npuscope.open_launch(file).changed({"length": 200_000, "tile": 256})
    advice = advice_on(recipe.run(), "small-copies")
    assert recipe.changed({advice["knob"]: advice["value"]}).run().time_us == advice["time_us"]


def test_a_short_kernel_in_a_model_is_told_of_its_cold_start():
    run = npuscope.profile("add", shape=(48 * 2048,), tile=2048)
    advice = advice_on(run, "cold-start")
    assert advice["gain_us"] == pytest.approx(run.timeline.cold_us) and not advice["within_doubt"]
    assert advice_on(run, "too-many-cores")["value"] < 48
    assert "cold-start" not in set(run.recipe.changed(startup="loop").run().advice["rule"])


def test_a_gain_inside_the_range_says_so():
    run = npuscope.profile("add", shape=(1 << 22,), cores=24, buffers=1)
    low, high = run.time_range_us
    assert low < advice_on(run, "single-buffer")["time_us"] < run.time_us < high
    assert advice_on(run, "single-buffer")["within_doubt"]


@pytest.mark.parametrize(
    ("entry", "rule"), [("store_singly", "partial-blocks"), ("store_columns", "partial-lines")]
)
def test_stores_of_part_of_a_block_or_line_are_advised_against(entry, rule):
    kernel = npuscope.load(Path(__file__).with_name("partial_stores.py"), entry)
    run = kernel.launch(np.zeros(1 << 18, np.float32), startup="loop")
    assert advice_on(run, rule)["time_us"] < 0.6 * run.time_us


def test_a_well_tuned_kernel_gets_none():
    advice = npuscope.profile("add", shape=(48 * 65536,), tile=8064, startup="loop").advice
    assert advice.empty
    assert npuscope.profile("add", startup="loop").advice.empty
    assert "single-buffer" in set(npuscope.profile("add", buffers=1, startup="loop").advice["rule"])
    assert {"rule", "file", "line", "evidence", "fix", "time_us", "gain_us", "knob", "value"} <= set(advice)


def test_barriers_cost_what_removing_them_saves():
    slow, fixed = (launch("needless-barrier", fixed=fixed) for fixed in (0, 1))
    (barrier,) = slow.barriers.to_dict("records")
    assert (barrier["kind"], barrier["count"], barrier["needed"]) == ("PIPE_ALL", 16, False)
    assert barrier["cost_us"] == pytest.approx(slow.time_us - fixed.time_us, rel=0.01)
    assert fixed.barriers.empty
    (barrier,) = launch("wide-barrier", fixed=0).barriers.to_dict("records")
    assert (barrier["needed"], barrier["narrower"]) == (True, "flag MTE2_MTE3")
    assert barrier["reason"].startswith("RAW from MTE2 to MTE3")


def test_edits_keep_each_cores_scalar_work():
    trace = npuscope.profile("hans_pdf", shape=(1 << 15,)).trace
    rows = np.setdiff1d(np.random.default_rng(0).integers(len(trace), size=500), trace.first_row - 1)
    shorter = edits.without(trace, rows)
    longer = edits.replaced(
        trace, {int(trace.form[5]): list(zip(trace.forms[:3], trace.views[:3], strict=True))}
    )
    assert len(shorter) < len(trace) < len(longer)
    for changed in (shorter, longer):
        work = [np.add.reduceat(each.scalar_ops, each.first_row[:-1]) for each in (trace, changed)]
        assert np.array_equal(*work)


def test_a_run_that_stopped_gets_no_advice():
    run = launch("needless-barrier", fixed=0)
    stopped = replace(run, fault=npuscope.machine.trace.Finding("misuse", "error", "", 1, ""))
    assert stopped.advice.empty
    assert stopped.barriers.empty
