"""Long traces live in files: where, with how much memory, and what is left of them."""

import gc
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import npuscope
from npuscope.cli import main
from npuscope.frontends.cpp import messages
from npuscope.operators import profiling
from npuscope.service import footprint
from npuscope.support import disk, mappings, spill
from npuscope.support.mappings import file_of

KILLED = """
import os, signal
from npuscope.support import spill
column = spill.zeros(spill.LONG + 1, "u1")
tape = spill.Tape("u1")
tape.append(column, len(column))
files = [os.path.realpath(f"/proc/self/fd/{number}") for number in range(99)]
print(sum(os.environ["NPUSCOPE_TRACE_DIR"] in file for file in files), flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(disk.FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setattr(spill, "LONG", 1000)
    monkeypatch.setattr(spill, "WORTH_A_FILE", 0)
    return tmp_path


def open_in(folder):
    gc.collect()
    links = (os.path.realpath(each) for each in Path("/proc/self/fd").iterdir())
    return [link for link in links if link.startswith(str(folder))]


def leave_free(monkeypatch, nbytes):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=nbytes))


def test_only_a_long_run_has_files_and_they_go_with_it(folder):
    short = npuscope.profile("add", shape=4096, cores=2)
    assert len(short.trace) < spill.LONG and not open_in(folder)
    run = npuscope.profile("hans_pdf", shape=32768)
    assert all(map(file_of, (run.trace.form, run.timeline.end, run.tile_map.group, run.inputs["x"])))
    assert open_in(folder) and not os.listdir(folder)
    del run
    assert not open_in(folder)


def test_a_killed_process_leaves_nothing(folder):
    killed = subprocess.run([sys.executable, "-c", KILLED], capture_output=True, text=True)
    assert (killed.returncode, os.listdir(folder)) == (-signal.SIGKILL, [])
    assert int(killed.stdout) >= 2


def test_every_block_is_reserved_before_it_is_mapped():
    column = spill.zeros(1 << 20, np.int64)
    assert os.fstat(file_of(column).fileno()).st_blocks * 512 >= column.nbytes


def test_an_operator_that_the_disk_cannot_hold_is_refused_before_its_input_is_drawn(
    monkeypatch, folder, capsys
):
    leave_free(monkeypatch, 5 * 10**9)
    monkeypatch.setattr(profiling, "_seeded_inputs", None)
    assert main(["run", "hans_pdf", "--shape", "152064x3584"]) == 2
    told = " ".join(capsys.readouterr().err.split())
    assert "at least 10.5 GB more" in told and "4.7 GB to spare" in told
    assert folder.name in told and disk.FOLDER_VARIABLE in told


def test_a_kernel_of_unknown_length_is_stopped_when_it_outgrows_the_disk(monkeypatch, folder):
    monkeypatch.setattr(profiling, "_room_on_disk", lambda *_: None)
    leave_free(monkeypatch, (256 << 20) + 200_000)
    with pytest.raises(npuscope.InputError, match="Make room there"):
        npuscope.profile("hans_pdf", shape=65536)
    assert not open_in(folder)


def test_a_disk_that_fills_after_the_check_is_an_error_too(monkeypatch, folder):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "posix_fallocate", full)
    with pytest.raises(npuscope.InputError, match="cannot take it: No space left"):
        npuscope.profile("hans_pdf", shape=32768)
    assert not open_in(folder)


@pytest.mark.parametrize("table", ["findings", "tiles", "advice", "instructions"])
def test_an_analysis_that_memory_cannot_hold_is_refused(monkeypatch, table):
    run = npuscope.profile("add", shape=65536, tile=64)
    monkeypatch.setattr(spill, "_free_memory", lambda: 200_000)
    assert run.summary() and run.verdict
    with pytest.raises(npuscope.InputError, match="GB of memory"):
        getattr(run, table)


def test_a_missing_folder_is_named(monkeypatch, folder):
    monkeypatch.setenv(disk.FOLDER_VARIABLE, str(folder / "absent"))
    with pytest.raises(npuscope.InputError, match="absent cannot take it"):
        npuscope.profile("hans_pdf", shape=32768)


def test_a_temporary_folder_in_memory_is_passed_over(monkeypatch):
    monkeypatch.delenv(disk.FOLDER_VARIABLE)
    on_disk = disk.folder()
    monkeypatch.setattr(disk, "_usual_folders", lambda: ("/dev/shm", on_disk))
    assert disk.folder() == on_disk
    monkeypatch.setattr(disk, "_usual_folders", lambda: ("/dev/shm",))
    with pytest.raises(npuscope.InputError, match="no temporary folder here is on one"):
        disk.folder()


def test_pages_are_given_back_and_keep_what_was_written(monkeypatch):
    def resident():
        return sum(each.rss for each in psutil.Process().memory_maps() if disk.folder() in each.path)

    column = spill.zeros(1 << 21, np.int64)
    monkeypatch.setattr(mappings, "MOST_RESIDENT", 1 << 50)
    column[:] = np.arange(len(column))
    assert resident() == column.nbytes
    monkeypatch.setattr(mappings, "MOST_RESIDENT", -1 << 50)
    deadline = time.monotonic() + 60
    while resident():
        assert time.monotonic() < deadline
    assert np.array_equal(column, np.arange(len(column)))


def test_a_worker_hands_over_a_column_as_its_file():
    column, (ours, theirs) = spill.copied(np.arange(5000)), socket.socketpair()
    with ours, theirs:
        sending = threading.Thread(target=messages.send, args=(theirs, [column, column[1:], "end"]))
        sending.start()
        whole, part, end = messages.receive(ours)
        sending.join()
    assert os.path.sameopenfile(file_of(whole).fileno(), file_of(column).fileno())
    assert (whole.tolist(), part.tolist(), end) == ([*range(5000)], [*range(1, 5000)], "end")


def test_the_app_counts_little_memory_for_a_run_on_disk():
    run = npuscope.profile("hans_pdf", shape=1 << 18)
    assert sum(footprint.blocks_of(run).values()) < (1 << 20) + 10 * len(run.trace)
    assert footprint.estimate(300_000_000, 0) == footprint.estimate(spill.LONG, 0)
