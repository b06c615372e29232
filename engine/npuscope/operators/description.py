"""What an operator is: a kernel, its host tiling, its knobs and a NumPy reference."""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

from numpy.typing import NDArray

from npuscope.criteria import Criteria
from npuscope.dtypes import DType
from npuscope.formats.shapes import Arrays, Shape, shape_text
from npuscope.machine.architecture import CUBE_ONLY, VECTOR_ONLY, CubeSizes
from npuscope.machine.isa import Arch
from npuscope.recipe import Knob
from npuscope.support.errors import InputError, did_you_mean, shown
from npuscope.support.translation import marked, tr
from npuscope.timing.chip import Chip

CORES = Knob(
    "cores",
    marked("Cores"),
    "int",
    None,
    marked("How many vector cores the host tiling may use."),
    low=1,
    step=1,
)
"""Every operator's first knob. Its default and its upper bound are the chip's core count."""

CUBE_CORES = replace(
    CORES, title=marked("Cube cores"), help=marked("How many Cube cores the host tiling may use.")
)
"""In its place, for an operator that uses the Cube."""

BUFFERS = Knob(
    "buffers",
    marked("Buffers"),
    "choice",
    2,
    marked("Buffers in each queue; two let pipes overlap."),
    choices=(1, 2),
)

UPSTREAM, TUNED = "upstream", "tuned"
VARIANT = Knob(
    "variant",
    marked("Variant"),
    "choice",
    UPSTREAM,
    marked("The kernel as Huawei ships it, or one that gives the same result sooner."),
    choices=(UPSTREAM, TUNED),
)
DEFAULT_CHIPS = {Arch.A2: "910b1", Arch.A5: "950pr"}

Kinds = Mapping[str, tuple[Shape, DType]]
"""Tensors' shapes and dtypes, by name."""


def cores_on(chip: Chip, knob: Knob = CORES) -> Knob:
    cores = (CUBE_ONLY if knob is CUBE_CORES else VECTOR_ONLY).at_once(chip.cores)
    return replace(knob, default=cores, high=cores)


def translated(knob: Knob) -> Knob:
    """A knob of ours, with its title and help in the reader's language."""
    return replace(knob, title=tr(knob.title), help=tr(knob.help))


def reported_ub_bytes(chip: Chip) -> int:
    """What upstream's hosts are told. Only the 950's runtime takes its reserve off the size."""
    return chip.ub_bytes if chip.arch is Arch.A2 else chip.target.ub_usable_bytes


@dataclass(frozen=True)
class Job:
    """What the host is asked to do. `knobs` holds a checked value for every knob."""

    shape: Shape
    dtype: DType
    ub_bytes: int
    """As upstream's hosts are told it: the whole UB on the A2, and the usable part on the 950."""
    ub_usable_bytes: int
    knobs: Mapping[str, Any]
    cube: CubeSizes

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def cores(self) -> int:
        return self.knobs["cores"]

    @property
    def tuned(self) -> bool:
        return self.knobs.get(VARIANT.name) == TUNED


@dataclass(frozen=True)
class Plan:
    """What the host decides. `scalars` are the kernel's arguments other than its tensors and `tiling`."""

    blocks: int
    tiling: dict[str, Any]
    outputs: Kinds
    scalars: Mapping[str, Any] = field(default_factory=dict)
    kernel: str = "kernel.py"
    """The file in the operator's folder that holds the kernel."""
    workspaces: Kinds = field(default_factory=dict)


