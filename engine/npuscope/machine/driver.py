"""Runs the cores of a launch in an order that no number of threads changes.

Between two SyncAll calls, all cores first run up to their first store to GM. Nothing that they can see
changes meanwhile, so they may do that side by side. Then each runs on in turn, in core order. One that waits
for a cross-core flag gets another turn once that is up.

In that order a poll may find its flag already set, and then looks like any racy read. So a launch in which
one core reads another's stores is rehearsed with those stores held back, to see whether the reader waits.
"""

import os
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import VECTOR_ONLY, Mix, Pipe
from npuscope.machine.assemble import assemble
from npuscope.machine.core import Core, Launch
from npuscope.machine.decoder import Decoder
from npuscope.machine.frontend import Frontend, Status, Target, Trap
from npuscope.machine.memories import Allocate, CoreMemory, GlobalMemory
from npuscope.machine.polling import Polls, Spin, contested_stores, with_handoffs, worth_insisting
from npuscope.machine.signals import Signals
from npuscope.machine.state import UNTIL_MMAD
from npuscope.machine.trace import Finding, Trace
from npuscope.machine.units.blas import one_blas_thread
from npuscope.support.errors import InputError
from npuscope.support.jit_builds import running_time
from npuscope.support.limits import Limits, Progress
from npuscope.support.translation import Language, language, marked, speaking, spoken, tr

_WORTH_A_THREAD = 0.002
"""Seconds that one core must have run for the rest to be shared out."""
_WORTH_A_ROUND = 1 << 24
"""Multiply-adds that a Cube core must have done for its next ones to be shared out."""
_PROGRESS_INTERVAL = 0.1
_NO_LIMIT = 1 << 62


@dataclass(frozen=True)
class Execution:
    trace: Trace
    arrays: dict[str, NDArray[Any]]
    """The final contents of each tensor."""
    fault: Finding | None
    tiling: Mapping[str, Any] | None = None
    """The fields of a tiling that the front end was given as bytes."""


class _Stopped(Exception):
    def __init__(self, core: Core) -> None:
        self.core = core


def _advance_to_store(core: Core, words_in: Language) -> None:
    with speaking(words_in):
        list(core.advance(store_limit=0))


