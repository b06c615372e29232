"""Sequence files, and `npuscope sequence`."""

import json
import shutil

import numpy as np
import pytest

from npuscope import InputError, cli, open_run, open_sequence
from npuscope.recipes.launchfile import Access
from npuscope.recipes.sequence import parse_sequence
from paths import ROOT

TEXT = """version = 1
[parameters]
rows = 8
[tensors.hidden]
shape = ["rows", 256]
dtype = "float32"
random = "uniform"
[tensors.weight]
shape = "hidden.shape"
dtype = "float32"
fill = 2
[launches.sum]
run = "add"
inputs = { x = "hidden", y = "weight" }
knobs = { tile = "rows * 8" }
[launches.soft]
run = "softmax"
[stack]
hidden = "soft.y"
"""


def test_parameters_reach_shapes_and_knobs():
    run = parse_sequence(TEXT).changed({"rows": 4}).run()
    assert run["sum"].knobs["tile"] == 32
    powers = np.exp(run["sum"].inputs["x"] + 2)
    assert run.outputs["soft.y"] == pytest.approx(powers / powers.sum(-1, keepdims=True), rel=1e-5)
    assert powers.shape == (4, 256)


@pytest.mark.parametrize(("l2", "found"), [("cold", 0), ("dirty", 0), ("stacked", 0.5), ("warm", 1)])
def test_a_stacked_copy_finds_the_output_before_it_and_not_its_weights(l2, found):
    assert parse_sequence(TEXT).changed(l2=l2).run().launches["in_l2"].tolist() == [found, 1]


def test_chips_side_by_side_are_their_own_runs():
    sequence = parse_sequence(TEXT)
    compared = sequence.compare()
    assert compared.time_us == {
        x: pytest.approx(sequence.changed(chip=x).run().time_us) for x in compared.chips
    }
    assert len(set(compared.time_us.values())) == 5
    assert compared.kernels.sum().to_dict() == pytest.approx(compared.time_us)


def test_a_chip_that_lacks_an_operator_is_left_out_with_the_reason():
    compared = parse_sequence(TEXT.replace("softmax", "scatter_add")).compare(["910b3", "950pr"])
    assert list(compared.chips) == ["910b3"] and "scatter_add is not built for" in compared.refused["950pr"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("version = 1", "", "starts with version = 1"),
        ("version = 1", "version = 2", ":1: This sequence file is from a newer npuscope"),
        ("[launches.", "[launch.", "a table for each launch"),
        ("inputs", "input", ":14: launches.sum has no key input. Did you mean inputs"),
        ('y = "weight"', 'y = "soft"', ":12: launches.sum: soft is not there yet. Move soft above sum"),
        ('y = "weight"', 'y = "wieght"', "named wieght. Did you mean weight"),
        ('y = "weight"', "y = { shape = [8] }", "An input needs from"),
        ('"hidden.shape"', "[8]", "add takes y as 8x256 float32, and is given 8 float32"),
        ('"rows * 8"', '"row * 8"', "tile must be a whole number of at least 1, not 'row"),
        ('run = "softmax"', "", "Say what to launch"),
        ('run = "softmax"', 'run = "softmax"\nchip = "950pr"', "Move chip above the first"),
        ('run = "softmax"', 'run = "softmax"\ncann = ["x"]', "softmax takes no cann"),
        ("launches.soft", "launches.hidden", "A tensor has this name too"),
        ('"soft.y"', '"sof.y"', "There is no launch sof"),
        ('"soft.y"', '"soft.z"', "soft has no output z"),
        ('"soft.y"', '"sum.x"', "sum has no output x"),
        ('run = "softmax"', 'run = "/etc/launch.toml"', "not among the files given"),
        ('random = "uniform"', 'file = "/etc/passwd"', "not among the files given"),
    ],
)
def test_mistakes(old, new, words):
    with pytest.raises(InputError, match=words):
        parse_sequence(TEXT.replace(old, new)).run()


def test_an_uploaded_sequence_compiles_nothing_and_reads_no_profile():
    attached = {
        "squares.asc": ROOT / "examples/ascend_c/squares.asc",
        "chip.toml": ROOT / "profiles/910b3.toml",
    }
    with pytest.raises(InputError, match=r"squares\.asc cannot be launched"):
        parse_sequence(TEXT.replace("softmax", "squares.asc"), access=Access(attached=attached)).run()
    with pytest.raises(InputError, match="not among the files given"):
        parse_sequence(f'chip = "chip.toml"\n{TEXT}', access=Access(attached=attached))


def test_paths_start_at_the_file(tmp_path):
    for name in ("row_softmax", "scale_rows"):
        shutil.copytree(ROOT / "examples" / name, tmp_path / name)
    own = 'run = "row_softmax/launch.toml"\nknobs = { rows = "rows", columns = 256 }\n'
    own += (
        '[launches.scaled]\nrun = "scale_rows"\nknobs = { alpha = 4 }\nreference = "scale_rows/reference.py"'
    )
    (tmp_path / "sequence.toml").write_text(TEXT.replace('run = "softmax"', own))
    run = open_sequence(tmp_path / "sequence.toml").run()
    assert run["soft"].verified and run["scaled"].verified and run["scaled"].knobs["alpha"] == 4
    assert np.array_equal(run["scaled"].inputs["x"], run.outputs["soft.y"])


def test_the_command(tmp_path, capsys):
    (file := tmp_path / "sequence.toml").write_text(TEXT)
    words = ["sequence", str(file), "--set", "rows=4", "--chip", "950pr", "--chip", "910b1"]
    assert cli.main([*words, "--json", "--save", f"soft={tmp_path}/soft.npuscope"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["time_us"] == parse_sequence(TEXT).changed({"rows": 4}, chip="950pr").run().time_us
    assert list(report["chips"]) == ["950pr", "910b1"]
    assert open_run(tmp_path / "soft.npuscope").time_us == pytest.approx(report["launches"][1]["time_us"])
    assert cli.main(words) == 0
    assert "2 of 2 match a reference" in capsys.readouterr().out
    assert cli.main([*words, "--save", f"soft={file}"]) == cli.main(["run", str(file)]) == 2
    assert file.read_text() == TEXT and "npuscope sequence" in capsys.readouterr().err


def test_a_wrong_launch_fails_the_command(tmp_path, capsys):
    shutil.copytree(ROOT / "examples/row_softmax", tmp_path, dirs_exist_ok=True)
    (tmp_path / "reference.py").write_text("def reference(x):\n    return x\n")
    own = 'run = "launch.toml"\nknobs = { rows = 8, columns = 256 }'
    (tmp_path / "sequence.toml").write_text(TEXT.replace('run = "softmax"', own))
    assert cli.main(["sequence", str(tmp_path / "sequence.toml")]) == 1
    assert "The output y differs from the reference" in capsys.readouterr().out
