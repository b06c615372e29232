import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import npuscope
from npuscope import open_folder, sweep
from npuscope.search.tuner import tunable_knobs

TILING = "op_host/scale_rows_tiling.cpp"


def test_the_folders_own_tiling_launches_its_kernel(example):
    run = open_folder(
        example, shape={"x": (100, 1001), "scale": 1001}, dtype="fp16", attrs={"alpha": 3}
    ).run()
    x, scale = run.inputs["x"], run.inputs["scale"]
    assert (x.dtype, x.shape) == (np.float16, (100, 1001))
    np.testing.assert_array_equal(run.outputs["y"], x * np.float16(3) * scale)
    fields = {
        "rows": 100,
        "rowsPerCore": 3,
        "rowsPerTile": 3,
        "columns": 1001,
        "paddedColumns": 1008,
        "alpha": 3,
    }
    assert run.tiling == fields | {"tiling_key": 1, "block_dim": 34, "workspace_bytes": 0}
    assert len(run.cores) == 34
    assert run.findings.empty


def test_given_data_decides_shape_and_dtype_and_an_optional_input_stays_out(example):
    x = np.arange(35, dtype=">f4").reshape(5, 7).T
    run = open_folder(example, x).run()
    np.testing.assert_array_equal(run.outputs["y"], x / 2)
    assert (list(run.inputs), run.tiling["tiling_key"]) == (["x"], 0)


def test_cores_and_ub_budget_rerun_the_tiling(example):
    folder = pickle.loads(pickle.dumps(open_folder(example, shape="64x256")))
    run = folder.changed({"cores": 2, "ub_budget": 2 * 256 + 1024 * (1 + 4 * 5)}).run()
    assert [run.tiling[name] for name in ("block_dim", "rowsPerCore", "rowsPerTile")] == [2, 32, 5]
    np.testing.assert_array_equal(run.outputs["y"], folder.run().outputs["y"])
    assert tunable_knobs(folder) == ["cores", "ub_budget"]
    assert folder.size_knobs() == ("size",)
    assert folder.changed({"size": 77}).run().outputs["y"].shape == (77,)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_project_with_macro_tilings_lists_and_a_tensor_changed_in_place(project, compiler, monkeypatch):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not on PATH")
    monkeypatch.setenv("CXX", compiler)
    parts = [np.arange(20, dtype=np.float32) ** power for power in range(3)]
    data = {"parts": parts, "bounds": [3, 11], "total": np.ones(8, np.float32)}
    folder = open_folder(project, data, attrs={"weights": "2, 1, -0.5", "mode": "abs"})
    expected = (2 * parts[0] + parts[1] - parts[2] / 2)[3:11]
    run = folder.run()
    np.testing.assert_array_equal(run.outputs["total"], 1 + expected)
    np.testing.assert_array_equal(run.outputs["magnitude"], abs(expected))
    np.testing.assert_array_equal(data["total"], 1)
    assert run.tiling["window"] == {"parts": 3, "first": 3}
    assert run.tiling["weights"] == [2, 1, -0.5, 1]
    again = folder.changed({"mode": "signed"}).run()
    np.testing.assert_array_equal(again.outputs["magnitude"], expected)
    assert again.tiling["calls"] == 1


def test_an_edit_is_seen_by_the_next_run(edited):
    folder = open_folder(edited(TILING, "GetFloat(0)", "GetFloat(0) * 2"), shape="4x8")
    assert folder.run().tiling["alpha"] == 1
    edited(TILING, "GetFloat(0) * 2", "GetFloat(0) * FLT_EPSILON")
    edited(TILING, "namespace optiling {", "namespace optiling { constexpr float FLT_EPSILON = 8;")
    assert folder.run().tiling["alpha"] == 4


def test_the_definition_picks_the_chip_and_the_build_file_auto_sync(edited):
    path = edited("op_host/scale_rows_def.cpp", 'AICore().AddConfig("ascend910b");', "")
    (path / "op_kernel" / "CMakeLists.txt").write_text("add_kernel_sources(\n  AUTO_SYNC false\n)")
    (path / "op_host" / "arch22").mkdir()
    (path / "op_host" / "arch22" / "other_tiling.cpp").write_text("not for this chip")
    folder = open_folder(path / "op_kernel")
    defaults = {knob.name: knob.default for knob in folder.knobs()}
    assert (folder.chip.name, defaults["ub_budget"], defaults["auto_sync"]) == ("950pr", 253_952, False)


def test_a_tiling_key_holds_the_place_in_ranges_and_lists(edited):
    declared = "ASCENDC_TPL_UINT_DECL(mode, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 10, 12, 40, 50)"
    edited("op_kernel/scale_rows_tiling.h", "DECL(hasScale, 0, 1)", f"DECL(hasScale, 0, 1), {declared}")
    edited("op_kernel/scale_rows.cpp", "bool hasScale>", "bool hasScale, int mode>")
    edited("op_kernel/scale_rows.cpp", "T(plan.alpha)", "T(mode)")
    run = open_folder(edited(TILING, "(scale != nullptr)", "(false, 50)"), np.ones((2, 8), np.float32)).run()
    assert run.tiling["tiling_key"] == 4 << 1
    np.testing.assert_array_equal(run.outputs["y"], 50)


def test_a_repository_lends_its_shared_headers_and_other_operators_kernels(edited, tmp_path):
    edited(TILING, '#include "log/log.h"', '#include "op_host/shared.h"')
    edited(TILING, "GetFloat(0)", "GetFloat(0) * FROM_COMMON")
    edited("op_kernel/scale_rows.cpp", "using namespace", '#include "../other/lent.h"\nusing namespace')
    path = edited("op_kernel/scale_rows.cpp", "T(plan.alpha)", "T(plan.alpha * FROM_OTHER)")
    for name, text in [
        ("common/inc/op_host/shared.h", "#define FROM_COMMON 6"),
        ("norm/other/op_kernel/lent.h", "#define FROM_OTHER 5"),
    ]:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    np.testing.assert_array_equal(open_folder(path, np.ones(8, np.float32)).run().outputs["y"], 15)


def test_a_fault_keeps_the_tiling(edited):
    edited(TILING, "tiling->rows = rows", "tiling->rows = 2 * rows")
    folder = open_folder(edited(TILING, "CeilDiv(rows, t", "CeilDiv(2 * rows, t"), shape="95x64")
    with pytest.raises(npuscope.KernelFault, match="past the end of x") as caught:
        folder.run()
    assert caught.value.run.tiling["rows"] == 190


def test_a_sweep_takes_what_open_folder_takes(example):
    given = {
        "shape": {"x": "4x64"},
        "dtype": {"x": "f16"},
        "attrs": {"alpha": 2},
        "chip": "910b3",
        "l2": "warm",
    }
    target = f"{example}:ScaleRows"
    run = open_folder(target, **given).run()
    assert (run.l2, run.chip.name) == ("warm", "910b3")
    with ThreadPoolExecutor(1) as threads:
        table = sweep(target, {"x.shape": ["4x64", [8, 64]]}, executor=threads, **given)
    assert table["x.shape"].tolist() == ["4x64", (8, 64)]
    assert table["bytes_out"].tolist() == [2 * 4 * 64, 2 * 8 * 64]
    assert table["time_us"][0] == run.time_us
