"""Sequences in one Python call: what is passed on, what L2 carries, and what fusing would save."""

import numpy as np
import pytest

import npuscope
from npuscope import InputError, KernelFault, Limits, Step, asc, profile_sequence
from paths import ROOT

SHAPE = (256, 1024)
X, Y, W = np.random.default_rng(0).uniform(-1, 1, (3, *SHAPE)).astype(np.float32)


@asc.jit
def double(x: asc.GlobalAddress, tile: asc.ConstExpr[int]):
    own = asc.GlobalTensor()
    own.set_global_buffer(x + asc.get_block_idx() * tile)
    values = asc.LocalTensorAuto(x.dtype, tile)
    asc.data_copy(values, own, tile)
    asc.muls(values, values, 2.0, tile)
    asc.data_copy(own, values, tile)


def sums(*more, **options):
    first = Step("add", {"x": X, "y": Y}, name="first")
    return profile_sequence([first, Step("add", {"x": "first.z", "y": W}, name="second"), *more], **options)


def test_every_kind_of_launch_takes_the_output_before_it():
    rows, scale = X[:16, :512].copy(), Y[0, :512].copy()
    run = profile_sequence(
        [
            Step("add", {"x": rows, "y": rows}),
            Step(double, cores=8, tile=1024),
            Step(
                ROOT / "examples/scale_rows",
                {"x": "double", "scale": scale},
                name="scaled",
                attrs={"alpha": 3},
            ),
            Step(ROOT / "examples/row_softmax/launch.toml", rows=16, columns=512),
            "dynamic_quant",
        ]
    )
    assert run.names == ["add", "double", "scaled", "row_softmax", "dynamic_quant"]
    powers = np.exp(4 * rows * scale * 3, dtype=np.float64)
    wanted = powers / powers.sum(-1, keepdims=True)
    assert run.outputs["row_softmax.y"] == pytest.approx(wanted, rel=1e-4)
    assert run.outputs["dynamic_quant.scale"] == pytest.approx(wanted.max(-1) / 127, rel=1e-4)
    assert run.launches["in_l2"].tolist() == pytest.approx([0, 1, 16 / 17, 1, 1])


def test_work_in_place_shows_under_the_earlier_name_and_spares_the_callers_array():
    x = np.ones(2048, np.float32)
    run = profile_sequence([Step(double, {"x": x}, cores=2, tile=1024), Step("add", {"x": x, "y": "double"})])
    assert (run.outputs["add.z"] == 4).all() and (x == 1).all()


def test_what_was_just_written_is_found_in_l2_and_a_namesake_is_not():
    run = sums(Step("add", shape=SHAPE, dtype="float32", name="apart"))
    times, cold = run.launches["time_us"], run.alone["cold_us"]
    assert run.launches["in_l2"].tolist() == [0, 0.5, 0]
    assert times[0] == cold[0] == times[2] == npuscope.profile("add", (X, Y)).time_us
    assert npuscope.profile("add", (X, Y), l2="warm").time_us < times[1] < cold[1]
    assert run.launches["start_us"].tolist() == [0, times[0], times[0] + times[1]]


def test_a_full_l2_writes_back_what_earlier_launches_left_dirty():
    small = npuscope.chip("910b1").replace(l2_bytes=3 * X.nbytes)
    run = sums(Step("add", shape=SHAPE, dtype="float32"), chip=small, startup="loop")
    assert run.alone["cold_us"][2] < run[2].time_us < run.alone["dirty_us"][2]


@pytest.mark.parametrize("l2", ["cold", "warm", "dirty"])
def test_one_launch_takes_as_long_as_it_does_alone(l2):
    alone = npuscope.profile("add", (X, Y), l2=l2).time_us
    assert profile_sequence([Step("add", {"x": X, "y": Y})], l2=l2).time_us == alone


def test_a_launch_keeps_its_time_when_saved_or_made_again(tmp_path):
    run = sums()
    run["second"].save(tmp_path / "second.npuscope")
    reopened = npuscope.open_run(tmp_path / "second.npuscope")
    times = {reopened.time_us, reopened.recipe.run().time_us, run.recipe_of("second").run().time_us}
    assert times == {run.launches["time_us"][1]}
    assert run["second"].verified


def test_retiming_is_running_there():
    assert sums().retime("910b2", l2="dirty").time_us == sums(chip="910b2", l2="dirty").time_us
    with pytest.raises(InputError, match="cannot be retimed"):
        sums().retime("950pr")


