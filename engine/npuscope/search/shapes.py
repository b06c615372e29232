"""Tries the lengths around every block, tile and core boundary, from the smallest up."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from npuscope.machine.isa import BLOCK, REPEAT
from npuscope.operators import Operator
from npuscope.operators.profiling import OperatorRecipe
from npuscope.recipe import Recipe
from npuscope.run import Run
from npuscope.support.errors import InputError, did_you_mean
from npuscope.support.limits import Limits
from npuscope.support.translation import tr, trp

_MULTIPLES = (1, 2, 3)
"""The third tile is the first to reuse a double buffer."""
_LARGEST_ELEMENTS = 1 << 22
"""No length makes a tensor larger than this, or than twice the launch's own."""


@dataclass(frozen=True)
class Search:
    """The lengths of one knob that were tried. `failing` is the run of the last, if that one failed."""

    knob: str
    tried: tuple[int, ...]
    refused: tuple[int, ...]
    """Lengths that the launch itself does not accept."""
    failing: Run | None


def search_shapes(
    recipe: Recipe[Run],
    knobs: tuple[str, ...] = (),
    *,
    limits: Limits | None = None,
    strict: bool = False,
    progress: Callable[[str, int], None] | None = None,
) -> Iterator[Search]:
    """Vary each of `knobs` in turn; by default, those that the tensors' shapes follow."""
    whole_numbers = [knob.name for knob in recipe.knobs() if knob.kind == "int"]
    for name in knobs:
        if name not in whole_numbers:
            known, hint = (
                ", ".join(whole_numbers) or trp("nothing listed", "none"),
                did_you_mean(name, whole_numbers),
            )
            raise InputError(
                tr(
                    "{recipe} has no whole-number knob {name}; it has {known}.{hint}",
                    recipe=recipe.name,
                    name=name,
                    known=known,
                    hint=hint,
                )
            )
    if not (knobs := knobs or recipe.size_knobs()):
        raise InputError(
            tr(
                "No knob of {recipe} sets a tensor's length. Use seeded inputs, or write a launch "
                "file's shapes with a parameter.",
                recipe=recipe.name,
            )
        )
    base = recipe.outcome(limits=limits, strict=strict)
    for knob in knobs:
        tried: list[int] = []
        refused: list[int] = []
        failing = None
        for length in _lengths(recipe, knob, base):
            if progress:
                progress(knob, length)
            try:
                run = _with_length(recipe, knob, length).outcome(limits=limits, strict=strict)
            except InputError:
                refused.append(length)
                continue
            tried.append(length)
            if not run.correctness.passed:
                failing = run
                break
        if not tried:
            raise InputError(
                tr(
                    "{recipe} refuses every length of {knob} that was tried. Vary another knob.",
                    recipe=recipe.name,
                    knob=knob,
                )
            )
        yield Search(knob, tuple(tried), tuple(refused), failing)


def _with_length(recipe: Recipe[Run], knob: str, length: int) -> Recipe[Run]:
    if isinstance(recipe, OperatorRecipe) and knob == "size":
        return replace(recipe.changed({knob: None}), shape=recipe.operator.nearest_shape((length,)))
    return recipe.changed({knob: length})


def _lengths(recipe: Recipe[Run], knob: str, base: Run) -> list[int]:
    """One step of the knob adds `per_unit` elements. `units` are the lengths of blocks, repeats and tiles."""
    trace = base.trace
    elements = max([math.prod(tensor.shape) for tensor in trace.tensors] + [1])
    own = base.knobs.get(knob) or elements
    per_unit = max(elements // own, 1)
    sizes = {tensor.dtype.size for tensor in trace.tensors}
    tile_bytes = int(trace.forms["gm_bytes"].max(initial=0))
    units = {1, *(nbytes // size for size in sizes for nbytes in (BLOCK, REPEAT, tile_bytes))}
    units |= {tile_bytes // size // per_unit for size in sizes}
    units |= {value for name, value in base.knobs.items() if "tile" in name.lower() and type(value) is int}
    operator = recipe.operator if isinstance(recipe, OperatorRecipe) and knob == "size" else None
    if operator:
        units.add(operator.nearest_shape((1,))[0])
    cores = base.knobs.get("cores", trace.blocks)
    edges = {own, *(unit * spread * times for unit in units for spread in (1, cores) for times in _MULTIPLES)}
    lengths = {_beside(edge, side, operator) for edge in edges for side in (-1, 0, 1)}
    return sorted(
        length for length in lengths if 0 < length * per_unit <= max(_LARGEST_ELEMENTS, 2 * elements)
    )


def _beside(edge: int, side: int, operator: Operator | None) -> int:
    """The first length on one side of an edge. A built-in operator may take only some lengths."""
    if operator is None:
        return edge + side
    taken = (operator.nearest_shape((max(edge + (side << step), 1),))[0] for step in range(12))
    at_edge = operator.nearest_shape((max(edge, 1),))[0]
    return next((length for length in taken if length != at_edge), at_edge)
