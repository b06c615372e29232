"""Sends a job to a worker. If the worker dies or hangs, that is a fault at the kernel's last line."""

import mmap
import signal
import tempfile
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.frontends.cpp import worker
from npuscope.frontends.cpp.frontend import Arrays, Job, with_used_sites
from npuscope.frontends.cpp.headers import LINE_SLOT_WORDS
from npuscope.frontends.cpp.parcel import Parcel
from npuscope.frontends.cpp.serving import Stage
from npuscope.frontends.words import worded
from npuscope.machine.driver import Execution, execute
from npuscope.machine.frontend import Trap
from npuscope.support.errors import InputError
from npuscope.support.limits import Progress
from npuscope.support.translation import tr

_GRACE_SECONDS = 5
"""For the worker to notice the time limit itself, and to send the trace."""
_BYTES_PER_SECOND = 1e8
"""The slowest that tensors are taken to travel."""


def dispatch(
    function: Callable[..., Parcel],
    job: Job,
    *arguments: Any,
    tensors: Arrays,
    blocks: int,
    progress: Progress | None,
) -> Execution:
    """Call `function(job, *arguments)` in a worker. `tensors` are those among the arguments."""
    limits = job.limits
    tensor_bytes = sum(array.nbytes for array in tensors.values())
    with tempfile.NamedTemporaryFile() as last_lines:
        last_lines.truncate(mmap.PAGESIZE)
        job = replace(job, last_line_file=last_lines.name)
        try:
            return worker.call(
                function,
                job,
                *arguments,
                seconds=limits.seconds + _GRACE_SECONDS + tensor_bytes / _BYTES_PER_SECOND,
                memory_bytes=limits.process_bytes + 2 * tensor_bytes,
                progress=progress,
            ).opened(tensors)
        except worker.Died as death:
            trap = _cause_of(death, job)
        except MemoryError:
            message = tr(
                "The run needs more than {process_bytes:,} B of memory. Raise the limit process_bytes.",
                process_bytes=limits.process_bytes,
            )
            trap = Trap("misuse", message, job.entry_site)
    execution = execute(_Lost(job, trap), tensors, blocks, job.target, limits)
    return replace(execution, trace=with_used_sites(execution.trace, job))


def _cause_of(death: worker.Died, job: Job) -> Trap:
    if death.stage and (trap := _blame_main(death, job)):
        return trap
    words = np.fromfile(job.last_line_file, np.int64)
    line = int(words[words[0] * LINE_SLOT_WORDS % len(words)])
    site = line if 0 < line < len(job.sites) else job.entry_site
    if death.hung:
        seconds = job.limits.seconds
        message = tr(
            "The kernel was still running after {seconds:g} s, in a call that does not return.",
            seconds=seconds,
        )
        return Trap("deadlock", message, site)
    return Trap("misuse", _with_output(tr("The kernel ended its process, {how}.", how=death), death), site)


def _blame_main(death: worker.Died, job: Job) -> Trap | None:
    """None if a kernel ended the worker. Only a `main` that rejects a launch's result counts against that."""
    seconds, file = job.limits.seconds, job.sites[job.entry_site].file
    if death.stage == Stage.KERNEL and not (death.hung and death.stage_seconds < seconds):
        return None
    if death.status is None:
        raise InputError(
            tr(
                "The main of {file} was still running after {seconds:g} s, and no kernel was stuck. "
                "Check its loops, or raise the limit seconds.",
                file=file,
                seconds=seconds,
            )
        )
    if death.stage == Stage.MAIN_AFTER and (death.status > 0 or death.status == -signal.SIGABRT):
        message = tr("After the launch, main ended its process, {how}.", how=death)
        return Trap("misuse", _with_output(message, death), job.entry_site)
    advice = tr("Let it return instead.") if death.status == 0 else tr("No kernel was running.")
    message = tr("The main of {file} ended its process, {how}. {advice}", file=file, how=death, advice=advice)
    raise InputError(_with_output(message, death))


def _with_output(message: str, death: worker.Died) -> str:
    return f"{message} {worded(death.output)[-500:]}".strip()


class _Lost:
    """The front end of a launch whose worker was lost, and its trace with it."""

    def __init__(self, job: Job, trap: Trap) -> None:
        self.sites, self.sources, self.auto_sync = job.sites, job.sites.sources, job.auto_sync
        self._trap = trap

    def start(self, core: NDArray[Any], block: int, blocks: int) -> Callable[[], int]:
        return self._resume

    def _resume(self) -> int:
        raise self._trap
