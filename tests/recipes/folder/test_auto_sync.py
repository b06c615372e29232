"""Build options turn auto-sync off only for the chips that they name."""

import json

import pytest

from npuscope import chip
from npuscope.recipes.folder.files import Files
from npuscope.recipes.folder.options import auto_sync

BOTH = ["ascend910b", "ascend950"]


@pytest.mark.parametrize(
    ("commands", "entry", "expected"),
    [
        ("", {}, [True, True]),
        ("add_kernel_sources(AUTO_SYNC false)", {}, [False, False]),
        ("add_kernel_sources(\n COMPUTE_UNITS mc62 ascend950\n AUTO_SYNC false\n)", {}, [True, False]),
        ("options(COMPUTE_UNIT Ascend910B OPTIONS --cce-auto-sync=off)", {}, [False, True]),
        ("", {"compute_units": ["ascend950"], "auto_sync": False}, [True, False]),
        ("", {"compute_units": BOTH, "auto_sync": {"ascend910b": False, "ascend950": True}}, [False, True]),
        ("", {"name": "Other", "compute_units": BOTH, "auto_sync": False}, [True, True]),
    ],
)
def test_auto_sync_is_by_chip(tmp_path, commands, entry, expected):
    folder, options = tmp_path / "math/scale", tmp_path / "scripts/kernel/binary_config"
    for each in (folder / "op_host", folder / "op_kernel", options, tmp_path / "common/inc"):
        each.mkdir(parents=True)
    (folder / "CMakeLists.txt").write_text(commands)
    (options / "ascendc_config.json").write_text(json.dumps([{"name": "Scale"} | entry]))
    assert [auto_sync(Files.at(folder), "Scale", chip(name)) for name in ("910b1", "950pr")] == expected
