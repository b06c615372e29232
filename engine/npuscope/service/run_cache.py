"""The runs that all sessions share, within a bound on their bytes."""

import copy
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial
from typing import get_args
from weakref import WeakSet

from npuscope.run import Run
from npuscope.service import footprint
from npuscope.service.admission import Admission
from npuscope.service.audience import Budget
from npuscope.service.request import Outgrown, Request
from npuscope.support.errors import Error, KernelFault
from npuscope.support.limits import Progress
from npuscope.support.translation import Language, language, speaking, spoken, with_its_language

Work = Callable[[Progress], Run]
Waiting = Callable[[int, float], None]
"""Told again and again of the place in the queue, or else 0 and the share of the run that is done."""

_POLL_S = 0.05
_ABANDONED_AFTER_S = 2.0
_GIVE_BACK_EVERY_S = 2.0


class _Abandoned(Exception):
    """Nobody is waiting for a run any more."""


_EXPECTED = (Error, Outgrown, _Abandoned)


class Job(threading.Thread):
    """A run in the making. It outlives a redraw of the page, and stops when nobody asks for it."""

    def __init__(self, request: Request, work: Work) -> None:
        super().__init__(target=self._make, args=(work,), daemon=True)
        self.outcome: Future[Run] = Future()
        self.done_share = 0.0
        self.wanted_at = time.monotonic()
        self.readers: WeakSet[threading.Thread] = WeakSet()
        """The threads of the pages that were given the run."""
        self.request = request
        self.language = language()
        self.key = _key(request, self.language)
        self.has_words = True
        """Until the run is known to hold none, it is only for those who asked in its language."""
        self.is_collected = False
        self._blocks: dict[int, int] = {}
        self._measured = 0

    @property
    def result(self) -> Run | None:
        return self.outcome.result() if self.outcome.done() and not self.outcome.exception() else None

    @property
    def suits_asker(self) -> bool:
        return not self.has_words or self.language == language()

    @property
    def is_awaited(self) -> bool:
        return not self.is_collected and time.monotonic() - self.wanted_at < _ABANDONED_AFTER_S

    def blocks(self) -> dict[int, int]:
        """Measured again whenever the run has gained a table."""
        if (run := self.result) and self._measured != len(run.memo):
            self._measured, self._blocks = len(run.memo), footprint.blocks_of(run)
        return self._blocks

    def _make(self, work: Work) -> None:
        try:
            with speaking(self.language):
                run, words_in = with_its_language(partial(_own_copy, work, self._advance))
                # Every page needs these, and here the wait for them shows as progress.
                _ = run.verdict, run.tile_map
            # Making any run words its knobs, but it keeps only the words of what it found.
            self.has_words = bool(words_in and (run.trace.findings or run.fault or run.overwritten))
            self.outcome.set_result(run)
        except Exception as error:
            # Its frames would keep the half-made run.
            self.outcome.set_exception(error.with_traceback(None) if isinstance(error, _EXPECTED) else error)

    def _advance(self, share: float) -> None:
        self.done_share = share
        if time.monotonic() - self.wanted_at > _ABANDONED_AFTER_S:
            raise _Abandoned


