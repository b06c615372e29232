"""A chip as the timing model sees it: figures with units, and where each one comes from."""

from __future__ import annotations

import dataclasses
import numbers
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from npuscope.machine.architecture import CubeSizes
from npuscope.machine.frontend import Target
from npuscope.machine.isa import Arch
from npuscope.support.errors import InputError, did_you_mean, shown
from npuscope.support.translation import marked, tr

Grade = Literal["documented", "measured", "fitted", "estimated"]


class Figure(NamedTuple):
    """What one number of a profile means, and the values that it may take. Show its words through `tr`."""

    unit: str
    about: str
    low: float = 0
    high: float = 1e9
    whole: bool = False

    def checked(self, key: str, value: Any) -> float:
        kind = tr("a whole number") if self.whole else tr("a number")
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise InputError(tr("{key} must be {kind}, not {value}.", key=key, kind=kind, value=shown(value)))
        number: Any = value
        if not self.low <= number <= self.high or (self.whole and number != int(number)):
            given = shown(number.item() if isinstance(number, np.generic) else number)
            raise InputError(
                tr(
                    "{key} must be {kind} from {low:,g} to {high:,.0f}, not {value}.",
                    key=key,
                    kind=kind,
                    low=self.low,
                    high=self.high,
                    value=given,
                )
            )
        return int(number) if self.whole else float(number)


@dataclass(frozen=True)
class Evidence:
    """Why a figure has its value."""

    grade: Grade = "estimated"
    source: str = marked("set by the user")
    prior: float | None = None
    """For a fitted figure: the published value that the fit is pulled towards."""
    single_row: bool = False
    """Whether one measurement alone decides it."""


@dataclass(frozen=True)
class OpCost:
    """Cycles of one vector operation: its latency, and the interval between 256-byte passes by type."""

    latency: float
    float16: float
    float32: float
    integer: float


def _figure(*meaning: Any, **bounds: Any) -> Any:
    return field(repr=False, metadata={"figure": Figure(*meaning, **bounds)})


_CYCLES, _BYTES_A_CYCLE = marked("cycles"), marked("B/cycle")


