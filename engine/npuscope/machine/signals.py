"""Flags between cores. A flag reaches its receivers once each of its senders has set it."""

from collections import defaultdict, deque
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import Mix
from npuscope.machine.core import Core
from npuscope.machine.cube import CROSS_IDS, CrossMode
from npuscope.machine.frontend import Trap
from npuscope.support.translation import tr

_Row = tuple[int, int]
"""A core, and one of its own rows."""
_Counter = tuple[int, bool, int]
"""A core, whether the flag is of those between two cores, which count apart, and its id."""


class Signals:
    def __init__(self, mix: Mix, blocks: int) -> None:
        self._mix, self._cores = mix, blocks * mix.size
        self._sent: defaultdict[tuple[int, int, int], dict[int, deque[int]]] = defaultdict(dict)
        """By mode, first sender and id: the sets of each sender that still wait for the others'."""
        self._raised: defaultdict[_Counter, deque[list[_Row]]] = defaultdict(deque)
        self._waits: list[tuple[_Row, list[_Row]]] = []

    def collect(self, core: Core) -> None:
        for mode, flag, row in core.signals:
            senders, receivers, arrives_as = self._parties(core.block, mode, flag)
            sent = self._sent[mode, senders[0], flag]
            sent.setdefault(core.block, deque()).append(row)
            if len(sent) == len(senders) and all(sent.values()):
                sets = [(sender, rows.popleft()) for sender, rows in sent.items()]
                for receiver in receivers:
                    self._raised[receiver, mode == CrossMode.ONE_TO_ONE, arrives_as].append(sets)
        core.signals.clear()

    def grant(self, waiting: Iterable[Core]) -> list[Core]:
        """Let through those whose flag is up."""
        granted = [core for core in waiting if self._raised.get(_counter(core))]
        for core in granted:
            self._waits.append(((core.block, core.rows), self._raised[_counter(core)].popleft()))
            core.state["granted"] = 1
        return granted

    def deadlock(self, core: Core, at_once: int) -> Trap:
        flag, blocks = core.awaited[1], self._cores // self._mix.size
        for (mode, first, sent_as), sent in self._sent.items():
            senders, receivers, arrives_as = self._parties(first, mode, sent_as)
            if arrives_as != flag or core.block not in receivers or not any(sent.values()):
                continue
            if mode == CrossMode.ALL_OF_A_KIND and blocks > at_once:
                message = tr(
                    "Flag {flag} waits for all {blocks} blocks, but the chip runs only {most} at a time. "
                    "Launch at most {most}.",
                    flag=flag,
                    blocks=blocks,
                    most=at_once,
                )
            else:
                message = tr(
                    "Core {core} waits for ever for the cross-core flag {flag}: in mode {mode} it needs "
                    "{count} cores to set it, and core {absent} does not.",
                    core=core.block,
                    flag=flag,
                    mode=mode,
                    count=len(senders),
                    absent=next(sender for sender in senders if not sent.get(sender)),
                )
            return Trap("deadlock", message)
        message = tr(
            "Core {core} waits for ever for the cross-core flag {flag}: no core that is running will set it. "
            "Match each CrossCoreWaitFlag with a CrossCoreSetFlag of the same id.",
            core=core.block,
            flag=flag,
        )
        return Trap("deadlock", message)

    def handoffs(self, first_row: NDArray[np.int64]) -> NDArray[np.int64]:
        first = first_row.tolist()
        edges = [
            (first[core] + row, first[sender] + set_at)
            for (core, row), sets in self._waits
            if first[core] + row < first[core + 1]
            for sender, set_at in sets
        ]
        return np.array(edges, np.int64).reshape(-1, 2)

    def _parties(self, core: int, mode: int, flag: int) -> tuple[list[int], list[int], int]:
        """The senders, the receivers, and the id under which they get it."""
        mix, is_cube = self._mix, self._mix.is_cube(core)
        first = core - core % mix.size
        cubes, vectors = (
            list(range(first, first + mix.cubes)),
            list(range(first + mix.cubes, first + mix.size)),
        )
        if mode == CrossMode.ALL_OF_A_KIND:
            kind = [other for other in range(self._cores) if mix.is_cube(other) == is_cube]
            return kind, kind, flag
        if mode == CrossMode.VECTOR_PAIR:
            return ([core], [], flag) if is_cube else (vectors, vectors, flag)
        if mode == CrossMode.BLOCK:
            return (cubes, vectors, flag) if is_cube else (vectors, cubes, flag)
        if is_cube:
            return [core], vectors[flag // CROSS_IDS :][:1], flag % CROSS_IDS
        return [core], cubes, flag % CROSS_IDS + CROSS_IDS * vectors.index(core)


def _counter(core: Core) -> _Counter:
    return core.block, core.awaited[0] == CrossMode.ONE_TO_ONE, core.awaited[1]
