"""What a sweep can vary: a knob, the chip, or one of the chip's figures, and the values to try."""

import math
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from npuscope.machine.architecture import CubeSizes
from npuscope.machine.cube import FRACTAL
from npuscope.recipe import NUMBER, Knob, Recipe, parse_number
from npuscope.run import Run
from npuscope.support.errors import InputError, did_you_mean
from npuscope.support.translation import tr
from npuscope.timing.chip import FIGURES
from npuscope.timing.profile_file import builtin_chips, chip

MAX_POINTS = 100_000
CHIP = "chip"

Settings = Mapping[str, Any]

_FIGURE = "chip."
_CUBE_SIZES = tuple(f"{name}_bytes" for name in CubeSizes._fields)
_CHANGE_THE_KERNEL = ("cores", "ub_bytes", "ub_system_bytes", "l2_bytes", *_CUBE_SIZES)


def axis_names(recipe: Recipe[Run]) -> list[str]:
    unused = recipe.unused_knobs()
    knobs = (knob.name for knob in recipe.knobs() if knob.name not in unused)
    return [*knobs, CHIP, *(_FIGURE + name for name in FIGURES)]


def figure_of(axis: str) -> str | None:
    return axis.removeprefix(_FIGURE) if axis.startswith(_FIGURE) else None


def only_retimes(axis: str) -> bool:
    """Whether the axis is a figure of the chip that leaves the kernel's instructions as they are."""
    return figure_of(axis) not in (None, *_CHANGE_THE_KERNEL)


def read_axis(
    recipe: Recipe[Run], name: str, values: Iterable[Any] | str | None
) -> tuple[str, tuple[Any, ...]]:
    """An axis under its own name, with its values: as given, as typed, or suggested if there are none.

    A value that its knob refuses stays, so that the sweep shows it with the reason.
    """
    axis = _axis_named(recipe, name)
    if values is None:
        values = suggested_values(recipe, axis)
    elif isinstance(values, str):
        values = parse_values(values)
    elif not np.iterable(values):
        raise InputError(
            tr(
                "The values of {axis} must be a list, such as [1, 2, 4], not {values!r}.",
                axis=axis,
                values=values,
            )
        )
    knob, distinct = _knob(recipe, axis), dict[Any, None]()
    for count, value in enumerate(values):
        if count == MAX_POINTS:
            raise InputError(
                tr(
                    "A sweep has at most {most:,} points. Give {axis} fewer values.",
                    most=MAX_POINTS,
                    axis=axis,
                )
            )
        distinct[_typed(knob, value)] = None
    if not distinct:
        raise InputError(tr("Give {axis} at least one value.", axis=axis))
    return axis, tuple(distinct)


def parse_values(text: str) -> list[Any]:
    """`1,2,4`, `256:4096:256` by steps, or `1K:1M:x4` by a factor. K, M and G are powers of 1024."""
    values: list[Any] = []
    for part in re.findall(r"[^\s,;，]+", re.sub(r"\s*:\s*", ":", text.strip("[]() "))):
        ends = part.lower().split(":")
        if len(ends) > 1 and NUMBER.fullmatch(ends[0]):
            values += _range(part, ends)
        else:
            values.append(_number(ends[0]) if NUMBER.fullmatch(part.lower()) else part)
        if len(values) > MAX_POINTS:
            raise InputError(tr("A sweep has at most {most:,} points. Give fewer values.", most=MAX_POINTS))
    return values


def suggested_values(recipe: Recipe[Run], axis: str) -> Sequence[Any]:
    """A handful of values around the present one."""
    if axis == CHIP:
        return [name for name in builtin_chips() if chip(name).arch is recipe.chip.arch]
    if figure := figure_of(axis):
        present, bounds = getattr(recipe.chip, figure), FIGURES[figure]
        scaled = [float(f"{present * 2 ** (half / 2):.3g}") if half else present for half in range(-4, 5)]
        unit = 32 if figure == "ub_bytes" else FRACTAL if figure in _CUBE_SIZES else 1
        values = [round(value / unit) * unit for value in scaled] if bounds.whole else scaled
        return sorted({value for value in values if bounds.low <= value <= bounds.high})
    knob = _knob(recipe, axis)
    assert knob is not None
    if knob.choices or knob.kind == "bool":
        return knob.choices or (False, True)
    return _around(knob, present_value(recipe, knob))