class RunCache:
    """Runs by request. Those that no page is drawing go, least recently used first."""

    def __init__(self, budget: Budget) -> None:
        self.admission = Admission(budget.light, budget.heavy)
        self._capacity = budget.kept
        self._jobs: OrderedDict[tuple[Hashable, ...], Job] = OrderedDict()
        self._lock = threading.RLock()
        self._gave_back_at = 0.0

    def run(self, request: Request, waiting: Waiting = lambda *_: None) -> Run:
        """The request's run, in the asker's language. Until this thread ends it stays admitted and cached."""
        while True:
            job, place = self._job(request)
            if job is None:
                time.sleep(_POLL_S)
            elif wait([job.outcome], _POLL_S).done:
                error = job.outcome.exception()
                if error:
                    self._forget(job)
                if isinstance(error, Outgrown):
                    request = error.larger
                elif error and not isinstance(error, _Abandoned):
                    raise error
                elif not error and self._lend(job):
                    if job.has_words:
                        spoken()
                    return job.outcome.result()
            waiting(place, job.done_share if job else 0.0)

    def request_of(self, run: Run) -> Request | None:
        with self._lock:
            return next((job.request for job in self._jobs.values() if job.result is run), None)

    def recall(self, run: Run) -> Callable[[], Run]:
        """A function that gives this run, made again if need be, and that does not keep it in memory.

        The run is in the language of whoever calls that function.
        """
        return partial(self._remake, request) if (request := self.request_of(run)) else lambda: run

    def trim(self) -> None:
        """Let go of the runs that no longer fit beside the heavy work that is under way."""
        heavy = self.admission.heavy_bytes()
        room = max(self._capacity - heavy // 2, self._capacity // 4)
        with self._lock:
            kept: set[int] = set()
            count = len(self._jobs)
            for age, job in enumerate(reversed(list(self._jobs.values()))):
                if not job.outcome.done() or any(each.is_alive() for each in job.readers):
                    continue
                more = sum(nbytes for block, nbytes in job.blocks().items() if block not in kept)
                # Whoever waits for a job has yet to collect it, and a lone user's run is never made twice.
                if job.is_awaited or (job.result and (more <= room or not age)):
                    room -= more
                    kept.update(job.blocks())
                else:
                    self._forget(job)
            is_due = len(self._jobs) < count or time.monotonic() - self._gave_back_at > _GIVE_BACK_EVERY_S
        if is_due:
            self._gave_back_at = time.monotonic()
            footprint.give_back()

    def _job(self, request: Request) -> tuple[Job | None, int]:
        """The request's job, started if need be; or while this thread must wait, its place in the queue."""
        with self._lock:
            job = self._found(request)
            if job is None or job.result:
                twin = job or self._twin(request)
                if place := self.admission.ask(sum(twin.blocks().values()) if twin else request.peak_bytes):
                    return None, place
                if job is None:
                    work = _retiming(twin, request) if twin else request.execute
                    job = Job(request, work)
                    self._jobs[job.key] = job
                    self.trim()
                    job.start()
                    self.admission.share(job)
                else:
                    job.readers.add(threading.current_thread())
            job.wanted_at = time.monotonic()
            self._jobs.move_to_end(job.key)
            return job, 0

    def _lend(self, job: Job) -> bool:
        """Whether this thread may have a finished job's run now. One that another started may be heavy."""
        with self._lock:
            if self._jobs.get(job.key) is not job:
                return False
            if self.admission.ask(sum(job.blocks().values())):
                return False
            job.readers.add(threading.current_thread())
            job.is_collected = True
        self.trim()
        return True

    def _found(self, request: Request) -> Job | None:
        jobs = (self._jobs.get(_key(request, each)) for each in (language(), *get_args(Language)))
        return next((job for job in jobs if job and job.suits_asker), None)

    def _twin(self, request: Request) -> Job | None:
        """A job whose run differs only in timing."""
        execution = request.execution
        alike = (job for key, job in self._jobs.items() if key[0] == execution)
        return next((job for job in alike if job.result and job.suits_asker), None)

    def _forget(self, job: Job) -> None:
        with self._lock:
            if self._jobs.get(job.key) is job:
                del self._jobs[job.key]

    def _remake(self, request: Request) -> Run:
        """The caller may be a thread of a pool, which never ends, so it keeps no ticket that it gets here."""
        thread, had_ticket = threading.current_thread(), self.admission.has_ticket()
        try:
            return self.run(request)
        finally:
            if not had_ticket:
                self.admission.leave()
                with self._lock:
                    if (job := self._found(request)) and job.result:
                        job.readers.discard(thread)


def _key(request: Request, asked_in: Language) -> tuple[Hashable, ...]:
    return request.execution, request.recipe.conditions, asked_in


def _retiming(twin: Job, request: Request) -> Work:
    run, has_words = copy.copy(twin.outcome.result()), twin.has_words

    def retimed(_: Progress) -> Run:
        if has_words:
            spoken()
        return replace(run.retime(request.recipe.chip), l2=request.recipe.l2, startup=request.recipe.startup)

    return retimed


def _own_copy(work: Work, progress: Progress) -> Run:
    """The cache's own copy of a run, or of as much of it as came before a fault."""
    try:
        return copy.copy(work(progress))
    except KernelFault as fault:
        return copy.copy(fault.run)
