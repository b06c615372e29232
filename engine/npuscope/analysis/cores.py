"""A launch's cores by kind: which they are, what they are called, and which of their pipes are shown."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.wording import counted, listed, numbered
from npuscope.analysis.work import issue_counts
from npuscope.machine.architecture import CUBE_CORE, CoreKind, Pipe
from npuscope.machine.trace import Trace
from npuscope.record import Record, remembered
from npuscope.support.translation import tr


class CoreGroup(NamedTuple):
    """All the cores of one kind."""

    kind: CoreKind
    cores: NDArray[np.int64]
    pipes: tuple[Pipe, ...]
    """In the order in which they are shown."""
    on_chip: int
    """How many of them the chip can run at a time."""

    @property
    def is_cube(self) -> bool:
        return self.kind is CUBE_CORE

    @property
    def counted(self) -> str:
        """Such as `24 Cube cores`."""
        count = len(self.cores)
        return counted(count, "Cube core") if self.is_cube else counted(count, "vector core")


def in_order(pipes: Iterable[Pipe]) -> tuple[Pipe, ...]:
    """By number, which on a Cube core is the way that data takes. MTE3 closes every list."""
    return tuple(sorted(set(pipes), key=lambda pipe: (pipe is Pipe.MTE3, pipe)))


def cores_of(trace: Trace, kind: CoreKind) -> NDArray[np.int64]:
    return np.flatnonzero(trace.mix.is_cube(np.arange(trace.cores)) == (kind is CUBE_CORE))


@remembered
def core_groups(run: Record) -> list[CoreGroup]:
    """The Cube cores first. Few of those use their MTE3, which is shown only if they do."""
    trace, groups = run.trace, []
    for kind in trace.mix.kinds:
        cores, pipes = cores_of(trace, kind), set(kind.pipes)
        if kind is CUBE_CORE and not issue_counts(trace, cores)[trace.forms["pipe"] == Pipe.MTE3].any():
            pipes.remove(Pipe.MTE3)
        a_block = trace.mix.cubes if kind is CUBE_CORE else trace.mix.vectors
        groups.append(CoreGroup(kind, cores, in_order(pipes), a_block * trace.mix.at_once(run.chip.cores)))
    return groups


def group_of(run: Record, core: int) -> CoreGroup:
    return core_groups(run)[0 if run.trace.mix.is_cube(core) else -1]


def pipes_of(run: Record, core: int | None = None) -> tuple[Pipe, ...]:
    """Those that are shown of one core, or of any."""
    groups = core_groups(run) if core is None else [group_of(run, core)]
    return in_order(pipe for group in groups for pipe in group.pipes)


def cores_behind(run: Record, group_of_form: NDArray[Any], count: int) -> NDArray[np.int64]:
    """For each of `count` groups of forms, such as lines: the cores of the kinds that issue it.

    A mean per core divides by this, since a Cube core never runs a vector core's lines.
    """
    trace, cores = run.trace, np.zeros(count, np.int64)
    if len(groups := core_groups(run)) == 1:
        return cores + trace.cores
    for group in groups:
        cores += len(group.cores) * (np.bincount(group_of_form, issue_counts(trace, group.cores), count) > 0)
    return cores.clip(1)


def core_title(trace: Trace, core: int) -> str:
    """For a label: `Core 3`, or where a launch has Cube cores `Cube 3` or `Vector 3.1`, by its block."""
    mix, label = trace.mix, core_label(trace, core)
    if not mix.cubes:
        return tr("Core {core}", core=core)
    return tr("Cube {core}", core=label) if mix.is_cube(core) else tr("Vector {core}", core=label)


def core_words(trace: Trace, core: int) -> str:
    """The same within a sentence."""
    return core_title(trace, core) if trace.mix.cubes else numbered("core", [core])


def cores_words(trace: Trace, cores: Iterable[int], most: int = 5) -> str:
    """Such as `cores 0–7`, or `Cube 0, Vector 0.1 and 3 more`."""
    if not trace.mix.cubes:
        return numbered("core", cores, most)
    titles = [core_title(trace, core) for core in sorted(set(cores))]
    return listed(titles[:most] + [tr("{rest:,} more", rest=len(titles) - most)] * (len(titles) > most))


def core_label(trace: Trace, core: int) -> str:
    """Its name among the cores of its kind: `3`, or `3.1`."""
    block, within = divmod(int(core), trace.mix.size)
    is_one_of_two = trace.mix.vectors > 1 and within >= trace.mix.cubes
    return f"{block}.{within - trace.mix.cubes}" if is_one_of_two else str(block)


def cores_in_use(run: Record) -> str:
    """Such as `40 of 48`, or `24 of 24 Cube and 48 of 48 vector`."""
    if not run.trace.mix.cubes:
        return f"{run.trace.cores:,} of {run.chip.cores:,}"
    return listed(
        f"{len(group.cores):,} of {group.on_chip:,} Cube"
        if group.is_cube
        else f"{len(group.cores):,} of {run.chip.cores:,} vector"
        for group in core_groups(run)
    )
