"""Runs every check on a trace, and says what one line's synchronisation is needed for."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from npuscope.checks import pipes
from npuscope.checks.buffers import misplaced_operands
from npuscope.checks.cores import gm_races
from npuscope.checks.counters import flags_left_set
from npuscope.checks.functions import function_races
from npuscope.checks.gm_walk import GmWalk
from npuscope.checks.handoffs import walk_with_handoffs
from npuscope.checks.junk import leaks
from npuscope.checks.outputs import unwritten_outputs
from npuscope.checks.peers import peer_overruns, peer_races
from npuscope.checks.refills import with_refills_excused
from npuscope.checks.subject import Paired, Subject
from npuscope.checks.threads import unfilled_reads
from npuscope.checks.walks.screen import may_leak
from npuscope.machine.isa import Op
from npuscope.machine.trace import Trace
from npuscope.machine.views import Role

_ORDERING = (
    *(Op.SET_FLAG, Op.WAIT_FLAG, Op.PIPE_BARRIER, Op.LOCAL_MEM_BAR),
    *(Op.SYNC_ALL, Op.CROSS_SET, Op.CROSS_WAIT, Op.CLEAN_CACHE),
)


def check(
    trace: Trace, outputs: Collection[str] = (), *, faulted: bool = False, stuck: bool = False
) -> list[Paired]:
    """What the machine and the scheduler do not report themselves.

    A kernel that `faulted` is not blamed for unwritten outputs. One that is `stuck` on a flag is not
    blamed for races either: what comes after that wait never runs.
    """
    subject = Subject(trace)
    walked = walk_with_handoffs(subject)
    if racing := pipes.racing_bodies(subject, walked):
        subject = Subject(trace, racing)
        walked = walk_with_handoffs(subject)
    gm = GmWalk(subject, walked)
    lenient, found = not (faulted or stuck or trace.strict), []
    if faulted or not stuck:
        found = list(pipes.local_races(subject, walked))
        found = with_refills_excused(subject, walked, found) if lenient else found
        found += _other_races(subject, walked, gm)
    found += misplaced_operands(subject, lenient)
    found += peer_overruns(subject)
    found += _leaks(subject, gm, outputs)
    found += unfilled_reads(subject)
    if not (faulted or stuck):
        found += unwritten_outputs(subject, gm, outputs)
        found += flags_left_set(subject)
    found += pipes.unpaired_flags(subject, walked)
    # Junk is often what another fault leads to, so that one is shown first.
    found.sort(key=lambda finding: (finding.kind == "uninitialised", finding.row))
    return [replace(each, severity="error") for each in found] if trace.strict else found


class Synchronisation:
    """Answers, line by line, whether a barrier, a flag, a queue call or a SyncAll prevents any race."""

    def __init__(self, trace: Trace) -> None:
        self._subject = subject = Subject(trace)
        self._orders = np.isin(trace.forms["op"], _ORDERING)
        self.lines = [subject.lines[line] for line in np.unique(subject.line_of_form[self._orders])]
        """The (file, line) of everything that synchronises."""
        self.present = set(map(_cause, self._races()))
        """The causes of the races that the trace has as it is."""

    def races_without(self, *lines: tuple[str, int]) -> list[Paired]:
        """The races that appear if these lines order nothing. With none, they are not needed.

        Two lines that cover for each other are each unneeded alone. Each call walks the trace once.
        """
        chosen = np.array([line in lines for line in self._subject.lines], bool)
        races = self._races(self._orders & chosen[self._subject.line_of_form])
        return [race for race in races if _cause(race) not in self.present]

    def _races(self, ignored: NDArray[np.bool_] | None = None) -> list[Paired]:
        walked = walk_with_handoffs(self._subject, ignored)
        gm = GmWalk(self._subject, walked)
        return [*pipes.local_races(self._subject, walked), *_other_races(self._subject, walked, gm)]


def _other_races(subject: Subject, walked: pipes.PipeWalk, gm: GmWalk) -> list[Paired]:
    return [
        *function_races(subject, walked.ignored),
        *gm_races(gm),
        *peer_races(subject, walked, gm.handoffs),
    ]


def _leaks(subject: Subject, gm: GmWalk, outputs: Collection[str]) -> list[Paired]:
    trace, cells = subject.trace, subject.cells
    steered = np.isin(trace.views["role"], (Role.OFFSETS, Role.PATTERN)).any(axis=1)
    outlets = steered | (trace.forms["writes_gm"] > 0) | (trace.forms["op"] == Op.GET_VALUE)
    outlets |= trace.forms["peer"] > 0
    sound_on, set_on = np.full(len(cells.starts), -1, np.int32), np.full(trace.local_bytes, -1, np.int32)
    tables = subject.rows, subject.touched, cells
    if not (gm.reads_junk() or may_leak(trace.first_row, *tables, outlets, sound_on, set_on)):
        return []

    return leaks(subject, gm, outputs)


def _cause(race: Paired) -> tuple[object, ...]:
    return race.file, race.line, race.other_file, race.other_line, race.severity
