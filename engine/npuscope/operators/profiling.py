"""`profile`: from an operator's name and its input to a run."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.formats.distributions import generate
from npuscope.formats.shapes import Arrays, Shape, shape_text
from npuscope.frontends.parameters import JUNK_BYTE, Parameter
from npuscope.frontends.python import KernelSource, parse
from npuscope.launch.kernel import run_kernel
from npuscope.machine.memories import Allocate
from npuscope.operators.description import Job, Kinds, Operator, Plan, translated
from npuscope.operators.inputs import (
    check_kind,
    check_prepared,
    read_request,
    read_shape,
    read_tensors,
    split_prepared,
)
from npuscope.operators.registry import find_operator
from npuscope.recipe import Knob, Launching, Recipe
from npuscope.run import Run
from npuscope.support import disk, spill
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits, Progress, read_limits
from npuscope.support.translation import marked, tr
from npuscope.timing.chip import Chip
from npuscope.timing.profile_file import chip as find_chip

SAMPLE_SIZE = 1 << 16
"""Elements of a seeded input that are enough to estimate its instructions from."""
_ELEMENTS_LIKE_A_ROW = 50
"""In memory, roughly: so a huge input goes to disk even if its trace is short."""
_ESTIMATE_MARGIN = 1.02
"""Estimates are rough. A run this close to the limit is left for the machine to stop."""


def profile(
    operator: str,
    /,
    data: Any = None,
    *,
    shape: Any = None,
    dtype: Any = None,
    seed: int = 0,
    chip: Chip | str | PathLike[str] | None = None,
    l2: str = "cold",
    startup: str = "model",
    limits: Limits | None = None,
    strict: bool = False,
    progress: Progress | None = None,
    **knobs: Any,
) -> Run:
    """Run a built-in operator on `data` (an array, or one for each input), or on seeded inputs.

    A dict may also give weights and tables, which the host makes otherwise.
    `shape`, `dtype`, `chip` and the knobs default to the operator's own. `l2`, `startup`, `limits`, `strict`
    and `progress` are as in `Kernel.launch`. docs/operators.md lists the operators and their knobs.
    """
    chosen = find_operator(operator)
    chip = find_chip(chosen.default_chip if chip is None else chip)
    limits = read_limits(limits)
    data, prepared = split_prepared(chosen, data)
    given, shape, dtype = read_request(chosen, data, shape, dtype)
    job = chosen.job(shape, dtype, chip, knobs)
    check_prepared(chosen, job, prepared)
    sample = given[chosen.inputs[0]] if given else generate((SAMPLE_SIZE,), dtype, chosen.distribution, seed)
    plan = check_limits(chosen, job, sample, limits)
    allocate = _room_on_disk(chosen, job, plan, sample)

    inputs = given or _seeded_inputs(chosen, job, seed, limits)
    outputs = {name: unwritten(*kind, chosen.accumulates) for name, kind in plan.outputs.items()}
    workspaces = {name: unwritten(*kind) for name, kind in plan.workspaces.items()}
    source = _source(chosen, plan.kernel)
    made = (
        {}
        if prepared and prepared.keys() == chosen.prepared_kinds(job).keys()
        else chosen.prepare(job, inputs)
    )
    offered: dict[str, Any] = dict.fromkeys(chosen.prepares)
    offered |= {**inputs, **made, **prepared, **outputs, **workspaces, "tiling": plan.tiling, **plan.scalars}
    made_of: dict[str, Any] = {"shape": shape, "dtype": dtype, "seed": seed}
    if given and chosen.reads_data:
        made_of = {"data": given}
    return run_kernel(
        source,
        _declared(source.parameters, offered),
        plan.blocks,
        chip,
        l2=l2,
        startup=startup,
        strict=strict,
        limits=limits,
        progress=progress,
        allocate=allocate,
        outputs=list(outputs),
        junk=[*workspaces, *(() if chosen.accumulates else outputs)],
        reference=partial(chosen.reference, job),
        criteria=chosen.criteria_for(job, offered),
        private=workspaces,
        tiling=plan.tiling,
        knobs=job.knobs,
        origin=OperatorRecipe(
            operator_name=chosen.name, chip=chip, settings=job.knobs, prepared=prepared, **made_of
        ),
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class OperatorRecipe(Recipe[Run]):
    """A built-in operator, with what `profile` takes. Seeded inputs add the knobs `size` and `dtype`."""

    operator_name: str
    data: Any = None
    shape: tuple[int, ...] | None = None
    dtype: Any = None
    seed: int = 0
    prepared: Arrays = field(default_factory=dict)
    """Given in place of what the host would make."""

    @property
    def name(self) -> str:
        return self.operator.name

    @property
    def operator(self) -> Operator:
        return find_operator(self.operator_name)

    def knobs(self) -> tuple[Knob, ...]:
        return (*self.operator.knobs_on(self.chip), *map(translated, self._input_knobs()))

    def size_knobs(self) -> tuple[str, ...]:
        return ("size",) if self.data is None else ()

    def input_names(self) -> tuple[str, ...]:
        return (*self.operator.inputs, *self.operator.prepares)

    def planned_outputs(self, given: Arrays, limits: Limits) -> Kinds:
        operator, knobs = self.operator, dict(self.settings)
        shape, dtype = self._input_kind(given, knobs)
        for name in given.keys() & set(operator.inputs):
            check_kind(self.name, name, (shape, dtype), given[name])
        job = operator.job(shape, dtype, self.chip, knobs)
        check_prepared(operator, job, {name: given[name] for name in operator.prepares if name in given})
        sample = generate((SAMPLE_SIZE,), dtype, operator.distribution, self.seed)
        return check_limits(operator, job, sample, limits).outputs

    def fed(self, given: Arrays, limits: Limits) -> Self:
        """Inputs that are left out are seeded, in the shape of the others."""
        operator, knobs = self.operator, dict(self.settings)
        prepared = {**self.prepared, **{name: given[name] for name in operator.prepares if name in given}}
        if not given.keys() & set(operator.inputs):
            return replace(self, prepared=prepared)
        kind, arrays = self._input_kind(given, knobs), {**self._own_data(), **given}
        for number, name in enumerate(operator.inputs):
            if name not in arrays:
                arrays[name] = generate(*kind, operator.distribution, self.seed + number, limits=limits)
        data = tuple(arrays[name] for name in operator.inputs)
        return replace(self, data=data, prepared=prepared, settings=knobs, shape=None, dtype=None)

    def _own_data(self) -> Arrays:
        return {} if self.data is None else read_tensors(self.operator, self.data)

    def _input_kind(self, given: Arrays, knobs: dict[str, Any]) -> tuple[Shape, DType]:
        """As it is asked for, or else as the data has it. It takes `size` and `dtype` out of `knobs`."""
        operator, arrays = self.operator, {**self._own_data(), **given}
        asked = {
            knob.name: knob.parse(knobs.pop(knob.name)) for knob in self._input_knobs() if knob.name in knobs
        }
        shape, dtype = operator.default_shape, operator.default_dtype
        for name in [name for name in operator.inputs if name in arrays][:1]:
            shape, dtype = arrays[name].shape, DType.parse(arrays[name].dtype)
        shape = shape if self.shape is None else self.shape
        if (size := asked.get("size")) is not None:
            shape = operator.shape_of_size(size, shape)
        return shape, DType.parse(asked.get("dtype", dtype if self.dtype is None else self.dtype))

    def as_origin(self, inputs: Arrays) -> Self:
        """Given data is found again in the run's own inputs, and so is not held twice."""
        prepared = {name: inputs.get(name, array) for name, array in self.prepared.items()}
        if self.data is None:
            return replace(self, prepared=prepared)
        # One array given for two inputs stays one, since the two then share lines of L2.
        arrays, first = (inputs[name] for name in self.operator.inputs), dict[int, Any]()
        data = tuple(first.setdefault(array.ctypes.data, array) for array in arrays)
        return replace(self, data=data, prepared=prepared)

    def saved_as(self) -> dict[str, Any]:
        seed = int(self.seed) if self.data is None else None
        return {"name": self.name, "seed": seed} | ({"given": list(self.prepared)} if self.prepared else {})

    def _run(self, how: Launching) -> Run:
        knobs = dict(self.settings)
        shape, dtype = self._input_kind({}, knobs)
        data = {**self._own_data(), **self.prepared} or None
        return profile(self.name, data, shape=shape, dtype=dtype, seed=self.seed, **how, **knobs)

    def _input_knobs(self) -> tuple[Knob, ...]:
        if self.data is not None:
            return ()
        dtypes = tuple(map(str, self.operator.dtypes))
        default = str(self.operator.default_dtype if self.dtype is None else self.dtype)
        return (
            Knob(
                "size",
                marked("Size"),
                "int",
                None,
                marked(
                    "Elements of each input: as one axis, or for an LLM operator rounded up to whole tokens."
                ),
                low=0,
                step=1,
            ),
            Knob(
                "dtype",
                marked("Dtype"),
                "dtype",
                default,
                marked("The inputs' element type."),
                choices=dtypes,
            ),
        )


