"""Runs trials in other processes, so that no crash or hang reaches the next one.

Loading the engine takes longer than most trials, so a process serves until one may have harmed it.
"""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import chdir, suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path

from npuscope.frontends.cpp import worker
from npuscope.search.conformance.examples import run_example
from npuscope.search.conformance.operators import run_operator
from npuscope.search.conformance.trials import Outcome, Settings, Trial
from npuscope.support.errors import Error, KernelFault

_GRACE_SECONDS = 3


class _Process:
    def __init__(self, settings: Settings) -> None:
        # Forked from a server that has imported all this.
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([__name__])
        self._scratch = tempfile.TemporaryDirectory(prefix="npuscope-")
        self.answer, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(settings, self._scratch.name, theirs))
        self._process.start()
        theirs.close()

    def begin(self, trial: Trial) -> "_Process":
        self.trial, self.start, self.is_sound = trial, time.monotonic(), False
        self.answer.send(trial)
        return self

    def outcome(self) -> Outcome:
        outcome: Outcome
        try:
            outcome, self.is_sound = self.answer.recv()
        except (EOFError, ConnectionError):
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
                running.append(_Process(settings).begin(waiting.pop()))
            left = running[0].start + seconds - time.monotonic()
            ready = wait([each.answer for each in running], max(left, 0))
            done = next((each for each in running if each.answer in ready), running[0])
            late = Outcome("fails", message=f"It was still running after {seconds:g} s.")
            outcome, took = done.outcome() if ready else late, time.monotonic() - done.start
            yield done.trial, outcome, took
            running.remove(done)
            if done.is_sound and waiting:
                running.append(done.begin(waiting.pop()))
            else:
                done.end()
    finally:
        for each in running:
            each.end()


def _serve(settings: Settings, scratch: str, command: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    threading.Thread(target=_end_with_the_command, daemon=True).start()
    # The checkout is only read, and what its code prints is not part of the report.
    sys.dont_write_bytecode = True
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    try:
        with suppress(EOFError):
            while trial := command.recv():
                with tempfile.TemporaryDirectory(dir=scratch) as folder, chdir(folder):
                    answer = _tried(trial, settings, Path(folder))
                command.send(answer)
    finally:
        worker.end_idle()


def _tried(trial: Trial, settings: Settings, scratch: Path) -> tuple[Outcome, bool]:
    """With whether the process can serve again. A module of one operator's could pass for the next one's."""
    known = set(sys.modules)
    try:
        outcome = run_example(trial, settings, scratch) if trial.script else run_operator(trial, settings)
    except KernelFault as fault:
        outcome = Outcome("fails", message=str(fault), case=str(fault.run.knobs.get("case", "")))
    except Error as error:
        outcome = Outcome("fails", message=str(error))
    except Exception as error:
        return Outcome("fails", message=f"A fault in npuscope: {error!r}\n{traceback.format_exc()}"), False
    files = (getattr(sys.modules[name], "__file__", None) or "" for name in set(sys.modules) - known)
    return outcome, not any(Path(file).is_relative_to(trial.folder) for file in files)


def _end_with_the_command() -> None:
    """One that is killed can end no trial itself."""
    if command := multiprocessing.parent_process():
        command.join()
        os.kill(os.getpid(), signal.SIGTERM)
