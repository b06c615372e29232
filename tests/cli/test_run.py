import io
import json
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

import npuscope
from npuscope.cli import main
from npuscope.cli.options.pairs import limit_changes
from npuscope.formats import models
from npuscope.formats.tensors import list_tensors
from representative import REPRESENTATIVE


@pytest.fixture
def run(capsys):
    def run(*words):
        status = main(["run", *map(str, words)])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def as_json(run):
    def as_json(*words):
        status, out, _ = run(*words, "--json")
        assert status == 0
        return json.loads(out, parse_constant=pytest.fail)

    return as_json


@pytest.fixture
def weights(tmp_path):
    random = np.random.default_rng(0)
    shapes = {"a": (256, 128), "b": (256, 128), "ragged": (33_001,)}
    tensors = {name: random.normal(size=shape).astype(ml_dtypes.bfloat16) for name, shape in shapes.items()}
    save_file(tensors, tmp_path / "model.safetensors")
    return tmp_path / "model.safetensors", tensors


@pytest.mark.parametrize("operator", REPRESENTATIVE)
def test_every_operator_has_a_report_and_json(run, as_json, operator):
    status, report, _ = run(operator)
    data = as_json(operator)
    assert status == 0 and data["verified"] is True
    assert data["verdict"] in report and "matches the NumPy reference" in report
    assert max(map(len, report.splitlines())) <= 110


def test_json_has_the_summary_of_the_same_run_in_python(as_json):
    data = as_json(
        *("Add", "--shape", "100 × 30", "--dtype", "FP16", "--chip", "910b3", "--l2", "WARM"),
        *("--set", "cores=2", "--set", " Tile = 256"),
    )
    expected = npuscope.profile(
        "add", shape=(100, 30), dtype="f16", chip="910b3", l2="warm", cores=2, tile=256
    )
    assert expected.summary().items() <= data.items()
    assert data["inputs"]["y"] == {"shape": [100, 30], "dtype": "float16"}


def test_a_tensor_from_a_file(as_json, weights, tmp_path):
    path, tensors = weights
    np.save(tmp_path / "b.npy", tensors["b"])
    expected = npuscope.profile("hans_pdf", tensors["b"]).summary()
    assert expected.items() <= as_json("hans_pdf", "--input", path, "--tensor", "b").items()
    assert expected.items() <= as_json("hans_pdf", "--input", tmp_path / "b.npy").items()


def test_two_inputs(as_json, tmp_path):
    for name in "xy":
        np.save(tmp_path / f"{name}.npy", np.ones(100, np.float32))
    save_file({name: np.ones(50, np.float32) for name in "xy"}, tmp_path / "both.safetensors")
    assert as_json("add", "--input", tmp_path / "x.npy", "--input", tmp_path / "y.npy")["bytes_out"] == 400
    assert (
        as_json("add", "--input", tmp_path / "both.safetensors", "--tensor=x", "--tensor=y")["bytes_out"]
        == 200
    )


def test_a_length_that_hans_refuses_offers_its_prefix(run, as_json, weights):
    words = "hans_pdf", "--input", weights[0], "--tensor", "ragged"
    status, _, message = run(*words)
    assert status == 2 and "Add --prefix to use the first 32,960 elements" in message
    assert as_json(*words, "--prefix")["bytes_in"] == 2 * 32_960


def test_only_what_cannot_be_a_file_is_taken_for_a_model(run, as_json, weights, monkeypatch, tmp_path):
    asked = []
    monkeypatch.setattr(models, "list_model", lambda name: asked.append(name) or list_tensors(weights[0]))
    monkeypatch.chdir(tmp_path)
    Path("folder").mkdir()
    as_json("hans_pdf", "--input", "owner/model-1.5B", "--tensor", "a")
    for typo in ("folder/absent", "absent/model.safetensors", "absent"):
        assert "There is no file" in run("hans_pdf", "--input", typo)[2]
    assert asked == ["owner/model-1.5B"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("hans", "Did you mean hans_pdf"),
        ("hans_pdf --shape 1000", "nearest shape that works is 32768"),
        ("hans_pdf --dtype int8", "nearest dtype"),
        ("add --shape 1,024", "not a shape"),
        ("add --chip 4090", "910b1"),
        ("add --l2 hot", "l2 must be"),
        ("add --seed -1", "seed"),
        ("add --set tile", "NAME=VALUE"),
        ("add --set tiles=8", "Did you mean tile"),
        ("add --set chip=910b3", "--set takes cores, tile, buffers"),
        ("add --set buffers=3", "buffers must be"),
        ("add --tensor x", "--input"),
        ("add --input one.npy", "2 tensors"),
        ("weights.npy", "holds data"),
        ("hans_pdf --input=", "path is empty"),
        ("add --limit speed=1", "--limit takes"),
        ("add --limit seconds=soon", "must be a number"),
        ("add --limit seconds=0", "positive"),
        ("add --limit tensor_bytes=1KiB", "limit is 1,024"),
        ("adjacent_difference --chip 910b1", "not built for"),
    ],
)
def test_bad_input_exits_with_2_and_a_message(run, words, message):
    status, out, error = run(*words.split())
    assert (status, out) == (2, "")
    assert error.startswith("npuscope: ") and message in error


def test_limits_take_units():
    changes = limit_changes(["instructions=200M", "Tensor-Bytes=1.5 GiB", "seconds=0.5", "blocks=1e3"])
    assert changes == {"instructions": 200_000_000, "tensor_bytes": 3 << 29, "seconds": 0.5, "blocks": 1000}


def test_a_kernel_at_fault_exits_with_1(run):
    words = "adjacent_difference", "--shape", "100000", "--set", "cores=1"
    status, report, _ = run(*words)
    assert status == 0 and "warning" in report
    status, out, _ = run(*words, "--strict", "--json")
    assert status == 1
    assert ("ub-overflow", "error") in [
        (each["kind"], each["severity"]) for each in json.loads(out)["findings"]
    ]


def test_a_fault_is_reported_in_json_too(run):
    status, out, error = run("add", "--limit", "distinct_instructions=12", "--json")
    assert status == 1 and "add/kernel.py:" in error
    assert json.loads(out)["findings"][0]["severity"] == "error"


def test_the_installed_command_prints_help_without_loading_the_engine():
    command = [
        sys.executable,
        "-X",
        "importtime",
        Path(sys.executable).with_name("npuscope"),
        "run",
        "--help",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--shape" in done.stdout and "numba" not in done.stderr


def test_an_ascii_locale_costs_no_report(monkeypatch):
    monkeypatch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main(["run", "add", "--shape", "4096"]) == 0
    output.seek(0)
    assert "?s, launch included" in output.read()
