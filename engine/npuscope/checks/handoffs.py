"""The order that polls and cross-core flags make between cores."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.checks.pipes import Echoes, PipeWalk, is_race, walk
from npuscope.checks.scalar_cache import next_cleans
from npuscope.checks.subject import Subject
from npuscope.checks.walks.handoffs import EDGE, LANES, SIGNALS, Views, merge_views
from npuscope.machine.architecture import PIPE_SLOTS, STORING_PIPES, Pipe
from npuscope.machine.cache import is_cached
from npuscope.machine.isa import Op
from npuscope.machine.trace import Trace

_FIRST_PARTS = 256


def walk_with_handoffs(subject: Subject, ignored: NDArray[np.bool_] | None = None) -> PipeWalk:
    """A core's pipes may be ordered only by way of another core. That takes a second walk, if it matters."""
    walked = walk(subject, ignored)
    if len(subject.trace.handoffs) and is_race(walked.events).any():
        return walk(subject, ignored, echoes=Handoffs(subject.trace, walked).echoes())
    return walked


class Handoffs:
    def __init__(self, trace: Trace, pipes: PipeWalk) -> None:
        self._trace, self._pipes = trace, pipes
        self.edges = edges = trace.handoffs[~pipes.ignored[trace.form[trace.handoffs]].any(axis=1)]
        """(wait, what it waited for), of those that count."""
        self.polls = edges[trace.forms["op"][trace.form[edges[:, 0]]] != Op.CROSS_WAIT]
        blocks = trace.core_of(edges) // trace.mix.size
        self._is_near = blocks[:, 0] == blocks[:, 1]
        self.far_blocks = np.unique(blocks[~self._is_near])
        """Those that have to do with another block."""
        self._columns = np.zeros(trace.blocks + 1, np.int32)
        self._columns[self.far_blocks] = np.arange(len(self.far_blocks)) + 1
        self.views = self._views()

    def place(self, accesses: NDArray[Any]) -> None:
        """Say where views hold each access."""
        if not len(self.edges):
            return
        accesses["block"], member = np.divmod(accesses["core"], self._trace.mix.size)
        accesses["column"] = self._columns[accesses["block"]]
        is_signal = np.isin(accesses["row"], self.polls[:, 1]) & np.isin(accesses["pipe"], STORING_PIPES)
        accesses["lane"] = member * LANES + np.where(is_signal, SIGNALS, accesses["pipe"])

    def echoes(self) -> Echoes:
        waits, (_, near, far_of, far) = np.unique(self.edges[:, 0]), self.views
        block, member = np.divmod(self._trace.core_of(waits)[:, None], self._trace.mix.size)
        view, lanes = np.arange(len(waits))[:, None] + 1, member * LANES + np.arange(PIPE_SLOTS)
        return Echoes(waits, np.maximum(near[view, lanes], far[far_of[view], self._columns[block], lanes]))

    def _views(self) -> Views:
        waits, of_edge = np.unique(self.edges[:, 0], return_inverse=True)
        seen, previous = self._seen(waits)
        edges = self._described(of_edge + 1, previous)
        lanes, parts = self._trace.mix.size * LANES, _FIRST_PARTS if len(self.far_blocks) else 1
        while True:
            near = np.full((len(waits) + 1, lanes), -1, np.int32)
            far = np.full((parts, len(self.far_blocks) + 1, lanes), -1, np.int32)
            views = Views(seen, near, np.zeros(len(near), np.int32), far)
            if not len(edges) or merge_views(edges, views):
                return views
            parts = min(4 * parts, len(near) + 1)

    def _seen(self, waits: NDArray[np.int64]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """`Views.seen`; and for each view, the one before it of its core and chain.

        A chain is the waits of one kind on one pipe. A flag holds up what follows on its pipe, whereas what
        a copy has polled is known only once that copy is complete.
        """
        trace, rows = self._trace, self._pipes.rows
        forms = trace.forms[["pipe", "op"]][trace.form[waits]]
        is_copy = (forms["op"] != Op.CROSS_WAIT) & (forms["pipe"] != Pipe.SCALAR)
        chains, of_wait = np.unique(forms["pipe"] + PIPE_SLOTS * is_copy, return_inverse=True)
        seen, previous = np.zeros((len(rows), len(chains)), np.int32), np.zeros(len(waits) + 1, np.int64)
        for number, chain in enumerate(chains.tolist()):
            views = np.append(0, np.flatnonzero(of_wait == number) + 1)
            waited = np.append(-1, waits)[views]
            follows = (trace.forms["pipe"][trace.form[rows]] == chain) | (chain == Pipe.SCALAR)
            known = np.where(follows, rows - 1, self._pipes.clocks[:, chain % PIPE_SLOTS])
            latest = np.searchsorted(waited, known, "right") - 1
            seen[:, number] = views[latest] * (waited[latest] >= trace.first_row[trace.core_of(rows)])
            previous[views[1:]] = views[:-1] * (np.diff(trace.core_of(waited)) == 0)
        return seen, previous

    def _described(self, views: NDArray[np.int64], previous: NDArray[np.int64]) -> NDArray[Any]:
        trace, (waits, senders) = self._trace, self.edges.T
        edges = np.zeros(len(senders), EDGE)
        if not len(edges):
            return edges
        block, edges["member"] = np.divmod(trace.core_of(senders), trace.mix.size)
        edges["makes"], edges["previous"], edges["is_near"] = views, previous[views], self._is_near
        edges["source"], edges["column"] = np.searchsorted(self._pipes.rows, senders), self._columns[block]
        complete, form = edges["complete"], trace.form[senders]
        complete[:, :PIPE_SLOTS] = self._pipes.clocks[edges["source"]]
        complete[:, Pipe.SCALAR] = complete[:, SIGNALS] = senders
        cached = np.flatnonzero(is_cached(trace.forms)[form])
        complete[cached, Pipe.SCALAR] = next_cleans(trace, self._pipes.ignored, senders[cached])
        flags = np.flatnonzero(trace.forms["op"][form] == Op.CROSS_SET)
        complete[flags, trace.forms["pipe"][form[flags]]] = senders[flags]
        complete[flags, SIGNALS] = complete[flags][:, STORING_PIPES].max(axis=1)
        return edges[np.argsort(trace.turn_of(waits), kind="stable")]
