"""Kernels in a folder whose name is not UTF-8, as one unzipped from a Chinese edition of Windows has."""

import os
import shutil

import pytest

import npuscope
from npuscope.cli import main
from npuscope.support.resources import app_root


@pytest.mark.parametrize("target", ["ascend_c/squares.asc", "scale_rows"])
def test_a_kernel_there_runs_and_is_saved(tmp_path, target):
    folder = tmp_path / os.fsdecode("算子".encode("gbk"))
    shutil.copytree(app_root() / "examples", folder)
    assert main(["run", str(folder / target), "--save", str(tmp_path / "run.npuscope")]) == 0
    run = npuscope.open_run(tmp_path / "run.npuscope")
    assert run.lines["file"].isin(list(run.trace.sources)).all() and len(run.lines)
