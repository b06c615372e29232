import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import npuscope
from npuscope.cli import main
from npuscope.operators.profiling import OperatorRecipe
from npuscope.recipes.launchfile.examples import example_files
from npuscope.recipes.targets import as_recipe
from npuscope.search.axes import parse_values
from npuscope.search.grid import sweep_points
from npuscope.support.translation import speaking
from paths import DOCS

AXES = {"tile": [512, 2048, 1 << 20], "buffers": [1, 2]}
SMALL = {"shape": (100_000,), "cores": 2}


@pytest.fixture
def threads():
    with ThreadPoolExecutor(1) as executor:
        yield executor


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,2, 4", [1, 2, 4]),
        ("[1; 2，4]", [1, 2, 4]),
        ("256 : 1024 : 256", [256, 512, 768, 1024]),
        ("3:5", [3, 4, 5]),
        ("0:0.3:0.1", [0, 0.1, 0.2, 0.3]),
        ("1K:1m:x32", [1024, 32768, 1048576]),
        ("910b1,950pr", ["910b1", "950pr"]),
    ],
)
def test_values_as_people_type_them(text, values):
    assert parse_values(text) == values


@pytest.mark.parametrize(
    ("axes", "words"),
    [
        ({"tiel": [1]}, "Did you mean tile"),
        ({"tile": "8:1"}, "not a rising range"),
        ({"tile": "1:8:0"}, "not a rising range"),
        ({"tile": "1:8:x1"}, "not a rising range"),
        ({"tile": "1:1e999"}, "not a number"),
        ({"tile": "1:1G"}, "at most 100,000"),
        ({"tile": range(10**12)}, "at most 100,000"),
        ({"tile": range(1, 1000), "size": range(1000)}, "at most 100,000"),
        ({"tile": []}, "at least one value"),
        ({"tile": 4}, "must be a list"),
        ({}, "Say what to vary"),
    ],
)
def test_bad_axes_are_refused(axes, words):
    with pytest.raises(npuscope.InputError, match=words):
        npuscope.sweep("add", axes)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"limits": 5}, "limits must be an npuscope.Limits"),
        ({"executor": 4}, "executor must be a concurrent.futures executor"),
        ({"l2": "hot"}, "l2 must be one of"),
        ({"shape": (4.5,)}, "A shape is whole numbers"),
        ({"target": 1}, "has no knob target"),
    ],
)
@pytest.mark.parametrize("search", [npuscope.sweep, npuscope.tune])
def test_bad_options_are_refused_before_any_point_runs(search, options, words):
    with pytest.raises(npuscope.InputError, match=words):
        search("add", {"tile": [512]}, **options)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"shapes": "64"}, "a list of shapes"),
        ({"shapes": 64}, "a list of shapes"),
        ({"knobs": 5}, "of names"),
    ],
)
def test_the_tuner_takes_lists(options, words):
    with pytest.raises(npuscope.InputError, match=words):
        npuscope.tune("add", **options)


def test_a_value_that_equals_nothing_is_a_row_like_any_other():
    table = npuscope.sweep("add", {"chip.hbm_gb_s": [np.nan, 100]}, shape=(np.int64(64), 64))
    assert "hbm_gb_s must be" in table["error"][0]
    assert table["bytes_out"][1] == 64 * 64 * 4


def test_the_manual_names_every_column(threads):
    table = npuscope.sweep("add", {"tile": [512]}, executor=threads, **SMALL)
    manual = (DOCS / "tuning.md").read_text("utf-8").split("\n## Sweep\n")[1]
    assert [name for name in table.columns[1:] if f"`{name}`" not in manual] == []


def test_a_knob_keeps_its_given_values_however_it_is_spelled(threads):
    lower, upper = (
        npuscope.tune("add", {name: [256]}, executor=threads, **SMALL) for name in ("tile", "Tile")
    )
    pd.testing.assert_frame_equal(upper.trials, lower.trials)


def test_each_point_is_the_run_that_profile_gives_or_says_why_not():
    table = npuscope.sweep("add", AXES, **SMALL)
    assert table[["tile", "buffers"]].values.tolist() == [[t, b] for t in AXES["tile"] for b in (1, 2)]
    for point in table[:4].itertuples():
        run = npuscope.profile("add", tile=point.tile, buffers=point.buffers, **SMALL)
        assert (point.time_us, point.verified, point.error) == (run.time_us, True, "")
    assert table["time_us"][4:].isna().all()
    assert table["error"][4:].str.contains("do not fit").all()


def test_a_chips_speed_only_reschedules(threads, monkeypatch):
    runs, run = [], OperatorRecipe.run
    monkeypatch.setattr(OperatorRecipe, "run", lambda *given, **named: runs.append(1) or run(*given, **named))
    table = npuscope.sweep("add", {"hbm_gb_s": [-1, 100, 200], "chip.cores": [8, 16]}, executor=threads)
    assert len(runs) == 1 + 2, "the original, and one for each core count"
    assert table["error"][:2].str.contains("hbm_gb_s must be").all()
    for point in table[2:].to_dict("records"):
        chip = npuscope.chip("910b1").replace(hbm_gb_s=point["chip.hbm_gb_s"], cores=point["chip.cores"])
        assert point["time_us"] == npuscope.profile("add", chip=chip).time_us


