"""The Model page follows the sidebar and the files."""

import json
import os

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from npuscope import InputError, Limits, cli, profile, survey_model
from pages.state import audience

WEIGHTS = np.random.default_rng(0).normal(0, 0.02, 65_536).astype(np.float32)


@pytest.fixture
def open_path(open_page, monkeypatch):
    monkeypatch.setattr(audience, "is_local", lambda: True)

    def open_path(path, page="model", **settings):
        opened = open_page(page, data="path", path=str(path), **settings)
        return opened.button(key="offer").click().run()

    return open_path


def surveyed(page):
    assert not page.exception
    return page.session_state["survey"][1].tensors


@pytest.mark.parametrize("given", ["", "model.safetensors.index.json"])
def test_an_overwritten_shard_shows_at_once(open_path, tmp_path, given):
    shard = tmp_path / "1.safetensors"
    save_file({"w": WEIGHTS}, shard)
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": {"w": shard.name}}))
    page, before = open_path(tmp_path / given), shard.stat()
    key = page.session_state["choice"].request.key
    assert surveyed(page)["entropy_bits"]["w"] > 1
    shard.write_bytes(shard.read_bytes()[: -WEIGHTS.nbytes] + np.ones_like(WEIGHTS).tobytes())
    os.utime(shard, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert surveyed(page.run())["entropy_bits"]["w"] == 0
    assert page.session_state["choice"].request.key != key


def test_an_fp8_tensor_is_only_left_out(open_path, tmp_path, capsys):
    path = tmp_path / "model.safetensors"
    save_file({"a": WEIGHTS.astype(ml_dtypes.float8_e4m3fn), "b": WEIGHTS}, path)
    page = open_path(path)
    assert surveyed(page)["refusal"].to_dict() == {"a": "its dtype", "b": ""}
    assert page.selectbox(key="setting-tensor").value == "b"
    page.selectbox(key="setting-tensor").set_value("a").run()
    assert not page.exception and page.button(key="model-open-timeline").disabled
    assert cli.main(["model", str(path), "--dtype", "bf16"]) == 0
    assert "1 of 2" in capsys.readouterr().out


def test_floats_are_sized_in_the_sidebars_dtype(open_path, tmp_path):
    save_file({"a": WEIGHTS, "b": WEIGHTS * 9, "steps": np.arange(5)}, tmp_path / "model.safetensors")
    halves = {"a": WEIGHTS.astype(np.float16), "b": (WEIGHTS * 9).astype(np.float16), "steps": np.arange(5)}
    columns = ["dtype", "original_bytes", "compressed_bytes"]
    shown = surveyed(open_path(tmp_path, convert="float16"))
    assert shown[columns].equals(survey_model(halves).tensors[columns])
    with pytest.raises(InputError, match="not int8"):
        survey_model(halves, dtype="int8")


def test_switching_to_hans_keeps_the_tensor(open_page, open_path, tmp_path):
    save_file({"a": WEIGHTS[:40_001], "b": WEIGHTS}, tmp_path / "model.safetensors")
    seeded = open_page("hans", op="add", shape=40_001, dtype="float16")
    for page in (seeded, open_path(tmp_path, "hans", op="add", convert="float16")):
        before = page.session_state["drawn inputs"][1].arguments(Limits())
        page.button("chip-hans").click().run()
        after = page.session_state["drawn inputs"][1].arguments(Limits())
        lent, taken = profile("add", **before).inputs["x"], profile("hans_pdf", **after).inputs["x"]
        assert taken.dtype == np.float16 and taken.tobytes() == lent[:40_000].tobytes()