def open_operator(name: str, data: Any = None, **inputs: Any) -> OperatorRecipe:
    """On the operator's own chip. `inputs` are the shape, dtype and seed."""
    operator = find_operator(name)
    if inputs.get("shape") is not None:
        inputs["shape"] = read_shape(operator.named_shape(inputs["shape"]))
    return OperatorRecipe(
        operator_name=operator.name, chip=find_chip(operator.default_chip), data=data, **inputs
    )


def operator_of(run: Run) -> Operator | None:
    """The built-in operator that made a run, if one did."""
    return run.origin.operator if isinstance(run.origin, OperatorRecipe) else None


def check_limits(operator: Operator, job: Job, sample: NDArray[Any], limits: Limits) -> Plan:
    """The job's plan, or an InputError if it is past the limits. `sample` is the input, or data like it."""
    plan = operator.plan(job)
    if (needed := tensor_bytes(operator, job, plan)) > limits.tensor_bytes:
        raise InputError(
            tr(
                "{request} needs {needed:,} bytes of tensors, and the limit is {limit:,}. Use a "
                "smaller shape, or raise Limits.tensor_bytes.",
                request=_request(operator, job),
                needed=needed,
                limit=limits.tensor_bytes,
            )
        )
    estimate = operator.estimate_instructions(job, plan, sample)
    if estimate > limits.instructions * _ESTIMATE_MARGIN:
        raise InputError(
            tr(
                "{request} would issue about {estimate:,} instructions, and the limit is "
                "{limit:,}. With these settings about {size:,} elements fit; or raise "
                "Limits.instructions.",
                request=_request(operator, job),
                estimate=estimate,
                limit=limits.instructions,
                size=int(job.size * limits.instructions / estimate),
            )
        )
    return plan


