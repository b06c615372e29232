"""Runs a few points of a sweep, wherever an executor puts it, and keeps only their summaries."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from npuscope.judging.outputs import changed_outputs
from npuscope.recipe import Recipe
from npuscope.run import Run
from npuscope.search.axes import Settings, with_settings
from npuscope.support.errors import Error, KernelFault
from npuscope.support.limits import Limits
from npuscope.support.translation import tr


class Output(NamedTuple):
    """What is kept of an output: the checksum of what the reference gives for it, or else of its bytes."""

    kind: tuple[tuple[int, ...], str]
    checksum: int
    has_reference: bool


@dataclass(frozen=True)
class Point:
    settings: Settings
    summary: dict[str, Any] = field(default_factory=dict)
    """Empty if the kernel did not run to its end."""
    verified: bool | None = None
    error: str = ""
    """Why the point does not count: a refusal, a fault, an error among the findings, or a wrong output."""
    at_fault: bool = False
    """Whether the error is the kernel's, and not a refusal to run it."""
    fits: bool = False
    """Whether the setting was accepted, and its buffers fit the usable UB."""
    outputs: Mapping[str, Output] = field(default_factory=dict)
    operands: Mapping[str, str] = field(default_factory=dict)
    same_output: bool = False
    """Whether it has no error, and computes what the original does."""

    @property
    def time_us(self) -> float:
        return float(self.summary.get("time_us", np.nan))


def measure(
    recipe: Recipe[Run], batch: Sequence[Settings], original: Point | None, limits: Limits, strict: bool
) -> list[Point]:
    """The settings of a batch differ only in the chip's speed, so the kernel runs once.

    `original` is the point whose outputs they should give. Without one, they are the original.
    """

    def run_with(settings: Settings) -> Run:
        return with_settings(recipe, settings).run(limits=limits, strict=strict)

    def judged(run: Run, settings: Settings) -> Point:
        point = _point_of(run, settings)
        if point.error or original is None:
            return replace(point, same_output=not point.error)
        if not original.summary:
            # With no original output to compare, only a reference can vouch for this one.
            return replace(point, same_output=run.verified is True)
        if point.outputs == original.outputs:
            return replace(point, same_output=True)
        if _is_another_job(point, original):
            return point
        # A checksum cannot tell how far an output has moved, so the original runs again.
        changes = list(changed_outputs(run_with(original.settings), run).values())
        error = (
            tr("Its output is not the original's: {change}", change=changes[0])
            if changes and not original.error
            else ""
        )
        return replace(point, same_output=not changes, error=error, at_fault=bool(error))

    points: list[Point] = []
    run = None
    for settings in batch:
        try:
            if run is None:
                executed = run_with(settings)
                point = first = judged(executed, settings)
                run = executed
            else:
                summary = run.retime(with_settings(recipe, settings).chip).summary()
                point = replace(first, settings=settings, summary=summary)
        except KernelFault as fault:
            point = Point(settings, error=str(fault), at_fault=True, fits=_fits(fault.run))
        except Error as error:
            point = Point(settings, error=str(error))
        points.append(point)
    return points


def _fits(run: Run) -> bool:
    return all(finding.kind != "ub-overflow" for finding in run.trace.findings)


def _point_of(run: Run, settings: Settings) -> Point:
    outputs = {
        name: Output(
            (array.shape, array.dtype.name),
            zlib.crc32(np.ravel(run.expected.get(name, array)).view(np.uint8).data),
            name in run.expected,
        )
        for name, array in run.outputs.items()
        if name not in run.criteria.scratch
    }
    error = next(iter(run.correctness.problems), "")
    return Point(
        settings, run.summary(), run.verified, error, bool(error), _fits(run), outputs, run.criteria.operands
    )


def _is_another_job(point: Point, original: Point) -> bool:
    """Whether the launch asks for other outputs: by its operands, its reference, or their shapes."""
    pairs = ((now, original.outputs[name]) for name, now in point.outputs.items() if name in original.outputs)
    return point.operands != original.operands or any(
        now.kind != before.kind or (now.has_reference and now != before) for now, before in pairs
    )
