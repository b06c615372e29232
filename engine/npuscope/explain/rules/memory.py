"""Rules about copies to and from global memory."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.analysis.buffers import reserved_bytes
from npuscope.analysis.verdict import verdict
from npuscope.analysis.wording import format_bytes, format_time
from npuscope.explain import edits
from npuscope.explain.roofline import NEAR, roofline
from npuscope.explain.rules.case import Advice, Case
from npuscope.explain.sentences import Evidence, Fix
from npuscope.explain.what_if import time_of
from npuscope.machine.call import Option
from npuscope.machine.isa import BLOCK
from npuscope.machine.trace import Trace, split_gm
from npuscope.machine.views import ADDRESS, View
from npuscope.support import spill
from npuscope.timing.timeline import Bound

_FULL_SPEED_BYTES = 16 << 10
_SEVERAL = 4
_LINE_BYTES = 512
_BURST_BYTES = 128


def small_copies(case: Case) -> Iterator[Advice]:
    """No edit of a trace gives larger tiles, so only a knob can put a time on this."""
    run, sizes = case.run, case.forms["gm_bytes"]
    small = case.ub_copies & (sizes < _FULL_SPEED_BYTES)
    often = np.bincount(case.line_of_form, case.issues * small) >= _SEVERAL * case.vector_cores
    small &= often[case.line_of_form] & (case.issues > 0)
    fits = 2 * reserved_bytes(case.trace).max(initial=0) <= case.chip.ub_bytes
    if not small.any() or not fits or roofline(run).share > NEAR:
        return
    fixed_costs = ("read_latency_ns", "hit_latency_ns", "write_latency_ns", "copy_interval_cycles")
    ceiling = time_of(run, case.trace, **dict.fromkeys(fixed_costs, 0))
    if case.gains("small-copies", ceiling) or verdict(run).bound == "scalar":
        count = case.issues @ small
        evidence = Evidence.SMALL_COPIES(
            count=count, size=format_bytes(case.issues @ (sizes * small) / count)
        )
        yield Advice("small-copies", *case.about_copies(small, evidence), Fix.LARGER_TILES())


def misaligned_copies(case: Case) -> Iterator[Advice]:
    rows, alignment = case.copy_rows, case.chip.alignment_bytes
    skew = split_gm(case.trace.address[rows])[1] % alignment
    bursts, pitch = (case.view_of(ADDRESS, name, rows) for name in ("rounds", "pitch"))
    pitched = (bursts > 1) & (pitch % alignment > 0)
    off = rows[(skew > 0) | pitched]
    if case.is_a2 and len(off):
        yield Advice(
            "misaligned-copies",
            *case.about_copies(
                case.forms_of(off), Evidence.MISALIGNED(count=len(off), total=len(rows), unit=alignment)
            ),
            Fix.ALIGN(unit=alignment),
            time_of(case.run, misaligned_bytes=0),
        )


def ragged_bursts(case: Case) -> Iterator[Advice]:
    in_gm, unit = View.of_columns(case.trace.views[:, ADDRESS]), _BURST_BYTES if case.is_a2 else BLOCK
    ragged = case.ub_copies & (in_gm.rounds > 1) & (in_gm.length % unit > 0) & (case.issues > 0)
    if ragged.any():
        whole = edits.with_forms(
            case.trace, ragged, {(ADDRESS, "rounds"): 1, (ADDRESS, "length"): case.forms["gm_bytes"]}
        )
        yield Advice(
            "ragged-bursts",
            *case.about_copies(
                ragged,
                Evidence.RAGGED(
                    count=case.issues @ (in_gm.rounds * ragged), least=in_gm.length[ragged].min(), unit=unit
                ),
            ),
            Fix.ONE_BURST(),
            time_of(case.run, whole),
        )


def partial_writes(case: Case) -> Iterator[Advice]:
    """Stores of several short bursts are for `ragged_bursts`."""
    rows = case.ub_copy_rows[case.of("writes_gm", case.ub_copy_rows) > 0]
    bursts, length = (case.view_of(ADDRESS, name, rows) for name in ("rounds", "length"))
    partial = rows[(bursts == 1) & ((case.trace.address[rows] | length) % BLOCK > 0)]
    if len(partial):
        yield Advice(
            "partial-blocks",
            *case.about_copies(case.forms_of(partial), Evidence.PARTIAL_BLOCKS(count=len(partial))),
            Fix.WHOLE_BLOCKS(),
            time_of(case.run, _on_whole_blocks(case.trace, partial)),
        )
    scattered = case.run.timeline.bound[rows] == Bound.SCATTERED_WRITE
    if scattered.any():
        size = format_bytes(min(length[scattered].min(), _LINE_BYTES))
        yield Advice(
            "partial-lines",
            *case.about_copies(
                case.forms_of(rows[scattered]), Evidence.SCATTERED(count=bursts[scattered].sum(), size=size)
            ),
            Fix.WHOLE_LINES(),
            time_of(case.run, scattered_write_cycles=0),
        )


def _on_whole_blocks(trace: Trace, rows: edits.Rows) -> Trace:
    address, length = spill.copied(trace.address), trace.views["length"][:, ADDRESS]
    address[rows] -= address[rows] % BLOCK
    return edits.with_rows(
        replace(trace, address=address), rows, {(ADDRESS, "length"): length + -length % BLOCK}
    )


def copy_loops(case: Case) -> Iterator[Advice]:
    """A copy `follows` if it is the next row, from the same line, as long, and the same step further on."""
    trace, rows = case.trace, case.ub_copy_rows
    rows = rows[case.view_of(ADDRESS, "rounds", rows) == 1]
    size, step = case.view_of(ADDRESS, "length", rows), np.diff(trace.address[rows])
    follows = (np.diff(rows) == 1) & (np.diff(case.of("site", rows)) == 0) & (np.diff(size) == 0)
    follows &= (step >= size[1:]) & (np.diff(split_gm(trace.address[rows])[0]) == 0)
    follows[1:] &= ~follows[:-1] | (np.diff(step) == 0)
    first = np.flatnonzero(np.append(True, ~follows))
    lengths = np.diff(first, append=len(rows))
    long = lengths >= _SEVERAL
    if not long.any():
        return
    heads, bursts, pitch, each = rows[first[long]], lengths[long], step[first[long]], size[first[long]]
    rest = np.setdiff1d(rows[np.repeat(long, lengths)], heads)
    extent = (bursts - 1) * pitch + each
    changes = {(ADDRESS, "rounds"): bursts, (ADDRESS, "pitch"): pitch, (ADDRESS, "nbytes"): extent}
    merged = edits.with_each_row(trace, heads, changes)
    # The loop's own arithmetic goes with it.
    scalar_ops = spill.copied(trace.scalar_ops)
    scalar_ops[rest] = 0
    yield Advice(
        "copy-loop",
        *case.about_copies(case.forms_of(heads), Evidence.COPY_LOOP(count=bursts.max())),
        Fix.ONE_COPY(),
        time_of(case.run, edits.without(replace(merged, scalar_ops=scalar_ops), rest)),
    )


def shared_lines(case: Case) -> Iterator[Advice]:
    """Cores whose n-th copy from one source line meets in one line of L2 take turns there."""
    trace, rows = case.trace, case.ub_copy_rows
    copies = pd.DataFrame({"core": trace.core_of(rows), "site": case.of("site", rows), "row": rows})
    turn = copies.groupby(["core", "site"]).cumcount()
    users = copies.groupby([trace.address[rows] // _LINE_BYTES, "site", turn])["core"].transform("size")
    shared = copies[users > 1]
    if shared.empty:
        return
    address = spill.copied(trace.address)
    for _, group in shared.groupby(["core", "site"]):
        own, core = group["row"].to_numpy(), group["core"].iloc[0]
        address[own] = np.roll(address[own], -(core * max(len(own) // trace.cores, 1)))
    yield Advice(
        "shared-lines",
        *case.about_copies(case.forms_of(shared["row"].to_numpy()), Evidence.SHARED_LINES(count=users.max())),
        Fix.STAGGER(),
        time_of(case.run, replace(trace, address=address)),
    )


def crowds_l2(case: Case) -> NDArray[np.bool_]:
    """By form: the loads through L2 of data that is read once, if the tensors do not fit there."""
    trace, forms = case.trace, case.forms
    sizes = np.array([tensor.nbytes for tensor in trace.tensors])
    if sizes.sum() <= case.chip.l2_bytes:
        return np.zeros(len(forms), bool)
    rows = case.copy_rows[case.of("writes_gm", case.copy_rows) == 0]
    tensor = split_gm(trace.address[rows])[0].clip(0, len(sizes) - 1)
    read_once = np.bincount(tensor, case.of("gm_bytes", rows), len(sizes)) < 1.5 * sizes
    return case.forms_of(rows[read_once[tensor]]) & (forms["options"] & Option.BYPASS_L2 == 0)


def beyond_l2(case: Case) -> Iterator[Advice]:
    if (chosen := crowds_l2(case)).any():
        size, room = sum(tensor.nbytes for tensor in case.trace.tensors), case.chip.l2_bytes
        yield Advice(
            "beyond-l2",
            *case.about_copies(chosen, Evidence.BEYOND_L2(size=format_bytes(size), room=format_bytes(room))),
            Fix.BYPASS_L2(),
            time_of(case.run, edits.bypassing_l2(case.trace, chosen)),
        )


def round_trips(case: Case) -> Iterator[Advice]:
    trace, rows = case.trace, case.ub_copy_rows
    rows = rows[(case.of("atomic", rows) == 0) & ~np.isin(rows, trace.handoffs)]
    rows = rows[np.argsort(trace.address[rows], kind="stable")]
    writes = case.of("writes_gm", rows) > 0
    same = (np.diff(trace.address[rows]) == 0) & (np.diff(trace.core_of(rows)) == 0)
    back = np.flatnonzero(same & writes[:-1] & ~writes[1:] & (np.diff(case.of("gm_bytes", rows)) == 0))
    if not len(back):
        return
    # A store stays if it is the last to its address in an output.
    is_output = np.array([tensor.name in case.run.outputs for tensor in trace.tensors])
    rewritten = np.append(same & writes[1:], False)[back + 1]
    spare = rewritten | ~is_output[split_gm(trace.address[rows[back]])[0]]
    loads, stores = rows[back + 1], rows[back[spare]]
    busy = (case.run.timeline.end[loads] - case.run.timeline.start[loads]).sum() / case.vector_cores
    yield Advice(
        "round-trip",
        *case.about_copies(
            case.forms_of(loads), Evidence.ROUND_TRIP(count=len(loads), time=format_time(busy))
        ),
        Fix.KEEP_IN_UB(),
        time_of(case.run, edits.without(trace, np.concatenate([loads, stores]))),
    )


RULES = (
    small_copies,
    misaligned_copies,
    ragged_bursts,
    partial_writes,
    copy_loops,
    shared_lines,
    beyond_l2,
    round_trips,
)
