"""What the report and the notebook's display both say of a run, and how they are rendered."""

from functools import cache
from pathlib import Path, PurePath
from typing import Any

import jinja2
from markupsafe import Markup

from npuscope.analysis import wording
from npuscope.analysis.cores import cores_in_use
from npuscope.analysis.verdict import verdict
from npuscope.analysis.wording import counted, format_time
from npuscope.judging.findings import stopped_by
from npuscope.judging.verify import kind_of
from npuscope.output.figures import RUN_FIGURES, labels_for
from npuscope.record import Record
from npuscope.support.errors import Error

FOLDER = Path(__file__).parent

_LONGEST_TEXT = 1000
_COUNTS: tuple[str, ...] = (
    "Instructions",
    "DMA in",
    "DMA out",
    "Bandwidth",
    "Cube use",
    "Fractals",
    "L1 reserved",
)
_COUNTS += ("Repeats", "Mask use", "UB reserved")
_SPARED_IF_MIXED = ("L1 reserved", "Repeats", "UB reserved")
"""To keep the figures of both kinds of core in one row."""


def render(template: str, **values: Any) -> str:
    """Every value is escaped, and cut to a length, unless it is Markup."""
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        autoescape=True,
        finalize=_shortened,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {name: getattr(wording, f"format_{name}") for name in ("time", "count", "percent")}
    environment.filters |= {"counted": counted, "basename": lambda file: PurePath(file).name}
    return environment


def _shortened(value: Any) -> Any:
    if isinstance(value, Markup) or len(text := str(value)) <= _LONGEST_TEXT:
        return value
    return f"{text[:_LONGEST_TEXT]}…"


def headline(run: Record) -> str:
    if fault := stopped_by(run):
        return f"The kernel stopped at line {fault.line} of {PurePath(fault.file).name}"
    return str(verdict(run))


def subject(run: Record) -> str:
    """Such as `add on the Ascend 910B1 · 4096 float16 · cold L2`."""
    tensors = (run.stated_inputs or run.outputs).values()
    kinds = list(dict.fromkeys(map(kind_of, tensors)))
    return " · ".join([f"{run.name} on the {run.chip.title}", *kinds[:3], f"{run.l2} L2"])


def figures(run: Record) -> dict[str, str]:
    mix = run.trace.mix
    labels = [label for label in labels_for(mix, _COUNTS) if mix.size == 1 or label not in _SPARED_IF_MIXED]
    of_each_kind = f"{run.trace.blocks:,} Cube, {run.trace.blocks * mix.vectors:,} vector"
    return {
        "Predicted time" if run.finished else "Predicted time so far": format_time(run.time_us),
        "Cores": cores_in_use(run) if mix.size == 1 else of_each_kind,
        **{label: RUN_FIGURES[label](run) for label in labels},
        "Output": _outcome(run),
    }


def _outcome(run: Record) -> str:
    try:
        return RUN_FIGURES["Output"](run)
    except Error:
        return "Reference failed"
