"""Runs each trial in a process of its own, so that no crash or hang reaches another."""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection, wait
from pathlib import Path

from npuscope.frontends.cpp import worker
from npuscope.search.conformance.examples import run_example
from npuscope.search.conformance.operators import run_operator
from npuscope.search.conformance.trials import Outcome, Settings, Trial
from npuscope.support.errors import Error, KernelFault

_GRACE_SECONDS = 3


class _Process:
    def __init__(self, trial: Trial, settings: Settings) -> None:
        # Forked from a server that has imported all this, which saves seconds a trial.
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([__name__])
        self.trial, self._scratch = trial, tempfile.TemporaryDirectory(prefix="npuscope-")
        self.answer, theirs = context.Pipe(duplex=False)
        self._process = context.Process(target=_work, args=(trial, settings, self._scratch.name, theirs))
        self._process.start()
        theirs.close()
        self.start = time.monotonic()

    def outcome(self) -> Outcome:
        try:
            outcome: Outcome = self.answer.recv()
        except EOFError:
            self._process.join()
            return Outcome("fails", message=f"Its process ended with the status {self._process.exitcode}.")
        return outcome

    def end(self) -> None:
        """It is asked first, so that it ends its compiler and its scripts."""
        self._process.terminate()
        self._process.join(_GRACE_SECONDS)
        self._process.kill()
        self._process.join()
        self.answer.close()
        self._scratch.cleanup()


def outcomes(
    trials: Sequence[Trial], settings: Settings, jobs: int, seconds: float
) -> Iterator[tuple[Trial, Outcome, float]]:
    """As they end, each with the seconds that it took."""
    waiting, running = list(reversed(trials)), list[_Process]()
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                running.append(_Process(waiting.pop(), settings))
            left = running[0].start + seconds - time.monotonic()
            ready = wait([each.answer for each in running], max(left, 0))
            done = next((each for each in running if each.answer in ready), running[0])
            late = Outcome("fails", message=f"It was still running after {seconds:g} s.")
            outcome, took = done.outcome() if ready else late, time.monotonic() - done.start
            done.end()
            running.remove(done)
            yield done.trial, outcome, took
    finally:
        for each in running:
            each.end()


def _work(trial: Trial, settings: Settings, scratch: str, answer: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    threading.Thread(target=_end_with_the_command, daemon=True).start()
    # The checkout is only read, and what its code prints is not part of the report.
    sys.dont_write_bytecode = True
    os.chdir(scratch)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    try:
        outcome = (
            run_example(trial, settings, Path(scratch)) if trial.script else run_operator(trial, settings)
        )
    except KernelFault as fault:
        outcome = Outcome("fails", message=str(fault), case=str(fault.run.knobs.get("case", "")))
    except Error as error:
        outcome = Outcome("fails", message=str(error))
    except Exception as error:
        outcome = Outcome("fails", message=f"A fault in npuscope: {error!r}\n{traceback.format_exc()}")
    finally:
        worker.end_idle()
    answer.send(outcome)


def _end_with_the_command() -> None:
    """One that is killed can end no trial itself."""
    if command := multiprocessing.parent_process():
        command.join()
        os.kill(os.getpid(), signal.SIGTERM)
