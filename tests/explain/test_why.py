import json
import math
from dataclasses import replace

import pytest

import npuscope
from npuscope import cli
from npuscope.explain import what_if
from npuscope.explain.ranking import ranked_changes
from npuscope.explain.roofline import Roofline
from npuscope.machine.architecture import Pipe
from representative import REPRESENTATIVE


@pytest.mark.parametrize("name", REPRESENTATIVE)
def test_the_path_adds_up_to_the_time(name):
    run = npuscope.profile(name)
    assert run.critical_path["time_us"].sum() == pytest.approx(run.time_us)
    assert (run.critical_path["time_us"] > 0).all()
    assert not run.critical_path.duplicated(["file", "line", "pipe", "cause"]).any()


def test_the_path_names_what_waited():
    def shares(name, **settings):
        return npuscope.profile(name, **settings).critical_path.groupby(["pipe", "cause"])["share"].sum()

    assert shares("scatter_add").idxmax() == ("mte3", "atomic")
    # With one buffer each load is held up by a flag; with two, loads follow one another.
    one, two = (shares("add", buffers=buffers, startup="loop") for buffers in (1, 2))
    assert one["mte2", "flag"] > 0.3
    assert two["mte2", "pipe busy"] > 0.5


@pytest.mark.parametrize(
    ("name", "settings", "verdict"),
    [
        ("add", {"shape": (1 << 22,)}, "memory bound"),
        ("add", {"cores": 2}, "latency bound: memory caused"),
        ("add", {"shape": (8192,), "cores": 1}, "latency bound: pipeline caused"),
    ],
)
def test_verdicts(name, settings, verdict):
    assert npuscope.profile(name, startup="loop", **settings).roofline.verdict == verdict


@pytest.mark.parametrize(
    ("operations", "busy", "verdict"),
    [
        (810, 0.9, "compute bound"),
        (790, 0.81, "latency bound: compute caused"),
        (790, 0.79, "latency bound: pipeline caused"),
    ],
)
def test_the_thresholds_are_80_percent(operations, busy, verdict):
    assert Roofline(1.0, operations, 100, 1.0, "HBM", 1.0, Pipe.VECTOR, busy).verdict == verdict


def test_the_roofs_are_the_chips():
    run = npuscope.profile("add", shape=(1 << 20,))
    roof = run.roofline
    assert (roof.operations, roof.bytes) == (1 << 20, 12 << 20)
    assert roof.peak_gop_s == pytest.approx(64 * 48 * 1.85)
    assert roof.memory_share == pytest.approx((12 << 20) / 1800e3 / run.time_us)
    assert npuscope.profile("add", shape=(1 << 20,), l2="warm").roofline.memory == "L2"


def test_speed_reschedules_and_tiling_runs_again():
    run = npuscope.profile("add", shape=(1 << 18,))
    assert what_if.on_chip(run, run.chip.replace(hbm_gb_s=900)).trace is run.trace
    for cores in (8, 96):
        chip = run.chip.replace(cores=cores)
        assert (
            what_if.on_chip(run, chip).time_us == npuscope.profile("add", shape=(1 << 18,), chip=chip).time_us
        )


def test_a_faster_line_gains_its_share_of_the_path():
    run = npuscope.profile("hans_pdf", shape=(1 << 16,), cores=1)
    top = run.critical_path.iloc[0]
    same, half, free = (what_if.with_line_scaled(run, top["file"], top["line"], x) for x in (1, 0.5, 0))
    assert free.time_us < half.time_us < same.time_us == run.time_us
    assert run.time_us - half.time_us == pytest.approx(top["time_us"] / 2, rel=0.25)
    for by in ("line", "pipe", "cause"):
        assert what_if.time_moved(run, half, by)["change_us"].sum() == pytest.approx(
            half.time_us - run.time_us
        )


def test_hardware_and_knobs_are_ranked_on_one_scale():
    run = npuscope.profile("add", buffers=1, startup="loop")
    ranked = {each.name: each for each in ranked_changes(run)}
    assert next(iter(ranked)) == "hbm" and "atomic" not in ranked
    assert ranked["hbm"].time_us == run.retime(run.chip.replace(hbm_gb_s=3600)).time_us
    assert ranked["buffers"].time_us == npuscope.profile("add", startup="loop").time_us
    hans = ranked_changes(npuscope.profile("hans_pdf", shape=(1 << 16,), startup="loop"))
    assert [each.title for each in hans[:2]] == ["variant = tuned", "Twice the clock"]


def test_a_run_without_a_recipe_is_only_rescheduled():
    run = replace(npuscope.profile("add", shape=(65536,)), origin=None)
    times = what_if.sensitivity(run)
    assert [name for name, time_us in times.items() if math.isnan(time_us)] == ["cores", "ub"]
    assert times["atomic"] == run.time_us > times["launch"]


def test_the_command_line_gives_advice(capsys):
    command = ["run", "add", "--shape", "65536", "--set", "buffers=1", "--set", "cores=2", "--advice"]
    assert cli.main(command) == 0
    assert "(--set buffers=2)" in " ".join(capsys.readouterr().out.split())
    assert cli.main([*command, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert sum(each["time_us"] for each in report["critical_path"]) == pytest.approx(report["time_us"])
    assert "buffers" in [each["knob"] for each in report["advice"]]
