"""Child processes that run users' C++, so that a crash there ends nothing else. They are reused."""

import atexit
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from npuscope.frontends.cpp import messages, serving
from npuscope.support.errors import Error
from npuscope.support.limits import Progress
from npuscope.support.translation import language, spoken, tr

Result = TypeVar("Result")

_START = """
import sys
sys.path[:] = {path!r}
from npuscope.support.processes import exit_with
exit_with({parent})
from npuscope.frontends.cpp import frontend, sample_main, serving
frontend.address_for_c(frontend.step)
serving.serve({descriptor})
"""
"""The machine loads, and perhaps compiles, before any call's time starts."""
_STARTUP_SECONDS = 300
"""A worker may first have to compile the engine."""
_IDLE_WORKERS = 2
_PROGRESS_INTERVAL = 0.1


class WorkerLost(Error):
    """Through no fault of the user's code."""


class Died(Exception):
    """The worker ended or hung. The message completes "The kernel ended its process, ..."."""

    def __init__(self, message: str, status: int | None, worker: "_Worker") -> None:
        super().__init__(message)
        self.status, self.hung = status, status is None
        self.output = worker.take_output()
        self.stage, self.stage_seconds = worker.stage, time.monotonic() - worker.stage_start


class _Worker:
    def __init__(self) -> None:
        self.connection, theirs = socket.socketpair()
        self.output = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        start = _START.format(path=sys.path, parent=os.getpid(), descriptor=theirs.fileno())
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", start],
                stdin=subprocess.DEVNULL,
                stdout=self.output,
                stderr=self.output,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                process_group=0,
            )
        self.owner = os.getpid()
        """A forked copy of npuscope must neither use nor end its parent's workers."""
        self.is_ready = False
        self.stage, self.stage_start = "", time.monotonic()
        """What the call last said that it runs, and since when."""

    def receive(self, deadline: float, progress: Progress | None) -> tuple[str, Any]:
        """The next message that is not about progress or a stage."""
        fraction = 0.0
        while time.monotonic() < deadline:
            self.connection.settimeout(_PROGRESS_INTERVAL)
            with suppress(TimeoutError):
                self.connection.recv(1, socket.MSG_PEEK)
                self.connection.settimeout(None)
                kind, content = messages.receive(self.connection)
                if kind == "stage":
                    self.stage, self.stage_start = content, time.monotonic()
                elif kind == "progress":
                    fraction = content
                else:
                    return kind, content
            if progress:
                progress(fraction)
        raise TimeoutError

    def take_output(self) -> str:
        self.output.seek(0)
        text = self.output.read(serving.OUTPUT_BYTES).decode(errors="replace")
        self.output.truncate(self.output.seek(0))
        return text

    def end(self) -> None:
        if self.owner == os.getpid():
            self.process.kill()
            self.process.wait()
        self.connection.close()
        self.output.close()


_idle: list[_Worker] = []


def prepare() -> None:
    """Have a worker start up, while the caller does something else."""
    if not _idle:
        _idle.append(_Worker())


def _take() -> _Worker:
    with suppress(IndexError):
        while True:
            worker = _idle.pop()
            if worker.owner == os.getpid() and worker.process.poll() is None:
                return worker
            worker.end()
    return _Worker()


@atexit.register
def end_idle() -> None:
    while _idle:
        _idle.pop().end()


def call(
    function: Callable[..., Result],
    *arguments: Any,
    seconds: float,
    memory_bytes: int,
    progress: Progress | None = None,
) -> Result:
    """Run a module-level function in a worker. What it raises is raised here, and `progress` may raise."""
    worker, reusable = _take(), False
    try:
        if not worker.is_ready:
            worker.receive(time.monotonic() + _STARTUP_SECONDS, progress)
            worker.is_ready = True
            worker.take_output()
        worker.stage = ""
        messages.send(worker.connection, (function, arguments, seconds, memory_bytes, language()))
        kind, (content, reusable) = worker.receive(time.monotonic() + seconds, progress)
    except TimeoutError:
        if not worker.is_ready:
            raise WorkerLost(
                tr(
                    "The process for Ascend C did not start in {seconds} s.",
                    seconds=_STARTUP_SECONDS,
                )
            ) from None
        raise Died("", None, worker) from None
    except (EOFError, ConnectionError):
        status = worker.process.wait()
        if not worker.is_ready or status == -signal.SIGKILL:
            cause = (
                tr("The process for Ascend C was killed, perhaps for want of memory.")
                if worker.is_ready
                else tr("The process for Ascend C could not start.")
            )
            raise WorkerLost(f"{cause} {worker.take_output()[-1000:]}".strip()) from None
        if status >= 0:
            raise Died(tr("with the status {status}", status=status), status, worker) from None
        raise Died(tr("by {signal}", signal=str(signal.strsignal(-status)).lower()), status, worker) from None
    finally:
        if reusable and len(_idle) < _IDLE_WORKERS:
            worker.take_output()
            _idle.append(worker)
        else:
            worker.end()
    if kind == "raised":
        spoken()
        raise content
    result, words_in = content
    if words_in:
        spoken()
    return result
