"""The tensors that every phase of HANS takes."""

import math

from npuscope.formats.shapes import Shape
from npuscope.hans.codec import BLOCK, CORE_SHARE, DTYPES
from npuscope.machine.isa import Arch
from npuscope.operators.description import Operator
from npuscope.support.integers import ceil_div
from npuscope.support.translation import tr


class HansOperator(Operator):
    dtypes = DTYPES
    archs = (Arch.A2,)
    default_shape = (1024, 1024)

    def shape_problem(self, shape: Shape) -> str | None:
        size = math.prod(shape)
        if size < CORE_SHARE:
            return tr(
                "{name} needs at least {least:,} elements, and this tensor has {size:,}.",
                name=self.name,
                least=CORE_SHARE,
                size=size,
            )
        if size % BLOCK:
            return tr(
                "{name} needs a multiple of {block} elements, and this tensor has {size:,}; its "
                "first {usable_prefix:,} would do.",
                name=self.name,
                block=BLOCK,
                size=size,
                usable_prefix=self.usable_prefix(size),
            )
        return None

    def nearest_shape(self, shape: Shape) -> Shape:
        size = math.prod(shape)
        if not shape or not size:
            return (CORE_SHARE,)
        candidates = []
        for axis, length in enumerate(shape):
            others = size // length
            step = BLOCK // math.gcd(BLOCK, others)
            steps = max((length + (step - 1) // 2) // step, ceil_div(CORE_SHARE, others * step))
            candidates.append((*shape[:axis], steps * step, *shape[axis + 1 :]))
        return min(candidates, key=lambda candidate: abs(math.prod(candidate) - size))

    def usable_prefix(self, size: int) -> int | None:
        return size - size % BLOCK if size >= CORE_SHARE else None
