"""A saved run: opened as a `Run`, or in the place of a kernel for the commands that take either."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import IO

from npuscope.dtypes import DType
from npuscope.explain.advice import advice_table
from npuscope.launch.kernel import finished_or_raise
from npuscope.operators import OPERATORS
from npuscope.operators.profiling import OperatorRecipe
from npuscope.output.saved.fields import Fields
from npuscope.output.saved.files import opened_file, opened_manifest
from npuscope.output.saved.runs import read_record
from npuscope.recipe import Launching, Recipe
from npuscope.record import Record, timeline_of
from npuscope.run import Run
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits, read_limits


def open_run(path: str | PathLike[str], *, limits: Limits | None = None) -> Run:
    """The run that `Run.save` wrote. It is only data: nothing in it is executed, and no other file is read.

    A run larger than `limits` allow is refused before it is unpacked.
    """
    with opened_file(path) as file:
        return read_run(file, Path(path).name, read_limits(limits))


def read_run(file: IO[bytes], name: str, limits: Limits) -> Run:
    """`name` is what messages call the file."""
    with opened_manifest(file, name, limits) as (stored, archive):
        record = read_record(stored, archive, limits)
        origin = _origin(stored.part("operator"), record) if stored.has("operator") else None
    values = {name: value for name, value in vars(record).items() if name not in ("origin", "memo")}
    run = Run(**values, origin=origin)
    run.memo.update(record.memo)
    return run


def _origin(entry: Fields, run: Record) -> OperatorRecipe | None:
    """None, if today's operator would not take the run's inputs and knobs, or give such outputs."""
    operator = OPERATORS.get(entry.get("name", str))
    if operator is None or operator.name != run.name or not run.inputs.keys() >= set(operator.inputs):
        return None
    first = run.inputs[operator.inputs[0]]
    try:
        job = operator.job(first.shape, DType.parse(first.dtype), run.chip, run.knobs)
        planned = {name: (shape, dtype.numpy) for name, (shape, dtype) in operator.plan(job).outputs.items()}
    except InputError:
        return None
    if planned != {name: (array.shape, array.dtype) for name, array in run.outputs.items()}:
        return None
    if any(type(value) is not type(job.knobs.get(name)) for name, value in run.knobs.items()):
        return None
    given = entry.get("given", list[str]) if entry.has("given") else []
    prepared = {name: run.inputs[name] for name in operator.prepares if name in given and name in run.inputs}
    recipe = OperatorRecipe(operator_name=operator.name, chip=run.chip, settings=run.knobs, prepared=prepared)
    if not entry.has("seed"):
        return replace(recipe, data=run.inputs).as_origin(run.inputs)
    return replace(recipe, shape=job.shape, dtype=job.dtype, seed=entry.get("seed", int))


@dataclass(frozen=True, eq=False, kw_only=True)
class SavedRecipe(Recipe[Run]):
    """Nothing runs, so it has no knobs. Another chip or L2 state reschedules it."""

    saved: Run

    @property
    def name(self) -> str:
        return self.saved.name

    def _run(self, how: Launching) -> Run:
        run = self.saved
        if self.conditions != (run.chip, run.l2, run.startup):
            run = replace(run.retime(self.chip), l2=self.l2, startup=self.startup)
        if how["strict"] and not run.trace.strict:
            run = _strictly(run)
        return finished_or_raise(run)


def open_saved(path: str, limits: Limits | None = None) -> SavedRecipe:
    saved = open_run(path, limits=limits)
    return SavedRecipe(saved=saved, chip=saved.chip, l2=saved.l2, startup=saved.startup)


def _strictly(run: Run) -> Run:
    findings = tuple(
        replace(each, severity="error") if each.severity == "warning" else each for each in run.trace.findings
    )
    strict = replace(run, trace=replace(run.trace, strict=True, findings=findings))
    timeline_of.preset(strict, run.timeline)
    if advice_table.is_known(run):
        advice_table.preset(strict, run.advice)
    return strict