FUSED = """
from npuscope import asc

@asc.jit
def three(x: asc.GlobalAddress, y: asc.GlobalAddress, w: asc.GlobalAddress, z: asc.GlobalAddress, share: int):
    x_gm, y_gm, w_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + asc.get_block_idx() * share)
    y_gm.set_global_buffer(y + asc.get_block_idx() * share)
    w_gm.set_global_buffer(w + asc.get_block_idx() * share)
    z_gm.set_global_buffer(z + asc.get_block_idx() * share)
    pipe, loaded, done = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECOUT, 2)
    pipe.init_buffer(loaded, 2, 3 * 4096 * 4)
    pipe.init_buffer(done, 2, 4096 * 4)
    for at in range(0, share, 4096):
        tile = loaded.alloc_tensor(asc.float32)
        asc.data_copy(tile, x_gm[at:], 4096)
        asc.data_copy(tile[4096:], y_gm[at:], 4096)
        asc.data_copy(tile[8192:], w_gm[at:], 4096)
        loaded.enque(tile)
        tile, total = loaded.deque(asc.float32), done.alloc_tensor(asc.float32)
        asc.add(total, tile, tile[4096:], 4096)
        asc.add(total, total, tile[8192:], 4096)
        done.enque(total)
        loaded.free_tensor(tile)
        total = done.deque(asc.float32)
        asc.data_copy(z_gm[at:], total, 4096)
        done.free_tensor(total)
"""


@pytest.mark.parametrize("l2", ["cold", "dirty"])
def test_the_saving_is_near_that_of_a_kernel_which_is_really_fused(tmp_path, l2):
    x, y, w, z = np.random.default_rng(1).random((4, 48 * 4096 * 16), np.float32)
    run = profile_sequence([Step("add", {"x": x, "y": y}), Step("add", {"x": "add", "y": w})], l2=l2)
    (tmp_path / "three.py").write_text(FUSED)
    fused = npuscope.load(tmp_path / "three.py").launch(x, y, w, z, 4096 * 16, cores=48, l2=l2)
    assert np.array_equal(z, run.outputs["add_2.z"])
    (row,) = run.fusions.to_dict("records")
    assert row["passed"] == "add.z" and row["traffic_us"] > 0
    assert row["saved_us"] == pytest.approx(run.time_us - fused.time_us, rel=0.3)


def test_a_tensor_that_a_later_launch_needs_is_still_stored():
    alone = sums(l2="dirty").fusions["traffic_us"][0]
    needed = sums(Step("add", {"x": "first", "y": "second"}), l2="dirty").fusions["traffic_us"][0]
    assert 0 <= needed < alone


def test_neighbours_that_pass_nothing_save_one_launch():
    run = sums(Step("add", shape=SHAPE))
    row = run.fusions.iloc[1]
    assert (row["passed"], row["traffic_us"], row["saved_us"]) == ("", 0, run.launches["launch_us"][1:].min())


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (
            Step("add", {"x": "frist"}),
            "Launch add: No tensor and no earlier launch is named frist. Did you mean first",
        ),
        (Step("add", {"x": "first.y"}), "first has no output y; it has z"),
        (Step("add", {"x": "add"}), "cannot take its own output"),
        (Step("add", {"z": "first"}), "add has no input z; it has x, y"),
        (Step("add", {"x": "first", "y": X[0]}), "takes y as 256x1024 float32, and is given 1024 float32"),
        (
            Step("add", {"x": "first"}, dtype="float16"),
            "takes x as 256x1024 float16, and is given 256x1024 float32",
        ),
        (Step("add", {"x": ("first", "3x3")}), "first is 256x1024, which does not fill 3x3"),
        (Step("add", {"x": 3}), "x takes an array or an output's name"),
        (Step("add", name="first"), "Two launches have this name"),
        (Step("add", name="a.b"), "cannot be a name"),
        (Step("add", l2="warm"), "l2 is set for the whole sequence"),
        (Step("add", tiles=3), "add has no knob tiles"),
        (Step("adjacent_difference"), "not built for the Ascend 910B1"),
        (
            Step(ROOT / "examples/row_softmax/launch.toml"),
            "takes x as 1024x1000 float32, and is given 256x1024",
        ),
        ("ad", "There is no operator ad"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(step, words):
    with pytest.raises(InputError, match=words):
        sums(step, progress=lambda _: pytest.fail("A launch has run."))


def test_the_limits_hold_for_all_launches_together():
    rows = len(npuscope.profile("add", (X, Y)).trace)
    with pytest.raises(InputError, match="By second, the sequence has issued over"):
        sums(limits=Limits(instructions=rows * 3 // 2))
    with pytest.raises(InputError, match="The sequence needs 6,291,456 bytes"):
        sums(limits=Limits(tensor_bytes=4 * X.nbytes))


def test_a_fault_names_its_launch():
    with pytest.raises(KernelFault, match="Launch double: ") as raised:
        sums(Step(double, cores=1, tile=1 << 20))
    assert raised.value.run.fault is not None