@dataclass(frozen=True)
class Chip:
    """A chip profile. Get one from `chip`, and make variants with `replace`."""

    name: str
    title: str
    arch: Arch

    cores: int = _figure("", marked("Vector cores"), 1, 4096, whole=True)
    mhz: float = _figure("MHz", marked("Core clock"), 1)
    ub_bytes: int = _figure("B", marked("Unified Buffer of one core"), 1024, 1 << 24, whole=True)
    ub_system_bytes: int = _figure("B", marked("Part of the UB that kernels should leave alone"), whole=True)

    launch_ns: float = _figure("ns", marked("Dispatching a task and reporting its end, outside the cores"))
    block_launch_ns: float = _figure("ns", marked("From dispatching one block to dispatching the next"))
    core_start_ns: float = _figure("ns", marked("Scalar set-up before a block's first instruction"))

    cold_core_ns: float = _figure(
        "ns", marked("In a model: fetching code and arguments into cold caches, for each core launched")
    )
    page_walk_ns: float = _figure("ns", marked("In a model: HBM time of the first access to a 2 MiB page"))
    l2_share: float = _figure(
        "", marked("In a model: share of L2 that a kernel wins from earlier kernels' lines"), 0.01, 1
    )

    queue_depth: int = _figure(
        "", marked("Unfinished instructions that a pipe can hold"), 1, 4096, whole=True
    )
    issue_cycles: float = _figure(_CYCLES, marked("Scalar time to issue one instruction"))
    call_cycles: float = _figure(
        _CYCLES, marked("More scalar time to set up a count-mode call or a vector function")
    )
    scalar_op_cycles: float = _figure(_CYCLES, marked("One integer operation or branch"))
    float_op_cycles: float = _figure(_CYCLES, marked("One scalar floating-point operation or conversion"))
    ub_access_cycles: float = _figure(_CYCLES, marked("GetValue or SetValue on the UB or the scalar cache"))
    gm_access_ns: float = _figure("ns", marked("GetValue or SetValue on GM that misses the scalar cache"))
    queue_call_cycles: float = _figure(_CYCLES, marked("AllocTensor, EnQue, DeQue or FreeTensor"))
    buffer_init_cycles: float = _figure(_CYCLES, marked("One InitBuffer call"))
    flag_cycles: float = _figure(_CYCLES, marked("From raising a flag to the waiting pipe seeing it"))
    sync_all_ns: float = _figure("ns", marked("SyncAll, after the last core has arrived"))

    hbm_gb_s: float = _figure("GB/s", marked("Rated HBM bandwidth of the chip"), 0.001)
    hbm_efficiency: float = _figure("", marked("Share of the rated HBM bandwidth that copies reach"), 0.01, 1)
    l2_bytes: int = _figure("B", marked("L2 capacity"), 0, 1 << 34, whole=True)
    l2_gb_s: float = _figure("GB/s", marked("L2 read bandwidth of the chip"), 0.001)
    l2_write_gb_s: float = _figure("GB/s", marked("L2 write bandwidth of the chip"), 0.001)
    mixed_write_cost: float = _figure("×", marked("HBM time of a byte written back among reads"), 1)
    pure_write_cost: float = _figure("×", marked("The same while nothing is being read"), 0.1)
    write_back_bytes: int = _figure(
        "B", marked("Dirty lines that a core's reads evict before they wait"), whole=True
    )
    shared_read_cost: float = _figure(
        "×", marked("Memory time of a read that another core is also making"), 1
    )
    hbm_request_bytes: float = _figure("B", marked("Least HBM traffic of a request that bypasses L2"))
    alignment_bytes: int = _figure("B", marked("Preferred GM alignment"), 1, whole=True)
    misaligned_bytes: float = _figure(
        "B", marked("Extra HBM traffic of a burst that straddles that alignment")
    )
    crowding_ns: float = _figure(
        "ns", marked("More latency of a read from HBM, for each other core launched")
    )

    copy_interval_cycles: float = _figure(_CYCLES, marked("Least time from one copy to the next on a pipe"))
    read_latency_ns: float = _figure("ns", marked("Latency of a read from HBM"))
    read_gb_s: float = _figure("GB/s", marked("One core reading from HBM"), 0.001)
    hit_latency_ns: float = _figure("ns", marked("Latency of a read from L2"))
    hit_bytes_per_cycle: float = _figure(_BYTES_A_CYCLE, marked("One core reading from L2"), 0.001)
    write_latency_ns: float = _figure("ns", marked("Latency of a write"))
    write_gb_s: float = _figure("GB/s", marked("One core writing lines that L2 lacks"), 0.001)
    write_bytes_per_cycle: float = _figure(
        _BYTES_A_CYCLE, marked("One core writing lines that L2 holds"), 0.001
    )
    burst_cycles: float = _figure(_CYCLES, marked("Least time of one burst of a copy"))
    ragged_read_cycles: float = _figure(_CYCLES, marked("Least time of a burst that reads part of a block"))
    ragged_write_cycles: float = _figure(_CYCLES, marked("More time of a burst that writes part of a block"))
    scattered_write_cycles: float = _figure(
        _CYCLES, marked("More time of a burst that writes part of an L2 line, with a gap to the next")
    )
    atomic_ns: float = _figure(
        "ns", marked("Time that an atomic copy holds its addresses, beyond the transfer")
    )

    mask_cycles: float = _figure(_CYCLES, marked("Setting and restoring the mask around a count-mode call"))
    bank_groups: int = _figure("", marked("UB bank groups"), 1, 62, whole=True)
    bank_clash_cycles: float = _figure(
        _CYCLES, marked("Extra time of a repeat that reads a bank being written")
    )
    function_cycles: float = _figure(_CYCLES, marked("Starting and draining a vector function (950)"))
    function_window: float = _figure("", marked("Register operations in flight at once (950)"), 1, 4096)
    unaligned_cycles: float = _figure(_CYCLES, marked("UB port time of an unaligned register access (950)"))
    integer_divide_cycles: float = _figure(_CYCLES, marked("Interval of an integer Div on one unit (950)"))

    l1_bytes: int = _figure("B", marked("L1 of one Cube core"), 1024, 1 << 24, whole=True)
    l0a_bytes: int = _figure("B", marked("L0A, for the left matrix"), 1024, 1 << 22, whole=True)
    l0b_bytes: int = _figure("B", marked("L0B, for the right matrix"), 1024, 1 << 22, whole=True)
    l0c_bytes: int = _figure("B", marked("L0C, for the result"), 1024, 1 << 22, whole=True)
    bias_bytes: int = _figure("B", marked("Bias table"), 64, 1 << 20, whole=True)
    fixpipe_bytes: int = _figure("B", marked("Fixpipe buffer, for scales"), 128, 1 << 20, whole=True)
    cube_macs: float = _figure("", marked("Multiply-adds of the Cube in a cycle, on 16-bit floats"), 1)
    cube_float32_macs: float = _figure("", marked("The same on float32, without HF32"), 1)
    mmad_cycles: float = _figure(_CYCLES, marked("More time of each Mmad"))
    mmad_latency_cycles: float = _figure(_CYCLES, marked("From an Mmad's last step to its result"))
    l0a_bytes_per_cycle: float = _figure(_BYTES_A_CYCLE, marked("From L1 to L0A"), 0.001)
    l0b_bytes_per_cycle: float = _figure(_BYTES_A_CYCLE, marked("From L1 to L0B"), 0.001)
    table_bytes_per_cycle: float = _figure(
        _BYTES_A_CYCLE, marked("From L1 to a table of biases or scales"), 0.001
    )
    fixpipe_bytes_per_cycle: float = _figure(_BYTES_A_CYCLE, marked("What Fixpipe writes"), 0.001)
    l1_copy_cycles: float = _figure(_CYCLES, marked("More time of each copy within the Cube core"))
    l1_latency_cycles: float = _figure(_CYCLES, marked("Latency of a copy within the Cube core"))
    cube_read_gb_s: float = _figure("GB/s", marked("One Cube core reading from HBM"), 0.001)
    cube_hit_bytes_per_cycle: float = _figure(_BYTES_A_CYCLE, marked("One Cube core reading from L2"), 0.001)
    cube_burst_cycles: float = _figure(_CYCLES, marked("More time of each row of a Cube core's copy"))
    cube_l2_gb_s: float = _figure("GB/s", marked("L2 read bandwidth of all Cube cores"), 0.001)
    cube_cold_core_ns: float = _figure(
        "ns", marked("In a model: filling cold caches, for each Cube core launched")
    )
    cross_flag_ns: float = _figure("ns", marked("From setting a cross-core flag to the other core seeing it"))

    ops: tuple[tuple[str, OpCost], ...] = field(repr=False, kw_only=True)
    """By the operation's name in lower case; `default` covers those that are not listed."""
    evidence: tuple[tuple[str, Evidence], ...] = field(repr=False, compare=False, kw_only=True)
    """By figure, and by `ops.NAME`."""

    def __post_init__(self) -> None:
        for key, figure in FIGURES.items():
            object.__setattr__(self, key, figure.checked(key, getattr(self, key)))
        if self.ub_bytes % 32 or self.ub_system_bytes >= self.ub_bytes:
            raise InputError(
                tr(
                    "ub_bytes must be a multiple of 32 above ub_system_bytes ({ub_system_bytes}), not "
                    "{ub_bytes}.",
                    ub_system_bytes=self.ub_system_bytes,
                    ub_bytes=self.ub_bytes,
                )
            )

    @property
    def target(self) -> Target:
        cube = CubeSizes._make(getattr(self, f"{name}_bytes") for name in CubeSizes._fields)
        return Target(
            self.name, self.arch, self.cores, self.ub_bytes, self.ub_bytes - self.ub_system_bytes, cube
        )

    def replace(self, **figures: float) -> Chip:
        """A variant with other figures, such as `hbm_gb_s=3200`. Those that change count as estimated."""
        for key in figures:
            if key not in FIGURES:
                raise InputError(
                    tr("A chip has no figure {key}.{hint}", key=key, hint=did_you_mean(key, FIGURES))
                )
        changed: dict[str, Any] = {key: FIGURES[key].checked(key, value) for key, value in figures.items()}
        evidence = dict(self.evidence)
        evidence |= {key: Evidence() for key, value in changed.items() if value != getattr(self, key)}
        return dataclasses.replace(self, evidence=tuple(evidence.items()), **changed)


FIGURES: dict[str, Figure] = {
    entry.name: entry.metadata["figure"] for entry in dataclasses.fields(Chip) if entry.metadata
}
CUBE_FIGURES = tuple(FIGURES)[list(FIGURES).index("l1_bytes") :]
"""Those that bear only on the Cube core and its flags."""
