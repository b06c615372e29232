"""How a run differs from its baseline, in words."""

from typing import NamedTuple

from npuscope.analysis.wording import format_time, shortened
from npuscope.dtypes import DType
from npuscope.formats.shapes import shape_text
from npuscope.run import Run
from npuscope.support.translation import marked, tr
from npuscope.timing.chip import FIGURES
from npuscope.timing.timeline import STARTUPS

FIGURE_TITLES = {
    "cores": marked("Cores"),
    "mhz": marked("Clock"),
    "ub_bytes": marked("UB size"),
    "atomic_ns": marked("Atomic cost"),
    "hbm_gb_s": marked("HBM bandwidth"),
    "l2_gb_s": marked("L2 bandwidth"),
    "read_latency_ns": marked("Read latency"),
    "write_latency_ns": marked("Write latency"),
    "cube_macs": marked("Cube multiply-adds a cycle"),
    "cube_hit_bytes_per_cycle": marked("L2 to L1"),
    "l0a_bytes_per_cycle": marked("L1 to L0A"),
    "l0b_bytes_per_cycle": marked("L1 to L0B"),
    "fixpipe_bytes_per_cycle": marked("Fixpipe bandwidth"),
    "l1_bytes": marked("L1 size"),
    "l0a_bytes": marked("L0A size"),
    "l0b_bytes": marked("L0B size"),
    "l0c_bytes": marked("L0C size"),
    "cross_flag_ns": marked("Cross-core flag latency"),
}

_LEAST_RATIO = 1.005
_TITLE_LETTERS = 56


class Difference(NamedTuple):
    """`name` is empty where the values say what they are."""

    name: str
    old: str
    new: str

    def __str__(self) -> str:
        return f"{self.name} {self.old} → {self.new}".strip() if self.old else self.new


def differences(before: Run, after: Run) -> list[Difference]:
    facts = [("", before.name, after.name), ("", tensors_of(before), tensors_of(after))]
    facts += [
        ("", tr(before.chip.title), tr(after.chip.title)),
        ("L2", tr(before.l2), tr(after.l2)),
        ("", tr(STARTUPS[before.startup]), tr(STARTUPS[after.startup])),
    ]
    if before.name == after.name:
        shared = [name for name in after.knobs if name in before.knobs]
        if all(run.knobs.get("cores") == run.every_core(run.chip) for run in (before, after)):
            shared.remove("cores")
        facts += [(name, str(before.knobs[name]), str(after.knobs[name])) for name in shared]
    if before.chip.name == after.chip.name:
        facts += [
            (
                tr(FIGURE_TITLES[key]) if key in FIGURE_TITLES else key,
                _figure(before, key),
                _figure(after, key),
            )
            for key in FIGURES
            if getattr(before.chip, key) != getattr(after.chip, key)
        ]
    if before.name == after.name and _is_edited(before, after):
        facts.append(("", tr("before the edit"), tr("after the edit")))
    if found := [Difference(*each) for each in facts if each[1] != each[2]]:
        return found
    # What the facts leave out, such as the data, shows in the time.
    return [Difference("", "", tr("other data or arguments"))] * (before.time_us != after.time_us)


def tensors_of(run: Run) -> str:
    inputs = (run.stated_inputs or run.outputs).values()
    return ", ".join(dict.fromkeys(f"{shape_text(x.shape)} {DType.parse(x.dtype)}" for x in inputs))


def titles(found: list[Difference]) -> tuple[str, str]:
    """What the run and its baseline are called on the timeline."""
    old = [f"{each.name} {each.old}".strip() for each in found if each.old]
    new = [f"{each.name} {each.new}".strip() for each in found]
    first, second = " · ".join([tr("This run"), *new]), " · ".join([tr("Baseline"), *old])
    return shortened(first, _TITLE_LETTERS), shortened(second, _TITLE_LETTERS)


def outcome(before: Run, after: Run) -> str:
    times = {"new": format_time(after.time_us), "old": format_time(before.time_us)}
    shorter, longer = sorted((before.time_us, after.time_us))
    if longer <= _LEAST_RATIO * shorter:
        return tr("No change to speak of: {new} against the baseline's {old}", **times)
    ratio = times_as(longer, shorter)
    if after.time_us < before.time_us:
        return tr("{ratio} faster: {new} against the baseline's {old}", ratio=ratio, **times)
    return tr("{ratio} slower: {new} against the baseline's {old}", ratio=ratio, **times)


def times_as(longer_us: float, shorter_us: float) -> str:
    """Such as `1.25×` or `16.5×`."""
    ratio = longer_us / max(shorter_us, 1e-9)
    return f"{ratio:.{1 if ratio >= 10 else 2}f}×"


def _is_edited(before: Run, after: Run) -> bool:
    return any(before.trace.sources.get(file, text) != text for file, text in after.trace.sources.items())


def _figure(run: Run, key: str) -> str:
    return f"{getattr(run.chip, key):,g} {FIGURES[key].unit}".strip()
