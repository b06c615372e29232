"""A `trace.json` in the dialect of Huawei's simulator, which MindStudio Insight and Perfetto both read.

Events are put together as columns of text. Their keys are in sorted order, because Insight finds the end of
an event by counting the braces that follow `"ph"`.
"""

import json
import re
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from itertools import pairwise
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from npuscope.analysis.bandwidth import form_routes
from npuscope.analysis.cores import core_groups
from npuscope.analysis.wording import counted, format_time
from npuscope.judging.outputs import output_state
from npuscope.machine.architecture import PIPE_SLOTS, Mix
from npuscope.machine.isa import Op
from npuscope.output.export import naming
from npuscope.output.export.counters import Counters
from npuscope.output.export.cut import Cut
from npuscope.output.export.lanes import Lane, Layout, Rows, nanoseconds
from npuscope.record import Record
from npuscope.support.errors import InputError
from npuscope.support.translation import tr
from npuscope.timing.cube import is_cube_work
from npuscope.timing.timeline import Cause

MOST_BYTES = 10**9
"""The largest trace that Insight is documented to open."""

_BATCH = 1 << 14
_NEXT = ",\n"
_CLOSING = b"\n]}\n"
_FRACTIONS = pa.array([f".{ns:03}".rstrip("0").rstrip(".") for ns in range(1000)])


def write_launches(runs: Mapping[str, Record], name: str, file: BinaryIO) -> None:
    """Runs one after another, beneath a lane that names each."""
    edges = nanoseconds(np.cumsum([0, *(run.time_us for run in runs.values())])).tolist()
    first_ids = np.cumsum([0, *(len(run.trace) for run in runs.values())]).tolist()
    launches = [_Events(Cut.of(run), *at) for run, *at in zip(runs.values(), edges, first_ids, strict=False)]
    if (size := sum(each.expected_bytes() for each in launches)) > MOST_BYTES:
        raise InputError(
            tr(
                "This trace would take about {size:.1f} GB, and MindStudio Insight opens 1 GB at most. Use "
                "smaller shapes, or export one launch.",
                size=size / 1e9,
            )
        )
    slices = [
        {"args": {"kernel": run.name}, "dur": (end - begin) / 1000, "name": launch, "ph": "X"}
        | {"pid": "launches", "tid": "launches", "ts": begin / 1000}
        for (launch, run), (begin, end) in zip(runs.items(), pairwise(edges), strict=True)
    ]
    file.write(_opening({"sequence": name, "chip": next(iter(runs.values())).chip.name}))
    file.write(("\n" + _NEXT.join(map(_json, slices))).encode())
    labelled = set[str]()
    for events in launches:
        for text in events.of_cores(_NEXT, labelled):
            file.write(text)
    file.write(_CLOSING)


def write_trace(cut: Cut, file: BinaryIO) -> None:
    events = _Events(cut)
    expected = events.expected_bytes()
    written = 0
    for text in events.texts():
        written += len(text)
        if (size := max(expected, written)) > MOST_BYTES:
            raise InputError(_too_large(cut, size))
        file.write(text)


def trace_bytes(cut: Cut) -> int:
    """About how large the trace is."""
    return _Events(cut).expected_bytes()


def _too_large(cut: Cut, size: int) -> str:
    share = 0.9 * MOST_BYTES / size
    window = format_time(share * (cut.span[1] - cut.span[0]))
    smaller = tr("a window of {window}", window=window)
    if cores := int(share * len(cut.cores)):
        smaller = tr("{cores} or a window of {window}", cores=counted(cores, "core"), window=window)
    return tr(
        "This trace would take about {size:.1f} GB, and MindStudio Insight opens 1 GB at most. Cut "
        "it to {smaller}, or export the tables.",
        size=size / 1e9,
        smaller=smaller,
    )


