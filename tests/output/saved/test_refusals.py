"""Files that are not a run, or not a sound one."""

import io
import os
import pickle
import random
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import pytest

import npuscope
from npuscope.machine.isa import Op
from output.saved.gallery import Unpacked, as_bytes, made, opened, use
from paths import TESTS


def _zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (pickle.dumps({"a": 1}), "not a saved run"),
        (b'{"time_us": 3}', "not a saved run"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (_zipped({"x.npy": b"1"}), "not a saved run"),
        (_zipped({"run.json": b"[1]"}), "not a saved run"),
        (_zipped({"run.json": b"[" * 100_000}), "damaged"),
        (_zipped({"run.json": b"{}"}, zipfile.ZIP_BZIP2), "packed in another way"),
        (_zipped({"run.json": b" " * (17 << 20)}), "manifest unpacks to"),
        (_zipped({"run.json": b'{"format": "npuscope run", "version": 3}'}), "version 3.*Upgrade npuscope"),
        (_zipped({"run.json": b'{"format": "npuscope run", "version": 1}'}), "run.chip is missing"),
        (_zipped({f"{n:060000}": b"" for n in range(150)}), "too many members"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_other_files(content, words):
    with pytest.raises(npuscope.InputError, match=f"^run.npuscope .*{words}"):
        opened(content)


def test_paths_that_hold_no_run(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "absent", tmp_path / "pipe", "", "a\0b", 3, None):
        with pytest.raises(npuscope.InputError):
            npuscope.open_run(path)


def test_a_cut_or_flipped_file_is_refused_or_unchanged():
    content, rng = as_bytes(made("polling")), random.Random(0)
    for length in range(4, len(content), 331):
        with pytest.raises(npuscope.InputError, match="cut short"):
            opened(content[:length])
    refused = 0
    for _ in range(300):
        flipped = bytearray(content)
        flipped[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
        try:
            assert as_bytes(opened(bytes(flipped))) == content
        except npuscope.InputError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize("declared", [False, True])
def test_a_zip_bomb_is_never_unpacked(declared):
    file, nbytes = Unpacked(as_bytes(made("polling"))), 80 << 20
    entry = file.manifest["trace"]["turns"]
    file.members[entry["member"]] = bytes(nbytes // 24 * 24)
    if declared:
        entry["shape"] = [nbytes // 24, 3]
    content = _zipped({"run.json": zipfile.ZipFile(io.BytesIO(bytes(file))).read("run.json"), **file.members})
    small = npuscope.Limits(tensor_bytes=1 << 20, instructions=1000, distinct_instructions=100)
    tracemalloc.start()
    with pytest.raises(npuscope.InputError, match="It unpacks to" if declared else "not as long as"):
        opened(content, small if declared else None)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 << 20


@pytest.mark.parametrize(
    "limit",
    [
        {"instructions": 9},
        {"blocks": 1},
        {"tensor_bytes": 99},
        {"distinct_instructions": 2},
        {"seconds": 1e-7},
    ],
)
def test_limits(limit):
    with pytest.raises(npuscope.InputError, match=f"Raise the limit {next(iter(limit))}"):
        opened(as_bytes(made("add")), npuscope.Limits(**limit))


def _first(run, op, column="form"):
    forms = np.flatnonzero(run.trace.forms["op"] == op)
    return forms[0] if column == "calls" else np.flatnonzero(np.isin(run.trace.form, forms))[0]


@pytest.mark.parametrize(
    ("kind", "place", "at", "value", "words"),
    [
        ("add", "trace.form", 3, 10_000, "past the instructions"),
        ("add", "trace.first_row", 1, 1 << 40, "share out"),
        ("add", "trace.calls.dst", Op.ADD, 196_600, "writes UB bytes"),
        ("add", "trace.calls.count", Op.SET_FLAG, 500, "flag"),
        ("add", "trace.calls.op", 0, 999, "operation"),
        ("add", "trace.calls.site", 0, -1, "past the lines"),
        ("add", "trace.calls.in_function", 0, 1, "in_function"),
        ("add", "trace.address", Op.LOAD_PAD, 9 << 40, "no tensor"),
        ("add", "trace.address", Op.STORE_PAD, (3 << 40) + 8000, "outside its tensor"),
        ("add", "trace.address", Op.WAIT_FLAG, -32, "outside the UB"),
        ("add", "trace.buffers.bytes", 0, 1 << 20, "buffer's bytes"),
        ("add", "trace.turns", 0, 0, "order of execution"),
        ("add", "timeline.blame", 5, 5, "circle"),
        ("add", "timeline.end", 5, np.nan, "outside the run"),
        ("gathering", "trace.value", Op.GATHER, 1 << 20, "gather"),
        ("mixture", "trace.address", Op.SET_VALUE, 196_607, "outside the UB"),
        ("registers", "trace.steps.address", slice(None), 1 << 18, "outside the UB"),
        ("registers", "trace.steps.active", 0, 257, "too many lanes"),
        ("polling", "trace.handoffs", 0, 0, "poll"),
    ],
)
def test_an_inconsistent_array_is_refused(kind, place, at, value, words):
    file = Unpacked(as_bytes(made(kind)))
    file.array(place)[_first(made(kind), at, place.split(".")[1]) if isinstance(at, Op) else at] = value
    with pytest.raises(npuscope.InputError, match=f"damaged: .*{words}"):
        opened(bytes(file))


def test_gather_offsets_that_the_kernel_never_saw():
    file = Unpacked(as_bytes(made("gathering")))
    file.array("trace.tensors.1.initial")[:] = 0xF0
    use(run := opened(bytes(file)))
    assert (run.inputs["offsets"] == 0xF0F0F0F0).all()


def test_fuzzed_files_are_refused_or_usable():
    rounds = str(48 * int(os.environ.get("NPUSCOPE_FUZZ", "1")))
    command = [sys.executable, "-m", "output.saved.fuzz", "0", rounds]
    done = subprocess.run(command, cwd=TESTS, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr[-2000:]