def test_sizes_chips_and_launch_files(threads):
    table = npuscope.sweep("ones_like", {"size": [10, 5000], "chip": ["910b4", "950pr"]}, executor=threads)
    assert table["bytes_out"][::2].tolist() == [40, 20000]
    assert (table["error"] != "").tolist() == [False, True, False, True]
    launch = example_files()["fused_swiglu"]
    table = npuscope.sweep(launch, {"buffers": None}, shape=50_000, cores=1, executor=threads)
    assert table["verified"].all()
    assert table["time_us"][1] < table["time_us"][0]


def test_closing_a_sweep_stops_it(threads, monkeypatch):
    runs, run = [], OperatorRecipe.run
    monkeypatch.setattr(OperatorRecipe, "run", lambda *given, **named: runs.append(1) or run(*given, **named))
    points = sweep_points(as_recipe("add", **SMALL), {"tile": range(256, 4096)}, threads, None)
    next(points)
    points.close()
    threads.shutdown()
    assert len(runs) < 256


def test_a_dask_cluster_gives_the_same_table(threads):
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        remote = npuscope.sweep("add", AXES, executor=client.get_executor(), **SMALL)
    pd.testing.assert_frame_equal(remote, npuscope.sweep("add", AXES, executor=threads, **SMALL))


def test_the_tuner_finds_the_best_of_the_grid_over_all_shapes(threads):
    shapes, knobs = [(30_000,), (300, 1000)], {"tile": [256, 1024, 4096, 1 << 20], "buffers": [1, 2]}
    tuning = npuscope.tune("add", knobs, shapes=shapes, cores=2, tile=256, buffers=1, executor=threads)

    def total(**settings):
        return sum(npuscope.profile("add", shape=shape, cores=2, **settings).time_us for shape in shapes)

    assert (tuning.original, tuning.original_us) == ({"tile": 256, "buffers": 1}, total(tile=256, buffers=1))
    assert tuning.best_us == total(**tuning.best)
    assert tuning.best_us <= min(total(tile=t, buffers=b) for t in (256, 1024, 4096) for b in (1, 2))
    assert tuning.largest == {"tile": 196608 // (3 * 4 * tuning.best["buffers"])}
    assert "do not fit" in tuning.trials["error"].iloc[-1]


KERNEL = """
from npuscope import asc

@asc.jit
def fill(y: asc.GlobalAddress, value: int, waits: int, rounds: int):
    y_gm = asc.GlobalTensor()
    y_gm.set_global_buffer(y)
    local = asc.LocalTensor(asc.int32, asc.TPosition.VECOUT, 0, 4096)
    for _ in range(rounds * value):
        asc.duplicate(local, value, 4096)
    if waits:
        asc.set_flag(asc.HardEvent.V_MTE3, 0)
        asc.wait_flag(asc.HardEvent.V_MTE3, 0)
    asc.data_copy(y_gm, local, 4096)
"""
LAUNCH = """
version = 1
source = "fill.py"
parameters = { value = 8, waits = { default = 1, choices = [0, 1] }, rounds = 16 }
tensors.y = { shape = [4096], dtype = "int32", output = true }
"""


def test_a_race_or_another_result_never_wins(tmp_path, threads):
    (tmp_path / "fill.py").write_text(KERNEL)
    (tmp_path / "fill.toml").write_text(LAUNCH)
    knobs = {"value": [1, 8], "waits": [0, 1], "rounds": [1, 16]}
    tuning = npuscope.tune(tmp_path / "fill.toml", knobs, executor=threads)
    assert tuning.best == {"value": 8, "waits": 1, "rounds": 1}
    faster = tuning.trials[tuning.trials["time_us"] < tuning.best_us]
    assert len(faster) >= 3
    assert (faster["error"] != "").all()


def test_the_commands(capsys):
    small = ["add", "--shape", "100000", "--set", "cores=2"]
    assert main(["sweep", *small, "--vary", "tile=512,1M"]) == 0
    _, fine, refused = capsys.readouterr().out.splitlines()
    assert fine.endswith("fastest")
    assert "do not fit" in refused
    assert main(["sweep", *small, "--vary", "tile=1M", "--json"]) == 2
    assert json.loads(capsys.readouterr().out)[0]["time_us"] is None
    assert main(["tune", *small, "--set", "tile=256", "--vary", "tile=256,2048", "--json"]) == 0
    tuning = json.loads(capsys.readouterr().out)
    assert np.isclose(tuning["speedup"], tuning["original_us"] / tuning["best_us"])
    assert tuning["best"]["tile"] > 256
    assert main(["tune", *small, "--vary", "chip"]) == 2
    assert main(["sweep", *small, "--vary", "tile", "--l2", "hot"]) == 2


def test_a_worker_process_words_each_point_in_the_askers_language():
    def error():
        return npuscope.sweep("add", {"chip.hbm_gb_s": [800]}, tile=1 << 20, **SMALL)["error"][0]

    with speaking("zh"):
        assert "能放下的最大分块" in error()
    assert "The largest tile that fits" in error()
