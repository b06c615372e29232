"""Puts the cores' rows, buffers and remarks together into a Trace."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.core import Core, Launch
from npuscope.machine.decode.draft import Remark
from npuscope.machine.decoder import Decoder
from npuscope.machine.diagnose import about_stray, remark_for_notice
from npuscope.machine.isa import Arch, Op, SelectMode
from npuscope.machine.state import Unit
from npuscope.machine.trace import ABSENT, BUFFER, FORM_FIELDS, SEVERITIES, Finding, Trace
from npuscope.machine.units.packing import COLUMNS, dense_of
from npuscope.support import spill
from npuscope.support.mappings import filling
from npuscope.support.translation import tr

_ROWS_WORTH_THREADS = 200_000
_LIBRARY_SCRATCH = 8192

_Occurrence = tuple[tuple[int, int], int, Remark, int]
"""The (core, row) where a remark first applied, its site, the remark, and how often it applied."""


def _issue_counts(decoder: Decoder) -> NDArray[np.int64]:
    issued = np.zeros(len(decoder.forms), np.int64)
    for entries in decoder.entries():
        issued[entries["id"]] += entries["issued"]
    return issued


def _in_fixed_order(decoder: Decoder) -> tuple[Any, Any, NDArray[np.int32], tuple[NDArray[Any], ...]]:
    """Forms, views and bodies in an order that does not depend on which thread met what first."""
    forms = decoder.forms.copy()
    renumbered = np.zeros(len(forms), np.int32)

    def number(chosen: NDArray[np.bool_], first: int) -> list[int]:
        fields = forms[chosen].view((np.int64, len(FORM_FIELDS)))
        order: list[int] = np.flatnonzero(chosen)[np.lexsort(fields.T[::-1])].tolist()
        renumbered[order] = first + np.arange(len(order))
        return order

    functions = forms["unit"] == Unit.FUNCTION
    order = number((forms["unit"] < Unit.STATE) & ~functions, 0)
    for body in decoder.bodies:
        body["form"] = renumbered[body["form"]]
    distinct = {body.tobytes(): body for body in decoder.bodies}
    places = {content: place for place, content in enumerate(sorted(distinct))}
    forms["body"][functions] = [places[decoder.bodies[body].tobytes()] for body in forms["body"][functions]]
    order += number(functions, len(order))
    return forms[order], decoder.views[order], renumbered, tuple(distinct[content] for content in places)


def _columns(launch: Launch, first_row: NDArray[np.int64], renumbered: NDArray[np.int32]) -> tuple[Any, ...]:
    total = int(first_row[-1])
    spill.require_room(total)
    columns = tuple(spill.zeros(total, dtype) for dtype in COLUMNS.values())

    def empty(core: Core) -> None:
        core.retire()
        core.issued.unpack_into(columns, int(first_row[core.block]), renumbered)

    with filling(dense_of(columns)), ThreadPoolExecutor(launch.threads) as pool:
        list((pool.map if total > _ROWS_WORTH_THREADS else map)(empty, launch.cores))
    return columns


def _buffers(cores: Sequence[Core], first_row: NDArray[np.int64]) -> NDArray[Any]:
    rows = [
        (core.block, *reservation) for core in cores for reservation in core.allocator.reservations(core.rows)
    ]
    buffers = np.array(rows, BUFFER)
    for edge in ("first_row", "end_row"):
        buffers[edge] += first_row[buffers["core"]]
    return buffers


def _select_scratch(
    launch: Launch, buffers: NDArray[Any], issued: NDArray[np.int64]
) -> Iterator[_Occurrence]:
    forms, start = launch.decoder.forms, launch.target.ub_bytes - _LIBRARY_SCRATCH
    reaching = buffers[
        (buffers["address"] + buffers["bytes"] > start) & (buffers["address"] < launch.target.ub_bytes)
    ]
    if launch.target.arch is Arch.A2 and len(reaching):
        message = tr(
            "Select in mode 1 or 2 uses the UB from byte {start} as scratch, and a buffer reaches "
            "into it. Leave the top {library_scratch} B free.",
            start=start,
            library_scratch=_LIBRARY_SCRATCH,
        )
        selects = (forms["op"] == Op.SELECT) & (forms["mode"] != SelectMode.VSEL_CMPMASK_SPR)
        for index in np.flatnonzero(selects):
            remark = Remark("ub-overflow", "warning", "scratch", message)
            yield (int(reaching["core"][0]), 0), int(forms["site"][index]), remark, int(issued[index])


def _occurrences(launch: Launch, buffers: NDArray[Any]) -> Iterator[_Occurrence]:
    decoder = launch.decoder
    issued = _issue_counts(decoder)
    for index, remarked in decoder.remarked.items():
        for remark in dict.fromkeys(remarked.remarks):
            yield remarked.first, int(decoder.forms["site"][index]), remark, max(int(issued[index]), 1)
    for entries in decoder.entries():
        for entry in entries[entries["noticed"] > 0]:
            remark = remark_for_notice(entry["form"], int(entry["notice_address"]), launch.memory, launch.mix)
            where = int(entry["notice_core"]), int(entry["notice_row"])
            yield where, int(entry["form"]["site"]), remark, int(entry["noticed"])
    for core in launch.cores:
        for site, row, remark in core.remarks:
            yield (core.block, row), site, remark, 1
    yield from _select_scratch(launch, buffers, issued)


def _findings(
    launch: Launch, buffers: NDArray[Any], first_row: NDArray[np.int64], stopped: Core | None, strict: bool
) -> tuple[Finding, ...]:
    """One for each cause, the fault first."""

    def located(where: tuple[int, int], site: int, remark: Remark, count: int) -> Finding:
        first, end = first_row[where[0] : where[0] + 2].tolist()
        row = min(first + where[1], end - 1) if end > first else ABSENT
        severity = "error" if strict and remark.severity == "warning" else remark.severity
        place = launch.frontend.sites[site]
        message = remark.message
        if remark.stray:
            held = (buffers["first_row"] <= row) & (row < buffers["end_row"])
            message = about_stray(remark, buffers[held], launch.frontend.sites, launch.target.space)
        elif place.name and remark.kind in ("deadlock", "misuse", "leftover") and place.name not in message:
            message = tr("{message} The call is on {name}.", message=message, name=place.name)
        return Finding(remark.kind, severity, place.file, place.line, message, count, row=row)

    by_cause: dict[tuple[str, int, str, str], Finding] = {}
    for where, site, remark, count in sorted(_occurrences(launch, buffers), key=lambda found: found[:2]):
        finding = located(where, site, remark, count)
        cause = (finding.file, finding.line, remark.kind, remark.cause)
        first = by_cause.get(cause)
        by_cause[cause] = replace(first, count=first.count + count) if first else finding
    findings = sorted(by_cause.values(), key=lambda finding: SEVERITIES.index(finding.severity))
    if stopped and (trap := stopped.trap):
        site = stopped.site if trap.site is None else trap.site
        findings.insert(
            0, located((stopped.block, stopped.rows), site, Remark(trap.kind, "error", "", trap.message), 1)
        )
    return tuple(findings)


def assemble(
    launch: Launch, turns: Sequence[tuple[int, int, int]], stopped: Core | None, strict: bool
) -> Trace:
    """All but the handoffs, which the driver adds."""
    cores, frontend = launch.cores, launch.frontend
    first_row = np.cumsum(
        [0, *(core.rows for core in cores), *[0] * (launch.blocks * launch.mix.size - len(cores))]
    )
    buffers = _buffers(cores, first_row)
    findings = _findings(launch, buffers, first_row, stopped, strict)
    forms, views, renumbered, bodies = _in_fixed_order(launch.decoder)
    form, address, value, scalar_ops, float_ops = _columns(launch, first_row, renumbered)
    stretches = np.array([turn for turn in turns if turn[2] > turn[1]], np.int64).reshape(-1, 3)
    stretches[:, 1:] += first_row[stretches[:, :1]]
    return Trace(
        arch=launch.target.arch,
        ub_bytes=launch.target.ub_bytes,
        auto_sync=frontend.auto_sync,
        first_row=first_row,
        form=form,
        address=address,
        value=value,
        scalar_ops=scalar_ops,
        float_ops=float_ops,
        forms=forms,
        views=views,
        bodies=bodies,
        buffers=buffers,
        turns=stretches,
        handoffs=np.empty((0, 2), np.int64),
        tensors=launch.memory.tensors(),
        sites=frontend.sites,
        sources=dict(frontend.sources),
        findings=findings,
        address_lists=tuple(launch.decoder.address_lists),
        strict=strict,
        mix=launch.mix,
        cube=launch.target.cube,
    )
