"""The result of running a kernel: a record, with every analysis of it as a member."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import pandas as pd

from npuscope.analysis.atomics import atomic_table
from npuscope.analysis.calls import function_table
from npuscope.analysis.instructions import instruction_table
from npuscope.analysis.summary import share_estimated, summarise, time_range
from npuscope.analysis.tables import core_table, line_table, tile_table
from npuscope.analysis.tiles import TileMap, tile_map
from npuscope.analysis.verdict import Verdict, verdict
from npuscope.explain.advice import advice_table
from npuscope.explain.barriers import barrier_table
from npuscope.explain.chain import chain_table
from npuscope.explain.path import path_table
from npuscope.explain.roofline import Roofline, roofline
from npuscope.judging.correctness import Correctness, judge
from npuscope.judging.findings import finding_table, stopped_by
from npuscope.judging.mismatches import mismatch_table
from npuscope.judging.outputs import verified, wrong_outputs
from npuscope.judging.portability import portability_table
from npuscope.machine.trace import Finding
from npuscope.output.saved import write_run
from npuscope.record import Record
from npuscope.support.files.atomic import replacing


@dataclass(frozen=True, eq=False, repr=False)
class Run(Record):
    """One launch of a kernel on a chip. Times are predictions; tables are computed on first use.

    docs/metrics.md defines every figure and column.
    """

    @property
    def stopped_by(self) -> Finding | None:
        """The machine's fault, or else the deadlock that the scheduler met."""
        return stopped_by(self)

    @property
    def printed(self) -> str:
        """What the kernel wrote with printf and DumpTensor."""
        return self.trace.printed

    @property
    def verified(self) -> bool | None:
        """Whether every output matches the reference, and no input has changed.

        None without a reference, or if it leaves out some outputs and the others match.
        """
        return verified(self)

    @property
    def wrong_outputs(self) -> tuple[str, ...]:
        """The names of those that differ from the reference."""
        return wrong_outputs(self)

    @property
    def correctness(self) -> Correctness:
        """Whether the run passes, by its findings and its outputs, and if not why."""
        return judge(self)

    @property
    def verdict(self) -> Verdict:
        """What bounds the time. As a string, it is one sentence."""
        return verdict(self)

    @property
    def time_range_us(self) -> tuple[float, float]:
        """The lowest and the highest time that the device is likely to take."""
        return time_range(self)

    @property
    def estimated_share(self) -> float:
        """The share of the critical path, from 0 to 1, that rests on the chip's estimated figures."""
        return share_estimated(self)

    @property
    def tile_map(self) -> TileMap:
        """The tile that each instruction belongs to."""
        return tile_map(self)

    @property
    def instructions(self) -> pd.DataFrame:
        """One row for each instruction, by core and in program order."""
        return instruction_table(self)

    @property
    def tiles(self) -> pd.DataFrame:
        """One row for each tile of each core."""
        return tile_table(self)

    @property
    def cores(self) -> pd.DataFrame:
        """One row for each core (block) of the launch."""
        return core_table(self)

    @property
    def lines(self) -> pd.DataFrame:
        """One row for each source line that issued an instruction, summed over cores."""
        return line_table(self)

    @property
    def functions(self) -> pd.DataFrame:
        """One row for each call of a function, depth first, with its callees' time and summed over cores."""
        return function_table(self)

    @property
    def atomics(self) -> pd.DataFrame:
        """One row for each atomic copy: how long it waited, for which core, and on which bytes."""
        return atomic_table(self)

    @property
    def findings(self) -> pd.DataFrame:
        """One row for each cause of trouble, errors first."""
        return finding_table(self)

    @property
    def portability(self) -> pd.DataFrame:
        """One row for each feature that a Python kernel uses and pyasc lacks, at its first use."""
        return portability_table(self)

    @property
    def mismatches(self) -> pd.DataFrame:
        """The elements that differ from the reference, by the core, tile and tail that stored them."""
        return mismatch_table(self)

    @property
    def critical_path(self) -> pd.DataFrame:
        """The chain that decides the time, summed by line, pipe and cause. It adds up to `time_us`."""
        return path_table(self)

    @property
    def roofline(self) -> Roofline:
        """The run under the chip's roofs. As a string, it says how near it comes."""
        return roofline(self)

    @property
    def barriers(self) -> pd.DataFrame:
        """One row for each line with a barrier: what it costs, and whether the checker needs it."""
        return barrier_table(self)

    @property
    def advice(self) -> pd.DataFrame:
        """What would shorten the run, largest simulated gain first. Trying knobs runs it again."""
        return advice_table(self)

    def explain(self, output: str, index: int | Sequence[int]) -> pd.DataFrame:
        """The instructions, with lines and values, that produced an element. `index` is flat, or by axis."""
        return chain_table(self, output, index)

    def summary(self) -> dict[str, Any]:
        """The run's main figures, as plain JSON data."""
        return summarise(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the run to one file, which `open_run` and the app read back. `.npuscope` is a good ending."""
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
        """Write the run for another tool, cut to some `cores` and a `window` in µs. See docs/sharing.md."""
        from npuscope.output.export import export  # It loads pyarrow.

        export(self, path, format, table=table, cores=cores, window=window)

    def _repr_html_(self) -> str:
        from npuscope.output.report.notebook import notebook_html  # It loads jinja2 and plotly.

        return notebook_html(self)

    def __repr__(self) -> str:
        return f"<Run of {self.name} on {self.chip.name}: {self.verdict}>"