class _Driver:
    def __init__(self, launch: Launch, polls: Polls, progress: Progress | None) -> None:
        self.launch = launch
        self.turns: list[tuple[int, int, int]] = []
        self.signals = Signals(launch.mix, launch.blocks)
        self._at_once = launch.mix.at_once(launch.target.cores)
        self._polls = polls
        self._progress = progress
        self._reported = time.monotonic()

    def run(self) -> None:
        launch, target = self.launch, self.launch.target
        with ThreadPoolExecutor(launch.threads) as pool:
            try:
                for first in range(0, launch.blocks, self._at_once):
                    wave = [
                        Core(launch, memory)
                        for block in range(first, min(first + self._at_once, launch.blocks))
                        for memory in CoreMemory.of_block(
                            block, target.arch, target.space, launch.memory, launch.mix
                        )
                    ]
                    launch.cores += wave
                    self._run_wave(wave, pool)
            finally:
                launch.abandoned = True

    def _run_wave(self, wave: Sequence[Core], pool: ThreadPoolExecutor) -> None:
        while True:
            self._run_ahead(wave, pool)
            self._run_in_rounds(wave, pool)
            self._run_in_turn(wave)
            if held := [core for core in wave if core.status == Status.WAIT]:
                held[0].trap = self.signals.deadlock(held[0], self._at_once)
                raise _Stopped(held[0])
            waiting = [core for core in wave if core.status == Status.SYNC_ALL]
            if not waiting:
                return
            if len(waiting) < self.launch.blocks:
                waiting[0].trap = Trap("deadlock", self._why_sync_all_hangs(wave))
                raise _Stopped(waiting[0])
            for core in waiting:
                core.state["served"] = 1

    def _why_sync_all_hangs(self, wave: Sequence[Core]) -> str:
        blocks, target = self.launch.blocks, self.launch.target
        if blocks > self._at_once:
            return tr(
                "SyncAll waits for all {blocks} blocks, but the {chip} runs only {cores} at a "
                "time. Launch at most {cores}.",
                blocks=blocks,
                chip=target.name,
                cores=self._at_once,
            )
        ended = [core.block for core in wave if core.status == Status.DONE]
        message = (
            marked(
                "SyncAll hangs: core {core} and {others} more ended without reaching it. Call it on every "
                "core."
            )
            if len(ended) > 1
            else marked("SyncAll hangs: core {core} ended without reaching it. Call it on every core.")
        )
        return tr(message, core=ended[0], others=len(ended) - 1)

    def _run_ahead(self, wave: Sequence[Core], pool: ThreadPoolExecutor) -> None:
        for index, core in enumerate(wave):
            started = time.monotonic()
            self._take_turn(core, store_limit=0)
            # The first core also pays for decoding, so the second shows what a core costs.
            if index and self.launch.threads > 1 and time.monotonic() - started > _WORTH_A_THREAD:
                self._share_out(wave[index + 1 :], pool)
                return

    def _share_out(self, cores: Sequence[Core], pool: ThreadPoolExecutor) -> None:
        firsts = [core.rows for core in cores]
        jobs = [pool.submit(_advance_to_store, core, language()) for core in cores]
        while wait(jobs, _PROGRESS_INTERVAL).not_done:
            self._report()
        for job in jobs:
            job.result()
        self.turns += [(core.block, first, core.rows) for core, first in zip(cores, firsts, strict=True)]
        for core in cores:
            self.signals.collect(core)
            if core.trap:
                raise _Stopped(core)

    def _run_in_rounds(self, wave: Sequence[Core], pool: ThreadPoolExecutor) -> None:
        """Cube cores that multiply for long between stores make those in turn, and then run ahead again."""
        while True:
            busy = [x for x in wave if x.status == Status.STORE and x.state["products"] >= _WORTH_A_ROUND]
            if len(busy) < 2:
                return
            for core in busy:
                core.state["products"] = 0
                self._take_turn(core, UNTIL_MMAD)
            self._share_out([core for core in busy if core.status == Status.STORE], pool)

    def _run_in_turn(self, wave: Sequence[Core]) -> None:
        spins: dict[Core, Spin] = {}
        movable = [core for core in wave if core.status == Status.STORE]
        while True:
            for core in wave:
                if core.status == Status.POLL and core not in spins and core not in movable:
                    spins[core] = Spin(core, self.launch.decoder.forms, len(self.turns))
            movable = movable or self.signals.grant(core for core in wave if core.status == Status.WAIT)
            movable = movable or self._answered(spins) or self._released(wave) or self._insisted(spins)
            if not movable:
                return
            core = movable.pop(0)
            spins.pop(core, None)
            self._take_turn(core, self._store_limit(core))

    def _answered(self, spins: Mapping[Core, Spin]) -> list[Core]:
        cores, forms = self.launch.cores, self.launch.decoder.forms
        woken = [spin for spin in spins.values() if spin.is_answered(cores, self.turns, forms)]
        for spin in woken:
            self._polls.add(spin)
        self._cut(woken)
        return sorted((spin.core for spin in woken), key=lambda core: core.block)

    def _insisted(self, spins: Mapping[Core, Spin]) -> list[Core]:
        hopeful = worth_insisting(spins.values(), self.launch.limits.instructions)
        if spins and not hopeful:
            first = min(spins, key=lambda core: core.block)
            first.trap = spins[first].deadlock()
            self._cut(list(spins.values()))
            raise _Stopped(first)
        for spin in hopeful:
            spin.insist()
        return [spin.core for spin in hopeful]

    def _cut(self, spins: Sequence[Spin]) -> None:
        for spin in spins:
            spin.cut()
        if spins:
            cores = self.launch.cores
            self.turns = [
                (block, min(first, cores[block].rows), min(end, cores[block].rows))
                for block, first, end in self.turns
            ]

    def _store_limit(self, core: Core) -> int:
        return _NO_LIMIT

    def _released(self, wave: Sequence[Core]) -> list[Core]:
        return []

    def _take_turn(self, core: Core, store_limit: int) -> None:
        first = core.rows
        for _ in core.advance(store_limit):
            self._report()
        self.turns.append((core.block, first, core.rows))
        self.signals.collect(core)
        if core.trap:
            raise _Stopped(core)

    def _report(self) -> None:
        """Cores are taken to be as long as the longest so far."""
        if self._progress and time.monotonic() - self._reported > _PROGRESS_INTERVAL:
            self._reported = time.monotonic()
            rows = [core.rows for core in self.launch.cores]
            self._progress(sum(rows) / (max(*rows, 1) * self.launch.blocks * self.launch.mix.size))


