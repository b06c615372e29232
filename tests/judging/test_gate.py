"""--baseline holds outputs as well as time, from a whole run or a small file."""

import json
from pathlib import Path

import numpy as np
import pytest

import npuscope
from npuscope.criteria import Tolerance
from npuscope.output.baseline.sketch import _sums
from paths import TESTS

RELEASED = TESTS / "output" / "saved" / "version_1" / "partial.npuscope"
BOTH = pytest.mark.parametrize("baseline", ["whole", "small"])


@pytest.fixture
def gate(cli, edit):
    """Both baselines are saved from the launch without its reference."""
    edit("launch.toml", '[reference]\nfile = "reference.py"\n', "")
    assert cli("run launch.toml --save whole --save-baseline small")[0] == 0

    def held_to(baseline, options=""):
        status, text, error = cli(f"run launch.toml --json --baseline {baseline} {options}")
        return status, json.loads(text)["baseline"], error

    return held_to


@BOTH
def test_an_output_that_moves_beyond_its_tolerance_fails_by_name(gate, edit, baseline):
    assert gate(baseline)[0] == 0
    edit("kernel.py", "1e-6", "2e-6")
    assert gate(baseline)[0] == 0
    edit("kernel.py", "2e-6", "0.1")
    status, found, error = gate(baseline)
    assert (status, found["passed"], found["changed_outputs"]) == (1, False, ["small"])
    assert "small has changed" in error


@BOTH
def test_without_a_tolerance_every_bit_counts(cli, gate, edit, baseline):
    edit("launch.toml", "[tolerance]\nrtol = 1e-4\natol = 1e-3\n", "")
    assert cli("run launch.toml --save whole --save-baseline small")[0] == 0
    edit("kernel.py", "1e-6", "1.000001e-6")
    assert gate(baseline)[1]["changed_outputs"] == ["small"]


@BOTH
def test_an_element_that_is_no_longer_written_fails(gate, edit, baseline):
    edit("kernel.py", "others, 64)", "others, 56)")
    assert gate(baseline)[1]["changed_outputs"] == ["small"]


@BOTH
def test_other_inputs_are_not_compared(gate, edit, baseline):
    status, found, error = gate(baseline, "--set factor=3")
    assert (status, found["outputs_compared"]) == (0, False) and "factor are not the baseline's" in error
    edit("launch.toml", '"float32" }', '"float32", random = { seed = 9 } }')
    status, _, error = gate(baseline)
    assert status == 0 and "x are not the baseline's, so outputs were not compared" in error


@BOTH
def test_a_slower_kernel_fails_and_keeps_its_baseline(cli, gate, edit, baseline):
    before = Path("small").read_bytes()
    edit("kernel.py", "", "    asc.pipe_barrier(asc.PipeID.PIPE_ALL)\n    asc.data_copy(gm(y), values, 64)\n")
    status, found, _ = gate(baseline)
    assert status == 1 and found["slowdown"] > 0 and not found["changed_outputs"]
    status, text, _ = cli("run launch.toml --baseline small --save-baseline small")
    assert status == 1 and "Critical path" in text and Path("small").read_bytes() == before


def test_a_released_baseline_asks_for_a_new_one_and_still_holds_outputs(gate, edit):
    edit("kernel.py", "", "    asc.pipe_barrier(asc.PipeID.PIPE_ALL)\n    asc.data_copy(gm(y), values, 64)\n")
    status, found, error = gate(RELEASED)
    assert (status, found["slowdown"], found["time_compared"], found["lines"]) == (0, 0, False, [])
    assert "traces the same source differently. Save a new baseline" in error and found["outputs_compared"]
    edit("kernel.py", "1e-6", "0.1")
    status, found, _ = gate(RELEASED)
    assert (status, found["changed_outputs"]) == (1, ["small"])


def test_a_small_baseline_of_another_timing_model_is_not_timed(gate):
    stored = json.loads(Path("small").read_text("utf-8"))
    text = json.dumps(stored | {"timing": "older", "time_us": 0.1}, indent=4, sort_keys=True)
    Path("small").write_text(text, "utf-8-sig", newline="\r\n")
    status, found, _ = gate("small")
    assert (status, found["slowdown"]) == (0, 0) and "Save a new baseline" in found["verdict"]


def test_a_small_baseline_is_small_and_refused_when_damaged(cli):
    assert cli("run add --shape 1000000 --save-baseline add.json")[0] == 0
    text = Path("add.json").read_text("utf-8")
    assert len(text) < 10_000
    for damaged in (text[:500], text.replace('"time_us"', '"time"'), text.replace('"sums": "', '"sums": "é')):
        Path("add.json").write_text(damaged, "utf-8")
        status, _, error = cli("run add --baseline add.json")
        assert status == 2 and "is damaged" in error


def test_a_kernel_at_fault_makes_no_small_baseline(cli, edit):
    edit("kernel.py", "1e-6", "0.1")
    assert cli("run launch.toml --save-baseline small")[0] == 1 and not Path("small").exists()


def test_a_sketch_sees_one_element_in_a_million_and_lets_roundings_pass():
    values = np.random.default_rng(0).normal(size=1 << 20).astype(np.float32)
    tolerance = Tolerance(1e-4, 1e-5)
    rounded, moved = np.nextafter(values, np.float32(9)), values.copy()
    moved[777_777] += 2 * (1e-5 + 1e-4 * abs(moved[777_777]))
    near, far = (abs(_sums(x, tolerance) - _sums(values, tolerance)).max() for x in (rounded, moved))
    assert near < 0.2 and far == pytest.approx(2, rel=0.01)


def test_a_released_run_stays_one_when_saved_again(cli):
    npuscope.open_run(RELEASED).save("again")
    assert "Times were not compared" in cli("run launch.toml --baseline again")[1]