class Operator(ABC):
    """A built-in operator. Pages and the command line build their controls from this description alone."""

    name: str
    title: str
    summary: str
    """One sentence. Like the title it is in English, for `tr` to be called on."""
    dtypes: tuple[DType, ...]
    archs: tuple[Arch, ...]
    default_shape: Shape
    named_shapes: Mapping[str, Shape] = MappingProxyType({})
    """Shapes that may be asked for by name, such as `decode`."""
    inputs: tuple[str, ...] = ("x",)
    """Names of the input tensors, which share one shape and dtype."""
    prepares: tuple[str, ...] = ()
    """Names of the kernel's other inputs, such as weights and tables, which `prepare` makes."""
    outputs: tuple[str, ...]
    workspaces: tuple[str, ...] = ()
    """Names of the tensors in GM that only the kernel uses. Each has `workspace` in it."""
    reads_data: bool = True
    """False where only the input's shape and dtype matter."""
    distribution: str = "normal"
    """What seeded inputs are drawn from. Input number i takes the seed plus i."""
    accumulates: bool = False
    """Whether the host clears the outputs, for a kernel that adds into them or fills only a part."""
    criteria: Criteria = Criteria()
    """How near the reference the outputs must be: by default, bit for bit."""
    knobs: tuple[Knob, ...] = (CORES,)

    def __repr__(self) -> str:
        return f"<Operator {self.name}>"

    @property
    def default_chip(self) -> str:
        return DEFAULT_CHIPS[self.archs[0]]

    @property
    def default_dtype(self) -> DType:
        return self.dtypes[0]

    @property
    def kernel_file(self) -> Path:
        """The kernel's source. Its entry has the operator's name."""
        return Path(inspect.getfile(type(self))).with_name("kernel.py")

    @abstractmethod
    def plan(self, job: Job) -> Plan:
        """The host tiling, for a job whose shape and dtype the operator takes."""

    @abstractmethod
    def reference(self, job: Job, inputs: Arrays) -> Arrays:
        """The outputs as NumPy computes them."""

    def prepared_kinds(self, job: Job) -> Kinds:
        """One that is left out is a null pointer."""
        return {}

    def prepare(self, job: Job, inputs: Arrays) -> Arrays:
        """The tensors of `prepares`, from the job and its inputs alone."""
        return {}

    def criteria_for(self, job: Job, inputs: Arrays) -> Criteria:
        """For an operator whose errors depend on its data."""
        return self.criteria

    def estimate_instructions(self, job: Job, plan: Plan, sample: NDArray[Any]) -> int:
        """Roughly the length of the trace, or zero where it is always short. `sample` is like the input."""
        return 0

    def named_shape(self, given: Any) -> Any:
        """The shape that a name stands for. Anything but a word is returned as it is."""
        if not (self.named_shapes and isinstance(given, str) and given.strip().isalpha()):
            return given
        if (name := given.strip().lower()) not in self.named_shapes:
            raise InputError(
                tr(
                    "{operator} has no shape named {name}. Use {names}, or lengths such as {example}.",
                    operator=self.name,
                    name=shown(name),
                    names=", ".join(self.named_shapes),
                    example=shape_text(self.default_shape),
                )
            )
        return self.named_shapes[name]

    def shape_of_size(self, size: int, like: Shape) -> Shape:
        """What a sweep over sizes runs, in place of the shape `like`."""
        return (size,)

    def shape_problem(self, shape: Shape) -> str | None:
        """Why the operator refuses a shape; None if it takes it."""
        return None

    def nearest_shape(self, shape: Shape) -> Shape:
        """The closest shape that the operator takes: `shape` itself, if that works."""
        return shape

    def usable_prefix(self, size: int) -> int | None:
        """How many leading elements of a flattened tensor the operator takes; None if no prefix will do."""
        return size

    def nearest_dtype(self, dtype: DType) -> DType:
        """The closest dtype that the operator takes: of the same kind if possible, then of a like size."""

        def distance(other: DType) -> tuple[bool, bool, int, bool]:
            unlike = other.is_float != dtype.is_float
            return other != dtype, unlike, abs(other.size - dtype.size), other.is_signed != dtype.is_signed

        return min(self.dtypes, key=distance)

    def runs_on(self, chip: Chip) -> bool:
        return chip.arch in self.archs

    def knobs_on(self, chip: Chip) -> tuple[Knob, ...]:
        """The knobs as they are shown, with the range and default of `cores` filled in for a chip."""
        return tuple(map(translated, self._knobs_by_name(chip).values()))

    def _knobs_by_name(self, chip: Chip) -> dict[str, Knob]:
        return {
            knob.name: cores_on(chip, knob) if knob in (CORES, CUBE_CORES) else knob for knob in self.knobs
        }

    def job(self, shape: Shape, dtype: DType, chip: Chip, knobs: Mapping[str, Any]) -> Job:
        """Check a request, or raise an InputError that names the nearest that works."""
        if not self.runs_on(chip):
            raise InputError(
                tr(
                    "{name} is not built for the {chip}. Use a chip such as {default_chip}.",
                    name=self.name,
                    chip=chip.title,
                    default_chip=self.default_chip,
                )
            )
        if dtype not in self.dtypes:
            raise InputError(
                tr(
                    "{name} does not take {dtype}. The nearest dtype that works is {nearest_dtype}; it "
                    "takes {names}.",
                    name=self.name,
                    dtype=dtype,
                    nearest_dtype=self.nearest_dtype(dtype),
                    names=", ".join(map(str, self.dtypes)),
                )
            )
        if problem := self.shape_problem(shape):
            raise InputError(
                tr(
                    "{problem} The nearest shape that works is {shape}.",
                    problem=problem,
                    shape=shape_text(self.nearest_shape(shape)),
                )
            )
        known = self._knobs_by_name(chip)
        for name in knobs.keys() - known.keys():
            if name == VARIANT.name:
                # So that one loop can run every operator as it is shipped.
                if VARIANT.parse(knobs[name]) == VARIANT.default:
                    continue
                raise InputError(tr("{name} has no tuned variant. Leave variant out.", name=self.name))
            raise InputError(
                tr(
                    "{name} has no knob {knob}; it has {names}.{hint}",
                    name=self.name,
                    knob=name,
                    names=", ".join(known),
                    hint=did_you_mean(name, known),
                )
            )
        values = {name: knob.parse(knobs.get(name)) for name, knob in known.items()}
        return Job(
            shape, dtype, reported_ub_bytes(chip), chip.target.ub_usable_bytes, values, chip.target.cube
        )
