"""Whether numba is compiling, so that a wait can say so."""

import time

from numba.core import event

MESSAGE = "Compiling the engine. This happens once, and takes about half a minute."

_GAP_S = 1.0
"""Passes this close together belong to one compile."""


class _Passes(event.Listener):
    running = 0
    last_end = -_GAP_S

    def on_start(self, _: event.Event) -> None:
        self.running += 1

    def on_end(self, _: event.Event) -> None:
        self.running -= 1
        self.last_end = time.monotonic()


_passes = _Passes()
event.register("numba:run_pass", _passes)


def is_compiling() -> bool:
    return _passes.running > 0 or time.monotonic() - _passes.last_end < _GAP_S
