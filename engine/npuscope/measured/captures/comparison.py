"""An operator of a capture beside a run, pipe by pipe."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike

import numpy as np
import pandas as pd

from npuscope.analysis.wording import counted, format_bytes, format_percent, format_time, shortened
from npuscope.measured.calibration.accuracy import above_noise, timeline_times
from npuscope.measured.calibration.measurements import PIPE_TIMES, TIMES, TITLES
from npuscope.measured.calibration.rebuild import rebuild
from npuscope.measured.captures.clock import Clock
from npuscope.measured.captures.matching import match
from npuscope.measured.captures.ranking import RATIOS, label, lacks_times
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


def times_table(operator: pd.Series, run: Run | None) -> pd.DataFrame:
    """By `time`: the capture's, the run's, and the run's error, where the capture's is more than noise."""
    captured = operator[list(TIMES)].to_numpy(float)
    predicted = np.full(len(TIMES), np.nan) if run is None else timeline_times(run.timeline)
    error = predicted / above_noise(captured) - 1
    index = pd.Index([name.removesuffix("_us") for name in TIMES], name="time")
    return pd.DataFrame({"captured_us": captured, "predicted_us": predicted, "error": error}, index)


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
    if operator["blocks"] not in (0, run.trace.cores):
        found.append(
            tr(
                "The row has {blocks}, and the run {cores}.",
                blocks=counted(operator["blocks"], "block"),
                cores=run.trace.cores,
            )
        )
    moved = summary["bytes_in"] + summary["bytes_out"]
    if abs(moved - operator["bytes"]) > max(_BYTES_DIFFER * operator["bytes"], 1024):
        found.append(
            tr(
                "The row moves {size}, and the run {moved}.",
                size=format_bytes(operator["bytes"]),
                moved=format_bytes(moved),
            )
        )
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
        _, core, *pipes = timeline_times(run.timeline)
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
