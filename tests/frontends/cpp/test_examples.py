import shutil

import pytest

import npuscope
from npuscope.cli import main
from npuscope.support.resources import app_root

EXAMPLES = app_root() / "examples" / "ascend_c"


@pytest.mark.parametrize(
    ("chip", "knobs"),
    [
        ("910b1", {}),
        ("910b1", {"length": 12_289, "tile": 96, "buffers": 1}),
        ("950pr", {"length": 1, "dtype": "float32"}),
    ],
)
def test_the_launch_file_is_right_and_clean(chip, knobs):
    launch = npuscope.open_launch(EXAMPLES / "tanh_residual" / "launch.toml")
    run = launch.changed(knobs, chip=chip).run(strict=True)
    assert run.verified
    assert run.findings["message"].tolist() == []
    assert run.lines["source"].str.contains("Tanh").any()


def test_the_sample_runs(capsys):
    assert main(["run", str(EXAMPLES / "squares.asc")]) == 0
    assert "[0, 0.25, 1, 2.25, 4, 6.25, 9, 12.25]\n0 of 16384 squares are wrong" in capsys.readouterr().out


def test_a_launch_file_turns_auto_sync_off(tmp_path):
    shutil.copytree(EXAMPLES / "tanh_residual", tmp_path, dirs_exist_ok=True)
    file = tmp_path / "launch.toml"
    file.write_text("auto_sync = false\n" + file.read_text("utf-8"), "utf-8")
    findings = npuscope.open_launch(file).run().findings
    assert set(findings["kind"]) == {"race"}
    assert {47, 48} <= set(findings["line"])


@pytest.mark.parametrize("chip", ["910b1", "950pr"])
def test_the_mixed_kernel_is_right_and_clean(chip):
    launch = npuscope.open_launch(EXAMPLES / "matmul_residual" / "launch.toml")
    knobs = {"row_tiles": 3, "column_tiles": 3, "depth_tiles": 2, "blocks": 2}
    run = launch.changed(knobs, chip=chip).run(strict=True)
    assert run.verified
    assert run.findings["message"].tolist() == []
