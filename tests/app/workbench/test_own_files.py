"""The Workbench runs the user's files as the command line does, and as they are on disk now."""

import os

import numpy as np
import pytest

import npuscope
from npuscope.analysis.wording import format_time
from npuscope.frontends.cpp import toolchain
from npuscope.recipes.launchfile.draft import Draft
from npuscope.service import stamps
from npuscope.support.resources import app_root
from pages.state import audience
from pages.views.workbench import files

SQUARES = (app_root() / "examples" / "ascend_c" / "squares.asc").read_text("utf-8")
COPY = """# coding: gbk
from npuscope import asc  # 复制


@asc.jit
def copy(x: asc.GlobalAddress, y: asc.GlobalAddress):
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    values = asc.LocalTensorAuto(x.dtype, 64)
    asc.data_copy(values, x_gm, 64)
    asc.data_copy(y_gm, values, 64)
"""
LAUNCH = """version = 1
source = "copy.py"
chip = "own.toml"
[tensors]
x = { file = "x.npy" }
y = { shape = [64], dtype = "float32", expected = "y.npy" }
"""


@pytest.fixture
def opened(open_page, monkeypatch):
    monkeypatch.setattr(audience, "is_local", lambda: True)

    def open_path(path):
        return open_page("workbench").text_input(key="opened-path").set_value(str(path)).run()

    return open_path


def figures(app):
    assert not app.exception, [each.message for each in app.exception]
    return {each.label: each.value.replace("\\", "") for each in app.metric}


def test_a_samples_main_makes_the_launch(opened, tmp_path):
    text = SQUARES.replace("CORES = 8, SHARE = 2048", "CORES = 32, SHARE = 4096") + "// 平方\n"
    (file := tmp_path / "squares.asc").write_text(text, "gbk")
    app = opened(file)
    assert (figures(app)["Blocks"], app.code[0].value.count("0 of 131072 squares are wrong")) == ("32", 1)
    assert not [each for each in app.button if str(each.key).startswith("go-to")]
    assert not [each for each in app.number_input if each.key == "bench-knob-cores"]
    draft = Draft.from_link(app.query_params["draft"])
    assert "平方" in draft.code
    (saved := tmp_path / "saved.toml").write_text(draft.packed(), "utf-8")
    assert format_time(npuscope.open_launch(saved).run().time_us) == figures(app)["Predicted time"]


def test_a_hosted_app_compiles_no_sample(open_page, monkeypatch):
    monkeypatch.setattr(toolchain, "run_compiler", lambda *_: pytest.fail("It compiled."))
    link = Draft('version = 1\nsource = "squares.asc"\n', SQUARES).link()
    app = open_page("workbench", op="workbench", draft=link)
    assert any("only npuscope app" in each.value for each in app.markdown)


def test_a_header_of_a_header_is_read_again(opened, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "sizes.h").write_text('#include "../cores.inc"\n')
    (tmp_path / "cores.inc").write_text("#define BLOCKS 2\n")
    text = '#include "sizes.h"\n' + SQUARES.replace("CORES = 8", "CORES = BLOCKS")
    (file := tmp_path / "src" / "squares.asc").write_text(text)
    app = opened(file)
    assert figures(app)["Blocks"] == "2"
    (tmp_path / "cores.inc").write_text("#define BLOCKS 3\n")
    assert figures(app.run())["Blocks"] == "3"


def test_data_and_profiles_are_read_again(opened, tmp_path):
    (tmp_path / "copy.py").write_text(COPY, "gbk")
    (tmp_path / "launch.toml").write_text(LAUNCH)
    (tmp_path / "own.toml").write_text('extends = "base.toml"')
    (tmp_path / "base.toml").write_text('extends = "910b1"')
    for name in ("x.npy", "y.npy"):
        np.save(tmp_path / name, np.ones(64, np.float32))
    app = opened(tmp_path / "launch.toml")
    assert figures(app)["Output"] == "Verified"

    (tmp_path / "base.toml").write_text('extends = "910b1"\nlaunch_ns = 5e6')
    assert figures(app.run())["Predicted time"] == "5 ms"
    before = (tmp_path / "x.npy").stat()
    np.save(tmp_path / "x.npy", np.zeros(64, np.float32))
    os.utime(tmp_path / "x.npy", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert figures(app.run())["Output"] == "Wrong"


def test_python_is_saved_as_its_coding_line_says():
    assert files._encoded(COPY, "copy.py") == COPY.encode("gbk")


@pytest.mark.parametrize("given", ["", "model.safetensors.index.json"])
def test_a_model_stands_for_its_shards(tmp_path, given):
    (tmp_path / "model.safetensors.index.json").write_text('{"weight_map": {"w": "1.safetensors"}}')
    (tmp_path / "1.safetensors").write_text("old")
    before = stamps.of_files([tmp_path / given])
    assert stamps.of_files([tmp_path / given]) == before
    (tmp_path / "1.safetensors").write_text("newer")
    assert stamps.of_files([tmp_path / given]) != before


def test_code_stands_for_the_files_that_it_names(tmp_path):
    (tmp_path / "golden.bin").write_text("old")
    code = 'check("y", "golden.bin");'
    before = stamps.of_code(code, [tmp_path])
    (tmp_path / "golden.bin").write_text("newer")
    assert stamps.of_code(code, [tmp_path]) != before
