"""Uses the engine as the pages do, on tiny runs, so that all that they need is compiled and in the cache.

Several processes may perform it at once: each puts off a step that needs what another is compiling.
A test fails if a compiled function is not reached from here.
"""

import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numba
import numpy as np
from numba.core import event

from npuscope import asc
from npuscope.analysis.lanes import vector_work_by_tile
from npuscope.charts.gantt import gantt
from npuscope.dtypes import DType
from npuscope.frontends.python.interpreter import interpret
from npuscope.live.parts import PARTS
from npuscope.live.question import Question
from npuscope.machine.isa import RoundMode
from npuscope.machine.numerics import cast
from npuscope.machine.trace import BUFFER, FORM, Trace
from npuscope.machine.views import OPERANDS, VIEW
from npuscope.operators import profile
from npuscope.run import Run
from npuscope.support import jit_builds, warming
from npuscope.support.jit_builds import name_of, reached_from
from npuscope.support.jit_cache import sources_of
from npuscope.timing.events import simulate
from npuscope.timing.profile_file import chip
from npuscope.timing.schedule import schedule
from npuscope.values.registers import replay_steps

Step = Callable[[], object]

_ELEMENTS = 40_000
_LATER_NICENESS = 10


@cache
def _run(operator: str = "hans_pdf") -> Run:
    return profile(operator, shape=_ELEMENTS)


def _schedule() -> object:
    """The scheduler takes longest. With no rows, it need not wait for the machine."""
    target = chip("910b3")
    trace = Trace(
        arch=target.arch,
        ub_bytes=target.ub_bytes,
        auto_sync=False,
        first_row=np.zeros(2, np.int64),
        form=np.empty(0, np.int32),
        address=np.empty(0, np.int64),
        value=np.empty(0, np.int64),
        scalar_ops=np.empty(0, np.uint32),
        float_ops=np.empty(0, np.uint32),
        forms=np.empty(0, FORM),
        views=np.empty((0, len(OPERANDS)), VIEW),
        bodies=(),
        buffers=np.empty(0, BUFFER),
        turns=np.empty(0, np.int64),
        handoffs=np.empty(0, np.int64),
        tensors=(),
        sites=(),
        sources={},
        findings=(),
    )
    return schedule(trace, target)


@asc.jit
def _stores_junk(y: asc.GlobalAddress) -> None:
    y_gm = asc.GlobalTensor()
    y_gm.set_global_buffer(y)
    asc.data_copy(y_gm, asc.LocalTensorAuto(y.dtype, 8), 8)


@asc.jit
def _sets_a_unit_flag() -> None:
    left = asc.LocalTensor(asc.float16, asc.TPosition.A2, 0, 256)
    right = asc.LocalTensor(asc.float16, asc.TPosition.B2, 0, 256)
    sums = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, 256)
    asc.mmad(sums, left, right, asc.MmadParams(16, 16, 16, unit_flag=3))


def _step_a_vector_function() -> object:
    run = _run("adjacent_difference")
    return replay_steps(run.trace, run.instructions.query("op == 'VectorFunction'").index[0], 0, 1)


def _ask(*parts: str, of: str = "hans_pdf", zoomed: bool = False) -> object:
    run = _run(of)
    start, end = (run.time_us / 3, run.time_us / 2) if zoomed else (0.0, run.time_us)
    return [PARTS[part](run, Question(start, end, bins=8, core=0, row=1)) for part in parts]


FIRST_CHART: list[Step] = [
    _schedule,
    _run,
    lambda: _ask("cores"),
    lambda: _run().tiles,
    lambda: _ask("ub"),
    lambda: (_run().summary(), _run().estimated_share),
    lambda: _ask("core", "sums", "picture"),
]
THE_REST: list[Step] = [
    lambda: _ask(*PARTS, zoomed=True),
    lambda: _run().findings,
    lambda: _ask(*PARTS, of="add"),
    _step_a_vector_function,
    lambda: _stores_junk[1](np.zeros(8, np.float32)).findings,
    lambda: (_run().critical_path, _run().barriers, _run().roofline, _run().atomics, _run().cores),
    lambda: vector_work_by_tile(_run().trace, _run().tile_map, None, None),
    lambda: _run().explain(next(iter(_run().outputs)), 1),
    lambda: cast(np.ones(2, np.float32), DType.FLOAT16, RoundMode.CAST_RINT),
    lambda: gantt(_run()),
    lambda: profile("flash_attention", shape=(1, 20, 1, 16)).findings,
    lambda: _sets_a_unit_flag[1]().time_us,
]
"""Those that a visitor is likely to need soonest come first."""


@dataclass
class _Helpers(event.Listener):
    """Tells of each helper as it is compiled, since a whole function can take seconds."""

    done: Callable[[str], None]

    def on_start(self, _: event.Event) -> None:
        pass

    def on_end(self, ended: event.Event) -> None:
        if ended.data["name"].startswith("nopython_backend"):
            self.done(f"{ended.data['module']}.{ended.data['qualname']}")


def perform(report: Callable[[str], None] = lambda line: None) -> None:
    """`report` gets the lines that `support/warming.py` reads."""
    longest = [part for entry in (interpret, simulate) for part in reached_from(inspect.unwrap(entry))]
    report(" ".join([warming.PLANNED, *map(name_of, longest), *map(str, range(len(FIRST_CHART)))]))

    def done(*parts: object) -> None:
        report(" ".join([warming.DONE, *map(str, parts)]))

    jit_builds.manner.on_ready = lambda build: done(*map(name_of, build.parts))
    with event.install_listener("numba:run_pass", _Helpers(done)):
        _take(FIRST_CHART, done)
    if not warming.read_note():
        _leave_note(is_whole=False)
    report(warming.READY)
    os.nice(_LATER_NICENESS)
    _take(THE_REST, lambda number: None)
    _leave_note(is_whole=True)


def _take(steps: Sequence[Step], on_done: Callable[[int], None]) -> None:
    """Wait for another process only when every step that is left needs what one is compiling."""
    left, waits = dict(enumerate(steps)), False
    while left:
        before = len(jit_builds.ready)
        for number, step in list(left.items()):
            jit_builds.manner.waits, waits = waits, False
            try:
                step()
            except jit_builds.Taken:
                continue
            del left[number]
            on_done(number)
        waits = len(jit_builds.ready) == before
    jit_builds.manner.waits = True


def _leave_note(is_whole: bool) -> None:
    builds = jit_builds.ready
    if all(build.cache.cache_path for build in builds):
        files = [Path(__file__), Path(numba.__file__), Path(np.__file__)]
        for build in builds:
            files += [*sources_of(build.function.__module__), *build.cache.files()]
        warming.write_note(files, [build.key for build in builds], is_whole)


if __name__ == "__main__":
    perform()
