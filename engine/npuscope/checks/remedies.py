"""What to change so that one row comes before another."""

import numpy as np

from npuscope.analysis.wording import sentences
from npuscope.checks.subject import Subject
from npuscope.machine.architecture import Pipe, event_name
from npuscope.machine.cube import SIDE, CrossMode
from npuscope.machine.isa import Op
from npuscope.support.translation import tr

LARGE_PRODUCT = 10
"""From so many fractals of result on, the next Mmad needs no barrier. See Huawei's reference on Mmad."""
_NO_SUCH_EVENT = ("S_M", "S_MTE1", "S_FIX", "MTE1_S", "M_MTE3", "MTE3_M", "MTE3_FIX")


def within_core(subject: Subject, first: int, second: int) -> str:
    trace, earlier, later = subject.trace, subject.form(first), subject.form(second)
    source, pipe = Pipe(earlier["pipe"]), Pipe(later["pipe"])
    if source == pipe or event_name(source, pipe) in _NO_SUCH_EVENT:
        word = pipe.word if source == pipe else Pipe.ALL.word
        change = tr("Add PipeBarrier<PIPE_{pipe}> between them", pipe=word)
    else:
        change = tr("Add SetFlag and WaitFlag of {event} between them", event=event_name(source, pipe))
    if source == pipe == Pipe.CUBE:
        return tr(
            "{change}: an Mmad needs it unless its result has {fractals} fractals of {side} × {side}.",
            change=change,
            fractals=LARGE_PRODUCT,
            side=SIDE,
        )
    automatic = Pipe.SCALAR in (source, pipe) or source == pipe == Pipe.VECTOR
    if automatic and not trace.auto_sync and not trace.mix.is_cube(trace.core_of(first)):
        return tr("{change}, or turn auto-sync on.", change=change)
    has_unit_flag = {source, pipe} == {Pipe.CUBE, Pipe.FIX} and (earlier["unit_flag"] or later["unit_flag"])
    about_unit_flag = tr("unitFlag orders them only if the first has 3, and the second 2 or 3.")
    return sentences(tr("{change}.", change=change), about_unit_flag if has_unit_flag else "")


def between_cores(subject: Subject, first: int, second: int) -> str:
    """Which of the two the machine ran first need not be what the kernel means, unless a flag says so."""
    trace, mix = subject.trace, subject.trace.mix
    if misplaced := _misplaced_flag(subject, first, second):
        return misplaced
    cores = trace.core_of([first, second])
    if cores[0] // mix.size != cores[1] // mix.size:
        return tr("Put SyncAll between them, or give each core its own bytes.")
    if not mix.is_cube(cores).any():
        return tr(
            "Give each vector core its own bytes, or order them with a cross-core flag in mode {mode}.",
            mode=int(CrossMode.VECTOR_PAIR),
        )
    pipes = [_setting_pipe(subject, row).word for row in (first, second)]
    return tr(
        "Call CrossCoreSetFlag after the one that is to come first, on its pipe (PIPE_{pipe} on {core}, "
        "PIPE_{other_pipe} on {other_core}), and CrossCoreWaitFlag before the other.",
        pipe=pipes[0],
        core=subject.core(cores[0]),
        other_pipe=pipes[1],
        other_core=subject.core(cores[1]),
    )


def _setting_pipe(subject: Subject, row: int) -> Pipe:
    """The scalar pipe sets no cross-core flag, but any pipe's comes after what it has done."""
    pipe = Pipe(subject.form(row)["pipe"])
    return Pipe.MTE3 if pipe is Pipe.SCALAR else pipe


def _misplaced_flag(subject: Subject, first: int, second: int) -> str:
    """On the flag that lies between the two rows, if there is one: it must be on a wrong pipe."""
    trace = subject.trace
    (waits, sets), (source, target) = trace.handoffs.T, trace.core_of([first, second])
    between = (first < sets) & (sets < trace.first_row[source + 1]) & (trace.first_row[target] <= waits)
    between &= (waits < second) & (trace.forms["op"][trace.form[sets]] == Op.CROSS_SET)
    if not between.any():
        return ""
    edges, needed = trace.handoffs[between], _setting_pipe(subject, first)
    is_right = trace.forms["pipe"][trace.form[edges[:, 1]]] == needed
    wait, signal = edges[np.argmax(is_right)].tolist()
    if not is_right.any():
        return tr(
            "The CrossCoreSetFlag on {line} is on PIPE_{pipe}, and does not wait for {call}. Set it on "
            "PIPE_{needed}.",
            line=subject.line(signal),
            pipe=Pipe(subject.form(signal)["pipe"]).word,
            call=subject.label(first),
            needed=needed.word,
        )
    held, needed = Pipe(subject.form(wait)["pipe"]), Pipe(subject.form(second)["pipe"])
    if held in (needed, Pipe.SCALAR):
        return ""
    return tr(
        "The CrossCoreWaitFlag on {line} holds up only PIPE_{pipe}. Wait on PIPE_{needed}.",
        line=subject.line(wait),
        pipe=held.word,
        needed=needed.word,
    )
