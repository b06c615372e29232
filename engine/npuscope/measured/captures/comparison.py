"""An operator of a capture beside a run, pipe by pipe."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike

import pandas as pd

from npuscope.analysis.cores import core_groups
from npuscope.analysis.wording import counted, format_bytes, format_percent, format_time, shortened
from npuscope.machine.architecture import CUBE_CORE, VECTOR_CORE, Pipe
from npuscope.measured.calibration.accuracy import LEAST_PIPE_US
from npuscope.measured.calibration.measurements import PIPE_TIMES, TIMES, TITLES
from npuscope.measured.calibration.rebuild import rebuild
from npuscope.measured.captures.clock import Clock
from npuscope.measured.captures.matching import match
from npuscope.measured.captures.ranking import CUBE_TIMES, RATIOS, label, lacks_times
from npuscope.output.profiler import COUNTED_CUBE_PIPES, COUNTED_PIPES, time_name
from npuscope.run import Run
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits
from npuscope.support.translation import marked, tr
from npuscope.timing.chip import Chip

_BYTES_DIFFER = 0.1
_LISTED = marked("Row {row}, {operator}, is listed at {time}; {run} is predicted at {predicted}, {gap}")
_MEASURED = marked("Row {row}, {operator}, took {time}; {run} is predicted at {predicted}, {gap}")


def beside_stand_in(operator: pd.Series, chip: Chip, source: str, limits: Limits | None) -> pd.DataFrame:
    return times_table(operator, rebuild(match(operator, chip, source), limits=limits))


def beside_run(operator: pd.Series, run: Run, chip: Chip | str | PathLike[str] | None) -> pd.DataFrame:
    if not isinstance(run, Run):
        raise InputError(tr("run must be an npuscope.Run, not {name}.", name=type(run).__name__))
    return times_table(operator, run if chip is None else run.retime(chip))


_VECTOR_PIPES = {time_name(VECTOR_CORE, pipe): pipe for pipe in COUNTED_PIPES}
_CUBE_PIPES = {time_name(CUBE_CORE, pipe): pipe for pipe in COUNTED_CUBE_PIPES}


def times_table(operator: pd.Series, run: Run | None) -> pd.DataFrame:
    """By `time`: the capture's, the run's, and the run's error, where the capture's is more than noise.

    It has the times of each kind of core that either of the two uses.
    """
    predicted = {} if run is None else _predicted_times(run)
    has_cubes = operator["uses_cube"] or "cube_core_us" in predicted
    has_vectors = not operator["uses_cube"] or operator["core_us"] > 0 or "core_us" in predicted
    names = ["task_us", *CUBE_TIMES * bool(has_cubes), *TIMES[1:] * bool(has_vectors)]
    table = pd.DataFrame(
        {"captured_us": operator[names].astype(float), "predicted_us": predicted}, names, dtype=float
    )
    least = [LEAST_PIPE_US if pipe_of(name) is not None else 1e-9 for name in names]
    table["error"] = table["predicted_us"] / table["captured_us"].where(table["captured_us"] >= least) - 1
    return table.set_axis(pd.Index([name.removesuffix("_us") for name in names], name="time"))


def _predicted_times(run: Run) -> dict[str, float]:
    timeline, times = run.timeline, {"task_us": run.time_us}
    for group in core_groups(run):
        core, pipes = ("cube_core_us", _CUBE_PIPES) if group.is_cube else ("core_us", _VECTOR_PIPES)
        times[core] = timeline.on_core[group.cores].mean()
        times |= {name: timeline.busy[group.cores, pipe].mean() for name, pipe in pipes.items()}
    return times


def pipe_of(time: str) -> Pipe | None:
    """The pipe whose busy time that is, if any."""
    return (_VECTOR_PIPES | _CUBE_PIPES).get(f"{time.removesuffix('_us')}_us")


def time_titles(times: pd.DataFrame) -> list[str]:
    """Of the rows of a `times_table`."""
    titles = {"task": tr("Task"), "core": tr("On the core"), "cube_core": tr("On the Cube core")}
    if "cube_core" in times.index:
        titles["core"] = tr("On a vector core")
    if "cube_core" in times.index and "core" in times.index:
        shared = (pipe for pipe in COUNTED_CUBE_PIPES if pipe in COUNTED_PIPES)
        titles |= {f"cube_{pipe.key}": tr("Cube's {pipe}", pipe=pipe.title) for pipe in shared}
    return [titles[name] if name in titles else getattr(pipe_of(name), "title", name) for name in times.index]


def outcome(operator: pd.Series, run: Run) -> str:
    """The comparison's answer, in one sentence."""
    error = run.time_us / operator["task_us"] - 1
    share = format_percent(abs(error))
    gap = (
        tr("the same")
        if abs(error) < 1e-3
        else tr("{share} more", share=share)
        if error > 0
        else tr("{share} less", share=share)
    )
    return tr(
        _LISTED if operator["predicted"] else _MEASURED,
        row=operator.name,
        operator=shortened(label(operator), 60),
        time=format_time(operator["task_us"]),
        run=run.name,
        predicted=format_time(run.time_us),
        gap=gap,
    )


