"""Advice: what the rules find and what the knobs gain, ranked by simulated time."""

from collections.abc import Callable
from contextvars import copy_context
from dataclasses import asdict, fields, replace

import pandas as pd

from npuscope.analysis.summary import time_range
from npuscope.analysis.wording import format_bytes, format_time
from npuscope.explain.knobs import Trial, best_trials
from npuscope.explain.path import source_text
from npuscope.explain.rules import cube, memory, overlap, prefetch, vector
from npuscope.explain.rules.case import Advice, Case
from npuscope.explain.sentences import Evidence, Fix
from npuscope.explain.what_if import time_moved
from npuscope.machine.architecture import EVERY_PIPE
from npuscope.machine.isa import Op
from npuscope.record import Record, remembered
from npuscope.support.limits import Limits

_RULES = (*memory.RULES, *vector.RULES, *overlap.RULES)
_MUCH_LESS = 0.75
_NO_EDIT = ("small-copies", "idle-cores", "uneven-cores")
"""Rules whose fix is another tiling, which no edit of a trace stands for."""


@remembered
def advice_table(
    run: Record, limits: Limits | None = None, trying: Callable[[str], object] | None = None
) -> pd.DataFrame:
    """Largest gain first, and last what cannot be simulated. `trying` is told of each rerun."""
    # In a context of its own, messages that are looked up on the way do not tie the table to one language.
    return as_table(run, copy_context().run(_advice, run, limits, trying) if run.finished else [])


def as_table(run: Record, found: list[Advice]) -> pd.DataFrame:
    table = pd.DataFrame(map(asdict, found), columns=[each.name for each in fields(Advice)], dtype=object)
    table = table.astype({"line": "int64", "time_us": "float64"})
    table.insert(6, "gain_us", run.time_us - table["time_us"])
    table.insert(7, "within_doubt", table["time_us"] > time_range(run)[0])
    table["source"] = [source_text(run.trace, each.file, each.line) for each in found]
    return table.sort_values("time_us", kind="stable", ignore_index=True)


def _advice(run: Record, limits: Limits | None, trying: Callable[[str], object] | None) -> list[Advice]:
    case = Case(run)
    seen = [advice for rule in _RULES + cube.RULES * run.trace.mix.cubes for advice in rule(case)]
    tried = set[str]()
    by_knob = []
    for trial in best_trials(run, limits, trying, lambda each: tried.add(_from_trial(case, each, seen).rule)):
        advice = _from_trial(case, trial, seen)
        if case.gains(advice.rule, advice.time_us):
            by_knob.append(advice)
    if "single-buffer" in tried and not run.trace.mix.vectors:
        tried.update(cube.SINGLE_BUFFERS)
    # Where a knob has tried a fix, its run has the last word.
    untried = [advice for advice in seen if advice.rule not in tried]
    found = by_knob + [
        each for each in untried if case.gains(each.rule, each.time_us) or each.rule in _NO_EDIT
    ]
    # A change of structure is worth its trouble only if it beats merely adding buffers.
    to_beat = min((each.time_us for each in found if each.rule == "single-buffer"), default=run.time_us)
    return [*found, *prefetch.loads_ahead(case, to_beat)]


def _from_trial(case: Case, trial: Trial, seen: list[Advice]) -> Advice:
    """A rule that has already found the same thing keeps its own line and words."""
    flagged = {advice.rule: advice for advice in seen}
    advice = _effect(case, trial, "uneven-cores" in flagged)
    if advice.rule == "setting" and "taking-turns" in flagged and _idles_less(case, Case(trial.run)):
        advice = flagged["taking-turns"]
    advice = flagged.get(advice.rule, advice)
    return replace(advice, time_us=trial.run.time_us, knob=trial.knob.name, value=trial.value)


def _effect(before: Case, trial: Trial, is_uneven: bool) -> Advice:
    """A knob is known by what it does to the trace, never by its name."""
    after, issued = Case(trial.run), before.issues > 0
    cores, saving = before.trace.blocks, _largest_saving(before.run, trial.run)
    setting = Advice(
        "setting", *before.main_line(issued), saving, Fix.SET(knob=trial.knob.name, value=trial.value)
    )
    if before.trace.sources != after.trace.sources:
        return setting
    if _most_slots(after) > _most_slots(before):
        return replace(setting, rule="single-buffer", fix=Fix.MORE_BUFFERS())
    if after.trace.blocks > cores:
        words = Evidence.IDLE_CUBES if before.trace.mix.cubes else Evidence.IDLE_CORES
        evidence = words(used=cores, cores=before.trace.mix.at_once(before.chip.cores))
        return replace(setting, rule="idle-cores", evidence=evidence, fix=Fix.MORE_CORES())
    if after.trace.blocks < cores and is_uneven:
        return replace(setting, rule="uneven-cores")
    if after.trace.blocks < cores:
        evidence = Evidence.TOO_MANY_CORES(cores=before.trace.cores, time=format_time(before.run.time_us))
        return replace(setting, rule="too-many-cores", evidence=evidence, fix=Fix.FEWER_CORES())
    if (results := _mean_result(before)) != (new_results := _mean_result(after)) and results and new_results:
        line = before.main_line(issued & (before.forms["op"] == Op.MMAD))
        evidence = f"{Evidence.MEAN_RESULT(count=f'{results:,.0f}')} {saving}"
        if new_results > results:
            return Advice("small-tiles", *line, evidence, Fix.LARGER_TILES())
        return Advice("large-tiles", *line, evidence, Fix.SMALLER_TILES())
    size, new_size = _mean_copy(before), _mean_copy(after)
    if size == new_size or not (issued & before.copies).any():
        return setting
    line = before.main_line(issued & before.copies)
    evidence = f"{Evidence.MEAN_COPY(size=format_bytes(size))} {saving}"
    if new_size > size:
        return Advice("small-copies", *line, evidence, Fix.LARGER_TILES())
    return Advice("large-tiles", *line, evidence, Fix.SMALLER_TILES())


def _largest_saving(before: Record, after: Record) -> str:
    most = time_moved(before, after, "pipe").nsmallest(1, "change_us").iloc[0]
    times = {side: format_time(most[f"{side}_us"]) for side in ("before", "after")}
    pipe = {pipe.key: pipe.title for pipe in EVERY_PIPE}.get(most["pipe"])
    return Evidence.PIPE_SAVING(pipe=pipe, **times) if pipe else Evidence.LAUNCH_SAVING(**times)


def _mean_copy(case: Case) -> float:
    return float(case.issues @ (case.forms["gm_bytes"] * case.copies) / max(case.issues @ case.copies, 1))


def _idles_less(before: Case, after: Case) -> bool:
    return sum(cube.idle_times(after)) < _MUCH_LESS * sum(cube.idle_times(before))


def _mean_result(case: Case) -> float:
    mmads = case.issues * (case.forms["op"] == Op.MMAD)
    return float(mmads @ (case.forms["m"] * case.forms["n"]) / max(mmads.sum(), 1))


def _most_slots(case: Case) -> int:
    return int(case.trace.buffers["slots"].max(initial=0))
