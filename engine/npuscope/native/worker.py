"""Child processes that run users' native code, so that a crash there ends nothing else. They are reused."""

import atexit
import io
import os
import pickle
import resource
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

Result = TypeVar("Result")

_STARTUP_SECONDS = 300
"""A worker may first have to compile the engine."""
_IDLE_WORKERS = 2
_OUTPUT_BYTES = 1 << 20
_PROGRESS_INTERVAL = 0.1


class Died(Exception):
    """The worker ended or hung. The message completes a sentence such as "The kernel ..."."""

    def __init__(self, message: str, hung: bool, output: str) -> None:
        super().__init__(message)
        self.hung = hung
        self.output = output


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """NumPy would copy an array of bfloat16, which has no buffer format, but not a view of its bits."""
        if isinstance(value, np.ndarray) and value.dtype.isbuiltin == 2:
            return np.ndarray.view, (value.view(f"u{value.itemsize}"), value.dtype)
        return NotImplemented


def _send(connection: socket.socket, message: Any) -> None:
    """Arrays go from their own memory, without a copy."""
    buffers: list[pickle.PickleBuffer] = []
    _Pickler(pickled := io.BytesIO(), 5, buffer_callback=buffers.append).dump(message)
    parts = [pickled.getbuffer(), *(buffer.raw() for buffer in buffers)]
    connection.sendall(struct.pack(f"{len(parts) + 1}q", len(parts), *(part.nbytes for part in parts)))
    for part in parts:
        connection.sendall(part)


def _receive(connection: socket.socket) -> Any:
    def read(nbytes: int) -> Any:
        content = np.empty(nbytes, np.uint8)
        rest = content.data
        while rest:
            received = connection.recv_into(rest, 0, socket.MSG_WAITALL)
            if not received:
                raise EOFError
            rest = rest[received:]
        return content

    sizes = read(8 * int(read(8).view(np.int64)[0])).view(np.int64)
    pickled, *buffers = (read(int(size)) for size in sizes)
    return pickle.loads(pickled, buffers=buffers)


class _Worker:
    def __init__(self) -> None:
        self.connection, theirs = socket.socketpair()
        self.output = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        start = (
            f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import serve; serve({theirs.fileno()})"
        )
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
        self.is_ready = False

    def receive(self, deadline: float, progress: Callable[[float], None] | None) -> tuple[str, Any]:
        """The next message that is not about progress."""
        fraction = 0.0
        while time.monotonic() < deadline:
            self.connection.settimeout(_PROGRESS_INTERVAL)
            with suppress(TimeoutError):
                self.connection.recv(1, socket.MSG_PEEK)
                self.connection.settimeout(None)
                kind, content = _receive(self.connection)
                if kind != "progress":
                    return kind, content
                fraction = content
            if progress:
                progress(fraction)
        raise TimeoutError

    def take_output(self) -> str:
        self.output.seek(0)
        text = self.output.read(_OUTPUT_BYTES).decode(errors="replace")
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
def _end_idle() -> None:
    while _idle:
        _idle.pop().end()


def call(
    function: Callable[..., Result],
    *arguments: Any,
    seconds: float,
    memory_bytes: int,
    progress: Callable[[float], None] | None = None,
) -> Result:
    """Run a module-level function in a worker. What it raises is raised here, and `progress` may raise."""
    worker, reusable = _take(), False
    try:
        if not worker.is_ready:
            worker.receive(time.monotonic() + _STARTUP_SECONDS, progress)
            worker.is_ready = True
            worker.take_output()
        _send(worker.connection, (function, arguments, seconds, memory_bytes))
        kind, (content, reusable) = worker.receive(time.monotonic() + seconds, progress)
    except TimeoutError:
        raise Died("hung", True, worker.take_output()) from None
    except (EOFError, ConnectionError):
        status = worker.process.wait()
        how = f"with the status {status}" if status >= 0 else f"by {signal.strsignal(-status)}".lower()
        raise Died(f"ended its process, {how}", False, worker.take_output()) from None
    finally:
        if reusable and len(_idle) < _IDLE_WORKERS:
            worker.take_output()
            _idle.append(worker)
        else:
            worker.end()
    if kind == "raised":
        raise content
    return content


# What follows runs in the worker.

_connection: socket.socket | None = None
_reusable = True


def report_progress(fraction: float) -> None:
    if _connection:
        _send(_connection, ("progress", fraction))


def output() -> str:
    """What this call has written so far."""
    return os.pread(1, _OUTPUT_BYTES, 0).decode(errors="replace")


def retire() -> None:
    """Serve no further call: this one may have damaged the process."""
    global _reusable
    _reusable = False


def _limit_memory(more: int) -> None:
    hard = resource.getrlimit(resource.RLIMIT_AS)[1]
    with open("/proc/self/statm") as sizes:
        wanted = int(sizes.read().split()[0]) * resource.getpagesize() + int(min(more, 1 << 60))
    resource.setrlimit(resource.RLIMIT_AS, (wanted if hard < 0 else min(wanted, hard), hard))


def serve(descriptor: int) -> None:
    global _connection
    _connection = connection = socket.socket(fileno=descriptor)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    import npuscope.native.host  # noqa: F401

    with suppress(EOFError, ConnectionError):
        _send(connection, ("ready", None))
        while _reusable:
            _answer(connection, *_receive(connection))
    os._exit(0)


def _answer(
    connection: socket.socket, function: Callable[..., Any], arguments: Any, seconds: float, memory_bytes: int
) -> None:
    # The parent enforces the time. This ends a worker whose parent has gone.
    signal.alarm(int(min(seconds, 1e8)) + 30)
    _limit_memory(memory_bytes)
    try:
        kind, content = "returned", function(*arguments)
    except Exception as error:
        kind, content = "raised", error
    _limit_memory(1 << 60)
    _send(connection, (kind, (content, _reusable)))
    signal.alarm(0)