def present_value(recipe: Recipe[Run], knob: Knob) -> Any:
    return knob.parse(recipe.settings.get(knob.name))


def with_settings(recipe: Recipe[Run], settings: Settings) -> Recipe[Run]:
    figures = {figure: value for axis, value in settings.items() if (figure := figure_of(axis))}
    knobs = {axis: value for axis, value in settings.items() if axis != CHIP and not figure_of(axis)}
    base = chip(settings.get(CHIP, recipe.chip))
    return recipe.changed(knobs, chip=base.replace(**figures) if figures else base)


def _axis_named(recipe: Recipe[Run], name: str) -> str:
    names = axis_names(recipe)
    for spelling in (name, str(name).strip().lower().replace("-", "_")):
        for candidate in (spelling, _FIGURE + spelling):
            if candidate in names:
                return candidate
    if name in recipe.unused_knobs():
        raise InputError(
            tr(
                "Nothing in {recipe} uses {name}, so varying it would change nothing.",
                recipe=recipe.name,
                name=name,
            )
        )
    knobs = ", ".join(knob.name for knob in recipe.knobs())
    raise InputError(
        tr(
            "{recipe} has nothing called {name} to vary. Its knobs are {knobs}; there are also chip, "
            "and figures such as chip.hbm_gb_s.{hint}",
            recipe=recipe.name,
            name=name,
            knobs=knobs,
            hint=did_you_mean(str(name), names),
        )
    )


def _knob(recipe: Recipe[Run], axis: str) -> Knob | None:
    return next((knob for knob in recipe.knobs() if knob.name == axis), None)


def _typed(knob: Knob | None, value: Any) -> Any:
    """A value as its knob reads it. One that is refused, or read as a list, stays as it was given."""
    given = _hashable(value)
    try:
        parsed = knob.parse(given) if knob else given
    except InputError:
        return given if isinstance(given, int | float | str | tuple) else repr(given)
    return given if isinstance(parsed, list) else parsed


def _hashable(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return tuple(map(_hashable, value))
    return value if isinstance(value, Hashable) else repr(value)


def _number(text: str) -> float:
    return parse_number(text) or 0


def _range(text: str, parts: list[str]) -> list[float]:
    by = parts[2] if len(parts) == 3 else "1"
    multiplies = by.startswith(("x", "×", "*"))
    first, last, step = _number(parts[0]), _number(parts[1]), _number(by[1:] if multiplies else by)
    rises = (step > 1 and first > 0) if multiplies else step > 0
    if len(parts) > 3 or last < first or not rises:
        raise InputError(
            tr("{text!r} is not a rising range, such as 256:4096:256 or 1K:1M:x4.", text=text[:40])
        )
    steps = math.log(last / first, step) if multiplies else (last - first) / step
    # Rounding must neither lose the last value nor show in any, as in 0:0.3:0.1.
    count = int(min(steps + 1e-9, MAX_POINTS)) + 1
    values = (first * step**n if multiplies else first + n * step for n in range(count))
    return [_number(f"{value:.15g}") for value in values]


def _around(knob: Knob, present: Any) -> Sequence[Any]:
    """Even steps through a narrow range, and otherwise halvings and doublings."""
    low = -math.inf if knob.low is None else knob.low
    high = math.inf if knob.high is None else knob.high
    if knob.kind == "float" and math.isfinite(high - low):
        return np.linspace(low, high, 9).tolist()
    if knob.kind == "int" and high - low <= 128:
        eighths = (low + (high - low) * eighth / 8 for eighth in range(1, 9))
        return sorted({int(low), *map(int, eighths), *([present] if present is not None else [])})
    if knob.kind == "int" and present is None:
        return [4**power for power in range(6, 12)]
    if knob.kind == "axes" or not present or not math.isfinite(present):
        raise InputError(tr("Say which values of {knob} to try, such as 1,2,4.", knob=knob.name))
    values = (type(present)(present * 2.0**power) for power in range(-4, 5))
    return sorted({value for value in values if value and low <= value <= high})