def differences(operator: pd.Series, run: Run, clock: Clock | None) -> list[str]:
    """What shows that the run is not the launch that was captured."""
    found, summary = [], run.summary()
    if operator["blocks"] not in (0, run.trace.blocks):
        found.append(
            tr(
                "The row has {blocks}, and the run {cores}.",
                blocks=counted(operator["blocks"], "block"),
                cores=run.trace.blocks,
            )
        )
    moved = summary["bytes_in"] + summary["bytes_out"]
    # Shapes count each byte once, and Cube cores read it many times.
    is_comparable = not run.trace.mix.cubes or operator["counted_bytes"] >= 0
    if is_comparable and abs(moved - operator["bytes"]) > max(_BYTES_DIFFER * operator["bytes"], 1024):
        found.append(
            tr(
                "The row moves {size}, and the run {moved}.",
                size=format_bytes(operator["bytes"]),
                moved=format_bytes(moved),
            )
        )
    if operator["uses_cube"] != bool(run.trace.mix.cubes):
        found.append(tr("Only one of the two uses the Cube cores."))
    if clock and not clock._replace(cores=0).fits(run.chip):
        found.append(
            tr(
                "The device ran at {mhz:g} MHz, and the {chip} runs at {chip_mhz:g}.",
                mhz=clock.mhz,
                chip=run.chip.name,
                chip_mhz=run.chip.mhz,
            )
        )
    if not run.finished:
        found.append(tr("The run stopped early."))
    return found


def busy_shares(operator: pd.Series, run: Run | None) -> list[str]:
    """The pipes' ratios, for a row that has no times to set beside the run's."""
    if not lacks_times(operator):
        return []

    def spelled(ratios: Iterable[float]) -> str:
        pairs = zip(PIPE_TIMES, ratios, strict=True)
        return ", ".join(f"{TITLES[pipe]} {format_percent(ratio)}" for pipe, ratio in pairs if ratio >= 0)

    sentences = [
        tr("The capture gives only how busy the pipes were: {spelled}.", spelled=spelled(operator[RATIOS]))
    ]
    if run is not None:
        times = _predicted_times(run)
        core, *pipes = (times.get(name, 0.0) for name in TIMES[1:])
        sentences.append(tr("Predicted: {spelled}.", spelled=spelled(busy / (core or 1) for busy in pipes)))
    return sentences


def stand_in_caveat(operator: pd.Series, run: Run) -> str:
    """What a match does not settle."""
    would_hit = run.summary()["bytes_in"] and operator["bytes"] <= run.chip.l2_bytes
    other = replace(run, l2="cold" if run.l2 != "cold" else "warm" if would_hit else "dirty")
    return tr(
        "Our {kernel} has this row's shape, dtype and blocks, but the device's kernel may tile and compute "
        "in another way, so a gap is not all the model's error. L2 is taken to start {l2}; {other_l2}, it "
        "would take {time}.",
        kernel=run.name,
        l2=tr(run.l2),
        other_l2=tr(other.l2),
        time=format_time(other.time_us),
    )
