"""A saved run comes back whole."""

import dataclasses
import math
import shutil
import subprocess

import ml_dtypes
import numpy as np
import pytest

import npuscope
from npuscope.dtypes import DType
from npuscope.explain.advice import advice_table
from npuscope.machine.replay import Replay
from npuscope.operators.profiling import operator_of
from output.saved.gallery import (
    EXAMPLES,
    MAKERS,
    NEED_A_COMPILER,
    TABLES,
    as_bytes,
    assert_same,
    made,
    opened,
)

_MEMBERS = (
    *("name", "chip", "l2", "trace", "timeline", "inputs", "outputs", "tiling", "knobs", "fault"),
    *("tolerance", "expected", "verified", "finished", "time_us", "estimated_share", *TABLES, "advice"),
)


@pytest.mark.parametrize("kind", MAKERS)
def test_everything_equals_the_original(kind, tmp_path):
    if kind in NEED_A_COMPILER and not shutil.which("c++"):
        pytest.skip("There is no C++ compiler")
    run, path = made(kind), tmp_path / "运行 1"
    _ = run.advice
    run.save(path)
    again = npuscope.open_run(path)
    for name in _MEMBERS:
        assert_same(getattr(run, name), getattr(again, name), name)
    assert operator_of(again) is operator_of(run)
    assert again.summary() == run.summary()
    assert repr(again) == repr(run)
    slower = run.chip.replace(hbm_gb_s=100)
    assert again.retime(slower).summary() == run.retime(slower).summary()
    if run.finished:
        assert_same(run.barriers, again.barriers)
        for name in (name for name, array in run.outputs.items() if array.size):
            assert_same(run.explain(name, 0), again.explain(name, 0))
    replays = Replay(run.trace), Replay(again.trace)
    for replay in replays:
        replay.run_to(len(run.trace) // 2)
    assert_same(replays[0].ub(0), replays[1].ub(0))
    assert as_bytes(again) == as_bytes(run)


def test_the_gallery_uses_the_side_tables():
    assert len(made("polling").trace.handoffs) and made("registers").trace.bodies
    assert made("fault").fault and len(made("deadlock").timeline.stuck)
    assert "uninitialised" in set(made("gathering").findings["kind"])


def test_a_built_in_operator_runs_again_with_other_knobs():
    again = opened(as_bytes(made("add"))).recipe.changed({"buffers": 2, "size": 8192}).run()
    fresh = npuscope.profile("add", shape=(8192,), dtype="f16", cores=2, tile=256, buffers=2)
    assert again.summary() == fresh.summary()


def test_a_launch_file_keeps_its_advice_and_needs_none_of_its_files(tmp_path, monkeypatch):
    folder = shutil.copytree(EXAMPLES / "fused_swiglu", tmp_path / "kernel")
    run = npuscope.open_launch(folder / "launch.toml").changed({"cores": 2}).run()
    advice_table(run, npuscope.Limits())
    content = as_bytes(run)
    shutil.rmtree(folder)
    monkeypatch.setattr(subprocess, "Popen", None)
    again = opened(content)
    assert again.recipe is None and again.verified
    assert "cores" in set(again.advice["knob"])
    assert_same(run.advice, advice_table(again, npuscope.Limits()))
    assert again.retime(again.chip.replace(mhz=500)).advice["knob"].isna().all()


def test_saving_never_runs_the_kernel_again(monkeypatch):
    run = npuscope.open_launch(EXAMPLES / "fused_swiglu" / "launch.toml").changed({"cores": 2}).run()
    monkeypatch.setattr(type(run.recipe), "run", None)
    again = opened(as_bytes(run))
    assert again.verified and again.advice["knob"].isna().all()


def test_a_loop_takes_few_bytes_an_instruction():
    run = npuscope.profile("hans_pdf", shape=(1 << 18,), dtype="bf16")
    content = as_bytes(run)
    assert len(content) - run.inputs["x"].nbytes < 3 * len(run.trace)
    assert_same(run.timeline, opened(content).timeline)


def test_a_custom_chip_needs_no_profile(tmp_path):
    profile = tmp_path / "mine.toml"
    profile.write_text('extends = "910b2"\ncores = 3\nub_bytes = 65536\n[ops.add]\nlatency = 99\n')
    run = npuscope.profile("add", shape=(4096,), tile=256, chip=profile)
    profile.unlink()
    again = opened(as_bytes(run))
    assert_same(run.chip, again.chip)
    assert again.retime(again.chip).time_us == run.time_us


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
def test_fp8_outputs(dtype):
    run = made("ones_like")
    run = dataclasses.replace(run, outputs={"y": run.outputs["y"].view(dtype)}, reference=None)
    assert_same(run.outputs, opened(as_bytes(run)).outputs)


def test_settings_keep_their_types():
    tiling = {
        "a": (1, [2.0, -math.inf]),
        "b": {"tuple": math.nan},
        "c": DType.BFLOAT16,
        "d": 1 << 70,
        "e": None,
    }
    run = dataclasses.replace(made("polling"), tiling=tiling | {"f": np.int32(4)})
    assert_same(tiling | {"f": 4}, opened(as_bytes(run)).tiling)


def test_a_wrong_output_stays_wrong():
    run = made("add")
    wrong = run.outputs["z"].copy()
    wrong[300] += 1
    again = opened(as_bytes(dataclasses.replace(run, outputs={"z": wrong})))
    assert again.verified is False and len(again.mismatches) == 1


def test_a_reference_that_fails_does_not_stop_the_save():
    def reference(_):
        raise npuscope.InputError("reference.py:3: no such name")

    again = opened(as_bytes(dataclasses.replace(made("polling"), reference=reference)))
    with pytest.raises(npuscope.InputError, match="no such name"):
        _ = again.verified


def test_a_failed_save_leaves_the_old_file(tmp_path):
    path, run = tmp_path / "run.npuscope", made("add")
    run.save(path)
    forms = run.trace.forms.copy()
    forms["dst_bytes"] += 32
    with pytest.raises(npuscope.InputError, match="cannot be saved"):
        dataclasses.replace(run, trace=dataclasses.replace(run.trace, forms=forms)).save(path)
    assert npuscope.open_run(path).time_us == run.time_us
    assert list(tmp_path.iterdir()) == [path]
