"""A user's operator folder, with a table of its times on a device."""

import csv
import json

import pytest

import npuscope
from npuscope.cli import main
from npuscope.measured.calibration import accuracy
from npuscope.measured.calibration.measurements import builtin_table, read_measurements
from paths import ROOT, shared

HEADER = "source_folder,chip,Input Shapes,Input Data Types,attrs,block_dim,task_us\n"
DEVICE = npuscope.chip("910b2").replace(cold_core_ns=400)
EXAMPLES = ["--folder", str(ROOT / "examples")]


def device_row(rows, blocks=None):
    shapes = {"x": (rows, 512), "scale": (512,)}
    folder = npuscope.open_folder(ROOT / "examples/scale_rows", shape=shapes, dtype="f16", chip=DEVICE)
    run = folder.run()
    cells = f"{rows}x512;512,float16;float16,alpha=2,{blocks or run.trace.cores},{run.time_us}"
    return f"scale_rows,910b2 (inferred),{cells}\n"


def test_a_folder_is_validated_and_calibrated_against_its_device_times(tmp_path, capsys):
    table, profile = tmp_path / "times.csv", str(tmp_path / "card.toml")
    table.write_text(HEADER + device_row(8) + device_row(480))
    assert main(["validate", str(table), *EXAMPLES]) == 1
    assert "Operators, median error" in capsys.readouterr().out
    assert main(["calibrate", str(table), *EXAMPLES, "--fit", "cold_core_ns", "-o", profile]) == 0
    assert npuscope.chip(profile).cold_core_ns == pytest.approx(400, rel=0.02)
    capsys.readouterr()
    main(["validate", str(table), *EXAMPLES, "--chip", profile, "--json"])
    assert all(abs(row["task_error"]) < 0.02 for row in json.loads(capsys.readouterr().out)["rows"])


def test_a_row_of_another_tiling_is_refused(tmp_path, capsys):
    (tmp_path / "times.csv").write_text(HEADER + device_row(8, blocks=7))
    assert main(["validate", str(tmp_path / "times.csv"), *EXAMPLES]) == 2
    assert "line 2: the device ran 7 blocks" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("scale_rows,910b2,8x512;512,f16;f16,,,5", [], "Name its checkout with --folder"),
        ("scale_rows,910b2,8x512;512,f16,,,5", EXAMPLES, "must name the same inputs"),
        ("scale_rows,910b2,8x512,f16,,,5", ["--folder", "nowhere"], "is no folder"),
        (None, EXAMPLES, "No published operator"),
    ],
)
def test_what_cannot_be_run_says_what_to_change(tmp_path, capsys, row, options, message):
    (tmp_path / "times.csv").write_text(f"{HEADER}{row}")
    assert main(["validate", *[str(tmp_path / "times.csv")] * bool(row), *options]) == 2
    assert message in capsys.readouterr().err


def test_every_published_launch_is_fitted_or_listed_as_dropped():
    given = csv.DictReader((shared("measurements") / "operators.csv").read_text("utf-8").splitlines())
    ours = [row for name in ("operators", "dropped") for row in read_measurements(builtin_table(name))]
    assert sorted((row.folder, row.chip.name, row.times["task_us"]) for row in ours) == sorted(
        (row["source_folder"], row["chip"].split()[0], float(row["task_us"])) for row in given
    )


def test_the_operators_that_were_left_out_lie_in_their_range_eight_or_nine_times_in_ten():
    operators, _ = accuracy.split(accuracy.published())
    assert operators["id"].tolist() == [row.id for row in read_measurements(builtin_table("operators"))]
    assert 0.8 <= accuracy.in_range(operators).mean() <= 0.92
