"""The result of running a kernel: its outputs, its predicted time, and tables of where that time goes."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from npuscope.analysis import atomics, instructions, summary, tables, tiles, verdict
from npuscope.judging import correctness, findings, verify
from npuscope.judging.correctness import Correctness
from npuscope.judging.criteria import Criteria
from npuscope.machine.trace import Finding, Trace
from npuscope.support.caches import cached_property
from npuscope.support.errors import InputError
from npuscope.timing.chip import Chip
from npuscope.timing.chip import chip as find_chip
from npuscope.timing.estimates import estimated_share
from npuscope.timing.schedule import schedule
from npuscope.timing.timeline import Timeline

if TYPE_CHECKING:
    from os import PathLike

    import pandas as pd

    from npuscope.explain.roofline import Roofline
    from npuscope.operators import Operator
    from npuscope.recipe import Recipe

Arrays = Mapping[str, NDArray[Any]]
Reference = Callable[[Arrays], Arrays]
"""From a run's inputs to the outputs that it should give."""

TRACING = 2
"""Raise it in a release that traces the same source differently: older baselines then hold no time."""


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """One launch of a kernel on a chip. Times are predictions; tables are computed on first use.

    docs/metrics.md defines every figure and column.
    """

    name: str
    chip: Chip
    trace: Trace
    l2: str = "cold"
    inputs: Arrays = field(default_factory=dict)
    """The tensors as they were before the launch, but for outputs that the kernel never reads."""
    outputs: Arrays = field(default_factory=dict)
    tiling: Mapping[str, Any] = field(default_factory=dict)
    """What the host computed for the kernel, under upstream's field names."""
    knobs: Mapping[str, Any] = field(default_factory=dict)
    operator: Operator | None = None
    reference: Reference | None = None
    tolerance: verify.Tolerance | None = None
    """How far an output without a tolerance of its own may be from the reference."""
    criteria: Criteria = field(default_factory=Criteria)
    overwritten: Mapping[str, Finding] = field(default_factory=dict)
    """The inputs that the kernel has changed."""
    fault: Finding | None = None
    """What stopped the machine, if the trace is cut short."""
    origin: Recipe | None = None
    """What made the run, on the chip that it first had. Use `recipe`."""
    tracing: int = TRACING

    @property
    def recipe(self) -> Recipe | None:
        """What makes this run again, with other knobs if wished. A bare `Kernel.launch` has none."""
        from npuscope.operators.profiling import OperatorRecipe

        origin = self.origin
        if origin is None and self.operator is not None:
            # One array given for two inputs stays one, since the two then share lines of L2.
            arrays, first = (self.inputs[name] for name in self.operator.inputs), dict[int, Any]()
            data = tuple(first.setdefault(array.ctypes.data, array) for array in arrays)
            origin = OperatorRecipe(operator_name=self.name, data=data, chip=self.chip, settings=self.knobs)
        if origin is None:
            return None
        # A kernel that uses every core is taken to do so on any other chip too.
        follows = origin.settings.get("cores") == self.chip.cores
        return origin.changed({"cores": None} if follows else None, chip=self.chip, l2=self.l2)

    @property
    def finished(self) -> bool:
        """Whether every core ran to its end."""
        return self.fault is None and not len(self.timeline.stuck)

    @property
    def stopped_by(self) -> Finding | None:
        """The machine's fault, or else the deadlock that the scheduler met."""
        return self.fault or findings.deadlock(self.trace, self.timeline)

    @property
    def printed(self) -> str:
        """What the kernel wrote with printf and DumpTensor."""
        return self.trace.printed

    @cached_property
    def timeline(self) -> Timeline:
        return schedule(self.trace, self.chip, self.l2)

    @property
    def time_us(self) -> float:
        """Predicted task duration, launch included."""
        return float(self.timeline.time_us)

    @cached_property
    def expected(self) -> Arrays:
        """The outputs that the reference gives; none without one."""
        return {} if self.reference is None else self.reference(self.inputs)

    @cached_property
    def verified(self) -> bool | None:
        """Whether every output matches the reference, and no input has changed.

        None without a reference, or if it leaves out some outputs and the others match.
        """
        return correctness.verified(self)

    @cached_property
    def wrong_outputs(self) -> tuple[str, ...]:
        """The names of those that differ from the reference."""
        return correctness.wrong_outputs(self)

    @cached_property
    def correctness(self) -> Correctness:
        """Whether the run passes, by its findings and its outputs, and if not why."""
        return correctness.judge(self)

    @cached_property
    def verdict(self) -> verdict.Verdict:
        """What bounds the time. As a string, it is one sentence."""
        return verdict.verdict(self.trace, self.timeline, self.chip)

    @cached_property
    def estimated_share(self) -> float:
        """The share of the critical path, from 0 to 1, that rests on the chip's estimated figures."""
        return estimated_share(self.trace, self.timeline, self.chip)

    @cached_property
    def tile_map(self) -> tiles.TileMap:
        """The tile that each instruction belongs to."""
        return tiles.infer_tiles(self.trace)

    @cached_property
    def instructions(self) -> pd.DataFrame:
        """One row for each instruction, by core and in program order."""
        return instructions.instruction_table(self.trace, self.timeline, self.tile_map)

    @cached_property
    def tiles(self) -> pd.DataFrame:
        """One row for each tile of each core."""
        return tables.tile_table(self.trace, self.timeline, self.chip, self.tile_map)

    @cached_property
    def cores(self) -> pd.DataFrame:
        """One row for each core (block) of the launch."""
        return tables.core_table(self.trace, self.timeline, self.chip, self.tile_map)

    @cached_property
    def lines(self) -> pd.DataFrame:
        """One row for each source line that issued an instruction, summed over cores."""
        return tables.line_table(self.trace, self.timeline, self.chip)

    @cached_property
    def atomics(self) -> pd.DataFrame:
        """One row for each atomic copy: how long it waited, for which core, and on which bytes."""
        return atomics.atomic_table(self.trace, self.timeline)

    @cached_property
    def findings(self) -> pd.DataFrame:
        """One row for each cause of trouble, errors first."""
        fault = self.stopped_by
        found = findings.all_findings(self.trace, fault, self.outputs, stopped=self.fault is not None)
        found += correctness.overwrites(self)
        return findings.finding_table(self.trace, found, fault, self.criteria.waivers)

    @cached_property
    def mismatches(self) -> pd.DataFrame:
        """The elements that differ from the reference, by the core, tile and tail that stored them."""
        from npuscope.judging.mismatches import mismatch_table

        return mismatch_table(self)

    @cached_property
    def critical_path(self) -> pd.DataFrame:
        """The chain that decides the time, summed by line, pipe and cause. It adds up to `time_us`."""
        from npuscope.explain.path import path_table

        return path_table(self.trace, self.timeline, self.chip)

    @cached_property
    def roofline(self) -> Roofline:
        """The run under the chip's roofs. As a string, it says how near it comes."""
        from npuscope.explain.roofline import roofline

        return roofline(self.trace, self.timeline, self.chip, self.l2)

    @cached_property
    def barriers(self) -> pd.DataFrame:
        """One row for each line with a barrier: what it costs, and whether the checker needs it."""
        from npuscope.explain.barriers import barrier_table

        return barrier_table(self)

    @cached_property
    def advice(self) -> pd.DataFrame:
        """What would shorten the run, largest simulated gain first. Trying knobs runs it again."""
        from npuscope.explain.advice import advice_table

        return advice_table(self)

    def explain(self, output: str, index: int | Sequence[int]) -> pd.DataFrame:
        """The instructions, with lines and values, that produced an element. `index` is flat, or by axis."""
        from npuscope.values.chain import chain_table

        return chain_table(self, output, index)

    def summary(self) -> dict[str, Any]:
        """The run's main figures, as plain JSON data."""
        return {"name": self.name, "chip": self.chip.name, **copy.deepcopy(self._summary)}

    @cached_property
    def _summary(self) -> dict[str, Any]:
        return summary.summarise(self.trace, self.timeline)

    def retime(self, chip: Chip | str | PathLike[str]) -> Run:
        """The same instructions, scheduled on a chip that differs only in speed. Nothing runs again."""
        other = find_chip(chip)
        for figure, label in [("arch", "architecture"), ("cores", "core count"), ("ub_bytes", "UB size")]:
            mine, theirs = (getattr(each, figure) for each in (self.chip, other))
            if mine != theirs:
                raise InputError(
                    f"This run cannot be retimed for {other.name}: its {label} is "
                    f"{getattr(theirs, 'name', theirs)}, not {getattr(mine, 'name', mine)}, which changes "
                    "what the kernel does. Run the kernel on that chip instead."
                )
        return replace(self, chip=other)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the run to one file, which `open_run` and the app read back. `.npuscope` is a good ending."""
        from npuscope.output.saved import write_run
        from npuscope.support.files.atomic import replacing

        with replacing(path) as file:
            write_run(self, file)

    def export(
        self,
        path: str | PathLike[str],
        format: str | None = None,
        *,
        table: str | None = None,
        cores: int | Iterable[int] | str | None = None,
        window: tuple[float | None, float | None] | None = None,
    ) -> None:
        """Write the run for another tool, cut to some `cores` and a `window` in µs. See docs/export.md."""
        from npuscope.output.export import export

        export(self, path, format, table=table, cores=cores, window=window)

    def _repr_html_(self) -> str:
        from npuscope.output.report.notebook import notebook_html

        return notebook_html(self)

    def __repr__(self) -> str:
        return f"<Run of {self.name} on {self.chip.name}: {self.verdict}>"
