"""What a saved run keeps of what made it.

A built-in operator is npuscope's own code, so its name is enough to run it again. Any other kernel would have
to be compiled from the file, which never happens. In its place the file keeps any advice that it has given.
"""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import pandas as pd

from npuscope.dtypes import DType
from npuscope.explain.advice import as_table
from npuscope.explain.rules.case import Advice
from npuscope.operators import OPERATORS, Operator
from npuscope.operators.profiling import OperatorRecipe
from npuscope.output.saved.fields import Fields, packed, require
from npuscope.run import Arrays, Run
from npuscope.support.errors import InputError
from npuscope.timing.chip import Chip

_ADVICE = tuple(each.name for each in fields(Advice))


def pack_operator(run: Run) -> dict[str, Any] | None:
    if run.operator is None:
        return None
    origin = run.origin
    seed = int(origin.seed) if isinstance(origin, OperatorRecipe) and origin.data is None else None
    return {"name": run.operator.name, "seed": seed}


def read_operator(
    stored: Fields, chip: Chip, inputs: Arrays, outputs: Arrays, knobs: Mapping[str, Any]
) -> tuple[Operator | None, OperatorRecipe | None]:
    """Neither, if today's operator would not take the run's inputs and knobs, or give such outputs."""
    if not stored.has("operator"):
        return None, None
    entry = stored.part("operator")
    operator = OPERATORS.get(entry.text("name"))
    if operator is None or operator.name != stored.text("name") or not inputs.keys() >= set(operator.inputs):
        return None, None
    first = inputs[operator.inputs[0]]
    try:
        job = operator.job(first.shape, DType.parse(first.dtype), chip, knobs)
        planned = {name: (shape, dtype.numpy) for name, (shape, dtype) in operator.plan(job).outputs.items()}
    except InputError:
        return None, None
    if planned != {name: (array.shape, array.dtype) for name, array in outputs.items()}:
        return None, None
    if any(type(value) is not type(job.knobs.get(name)) for name, value in knobs.items()):
        return None, None
    if not entry.has("seed"):
        return operator, None
    seeded: dict[str, Any] = {"shape": job.shape, "dtype": job.dtype, "seed": entry.typed("seed", int)}
    return operator, OperatorRecipe(operator_name=operator.name, chip=chip, settings=knobs, **seeded)


def pack_advice(run: Run) -> list[dict[str, Any]] | None:
    """Only advice that is already worked out, since that takes many runs of the kernel."""
    if run.operator is not None or "advice" not in vars(run):
        return None
    return [{name: packed(row[name]) for name in _ADVICE} for row in run.advice.to_dict("records")]


def read_advice(entries: list[Fields], run: Run) -> pd.DataFrame:
    found = [_advice(entry) for entry in entries]
    knobs = [each.knob for each in found if each.knob]
    require(len(set(knobs)) == len(knobs) and len(found) <= 1000, "its advice repeats itself")
    return as_table(run, found)


def _advice(stored: Fields) -> Advice:
    time_us = stored.value("time_us")
    require(isinstance(time_us, float) and not time_us <= 0, "its advice has an impossible time")
    return Advice(
        **{name: stored.text(name) for name in ("rule", "file", "evidence", "fix")},
        line=stored.whole("line"),
        time_us=time_us,
        knob=stored.text("knob") if stored.has("knob") else None,
        value=stored.value("value"),
    )
