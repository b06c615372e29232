"""The chain of instructions, with lines and values, that produced one element of an output."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from npuscope.checks.subject import Subject
from npuscope.dtypes import DType
from npuscope.judging.stores import tensor_number
from npuscope.judging.verify import element_name, value_text
from npuscope.machine.call import gm_address
from npuscope.machine.isa import OPS, REPEAT
from npuscope.machine.trace import split_gm
from npuscope.record import Record
from npuscope.support.errors import InputError
from npuscope.support.translation import tr
from npuscope.values.elements import Element, Source
from npuscope.values.lineage import Lineage
from npuscope.values.stepping.strips import as_values

MOST_LINKS = 40
_ELEMENT = re.compile(r"\s*([^\W\d]\w*)?\s*[\[(]?\s*(\d{1,18}(?:\s*,\s*\d{1,18})*)\s*,?\s*[\])]?\s*")
_COLUMNS = {
    "depth": "int64",
    "element": "str",
    "value": "str",
    "call": "str",
    "file": "string",
    "line": "Int64",
    "core": "Int64",
    "note": "str",
    "row": "int64",
}


@dataclass
class _Link:
    element: Element
    source: Source
    remark: str = ""
    value: str = ""
    inputs: list["_Link"] = field(default_factory=list)

    def with_inputs(self, depth: int = 0) -> Iterator[tuple[int, "_Link"]]:
        yield depth, self
        for each in self.inputs:
            yield from each.with_inputs(depth + 1)


def chain_table(run: Record, output: str, index: int | Sequence[int]) -> pd.DataFrame:
    """A tree, depth first: each element is followed by those that it was computed from."""
    flat, subject, trace = _flat_index(run, output, index), Subject(run.trace), run.trace
    lineage, array = Lineage(subject), run.outputs[output]
    address = gm_address(tensor_number(trace, output), flat * array.itemsize)
    root = Element("gm", address, DType.parse(array.dtype), len(trace))
    links = list(_grow(lineage, root).with_inputs())

    links[0][1].value = value_text(array.flat[flat])
    # Going forward is cheap, so values are read in the order of the run.
    for _, link in sorted(links[1:], key=lambda each: int(lineage.moment(np.int64(each[1].element.row)))):
        if link.element.space != "register" and link.source.row != link.element.row:
            link.value = _in_memory(lineage, link.element)
    for _, link in links[1:]:
        if link.element.space == "register":
            link.value = _in_register(lineage, link.element)
    table = pd.DataFrame([_described(subject, *each) for each in links], columns=list(_COLUMNS))
    table.loc[0, "element"] = element_name(output, array.shape, flat)
    return table.astype(_COLUMNS)


def parse_element(run: Record, text: str) -> tuple[str, int]:
    """The output and flat index that text such as `y[3, 17]`, `y[529]` or `529` names."""
    first = next(iter(run.outputs), "y")
    if not (match := _ELEMENT.fullmatch(" ".join(text.split()))):
        raise InputError(
            tr(
                "{text!r} is not an element. Write it as {output}[17], or with an index for each axis.",
                text=text[:40],
                output=first,
            )
        )
    output, index = match[1] or first, tuple(map(int, match[2].split(",")))
    return output, _flat_index(run, output, index[0] if len(index) == 1 else index)


def branches(depths: Sequence[int]) -> list[str]:
    """The lines to put before each link of a chain. An only input goes straight under its result."""
    drawn: list[str] = []
    stems = [""]
    for number, depth in enumerate(depths):
        before = next((each for each in reversed(depths[:number]) if each <= depth), -1)
        after = next((each for each in depths[number + 1 :] if each <= depth), -1)
        del stems[max(depth, 1) :]
        twig, stem = ("├ ", "│ ") if after == depth else ("└ ", "  ") if before == depth else ("", "")
        drawn.append("".join(stems) + twig)
        stems += [stem] * (depth > 0)
    return drawn


def _flat_index(run: Record, output: str, index: Any) -> int:
    if output not in run.outputs:
        raise InputError(
            tr(
                "{output} is not an output of this run. It has {names}.",
                output=output,
                names=", ".join(run.outputs),
            )
            if run.outputs
            else tr("{output} is not an output of this run. It has none.", output=output)
        )
    array = run.outputs[output]
    try:
        if isinstance(index, Integral):
            return int(np.ravel_multi_index((int(index),), (array.size,)))
        return int(np.ravel_multi_index(tuple(index), array.shape))
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            tr(
                "{output} has no element {index}. Give a number below {size:,}, or one for each axis of "
                "{shape}.",
                output=output,
                index=index,
                size=array.size,
                shape=array.shape,
            )
        ) from None


def _grow(lineage: Lineage, root: Element) -> _Link:
    """Breadth first, so that a long accumulation does not crowd out the other operands."""
    first = _Link(root, lineage.source(root))
    waiting, seen, count = deque([first]), set(), 1
    while waiting:
        link = waiting.popleft()
        inputs = tuple(link.source.inputs)
        if inputs in seen and inputs:
            link.remark = tr("followed elsewhere in this chain")
        elif count + len(inputs) > MOST_LINKS:
            link.remark = tr("not followed further")
        else:
            seen.add(inputs)
            link.inputs = [_Link(each, lineage.source(each)) for each in inputs]
            waiting += link.inputs
            count += len(inputs)
    return first


def _text(memory: Any, at: int, element: Element) -> str:
    if element.dtype.bits == 4:
        return value_text(as_values(memory[at : at + 1] >> max(element.bit, 0) & 15, element.dtype)[0])
    if element.bit >= 0:
        return str(memory[at] >> element.bit & 1)
    held = memory[at : at + element.dtype.size].copy()
    dtype = np.dtype(np.uint8) if element.dtype is DType.BOOL else element.dtype.numpy
    return value_text(held.view(dtype)[0]) if len(held) == dtype.itemsize else ""


def _in_memory(lineage: Lineage, element: Element) -> str:
    lineage.replay.run_to(element.row)
    if element.space == "gm":
        tensor, offset = split_gm(element.address)
        return _text(lineage.replay.gm(tensor), offset, element)
    return _text(lineage.replay.local(int(lineage.trace.core_of(element.row))), element.address, element)


def _in_register(lineage: Lineage, element: Element) -> str:
    step = lineage.functions.last_step(element)
    if step < 0:
        return ""
    return _text(lineage.functions.register_steps(element.row)[step], element.address % REPEAT, element)


def _place(subject: Subject, element: Element) -> str:
    if element.space == "register":
        number, byte = divmod(element.address, REPEAT)
        return tr("register {number}[{lane}]", number=number, lane=byte // element.dtype.size)
    if element.space == "gm":
        number, offset = split_gm(element.address)
        tensor = subject.trace.tensors[number]
        if offset >= tensor.nbytes:
            return tr("past the end of {tensor}", tensor=tensor.name)
        return element_name(tensor.name, tensor.shape, offset // tensor.dtype.size)
    buffer = subject.buffer_at(element.row, element.address)
    name, start = ("", 0) if buffer is None else (subject.trace.sites[buffer["site"]].name, buffer["address"])
    byte = element.address - (start if name else 0)
    if element.dtype.bits == 4 and name:
        return f"{name}[{2 * byte + (element.bit > 0)}]"
    if element.bit >= 0 and element.dtype.bits != 4:
        return tr("{buffer} bit {bit}", buffer=name or "UB", bit=8 * byte + element.bit)
    return f"{name}[{byte // element.dtype.size}]" if name else subject.bare_place(byte)


def _described(subject: Subject, depth: int, link: _Link) -> tuple[Any, ...]:
    source = link.source
    note = source.note or link.remark
    if source.note and link.remark:
        note = tr("{note}; {remark}", note=source.note, remark=link.remark)
    made: tuple[Any, ...] = "", None, None, None
    if source.row >= 0:
        site = subject.trace.sites[source.form["site"]]
        made = OPS[source.form["op"]].label, site.file, site.line, subject.trace.core_of(source.row)
    return depth, _place(subject, link.element), link.value, *made, note, source.row
