"""What is left when a process is killed."""

import os
import signal
import sys
from subprocess import PIPE, Popen, TimeoutExpired, run

import psutil
import pytest

from npuscope.support.files.atomic import replacing

SWEEP = """
import time
from npuscope.search.workers import _local_pool
pool = _local_pool()
pool.submit(abs, 1).result()
pool.submit(time.sleep, 600)
print(flush=True)
time.sleep(600)
"""
SAVE = """
import os, signal, sys
from pathlib import Path
from npuscope.support.files.atomic import replacing, write_folder
def write(file):
    file.write(bytes(1 << 20))
    os.kill(os.getpid(), signal.SIGKILL)
if sys.argv[1] == "folder":
    write_folder(Path("new"), {"a": lambda file: file.write(b"a"), "b": write})
with replacing("old") as file:
    write(file)
"""


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_sweeps_workers_end_with_it(ending):
    with Popen([sys.executable, "-c", SWEEP], stdout=PIPE, stderr=PIPE) as sweep:
        sweep.stdout.readline()
        workers = psutil.Process(sweep.pid).children()
        sweep.send_signal(ending)
        try:
            # The pipes close when the last process that inherited them has gone.
            sweep.communicate(timeout=60)
        except TimeoutExpired:
            for worker in workers:
                worker.kill()
            raise
    assert workers and sweep.returncode == -ending


@pytest.mark.parametrize("kind", ["file", "folder"])
def test_a_killed_save_leaves_the_old_file_and_nothing_else(tmp_path, kind):
    (tmp_path / "old").write_text("old")
    assert run([sys.executable, "-c", SAVE, kind], cwd=tmp_path).returncode == -signal.SIGKILL
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "old"}


def test_where_files_need_a_name_a_later_save_removes_an_abandoned_one(tmp_path, monkeypatch):
    monkeypatch.setattr("npuscope.support.files.drafts._OPEN_FILES", str(tmp_path / "none"))
    abandoned, in_use = (tmp_path / f".npuscope-{digit * 12}.part" for digit in "01")
    abandoned.touch()
    in_use.touch()
    os.utime(abandoned, (0, 0))
    with replacing(tmp_path / "new") as file:
        file.write(b"new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"new": "new", in_use.name: ""}
