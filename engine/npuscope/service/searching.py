"""A sweep or a tuning under way, which outlives redraws of its page and can be stopped."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from npuscope.search.axes import Settings
from npuscope.service import footprint
from npuscope.service.run_cache import RunCache
from npuscope.support.errors import Error
from npuscope.support.limits import Limits
from npuscope.support.translation import language, speaking

_ABANDONED_AFTER_S = 60.0


class _Stopped(Exception):
    pass


class Search(threading.Thread):
    """`work(search)` calls `advance` after each run, and may keep what it has so far in `result`."""

    def __init__(
        self,
        question: Hashable,
        work: Callable[["Search"], None],
        knobs: Settings,
        cache: RunCache,
        limits: Limits,
        is_local: bool,
    ) -> None:
        super().__init__(target=work, args=(self,), daemon=True)
        self.question = question
        self.language = language()
        """That of the reasons why points failed, and of `problem`."""
        self.knobs = knobs
        """As the recipe had them at the start."""
        self.launches = set[Hashable]()
        """What the sidebar described at the start, and after each point that was opened from here."""
        self.runs = 0
        self.result: Any = None
        self.problem: Error | None = None
        self.stopped = False
        self.watched_at = time.monotonic()
        self.place = 0
        """In the queue for memory, or 0."""
        self._cache, self._is_local = cache, is_local
        self._largest = footprint.largest(limits)

    def run(self) -> None:
        try:
            with speaking(self.language):
                super().run()
        except _Stopped:
            self.stopped = True
        except Error as problem:
            self.problem = problem.with_traceback(None)

    def executor(self, run_bytes: int | None = None) -> AbstractContextManager[Executor | None]:
        """Where its runs are made. Without their size, the local user gets a process for each core."""
        if run_bytes is None and self._is_local:
            return nullcontext()
        return _InTurn(self, self._largest if run_bytes is None else run_bytes)

    def in_turn(self, run_bytes: int, work: Callable[[], Any]) -> Any:
        """Each run queues by itself, so that others get their turn between two of them."""
        try:
            self._cache.admission.wait(run_bytes, self._waiting)
            self.place = 0
            self._cache.trim()
            return work()
        finally:
            self._cache.admission.leave()

    def _waiting(self, place: int) -> None:
        self.place = place
        self.advance(self.runs)

    def advance(self, runs: int) -> None:
        self.runs = runs
        if self.stopped or time.monotonic() - self.watched_at > _ABANDONED_AFTER_S:
            raise _Stopped

    def stop(self) -> None:
        self.stopped = True

    @property
    def is_running(self) -> bool:
        return self.is_alive() and not self.stopped


class _InTurn(ThreadPoolExecutor):
    """One run at a time, in this process."""

    def __init__(self, search: Search, run_bytes: int) -> None:
        super().__init__(1)
        self._in_turn = partial(search.in_turn, run_bytes)

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        return super().submit(self._in_turn, partial(work, *arguments, **named))
