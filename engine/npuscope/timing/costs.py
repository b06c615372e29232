"""What each form of a trace costs on a chip, worked out once so that the scheduler only looks it up."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import PIPE_SLOTS, VECTOR_ONLY, Mix, Pipe
from npuscope.machine.call import Span
from npuscope.machine.decode.simt import is_simt
from npuscope.machine.isa import FLAG_IDS, OPS, Arch, Family, Op
from npuscope.machine.trace import Trace
from npuscope.machine.views import ADDRESS, DST, View
from npuscope.timing import cube, vector
from npuscope.timing.chip import Chip
from npuscope.timing.state import COST, NOBODY, RATES, Kind

DISPATCH_SHARE = 2 / 7
"""Of `launch_ns`, the part before the first core starts: Huawei quotes 200 ns before and 500 ns after."""

_KINDS = {
    **dict.fromkeys((Op.GET_VALUE, Op.SET_VALUE), Kind.UB_ACCESS),
    **dict.fromkeys((Op.GET_GM_VALUE, Op.SET_GM_VALUE, Op.UPDATE_GM_VALUE), Kind.GM_ACCESS),
    Op.CLEAN_CACHE: Kind.CLEAN_CACHE,
    Op.SET_FLAG: Kind.SET,
    Op.WAIT_FLAG: Kind.WAIT,
    Op.CROSS_SET: Kind.SET,
    Op.CROSS_WAIT: Kind.WAIT,
    Op.PIPE_BARRIER: Kind.BARRIER,
    Op.SYNC_ALL: Kind.SYNC_ALL,
    Op.EXIT: Kind.DRAIN,
}
_KIND = np.array([_KINDS.get(op, Kind.WORK) for op in OPS])
_COPIES = vector.among(Family.COPY)
_KIND_OF_COPY = np.full(PIPE_SLOTS, Kind.WORK)
_KIND_OF_COPY[Pipe.MTE2], _KIND_OF_COPY[Pipe.MTE3] = Kind.READ, Kind.WRITE
_BETWEEN_CORES = vector.among(Op.CROSS_SET, Op.CROSS_WAIT)


def kinds(forms: NDArray[Any]) -> NDArray[np.int64]:
    """The Kind of each form."""
    of_cube = cube.is_cube_work(forms)
    kind = np.where(_COPIES[forms["op"]] & ~of_cube, _KIND_OF_COPY[forms["pipe"]], _KIND[forms["op"]])
    reaches_gm = (is_simt(forms) | of_cube) & (forms["gm_bytes"] > 0)
    kind = np.where(reaches_gm, np.where(forms["writes_gm"], Kind.WRITE, Kind.READ), kind)
    return np.where((kind == Kind.BARRIER) & (forms["target"] == Pipe.ALL), Kind.DRAIN, kind)


def needs_set_up(forms: NDArray[Any], arch: Arch) -> NDArray[np.bool_]:
    """By form: whether it is a count-mode call, or on the 950 any vector work, which is always a function."""
    on_vector = (kinds(forms) == Kind.WORK) & (forms["pipe"] == Pipe.VECTOR) & (forms["op"] != Op.MOVE)
    return on_vector & ((forms["span"] == Span.COUNT) | (arch == Arch.A5)) & vector.starts_anew(forms)


def _burst_cycles(trace: Trace, chip: Chip) -> NDArray[np.float64]:
    """By form: what the bursts of a copy cost, however short they are. Repeating one burst is free."""
    in_gm = View.of_columns(trace.views[:, ADDRESS])
    gathered = vector.intervals(trace.forms, chip) * (in_gm.pitch != 0)
    each = chip.burst_cycles * ~cube.on_cube_core(trace.forms)
    return np.asarray(in_gm.rounds * np.where(trace.forms["op"] == Op.LOAD_PIECE, gathered, each))


def _set_byte_times(costs: NDArray[Any], forms: NDArray[Any], chip: Chip) -> None:
    ways = [forms["op"] == Op.FIXPIPE, forms["writes_gm"] > 0, cube.on_cube_core(forms)]
    gb_s = [chip.fixpipe_bytes_per_cycle * chip.mhz / 1e3, chip.write_gb_s, chip.cube_read_gb_s]
    a_cycle = [chip.fixpipe_bytes_per_cycle, chip.write_bytes_per_cycle, chip.cube_hit_bytes_per_cycle]
    costs["miss"] = 1e-3 / np.select(ways, gb_s, chip.read_gb_s)
    costs["hit"] = (1 / chip.mhz) / np.select(ways, a_cycle, chip.hit_bytes_per_cycle)
    costs["scattered"] = ~ways[0] * (chip.scattered_write_cycles * (1 / chip.mhz))
    costs["shared"] = np.where(ways[-1], 1.0, chip.shared_read_cost)
    costs["l2"] = 1e-3 / np.select(ways[1:], [chip.l2_write_gb_s, chip.cube_l2_gb_s], chip.l2_gb_s)


def form_costs(trace: Trace, chip: Chip, site_scale: NDArray[np.float64] | None = None) -> NDArray[Any]:
    """A COST for each form. `site_scale` multiplies the time of everything written at each site."""
    forms = trace.forms
    kind = kinds(forms)
    costs = np.zeros(len(forms), COST)
    costs["kind"], costs["pipe"], costs["blocks_scalar"] = kind, forms["pipe"], forms["blocks_scalar"]
    flags, between_cores = (kind == Kind.SET) | (kind == Kind.WAIT), _BETWEEN_CORES[forms["op"]]
    codes = ((forms["source"] * PIPE_SLOTS + forms["target"]) * FLAG_IDS + forms["flag"])[flags]
    costs["flag"][flags] = np.unique(np.where(between_cores[flags], -1, codes), return_inverse=True)[1]
    costs["flag"][between_cores & (kind == Kind.WAIT)] = NOBODY

    on_vector = (kind == Kind.WORK) & (forms["pipe"] == Pipe.VECTOR)
    functions = on_vector & (forms["op"] == Op.VECTOR_FUNCTION)
    busy = np.where(on_vector, vector.call_cycles(forms, trace.views, chip), 0.0)
    if functions.any():
        busy[functions] = vector.function_cycles(trace, chip)[forms["body"][functions]]
    if (threaded := on_vector & is_simt(forms)).any():
        busy[threaded] = vector.thread_cycles(forms[threaded], chip)
    latency, least = np.zeros(len(forms)), _burst_cycles(trace, chip)
    if (of_cube := cube.is_cube_work(forms)).any():
        cycles = cube.cycles(forms, trace.views, chip)
        least, busy = np.maximum(least, cycles), np.where(of_cube, cycles, busy)
        latency += of_cube * np.where(
            forms["op"] == Op.MMAD, chip.mmad_latency_cycles, chip.l1_latency_cycles
        )
    prepared = needs_set_up(forms, chip.arch)
    duration = np.select(
        [
            on_vector | of_cube,
            forms["op"] == Op.PAD_PIECE,
            forms["op"] == Op.UPDATE_GM_VALUE,
            (kind == Kind.UB_ACCESS) | (kind == Kind.GM_ACCESS),
            kind == Kind.CLEAN_CACHE,
            kind == Kind.SYNC_ALL,
            forms["pipe"] == Pipe.SCALAR,
        ],
        [
            busy + prepared * chip.mask_cycles,
            trace.views["rounds"][:, DST] * trace.views["length"][:, DST] / chip.hit_bytes_per_cycle,
            chip.gm_access_ns * chip.mhz / 1e3,
            chip.ub_access_cycles,
            chip.write_latency_ns * chip.mhz / 1e3,
            chip.sync_all_ns * chip.mhz / 1e3,
            0.0,
        ],
        1.0,
    )
    issue = (
        chip.issue_cycles * vector.starts_anew(forms)
        + prepared * chip.call_cycles
        + forms["state_writes"] * chip.scalar_op_cycles
        + forms["queue_calls"] * chip.queue_call_cycles
        + forms["buffer_inits"] * chip.buffer_init_cycles
    )
    costs["interval"] = chip.copy_interval_cycles * (1 / chip.mhz) * vector.starts_anew(forms)
    costs["bursts"] = least / chip.mhz
    costs["rows"] = cube.rows_in_gm(forms, trace.views) * (chip.cube_burst_cycles / chip.mhz)
    _set_byte_times(costs, forms, chip)
    costs["scale"] = 1.0 if site_scale is None else site_scale[forms["site"]]
    timed = {"issue": issue, "duration": duration, "latency": latency, "busy": busy}
    for name, cycles in (timed | {"overlap": busy * (forms["unit_flag"] > 0)}).items():
        costs[name] = cycles * costs["scale"] / chip.mhz
    return costs


def cold_start_us(blocks: int, chip: Chip, mix: Mix = VECTOR_ONLY) -> float:
    """How long cores fetch a kernel that their caches lack. All want the same lines, so they take turns."""
    each = chip.cold_core_ns * mix.vectors + chip.cube_cold_core_ns * mix.cubes
    return each * min(blocks, mix.at_once(chip.cores)) / 1e3


def chip_rates(chip: Chip, trace: Trace, cold_us: float = 0.0) -> NDArray[Any]:
    """One RATES record."""
    cycle, ns = 1 / chip.mhz, 1e-3
    values = {
        "scalar_op": chip.scalar_op_cycles * cycle,
        "float_op": chip.float_op_cycles * cycle,
        "gm_access": chip.gm_access_ns * ns,
        "flag": chip.flag_cycles * cycle,
        "first_launch": chip.launch_ns * DISPATCH_SHARE * ns + cold_us,
        "block_launch": chip.block_launch_ns * ns,
        "core_start": chip.core_start_ns * ns,
        "hbm": ns / (chip.hbm_gb_s * chip.hbm_efficiency),
        "cross_flag": chip.cross_flag_ns * ns,
        "miss_latency": chip.read_latency_ns * ns,
        "hit_latency": chip.hit_latency_ns * ns,
        "write_latency": chip.write_latency_ns * ns,
        "atomic": chip.atomic_ns * ns,
        "mixed_write_cost": chip.mixed_write_cost,
        "pure_write_cost": chip.pure_write_cost,
        "request_bytes": chip.hbm_request_bytes,
        "misaligned_bytes": chip.misaligned_bytes,
        "page_walk": chip.page_walk_ns * ns,
        "crowding": chip.crowding_ns * ns,
        "ragged_read": chip.ragged_read_cycles * cycle,
        "ragged_write": chip.ragged_write_cycles * cycle,
        "depth": chip.queue_depth,
        "alignment": chip.alignment_bytes,
        "write_back_bytes": chip.write_back_bytes,
        "auto_sync": trace.auto_sync,
        "pipes": max(Pipe.MTE3, trace.forms["pipe"].max(initial=0)) + 1,
        "block_cores": trace.mix.size,
    }
    return np.array([tuple(values[name] for name in RATES.names or ())], RATES)
