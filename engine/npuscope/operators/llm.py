"""What the operators of a language model share: the model that gives their shapes, and a tiling by rows."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from npuscope.criteria import Criteria
from npuscope.dtypes import DType
from npuscope.formats.shapes import Shape
from npuscope.machine.isa import REPEAT, Arch
from npuscope.operators.description import Job, Kinds, Operator, Plan
from npuscope.recipe import Knob
from npuscope.support.errors import InputError
from npuscope.support.integers import ceil_div
from npuscope.support.translation import marked, tr

MODEL = "ibm-granite/granite-3.1-1b-a400m-instruct"
"""A mixture of experts that uses all these operators. The figures below are from its config.json."""
HIDDEN_SIZE = 1024
INTERMEDIATE_SIZE = 512
ATTENTION_HEADS = 16
EXPERTS = 32
EXPERTS_PER_TOKEN = 8
RMS_NORM_EPSILON = 1e-6
ROPE_THETA = 1_500_000.0

PREFILL, DECODE = "prefill", "decode"
PROMPT_TOKENS = 512
"""Prefill takes one prompt of this length."""
SEQUENCES = 32
"""Decode takes one new token of each of these, after such a prompt."""

LONGEST_AXIS = 1 << 30
"""Kernels count in 32 bits."""
LANES = REPEAT // 4
_MOST_REPEATS = 255
_ROUNDING_BYTES = 1024
"""Buffers with a value or a block for each row hold a multiple of eight rows."""

EPSILON = Knob(
    "epsilon",
    marked("Epsilon"),
    "float",
    RMS_NORM_EPSILON,
    marked("Added to the mean square, so that a row of zeros is not divided by zero."),
    low=0.0,
    high=1.0,
    step=1e-6,
    is_tunable=False,
)


def phases(*token: int, copies: int = 1) -> dict[str, Shape]:
    """The shapes of a tensor that has `copies` of the shape `token` for each token."""
    return {PREFILL: (PROMPT_TOKENS * copies, *token), DECODE: (SEQUENCES * copies, *token)}


def tile_rows(default: int, high: int = _MOST_REPEATS) -> Knob:
    help = marked("The most rows in a tile. The host takes fewer if the UB cannot hold them.")
    return Knob("tile_rows", marked("Rows per tile"), "int", default, help, low=1, high=high, step=1)


class LlmOperator(Operator):
    """It computes in float32. The default is float16, since pyasc has no bfloat16."""

    dtypes = (DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32)
    archs = (Arch.A2, Arch.A5)
    distribution = "uniform"
    criteria = Criteria(chooses_tolerance=True)

    def __init__(self) -> None:
        self.default_shape = self.named_shapes[PREFILL]

    def shape_of_size(self, size: int, like: Shape) -> Shape:
        return (ceil_div(size, math.prod(like[1:]) or 1), *like[1:])


@dataclass(frozen=True)
class RowBytes:
    """The UB that a kernel takes, in bytes."""

    queued: int
    """For each row of a tile, in one buffer of every queue."""
    working: int
    """For each row of a tile, in the other buffers."""
    once: int = 0


class RowOperator(LlmOperator):
    """It works along the last axis, and keeps whole rows in UB. Each core takes a run of rows."""

    widest = _MOST_REPEATS * LANES
    width_step = 1
    instructions_per_tile: int
    instructions_per_row: int

    def pitch(self, width: int) -> int:
        """Elements from one row to the next in UB."""
        return ceil_div(width, LANES) * LANES

    @abstractmethod
    def row_bytes(self, job: Job, pitch: int) -> RowBytes: ...

    def by_rows(self, job: Job, outputs: Kinds, **scalars: Any) -> Plan:
        """As many buffers and rows as the knobs ask for and the UB holds."""
        width = job.shape[-1]
        rows, pitch = job.size // width, self.pitch(width)
        buffers = job.knobs["buffers"] if self._fitting(job, pitch, job.knobs["buffers"]) else 1
        if not (fitting := self._fitting(job, pitch, buffers)):
            raise InputError(
                tr(
                    "A row of {width:,} {dtype} does not fit the {ub_bytes:,} bytes of UB. The longest that "
                    "{name} takes there is {widest:,}.",
                    width=width,
                    dtype=job.dtype,
                    ub_bytes=job.ub_usable_bytes,
                    name=self.name,
                    widest=max((n for n in range(0, pitch, LANES) if self._fitting(job, n, 1)), default=0),
                )
            )
        core_rows = max(1, ceil_div(rows, job.cores))
        tiling = {
            "total_rows": rows,
            "core_rows": core_rows,
            "tile_rows": min(job.knobs["tile_rows"], fitting, core_rows),
            "width": width,
            "pitch": pitch,
            "buffer_num": buffers,
        }
        return Plan(max(1, ceil_div(rows, core_rows)), tiling, outputs, tiling | scalars)

    def _fitting(self, job: Job, pitch: int, buffers: int) -> int:
        needs = self.row_bytes(job, pitch)
        room = job.ub_usable_bytes - needs.once - _ROUNDING_BYTES
        return max(0, room // max(1, buffers * needs.queued + needs.working))

    def estimate_instructions(self, job: Job, plan: Plan, sample: NDArray[Any]) -> int:
        rows = plan.tiling["total_rows"]
        return (
            rows * self.instructions_per_row + rows // plan.tiling["tile_rows"] * self.instructions_per_tile
        )

    def shape_problem(self, shape: Shape) -> str | None:
        if shape == self.nearest_shape(shape):
            return None
        if shape and shape[-1] % self.width_step:
            return tr("{name} needs a last axis of even length.", name=self.name)
        return tr(
            "{name} needs a last axis of {least} to {widest:,} elements.",
            name=self.name,
            least=self.width_step,
            widest=self.widest,
        )

    def nearest_shape(self, shape: Shape) -> Shape:
        *others, width = shape or (1,)
        return (*others, max(self.width_step, min(width - width % self.width_step, self.widest)))

    def usable_prefix(self, size: int) -> int | None:
        return self.nearest_shape((size,))[0] if size >= self.width_step else None
