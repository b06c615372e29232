"""Times the launches of a sequence, each from the L2 that the one before it leaves."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from npuscope.recipes.sequence.execution import Executed
from npuscope.run import Run
from npuscope.support.errors import InputError, shown
from npuscope.support.translation import marked, tr
from npuscope.timing.chip import Chip
from npuscope.timing.residency import UNNAMED, Residency
from npuscope.timing.schedule import l2_lines
from npuscope.timing.timeline import L2_STATES

STACKED = marked("stacked")
"""As an earlier copy of the sequence leaves it, which had other weights and the same working memory."""
FIRST_STATES = (*L2_STATES, STACKED)
_OF_SEQUENCE = ":"
"""Before a buffer's name, so that no kernel takes it for one of its own tensors."""


def check_first_state(l2: Any) -> None:
    if not isinstance(l2, str) or l2 not in FIRST_STATES:
        raise InputError(
            tr("l2 must be one of {states}, not {l2}.", states=", ".join(FIRST_STATES), l2=shown(l2))
        )


def carry(
    launches: Sequence[Executed], stack: Mapping[str, str], chip: Chip, l2: str, startup: str
) -> list[Run]:
    """Each launch's run, with the Residency that it starts from as its `l2`."""
    held = Residency.of_state("dirty" if l2 == "dirty" else "cold", l2_lines(chip, startup))
    if l2 in ("warm", STACKED):
        for launch in launches:
            held = left_by(launch, started(launch, chip, held, startup))
    if l2 == STACKED:
        held = held.renamed(_in_the_next_copy(launches, stack))
    runs = []
    for launch in launches:
        runs.append(started(launch, chip, held, startup))
        held = left_by(launch, runs[-1])
    return runs


def started(launch: Executed, chip: Chip, held: Residency, startup: str) -> Run:
    # Of two names for one array, the scheduler goes by the first.
    own = {_OF_SEQUENCE + buffer: name for name, buffer in reversed(list(launch.buffers.items()))}
    return replace(launch.run.retime(chip), l2=held.renamed(own), startup=startup)


def left_by(launch: Executed, run: Run) -> Residency:
    left = run.timeline.left
    assert left is not None
    return left.renamed({name: _OF_SEQUENCE + buffer for name, buffer in launch.buffers.items()})


def _in_the_next_copy(launches: Sequence[Executed], stack: Mapping[str, str]) -> dict[str, str]:
    """Weights become strangers. An output that goes on changes places with the input that it becomes."""
    written = {buffer for launch in launches for buffer in launch.writes}
    names = {x: UNNAMED for launch in launches for x in launch.buffers.values() if x not in written}
    for given, output in stack.items():
        names |= {output: _OF_SEQUENCE + given, given: _OF_SEQUENCE + output}
    return {_OF_SEQUENCE + buffer: name for buffer, name in names.items()}
