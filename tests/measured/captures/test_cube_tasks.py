"""Tasks on the Cube cores: read, ranked, and set beside a prediction."""

import pandas as pd
import pytest

from npuscope.measured.calibration.measurements import read_measurements
from npuscope.measured.captures import open_capture
from npuscope.measured.captures.handover import add_to_sheet, matched_rows
from npuscope.measured.captures.matching import match, measured_times
from npuscope.support.errors import InputError
from npuscope.timing.profile_file import chip

PIPES = {"mac": 30.0, "scalar": 5.0, "mte1": 20.0, "mte2": 25.0, "fixpipe": 2.0}


@pytest.fixture
def product(task, write):
    def product(inputs="512,256;1024,256", output="512,1024", blocks=16, turns=1, unit="AI_CORE", before=()):
        vector = (39.0, 7.0, 3.0, 4.0, 6.0) if unit == "MIX_AIC" else (0,) * 5
        row = task("MatMulV2", 42, inputs, output, blocks, "FLOAT16", unit, vector)
        row[10] = 40 * blocks * 1800
        header = [*write.header, "aicore_time(us)", *(f"aic_{pipe}_time(us)" for pipe in PIPES)]
        row += [turns * time for time in (40, *PIPES.values())]
        return open_capture(write([row, *([*each, *[0] * 6] for each in before)], header=header))

    return product


def test_a_cube_task_comes_last_and_is_held_to_its_cubes_time(product, task):
    capture = product(before=[task("Add", 12.5, "64;64", "64")])
    assert capture.operators["type"].tolist() == ["Add", "MatMulV2"]
    launch = (lambda c: c.launch_ns + c.core_start_ns + 15 * c.block_launch_ns)(chip("910b3")) / 1e3
    assert capture.ranking("910b3").loc[2, "saving_us"] == pytest.approx(42 - 30 - launch)


def test_its_cycles_give_the_clock_and_its_times_are_a_blocks(product):
    assert product().clock == (1800, 32)
    assert product(blocks=48, turns=2).operators.loc[1, "cube_us"] == 30


def test_the_built_in_product_stands_in_by_its_shapes(product):
    capture = product()
    assert match(capture.operators.loc[1], chip("910b3"), "").settings == {
        "n": "1024",
        "transpose_weight": "true",
    }
    times = capture.compare(1, chip="910b3")
    assert times["captured_us"].to_dict() == {
        "task": 42, "cube_core": 40, "cube_scalar": 5, "cube_mte2": 25, "mte1": 20, "cube": 30, "fix": 2,
    }  # fmt: skip
    assert times["predicted_us"]["cube"] == pytest.approx(512 * 256 * 1024 / 16 / 4096 / 1800, rel=0.05)
    with pytest.raises(InputError, match="matmul takes m × k by k × n"):
        product("256,512;256,1024").compare(1)


def test_a_sheet_takes_a_mixed_tasks_shared_times_from_its_cube_cores(product):
    times = measured_times(product(unit="MIX_AIC").operators.loc[1])
    assert [times[f"{name}_us"] for name in ("core", "mte2", "cube", "vector", "mte3")] == [40, 25, 30, 7, 6]


def test_a_real_files_cube_times_are_its_own(samples):
    raw = pd.read_csv(samples / "kernel_details_2025_pipe.csv").query("`Accelerator Core` == 'AI_CORE'")
    tasks = open_capture(samples / "kernel_details_2025_pipe.csv").tasks.query("uses_cube")
    turns = -(-raw["Block Dim"] // 24)
    assert tasks["cube_us"].tolist() == pytest.approx((raw["aic_mac_time(us)"] / turns).tolist())
    assert tasks["mte2_us"].isna().all()


def test_a_sheet_without_some_columns_takes_rows_that_leave_them_blank(write, step, tmp_path):
    rows, sheet = matched_rows(open_capture(write(step)), chip("910b3")), tmp_path / "rows.csv"
    add_to_sheet(sheet, rows[:1])
    pd.read_csv(sheet).dropna(axis=1).to_csv(sheet, index=False)
    add_to_sheet(sheet, rows[1:])
    assert [row.times for row in read_measurements(sheet)] == [row.times for row in rows]