class _Events:
    def __init__(self, cut: Cut, begin_ns: int = 0, first_id: int = 0) -> None:
        self._begin_ns, self._first_id = begin_ns, first_id
        self._cut, self._trace, self._timeline = cut, cut.run.trace, cut.run.timeline
        self._layout = Layout(cut)
        self._used = np.union1d(np.flatnonzero(cut.issues), self._trace.form[self._layout.stuck])
        self._place = np.zeros(len(self._trace.forms), np.int32)
        self._place[self._used] = np.arange(len(self._used))
        forms = self._trace.forms[self._used]
        self._op, self._is_copy = forms["op"], (forms["gm_bytes"] > 0) | is_cube_work(forms)
        # Each of these has a piece of text for each form that is used.
        nbytes, used = form_routes(self._trace)[2], self._used.tolist()
        self._args = _texts(
            _json(naming.arguments(self._trace, index, nbytes[index]))[1:-1] for index in used
        )
        self._colours = _texts(f'}},"cname":"{naming.colour(form)}",' for form in forms)
        self._names = _texts(f',"name":"{naming.mnemonic(self._trace, index)}","ph":"' for index in used)
        self._flows = _texts(
            f'{_NEXT}{{"cat":"{naming.lane(source)}To{naming.lane(target)}","id":'
            for source, target in zip(forms["source"], forms["target"], strict=True)
        )

    def expected_bytes(self) -> int:
        """From each form's text, and the digits that numbers have in this run."""
        cut, op = self._cut, self._op
        args, colours, names = (
            pc.binary_length(each).to_numpy() for each in (self._args, self._colours, self._names)
        )
        stamp = len(f'X","pid":"core00.veccore0","tid":"VECTOR","ts":{0.5 * sum(cut.span):.3f}}}')
        number = len(f'"id":{len(self._trace) // 2}')
        size = len(_NEXT + '{"args":{"block":"00",') + args + colours + names + stamp
        size += np.where(np.isin(op, (Op.SET_FLAG, Op.WAIT_FLAG)), 2 * number + 3 + names + stamp, 11)
        size += (
            (op == Op.WAIT_FLAG) * 2 * (len(_NEXT + '{"cat":"VECTORToMTE3",,"name":"flow","ph":"') + stamp)
        )
        size += (op == Op.WAIT_FLAG) * 2 * number + self._is_copy * len('"start_us":"0.000",')
        issues = cut.issues[self._used]
        samples = min(issues.sum() // 3, 500 * len(cut.live_cores))
        return int(
            issues @ size
            + 120 * samples
            + 1500 * min(len(cut.live_cores), sum(each.on_chip for each in core_groups(cut.run)))
            + 300
        )

    def texts(self) -> Iterator[Any]:
        cut, run = self._cut, self._cut.run
        about = {"kernel": run.name, "chip": run.chip.name, "covers": str(cut)}
        if not run.finished:
            about["stopped"] = run.fault.kind if run.fault else "deadlock"
        elif output_state(run) == "wrong":
            about["output"] = "wrong"
        yield _opening(about)
        yield from self.of_cores("\n", set())
        yield _CLOSING

    def of_cores(self, lead: str, labelled: set[str]) -> Iterator[Any]:
        """`lead` comes before the first event. Processes that are not yet `labelled` are, and join them."""
        cut, run = self._cut, self._cut.run
        # A core that a deadlock has stopped still waits during the window.
        blocks = np.union1d(cut.live_cores, np.intersect1d(cut.cores, run.trace.core_of(self._layout.stuck)))
        placed, counters = self._timeline.placed[blocks], Counters(cut)
        # Neither reader takes a file without events, so an empty cut still names a core.
        cores = np.unique(placed[placed >= 0]).tolist() or [max(int(self._timeline.placed[cut.cores[0]]), 0)]
        crossings: list[pd.DataFrame] = []
        for core in cores:
            if (process := naming.process(run.trace.mix, core)) not in labelled:
                labelled.add(process)
                labels = map(_json, _labels(run.trace.mix, core))
                yield ((lead if core == cores[0] else _NEXT) + _NEXT.join(labels)).encode()
            if len(mine := blocks[placed == core]):
                yield from self._core(process, mine, crossings)
                for name, (times, counts) in counters.of(mine):
                    tail = f'}},"name":"{name}","ph":"C{_place(process, 0)}'
                    yield _joined(f'{_NEXT}{{"args":{{"bytes":', counts, tail, *self._stamp(times), "}")
        if crossings:
            yield from self._cross_arrows(pd.concat(crossings))

    def _stamp(self, ns: NDArray[np.int64]) -> tuple[pa.Array, pa.Array]:
        return _time(ns + self._begin_ns)

    def _core(self, process: str, blocks: Rows, crossings: list[pd.DataFrame]) -> Iterator[Any]:
        """`crossings` gets the time and the place of each slice of a cross-core flag, by its row."""
        sets, waits = self._layout.handovers(blocks)
        by_wait = np.argsort(waits)
        sets, waits = sets[by_wait], waits[by_wait]
        # A flow leaves and lands in its slice's last nanosecond: at the very end, the slice is closed.
        leaves, lands = np.full((2, len(sets)), -1)
        lanes = self._layout.lanes(blocks)
        for pipe, lane in enumerate(lanes):
            order = np.argsort(lane.rows)
            for flags, times in ((sets, leaves), (waits, lands)):
                places, found = _find(lane.rows[order], flags)
                slices = order[places[found]]
                times[found] = np.where(lane.whole[slices], lane.end[slices] - 1, -1)
            op = self._op[self._place[self._trace.form[lane.rows]]] if self._trace.handoffs.size else ()
            if len(op) and len((cross := lane[np.isin(op, (Op.CROSS_SET, Op.CROSS_WAIT)) & lane.whole]).rows):
                crossings.append(
                    pd.DataFrame({"time": cross.end - 1, "place": _place(process, pipe)}, cross.rows)
                )
            for first in range(0, len(lane.rows), _BATCH):
                yield from self._slices(lane[first : first + _BATCH], _place(process, pipe), sets, waits)
        drawn = (leaves >= 0) & (leaves <= lands)
        yield from self._arrows(process, sets[drawn], leaves[drawn], lands[drawn])

    def _arrows(self, process: str, sets: Rows, leaves: Rows, lands: Rows) -> Iterator[Any]:
        places = _texts(_place(process, pipe) for pipe in range(PIPE_SLOTS))
        for first in range(0, len(sets), _BATCH):
            batch = slice(first, first + _BATCH)
            form, parts = self._trace.form[sets[batch]], []
            head, number = self._flows.take(self._place[form]), _digits(sets[batch] + self._first_id)
            for phase, end, times in (("s", "source", leaves), ("t", "target", lands)):
                place = places.take(self._trace.forms[end][form])
                parts += [
                    head,
                    number,
                    f',"name":"flow","ph":"{phase}',
                    place,
                    *self._stamp(times[batch]),
                    "}",
                ]
            yield _joined(*parts)

    def _cross_arrows(self, slices: pd.DataFrame) -> Iterator[Any]:
        """To each wait that another core held up, from the set that ended it. The wait's row is the id."""
        waits = slices[self._timeline.cause[slices.index] == Cause.CROSS_FLAG]
        waits = waits[self._trace.forms["op"][self._trace.form[waits.index]] == Op.CROSS_WAIT]
        sets = slices.add_suffix("_set")
        arrows = waits.assign(set=self._timeline.blame[waits.index]).join(sets, "set", "inner")
        arrows = arrows[arrows["time_set"] <= arrows["time"]]
        for first in range(0, len(arrows), _BATCH):
            batch, parts = arrows[first : first + _BATCH], []
            for phase, end in (("s", "_set"), ("t", "")):
                parts += [f'{_NEXT}{{"cat":"CrossCore","id":', batch.index.to_numpy() + self._first_id]
                parts += [f',"name":"flow","ph":"{phase}', _texts(iter(batch[f"place{end}"]))]
                parts += [*self._stamp(batch[f"time{end}"].to_numpy()), "}"]
            yield _joined(*parts)

    def _slices(self, lane: Lane, place: str, sets: Rows, waits: Rows) -> Iterator[Any]:
        forms = self._place[self._trace.form[lane.rows]]
        is_flag = np.isin(self._op[forms], (Op.SET_FLAG, Op.WAIT_FLAG))
        for flags, kept in ((False, ~is_flag), (True, is_flag)):
            rows, form, begin, end = lane.rows[kept], forms[kept], lane.begin[kept], lane.end[kept]
            if not len(rows):
                continue
            name, block = self._names.take(form), self._trace.core_of(rows) // self._trace.mix.size
            head = [f'{_NEXT}{{"args":{{"block":"', block, '",', self._args.take(form)]
            head += [*self._remarks(rows, form), self._colours.take(form)]
            if not flags:
                yield _joined(
                    *head, '"dur":', *_time(end - begin), name, f"X{place}", *self._stamp(begin), "}"
                )
                continue
            # Insight finds a flag's flow by id, so a set, its wait and their flow all have the set's row.
            places, found = _find(waits, rows)
            rows[found] = sets[places[found]]
            number = _digits(rows + self._first_id)
            opening = ['"id":', number, name, f"B{place}", *self._stamp(begin), f'}}{_NEXT}{{"id":']
            yield _joined(*head, *opening, number, name, f"E{place}", *self._stamp(end), "}")

    def _remarks(self, rows: Rows, form: NDArray[np.int32]) -> Iterator[Any]:
        """A copy's true start, which an earlier copy may hide, and a mark on the waits of a deadlock."""
        if (copies := self._is_copy[form]).any():
            start = self._stamp(nanoseconds(self._timeline.start[rows]))
            yield pc.if_else(copies, pc.binary_join_element_wise(',"start_us":"', *start, '"', ""), "")
        if len(self._layout.stuck):
            yield pc.if_else(np.isin(rows, self._layout.stuck), ',"stuck":"deadlock"', "")


def _opening(about: dict[str, str]) -> bytes:
    source = {"source": f"Predicted by npuscope {version('npuscope')}, not measured"}
    top = {"displayTimeUnit": "ns", "profilingType": "op", "schemaVersion": 2, "predicted": True}
    return f'{_json(top | {"metadata": source | about})[:-1]},"traceEvents":['.encode()


def _labels(mix: Mix, core: int) -> Iterator[dict[str, Any]]:
    process = naming.process(mix, core)
    labels: list[tuple[str, str, dict[str, Any]]] = [
        ("process_name", "NA", {"name": process}),
        ("process_labels", "NA", {"labels": "predicted"}),
        ("process_sort_index", "NA", {"sort_index": naming.process_order(mix, core)}),
    ]
    for order, lane in sorted((pipe.lane_order, naming.lane(pipe)) for pipe in mix.kind_of(core).pipes):
        labels += [("thread_name", lane, {"name": lane}), ("thread_sort_index", lane, {"sort_index": order})]
    for name, lane, args in labels:
        yield {"args": args, "name": name, "ph": "M", "pid": process, "tid": lane}


def _place(process: str, pipe: int) -> str:
    """What lies between an event's phase and its time."""
    return f'","pid":"{process}","tid":"{naming.lane(pipe)}","ts":'


def _json(value: dict[str, Any]) -> str:
    """Users' names may hold brackets, which Insight looks for without parsing."""
    return re.sub(
        r"[\[\]]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, separators=(",", ":"))
    )


def _find(ordered: Rows, rows: Rows) -> tuple[Rows, NDArray[np.bool_]]:
    """Where each row is among the `ordered` ones, and whether it is."""
    places = np.searchsorted(ordered, rows)
    found = places < len(ordered)
    found[found] = ordered[places[found]] == rows[found]
    return places, found


def _texts(texts: Iterator[str]) -> pa.Array:
    return pa.array(list(texts), pa.string())


def _digits(numbers: NDArray[np.int64]) -> pa.Array:
    return pa.array(numbers).cast(pa.string())


def _time(ns: NDArray[np.int64]) -> tuple[pa.Array, pa.Array]:
    """In microseconds, exactly."""
    whole = ns // 1000
    return _digits(whole), _FRACTIONS.take(ns - whole * 1000)


def _joined(*parts: Any) -> pa.Buffer:
    """Row after row of columns, whole numbers and constant text, as bytes."""
    columns = [_digits(part) if isinstance(part, np.ndarray) else part for part in parts]
    rows = pc.binary_join_element_wise(*columns, "")
    _, offsets, text = rows.buffers()
    return text[: int(np.frombuffer(offsets, np.int32)[len(rows)])]
