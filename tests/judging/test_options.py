"""What the command line must not take silently: a file to overwrite, a blank, a setting that does nothing."""

import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest

import npuscope

ADD = "add --shape 64 --set cores=1"


@pytest.mark.parametrize(
    ("verb", "path"),
    [
        ("export -o", "trace.json"),
        ("export -o", "op_summary.csv"),
        ("export -o", "lines.parquet"),
        ("export --format csv -o", "all.zip"),
        ("export --format msprof -o", "capture.zip"),
        ("export --format trace -o", "run.npuscope"),
        ("report -o", "notes.html"),
        ("run --save", "run.npuscope"),
        ("run --save-baseline", "package.json"),
    ],
)
def test_a_verb_replaces_only_its_own_output(cli, verb, path):
    Path(path).write_text("Op Name,Task Duration(us)\nAdd,3.5\n")
    status, _, error = cli(f"{verb} {path} {ADD}")
    assert status == 2 and "--force" in error and Path(path).read_text().startswith("Op Name")
    assert cli(f"{verb} {path} {ADD} --force")[0] == cli(f"{verb} {path} {ADD}")[0] == 0


def test_a_saved_run_and_a_zipped_capture_are_spared(cli):
    assert cli(f"run {ADD} --save run.zip")[0] == 0
    with zipfile.ZipFile("capture.zip", "w") as archive:
        archive.writestr("OpBasicInfo.csv", "Op Name,Task Duration(us)\n")
    for line in (
        "export --format csv -o run.zip",
        "report -o run.zip",
        "export --format msprof -o capture.zip",
    ):
        assert cli(f"{line} {ADD}")[0] == 2
    assert cli(f"run {ADD} --save capture.zip")[0] == 2
    assert cli("validate --quick -o capture.zip")[0] == 2


def test_the_files_of_a_folder_are_spared(cli):
    assert cli(f"export {ADD} --format csv -o out")[0] == cli(f"export {ADD} --format csv -o out")[0] == 0
    assert (
        cli(f"export {ADD} --table advice -o a.csv")[0]
        == cli(f"export {ADD} --table barriers -o a.csv")[0]
        == 0
    )
    assert cli(f"export {ADD} -o a.csv")[0] == 0
    Path("out/trace.json").write_text('{"traceEvents": []}')
    assert cli(f"export {ADD} --format trace -o out")[0] == 2


@pytest.mark.parametrize("target", ["add", "launch.toml", "sample.asc", "."])
@pytest.mark.parametrize("blank", ["", " ", "x="])
def test_a_blank_shape_is_refused(cli, target, blank):
    status, _, error = cli(f"run {target} --shape", blank)
    assert status == 2 and "--shape is blank" in error


def test_a_typed_shape_of_a_launch_file_must_be_plain(cli, edit):
    edit("launch.toml", "factor = 0.5", "factor = 0.5\nshape = [64]")
    edit("launch.toml", "{ shape = [64]", '{ shape = "shape"')
    assert cli("run launch.toml --shape 8,8")[0] == 0
    assert cli("run launch.toml --shape 524,288")[0] == cli("run launch.toml --set shape=")[0] == 2


def test_set_takes_the_numbers_that_vary_does(cli):
    assert json.loads(cli("run add --shape 65536 --set tile=4K --json")[1])["knobs"]["tile"] == 4096
    assert json.loads(cli("run launch.toml --set factor=0.5k --json")[1])["knobs"]["factor"] == 512


def test_set_refuses_a_parameter_that_nothing_reads(cli, edit):
    edit("launch.toml", "factor = 0.5", 'factor = "half"\nhalf = 0.5\ntile = 8\ntiles = "64 // tile"')
    assert cli("run launch.toml --set half=2.0")[0] == 0
    for name in ("tile", "tiles"):
        status, _, error = cli(f"run launch.toml --set {name}=4")
        assert status == 2 and f"{name} is unused" in error


def test_a_launch_file_takes_no_other_reference(cli):
    status, _, error = cli("run launch.toml --reference reference.py")
    assert status == 2 and "[reference]" in error


def test_a_python_kernel_may_lie_in_a_folder_whose_name_is_not_utf_8(cli):
    (folder := Path(os.fsdecode("算子".encode("gbk")))).mkdir()
    kernel = npuscope.load(Path("kernel.py").rename(folder / "kernel.py"), "halve")
    assert kernel.launch(*np.ones((3, 64), np.float32), 0.5).lines["file"].iloc[0].endswith("kernel.py")
