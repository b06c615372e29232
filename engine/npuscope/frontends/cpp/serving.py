"""The inside of a worker process: it answers calls, one at a time, within a time and a memory limit."""

import os
import resource
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum, auto
from typing import Any

from npuscope.frontends.cpp.messages import receive, send
from npuscope.support.translation import Language, speaking, with_its_language

OUTPUT_BYTES = 1 << 20

_connection: socket.socket | None = None
_reusable = True


class Stage(StrEnum):
    MAIN_BEFORE = auto()
    KERNEL = auto()
    MAIN_AFTER = auto()


def report_progress(fraction: float) -> None:
    if _connection:
        send(_connection, ("progress", fraction))


def report_stage(stage: Stage) -> None:
    """Say what runs from now on, for the parent to know if this process dies or hangs."""
    if _connection:
        send(_connection, ("stage", stage))


def output() -> str:
    """What this call has written so far."""
    return os.pread(1, OUTPUT_BYTES, 0).decode(errors="replace")


def retire() -> None:
    """Serve no further call: this one may have damaged the process."""
    global _reusable
    _reusable = False


def _limit_memory(more: int) -> None:
    """Of private memory. A long trace is in mapped files, which do not count."""
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    with open("/proc/self/statm") as sizes:
        wanted = int(sizes.read().split()[5]) * resource.getpagesize() + int(min(more, 1 << 60))
    resource.setrlimit(resource.RLIMIT_DATA, (wanted if hard < 0 else min(wanted, hard), hard))


def serve(descriptor: int) -> None:
    global _connection
    _connection = connection = socket.socket(fileno=descriptor)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(EOFError, ConnectionError):
        send(connection, ("ready", None))
        while _reusable:
            _answer(connection, *receive(connection))
    os._exit(0)


def _answer(
    connection: socket.socket,
    function: Callable[..., Any],
    arguments: Any,
    seconds: float,
    memory_bytes: int,
    asked_in: Language,
) -> None:
    # The parent enforces the time. This ends a worker whose parent has gone.
    signal.alarm(int(min(seconds, 1e8)) + 30)
    _limit_memory(memory_bytes)
    content: Any
    try:
        with speaking(asked_in):
            kind, content = "returned", with_its_language(lambda: function(*arguments))
    except Exception as error:
        kind, content = "raised", error
    _limit_memory(1 << 60)
    send(connection, (kind, (content, _reusable)))
    signal.alarm(0)
