"""Runs of every kind, and what it means for two to be equal."""

import dataclasses
import io
import json
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import npuscope
from npuscope.charts.activity import Activity
from npuscope.charts.memory import occupancy_in_view
from npuscope.machine.replay import Replay
from npuscope.output.saved import write_run
from npuscope.recipes.saved import read_run
from npuscope.support.resources import app_root

KERNELS = Path(__file__).with_name("kernels.py")
EXAMPLES = app_root() / "examples"
TABLES = ("instructions", "tiles", "cores", "lines", "atomics", "findings", "mismatches", "critical_path")


def launched(entry, *arrays, **options):
    try:
        return npuscope.load(KERNELS, entry=entry).launch(*arrays, **options)
    except npuscope.KernelFault as fault:
        return fault.run


def _floats():
    return np.arange(64, dtype=np.float32), np.zeros(64, np.float32)


def _gathering():
    x, y = _floats()
    return launched("gathering", x, np.arange(64, dtype=np.uint32) * 8, y, strict=True)


def _aliased():
    x = np.arange(4096, dtype=">f4")
    return npuscope.profile("add", (x, x), cores=2)


MAKERS = {
    "add": lambda: npuscope.profile("add", shape=(4096,), dtype="f16", cores=2, tile=256, buffers=1),
    "aliased": _aliased,
    "hans": lambda: npuscope.profile("hans_pdf", shape=(2, 32768), dtype="bf16", seed=3),
    "ones_like": lambda: npuscope.profile("ones_like", shape=(100, 3), dtype="int8"),
    "empty": lambda: npuscope.profile("reduce_var_empty"),
    "registers": lambda: npuscope.profile("adjacent_difference", shape=(700,), cores=2),
    "atomics": lambda: npuscope.profile("scatter_add", shape=(512,), l2="dirty"),
    "retimed": lambda: made("add").retime(npuscope.chip("910b1").replace(hbm_gb_s=123.5, mhz=900)),
    "gathering": _gathering,
    "mixture": lambda: launched("mixture", np.arange(512, dtype=np.float16), np.zeros(256, np.float16)),
    "polling": lambda: launched("polling", np.zeros(8, np.int32), np.zeros(8, np.int32), cores=2),
    "fault": lambda: launched("overrunning", *_floats(), cores=3),
    "deadlock": lambda: launched("stuck", *_floats(), cores=2),
    "launch file": lambda: npuscope.open_launch(EXAMPLES / "row_softmax" / "launch.toml").run(),
    "sync all": lambda: npuscope.open_launch(EXAMPLES / "sum_across_cores" / "launch.toml").run(),
    "ascend c": lambda: npuscope.open_launch(EXAMPLES / "ascend_c" / "tanh_residual" / "launch.toml").run(),
    "sample": lambda: npuscope.load(EXAMPLES / "ascend_c" / "squares.asc").launch(),
    "folder": lambda: npuscope.open_folder(EXAMPLES / "scale_rows").run(),
}
NEED_A_COMPILER = ("ascend c", "sample", "folder")


@cache
def made(name):
    return MAKERS[name]()


def as_bytes(run):
    write_run(run, file := io.BytesIO())
    return file.getvalue()


def opened(content, limits=None):
    return read_run(io.BytesIO(content), "run.npuscope", limits or npuscope.Limits())


class Unpacked:
    """A saved run, taken apart to be tampered with. `bytes(...)` packs it again with right checksums."""

    def __init__(self, content):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            self.members = {name: bytearray(archive.read(name)) for name in archive.namelist()}
        self.manifest = json.loads(self.members.pop("run.json"))
        self._differenced = {}
        for name in ("ready", "start", "end", "blame"):
            entry = self.manifest["timeline"][name]
            steps = np.frombuffer(self.members[entry["member"]], entry["dtype"])
            steps[:] = steps.cumsum()
            self._differenced[entry["member"]] = steps

    def array(self, path):
        """A writable view of the array at a place such as `trace.calls.dst`."""
        entry = self.manifest
        for key in path.split("."):
            entry = entry[int(key) if key.isdigit() else key]
        is_time = path in ("timeline.ready", "timeline.start", "timeline.end")
        dtype = "f8" if is_time else entry["dtype"]
        return np.frombuffer(self.members[entry["member"]], dtype).reshape(entry["shape"])

    def __bytes__(self):
        steps = {name: np.ediff1d(x, to_begin=x[:1]).tobytes() for name, x in self._differenced.items()}
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for name, content in {"run.json": json.dumps(self.manifest), **self.members, **steps}.items():
                archive.writestr(name, content)
        return file.getvalue()


def assert_same(ours, theirs, place="run"):
    """Arrays bit for bit, and everything else in type and value."""
    if dataclasses.is_dataclass(ours):
        for field in dataclasses.fields(ours):
            assert_same(getattr(ours, field.name), getattr(theirs, field.name), f"{place}.{field.name}")
    elif isinstance(ours, pd.DataFrame):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True, obj=place)
    elif isinstance(ours, np.ndarray):
        assert (ours.dtype.name, ours.shape) == (theirs.dtype.name, theirs.shape), place
        assert ours.astype(theirs.dtype).tobytes() == theirs.tobytes(), place
    elif isinstance(ours, dict):
        assert list(ours) == list(theirs), place
        for key in ours:
            assert_same(ours[key], theirs[key], f"{place}.{key}")
    elif isinstance(ours, tuple | list):
        assert (type(ours), len(ours)) == (type(theirs), len(theirs)), place
        for mine, other in zip(ours, theirs, strict=True):
            assert_same(mine, other, place)
    else:
        assert ours == theirs or (ours != ours and theirs != theirs), place
        assert str(ours) == str(theirs), place


def use(run):
    """Everything that takes a run to native code."""
    run.summary(), str(run.verdict), run.verified, [getattr(run, name) for name in TABLES]
    every_form = np.ones(len(run.trace.forms), bool)
    Activity(run, (0, max(run.time_us, 1e-3)), 50, range(run.trace.cores), 1, every_form)
    occupancy_in_view(run), run.retime(run.chip).summary()
    Replay(run.trace).run_to(len(run.trace))
