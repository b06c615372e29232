"""Starts the processes that compile the engine into the cache, and knows whether they have done so before.

They perform `service/rehearsal.py`. Nothing depends on them: a process compiles whatever it finds missing.
The app shows their progress before it has loaded the engine, so this imports neither numba nor NumPy.
"""

import atexit
import logging
import multiprocessing
import os
import subprocess
import sys
import threading
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import msgspec

from npuscope.support.errors import InputError
from npuscope.support.files.atomic import replacing
from npuscope.support.files.stamps import Stamp, stamp
from npuscope.support.resources import cache_root

# Unlike multiprocessing, this does not import the user's main module again.
_START = """
import sys, time
sys.path[:] = {path!r}
from npuscope.support.processes import exit_with
exit_with({parent})
time.sleep({delay})
from npuscope.service.rehearsal import perform
perform(lambda line: print(line, flush=True))
"""
_FIRST_PAGE_S = 1.5
"""For so long a server keeps one core for the browser and the page with the progress."""
_MOST_PROCESSES = 3
"""Each takes 0.3 GB, and more would wait for the longest function."""
_IS_HELPER = "NPUSCOPE_REHEARSING"

PLANNED, DONE, READY = "planned", "done", "ready"
"""What a line from a process begins with: the parts of the first chart, one that is done, and all done."""

_logger = logging.getLogger("npuscope")


@dataclass(frozen=True)
class Note:
    """What a rehearsal has left in the cache. It holds for as long as none of the `files` changes."""

    files: list[Stamp]
    builds: list[str]
    is_whole: bool
    """Otherwise it has got as far as the first chart."""


@dataclass(eq=False)
class Warming:
    began: float = field(default_factory=time.monotonic)
    has_first_chart: bool = False
    planned: frozenset[str] = frozenset()
    done: frozenset[str] = frozenset()
    processes: list[subprocess.Popen[str]] = field(default_factory=list)
    _hearing: threading.Lock = field(default_factory=threading.Lock)

    @property
    def is_running(self) -> bool:
        return any(process.returncode is None for process in self.processes)

    @property
    def holds_up_first_chart(self) -> bool:
        return self.is_running and not self.has_first_chart

    def start(self, count: int, last_after_s: float = 0.0) -> None:
        path = [*map(str, sys.path)]
        variables = {"NUMBA_CACHE_DIR": str(_root()), "OPENBLAS_NUM_THREADS": "1", _IS_HELPER: "1"}
        atexit.register(self.stop)
        with suppress(OSError):
            for number in range(1, min(count, _MOST_PROCESSES) + 1):
                start = _START.format(path=path, parent=os.getpid(), delay=last_after_s * (number == count))
                process = subprocess.Popen(
                    [sys.executable, "-c", start],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | variables,
                    text=True,
                    process_group=0,
                )
                self.processes.append(process)
                threading.Thread(target=self._listen, args=(process,), daemon=True).start()

    def stop(self) -> None:
        for process in self.processes:
            process.kill()
            process.wait()

    def _listen(self, process: subprocess.Popen[str]) -> None:
        with process:
            for line in process.stdout or ():
                word, *parts = line.split() or [""]
                with self._hearing:
                    self.planned |= set(parts if word == PLANNED else ())
                    self.done |= self.planned.intersection(parts if word == DONE else ())
                    self.has_first_chart |= word == READY
        if process.returncode > 0:
            _logger.warning(
                "Compiling ahead has failed, so each part is compiled when it is first needed. "
                "`python -m npuscope.service.rehearsal` shows why."
            )


_warming = Warming()
_once = threading.Lock()


def begin() -> Warming:
    """For a server: compile what the cache lacks on every core, the first chart first. It returns at once."""
    with _once:
        _begin()
    return _warming


@cache
def _begin() -> None:
    note = read_note()
    _warming.has_first_chart = note is not None
    if not note:
        announce()
    if not (note and note.is_whole) and not _warming.is_running:
        _warming.start(cores(), _FIRST_PAGE_S)


@cache
def assist() -> None:
    """For a process that has much to compile itself: put the other cores to it too."""
    is_worker = _IS_HELPER in os.environ or multiprocessing.parent_process()
    with _once:
        if not (is_worker or _warming.processes):
            _warming.start(cores() - 1)


@cache
def announce() -> None:
    _logger.warning("Compiling the npuscope engine. This happens only once.")


def read_note() -> Note | None:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        note = msgspec.msgpack.decode(_note_path().read_bytes(), type=Note)
        if all(file.is_current for file in note.files):
            return note
    return None


def write_note(files: Iterable[Path], builds: Iterable[str], is_whole: bool) -> None:
    note = Note([*map(stamp, sorted(set(files)))], sorted(builds), is_whole)
    with suppress(InputError, UnicodeError), replacing(_note_path()) as file:
        file.write(msgspec.msgpack.encode(note))


def _note_path() -> Path:
    installation = ascii([sys.prefix, sys.version, __file__, os.environ.get("NUMBA_BOUNDSCHECK")])
    return _root() / f"rehearsal-{zlib.crc32(installation.encode()):08x}"


def _root() -> Path:
    return cache_root(os.environ.get("NUMBA_CACHE_DIR", ""))


def cores() -> int:
    from loky import cpu_count  # It knows a container's quota, and is needed only on a first start.

    return int(cpu_count())
