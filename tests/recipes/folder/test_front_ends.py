import json

import numpy as np
import pytest

from npuscope.cli import main
from npuscope.recipes.folder.knobs import typed
from pages.state import audience


def test_the_command_line_takes_shapes_files_values_and_attributes(example, tmp_path, capsys):
    np.save(tmp_path / "x.npy", np.ones((6, 3), np.float16))
    options = ["--input", str(tmp_path / "x.npy"), "--input", "scale=1,2,3", "--attr", "Alpha=4"]
    assert main(["run", str(example), *options, "--set", "cores=2", "--json"]) == 0
    tiling = json.loads(capsys.readouterr().out)["tiling"]
    assert [tiling[name] for name in ("rows", "alpha", "tiling_key", "block_dim")] == [6, 4, 1, 2]
    assert main(["run", str(example), "--shape", "6x3", "--shape", "scale=4"]) != 0
    assert "scale needs 3 elements" in capsys.readouterr().err
    assert main(["run", "add", "--attr", "alpha=4"]) != 0
    assert "--attr is for operator folders" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("kind", "texts", "value"),
    [
        ("int[]", ["1,-2", "[1, -2]", "{1，−2}", "(1 -2)", (1, -2)], [1, -2]),
        ("int[]", ["", "[]"], []),
        ("int[][]", ["[[1,2],[3]]", "{{1, 2}, {3}}", "1,2;3", [[1, 2], [3]]], [[1, 2], [3]]),
        ("bool[]", ["true,False", "1 0"], [True, False]),
        ("string", ["NHWC", '"NHWC"'], "NHWC"),
    ],
)
def test_attributes_are_read_as_people_type_them(kind, texts, value):
    assert [typed(kind, text) for text in texts] == [value] * len(texts)


def test_a_link_runs_a_folder_only_after_a_click(example, open_page, monkeypatch):
    monkeypatch.setattr(audience, "is_local", lambda: True)
    page = open_page("timeline", op="folder", folder=str(example), shape="64x64", **{"attr.alpha": "2"})
    assert "asks to compile and run" in page.warning[0].value
    assert "setting-cores" not in page.session_state
    page.button(key="offer").click().run()
    assert not (page.exception or page.error or page.warning)
    assert page.text_input(key="setting-attr.alpha").value == "2"
    page.text_input(key="setting-scale.shape").set_value("5").run()
    assert "scale needs 64 elements" in page.error[0].value


def test_the_app_names_the_case_and_a_link_needs_a_click_for_the_libraries(edited, open_page, monkeypatch):
    monkeypatch.setattr(audience, "is_local", lambda: True)
    folder = edited("op_host/scale_rows_def.cpp", "ScaleRows", "ScaleRows")
    (folder / "tests/st").mkdir(parents=True)
    (folder / "tests/st/a.csv").write_text("input_shapes,attributes\n\"((256, 256),)\",{'alpha': 3}")
    page = open_page("timeline", op="folder", folder=str(folder), cann="elsewhere")
    page.button(key="offer").click().run()
    assert "run the C++ in elsewhere" in page.warning[0].value.replace("\\", "")
    page.text_input(key="setting-cann").set_value("").run()
    captions = [each.value.replace("\\", "") for each in page.sidebar.caption]
    assert captions[1].replace("\u2060", "") == "From tests/st/a.csv:2: x 256x256 float32, alpha=3.0"


def test_a_hosted_app_has_no_folders(example, open_page):
    page = open_page("timeline", op="folder", folder=str(example))
    assert "Operator folder" not in page.selectbox(key="setting-op").options
    assert "setting-folder" not in page.session_state
