import shutil
from pathlib import Path

import pytest

from paths import ROOT

EXAMPLE = ROOT / "examples" / "scale_rows"


@pytest.fixture
def example():
    return EXAMPLE


@pytest.fixture
def project():
    """A project in the older style: one host file with the definition, and a tiling made by macros."""
    return Path(__file__).with_name("project")


@pytest.fixture
def edited(tmp_path):
    """`edited(file, old, new)` is a copy of the example with that change, under a Chinese name."""

    def edited(file, old, new):
        folder = tmp_path / "算子 一"
        if not folder.exists():
            shutil.copytree(EXAMPLE, folder)
        text = (folder / file).read_text("utf-8")
        assert old in text
        (folder / file).write_text(text.replace(old, new), "utf-8")
        return folder

    return edited
