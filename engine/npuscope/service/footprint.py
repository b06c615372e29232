"""How much memory a run takes: estimated before it is made, and measured afterwards."""

import contextlib
import ctypes
import math
import sys
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from npuscope.operators import Operator, profiling
from npuscope.recipes.launchfile import LaunchFile
from npuscope.run import Run
from npuscope.service.inputs import Seeded, Stored
from npuscope.support import spill
from npuscope.support.errors import Error
from npuscope.support.limits import Limits
from npuscope.support.mappings import file_of
from npuscope.timing.chip import Chip
from npuscope.timing.residency import Residency

ROW_BYTES = 72
"""An instruction in the trace, the timeline and the tile map."""
TENSOR_COPIES = 2
"""A run holds its tensors, and the reference's outputs."""

_DISK_BYTES_LIKE_ONE = 8
"""What is on disk takes no memory. It counts a little even so, lest kept runs fill the disk."""
_SMALL_THINGS = 1 << 20
_MOST_ITEMS = 4096
_HOSTED_TRIAL_BYTES = 1200 << 20
_TRIALS_AT_ONCE = 3


def estimate(instructions: int, tensor_bytes: int) -> int:
    """A trace on disk needs no more memory than the longest that is not."""
    in_memory = spill.LONG if spill.is_long(instructions) else instructions
    return _SMALL_THINGS + ROW_BYTES * in_memory + TENSOR_COPIES * tensor_bytes


def largest(limits: Limits) -> int:
    return estimate(limits.instructions, limits.tensor_bytes)


def of_operator(
    operator: Operator, inputs: Seeded | Stored, chip: Chip, knobs: Mapping[str, Any], limits: Limits
) -> int:
    """A run that will be refused takes only what is read before that."""
    with contextlib.suppress(Error):
        job = operator.job(inputs.shape, inputs.dtype, chip, knobs)
        sample = inputs.sample()
        plan = profiling.check_limits(operator, job, sample, limits)
        tensors = profiling.tensor_bytes(operator, job, plan)
        return inputs.stored_bytes + estimate(operator.estimate_instructions(job, plan, sample), tensors)
    return estimate(0, min(inputs.stored_bytes, limits.tensor_bytes))


def of_tensors(launch: LaunchFile, limits: Limits) -> int:
    """What a launch file takes apart from its instructions, which nothing tells before it runs."""
    scope, nbytes = launch.scope(), 0
    for name in scope.tensor_names:
        with contextlib.suppress(Error):
            nbytes += math.prod(scope.shape(name)) * scope.dtype(name).size
    return estimate(0, nbytes if nbytes <= limits.tensor_bytes else 0)


def of_run(run: Run) -> int:
    """What it would take to make again."""
    return estimate(len(run.trace), sum(tensor.nbytes for tensor in run.trace.tensors))


def hosted_trial_limits(run: Run, limits: Limits) -> Limits:
    """The search for a knob's best value holds several runs beside the one that it starts from."""
    each = (_HOSTED_TRIAL_BYTES - of_run(run)) // _TRIALS_AT_ONCE
    rows = (each - estimate(0, sum(tensor.nbytes for tensor in run.trace.tensors))) // ROW_BYTES
    return replace(limits, instructions=min(max(rows, 1), limits.instructions))


def blocks_of(run: Run) -> dict[int, int]:
    """The bytes of all that a run holds by now, by the identity of each block, since runs share some."""
    return {id(run): _SMALL_THINGS, **dict(_blocks(run, set()))}


def _blocks(thing: object, seen: set[int]) -> Iterator[tuple[int, int]]:
    if id(thing) in seen:
        return
    seen.add(id(thing))
    parts: list[Any] = []
    if isinstance(thing, np.ndarray):
        while isinstance(thing.base, np.ndarray):
            thing = thing.base
        yield id(thing), thing.nbytes // (_DISK_BYTES_LIKE_ONE if file_of(thing) else 1)
    elif isinstance(thing, pd.DataFrame):
        yield id(thing), int(thing.memory_usage(deep=True).sum())
    elif isinstance(thing, Residency):
        parts = [thing.owner, thing.line, thing.dirty]
    elif isinstance(thing, str | bytes):
        if len(thing) > _MOST_ITEMS:
            yield id(thing), sys.getsizeof(thing)
    elif isinstance(thing, Mapping):
        parts = list(thing.values())
    elif isinstance(thing, list | tuple):
        parts = list(thing)
    elif is_dataclass(thing) and not isinstance(thing, type | Chip):
        parts = list(getattr(thing, "__dict__", {}).values())
    if len(parts) > _MOST_ITEMS:
        # Many small objects, such as a trace's sites, are counted and not walked.
        yield id(thing), 256 * len(parts)
    for part in parts[:_MOST_ITEMS]:
        yield from _blocks(part, seen)


def give_back() -> None:
    """Return freed memory to the system, which glibc does not do by itself for the heaps of threads."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
