"""Every race of a trace, found the slow and obvious way: sets of finished rows, and all pairs of accesses.

Sets of rows and of bytes are Python integers. It shares
nothing with the checker but the machine's footprints, and leaves out polling and the scalar cache.
"""

from collections import defaultdict, deque
from itertools import combinations

from npuscope.machine.architecture import PIPE_SLOTS, Pipe
from npuscope.machine.footprint import local_accesses
from npuscope.machine.isa import Arch, Op
from npuscope.machine.trace import split_gm
from npuscope.machine.views import Trait


def _bytes(ranges):
    return sum((1 << int(end)) - (1 << int(start)) for start, end in ranges)


def _members(rows):
    while rows:
        yield (rows & -rows).bit_length() - 1
        rows &= rows - 1


def _accesses(trace, row, form):
    """(memory, bytes, kind) of all that a row touches."""
    for access in local_accesses(trace, trace.form[row], row):
        touched = _bytes(zip(access.starts, access.ends, strict=True))
        core = int(trace.core_of(row))
        if access.view.has(Trait.PEER):
            core += form["peer"] - 1 - core % trace.mix.size
        yield ("local", core), touched, "write" if access.writes else "read"
    if form["gm_bytes"]:
        tensor, offset = split_gm(int(trace.address[row]))
        starts = [offset + burst * form["gm_pitch"] for burst in range(form["bursts"])]
        touched = _bytes((start, start + form["burst_bytes"]) for start in starts)
        yield (
            ("gm", tensor),
            touched,
            "atomic" if form["atomic"] else "write" if form["writes_gm"] else "read",
        )


def _clash(first, second):
    return first[0] == second[0] and first[1] & second[1] and not first[2] == second[2] != "write"


def races(trace):
    """The pairs of rows that touch the same bytes, not both reading or both atomically, in no fixed order."""
    distinct = [dict(zip(trace.forms.dtype.names, form, strict=True)) for form in trace.forms.tolist()]
    forms = [distinct[index] for index in trace.form]
    accesses = [list(_accesses(trace, row, form)) for row, form in enumerate(forms)]
    ended_before = {}
    """By row: the rows that have ended when it starts."""
    released = {}
    """By cross-core set: the rows that have ended when it is sent."""
    programs = [_program(trace, core, forms, accesses, ended_before, released) for core in range(trace.cores)]
    everything = 0
    while arrived := [rows for program in programs if (rows := _advance(program, everything)) is not None]:
        for rows in arrived:
            everything |= rows

    by_memory = defaultdict(list)
    for row, touched in enumerate(accesses):
        for access in touched:
            by_memory[access[0]].append((row, access))
    return {
        (first, second)
        for listed in by_memory.values()
        for (first, one), (second, other) in combinations(listed, 2)
        if first != second
        and _clash(one, other)
        and not (ended_before[second] >> first & 1 or ended_before[first] >> second & 1)
        and not forms[first]["pipe"] == forms[second]["pipe"] == Pipe.SCALAR
    }


def _advance(program, everything):
    try:
        return program.send(everything if program.gi_suspended else None)
    except StopIteration:
        return None


def _program(trace, core, forms, accesses, ended_before, released):
    """Works through a core. At a SyncAll it yields its rows, and is sent those of all cores."""
    waited = [0] * PIPE_SLOTS
    issued = [0] * PIPE_SLOTS
    flags = defaultdict(deque)
    handed_over = []
    """(pipe, bytes of L0C, what is then over) of each unitFlag 3."""

    def all_of(pipe):
        """What is over once everything so far on a pipe is."""
        return issued[pipe] | waited[pipe] | waited[Pipe.SCALAR]

    for row in range(*trace.first_row[core : core + 2].tolist()):
        form = forms[row]
        op, pipe = form["op"], form["pipe"]
        if op == Op.SET_FLAG:
            flags[form["mode"], form["flag"]].append(all_of(pipe))
        elif op == Op.WAIT_FLAG:
            waited[pipe] |= flags[form["mode"], form["flag"]].popleft()
        elif op == Op.CROSS_SET:
            released[row] = all_of(pipe) | issued[Pipe.SCALAR]
        elif op == Op.CROSS_WAIT:
            for signal in trace.handoffs[trace.handoffs[:, 0] == row, 1].tolist():
                while signal not in released:
                    yield 0
                waited[pipe] |= released[signal]
        elif op == Op.PIPE_BARRIER and form["target"] != Pipe.ALL:
            waited[pipe] |= all_of(pipe)
        elif op in (Op.PIPE_BARRIER, Op.SYNC_ALL):
            for each in range(PIPE_SLOTS):
                waited[Pipe.SCALAR] |= all_of(each)
            if op == Op.SYNC_ALL:
                waited[Pipe.SCALAR] |= yield waited[Pipe.SCALAR]
        elif accesses[row]:
            if pipe == Pipe.VECTOR and (
                trace.auto_sync or trace.arch is Arch.A5 or (op == Op.SELECT and form["mode"])
            ):
                waited[pipe] |= all_of(pipe)
            for source in range(PIPE_SLOTS if trace.auto_sync else 0):
                if (pipe == Pipe.SCALAR) != (source == Pipe.SCALAR):
                    running = _members(issued[source] & ~waited[pipe] & ~waited[Pipe.SCALAR])
                    if any(
                        _clash(one, two)
                        for other in running
                        for one in accesses[other]
                        for two in accesses[row]
                    ):
                        waited[pipe] |= all_of(source)
            in_l0c = accesses[row][-1 if op == Op.MMAD else 0][1]
            for other, touched, over in handed_over if form["unit_flag"] else ():
                waited[pipe] |= over if other != pipe and touched & in_l0c else 0
            ended_before[row] = waited[pipe] | waited[Pipe.SCALAR]
            issued[pipe] |= 1 << row
            if form["unit_flag"] == 3:
                handed_over.append((pipe, in_l0c, all_of(pipe)))
            if op == Op.MMAD and -(-form["m"] // 16) * -(-form["n"] // 16) >= 10:
                waited[pipe] |= all_of(pipe)
            if op == Op.GET_VALUE:
                waited[Pipe.SCALAR] |= 1 << row
            if form["blocks_scalar"]:
                waited[Pipe.SCALAR] |= all_of(pipe)