def _room_on_disk(operator: Operator, job: Job, plan: Plan, sample: NDArray[Any]) -> Allocate | None:
    """A long run keeps its copies of the tensors there too. It is refused now if they and it do not fit."""
    instructions = operator.estimate_instructions(job, plan, sample)
    weight = max(instructions, job.size // _ELEMENTS_LIKE_A_ROW)
    if not spill.is_long(weight):
        return None
    disk.require_room(instructions * spill.ROW_BYTES + tensor_bytes(operator, job, plan))
    return lambda _, nbytes: spill.zeros(nbytes, np.uint8, weight)


def _request(operator: Operator, job: Job) -> str:
    return tr(
        "{operator} on {shape} {dtype}", operator=operator.name, shape=shape_text(job.shape), dtype=job.dtype
    )


@cache
def _source(operator: Operator, file: str) -> KernelSource:
    text = operator.kernel_file.with_name(file).read_text("utf-8")
    return parse(text, f"{operator.name}/{file}", operator.name)


def _declared(parameters: Sequence[Parameter], offered: Mapping[str, Any]) -> dict[str, Any]:
    """What the kernel asks for. Its structs declare only the tiling fields that it reads."""
    return {
        each.name: _declared(each.fields, offered[each.name]) if each.fields else offered[each.name]
        for each in parameters
    }


def tensor_bytes(operator: Operator, job: Job, plan: Plan) -> int:
    others = (*operator.prepared_kinds(job).values(), *plan.outputs.values(), *plan.workspaces.values())
    own = job.size * job.dtype.size * len(operator.inputs)
    return own + sum(math.prod(shape) * dtype.size for shape, dtype in others)


def _seeded_inputs(operator: Operator, job: Job, seed: int, limits: Limits) -> Arrays:
    if not operator.reads_data:
        return {name: unwritten(job.shape, job.dtype, cleared=True) for name in operator.inputs}
    return {
        name: generate(job.shape, job.dtype, operator.distribution, seed + number, limits=limits)
        for number, name in enumerate(operator.inputs)
    }


def unwritten(shape: Shape, dtype: DType, cleared: bool = False) -> NDArray[Any]:
    """A tensor that takes no memory. Junk keeps an element that the kernel skips from passing as right."""
    byte = 0 if cleared else JUNK_BYTE
    return np.broadcast_to(np.full(dtype.size, byte, np.uint8).view(dtype.numpy).reshape(()), shape)