class _Rehearsal(_Driver):
    """Holds each of the given stores back until no other core can move. `first` picks whose goes then."""

    def __init__(self, launch: Launch, polls: Polls, held: Mapping[int, Sequence[int]], first: int) -> None:
        super().__init__(launch, polls, None)
        self._held = {block: list(stores) for block, stores in held.items()}
        self._first = first

    def _run_in_rounds(self, wave: Sequence[Core], pool: ThreadPoolExecutor) -> None:
        """They would let the held stores through."""

    def _store_limit(self, core: Core) -> int:
        return min(self._held.get(core.block, ()), default=_NO_LIMIT)

    def _released(self, wave: Sequence[Core]) -> list[Core]:
        waiting = [core for core in wave if core.status == Status.STORE]
        if not waiting:
            return []
        # On the 950 the scalar pipe runs on past another pipe's wait for a flag, and may come to a poll.
        ahead = [x for x in wave if x.status == Status.WAIT and x.state["awaiting_pipe"] != Pipe.SCALAR]
        for core in ahead:
            core.state["granted"] = 1
        if ahead:
            return ahead
        del self._held[waiting[self._first].block][0]
        return [waiting[self._first]]


def _find_hidden_polls(launch: Launch, trace: Trace, polls: Polls) -> None:
    """Of two cores that wait for each other, the one whose store goes last finds its flag set: try both."""
    for first in (-1, 0):
        if not (held := contested_stores(trace, launch.memory.is_exchanged, polls)):
            return
        decoder = Decoder(launch.target, launch.limits.distinct_instructions)
        again = replace(launch, decoder=decoder, cores=[], abandoned=False)
        # A racy kernel may well go wrong in this order. The checker reports its race.
        with launch.memory.as_at_start(), suppress(_Stopped), one_blas_thread(launch.mix):
            _Rehearsal(again, polls, held, first).run()
        again.cores.clear()


def check_size(tensors: Mapping[str, NDArray[Any]], blocks: int, limits: Limits) -> None:
    if not 1 <= blocks <= limits.blocks:
        raise InputError(
            tr("A launch takes 1 to {most:,} cores, not {blocks:,}.", most=limits.blocks, blocks=blocks)
        )
    nbytes = sum({id(array): array.nbytes for array in tensors.values()}.values())
    if nbytes > limits.tensor_bytes:
        raise InputError(
            tr(
                "The tensors take {nbytes:,} bytes, above the limit of {tensor_bytes:,}. Use smaller "
                "ones, or raise the limit tensor_bytes.",
                nbytes=nbytes,
                tensor_bytes=limits.tensor_bytes,
            )
        )


def execute(
    frontend: Frontend,
    tensors: Mapping[str, NDArray[Any]],
    blocks: int,
    target: Target,
    limits: Limits | None = None,
    *,
    strict: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
    allocate: Allocate | None = None,
    mix: Mix = VECTOR_ONLY,
) -> Execution:
    """Run a kernel on copies of its tensors. `strict` makes warnings errors. `progress` may raise."""
    limits = limits or Limits()
    check_size(tensors, blocks, limits)
    memory, decoder = GlobalMemory(tensors, allocate), Decoder(target, limits.distinct_instructions)
    threads, deadline = threads or os.cpu_count() or 1, running_time() + limits.seconds
    launch = Launch(frontend, target, limits, memory, decoder, blocks, threads, deadline, mix)
    polls = Polls()
    driver = _Driver(launch, polls, progress)
    stopped = None
    try:
        with one_blas_thread(mix):
            driver.run()
    except _Stopped as stop:
        stopped = stop.core
    trace = assemble(launch, driver.turns, stopped, strict)
    flags = driver.signals.handoffs(trace.first_row)
    trace = replace(trace, handoffs=flags[np.argsort(flags[:, 0], kind="stable")])
    # Cores and their launch refer to one another; without this the memory would wait for the collector.
    launch.cores.clear()
    if not stopped:
        _find_hidden_polls(launch, trace, polls)
    trace = with_handoffs(trace, polls)
    if trace.findings:
        spoken()  # Other threads may have worded them.
    return Execution(trace, memory.arrays(), trace.findings[0] if stopped else None)
