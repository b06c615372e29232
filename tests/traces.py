"""Compares what two kernels issue."""

from npuscope.machine.isa import OPS
from npuscope.machine.state import Unit

NOT_COMPARED = {"site", "body", "queue_calls", "buffer_inits", "state_writes"}
"""Where a call is written, and counts of scalar work."""


def described(trace, form, address, value):
    form = trace.forms[form]
    fields = {name: int(form[name]) for name in form.dtype.names if name not in NOT_COMPARED}
    yield fields | {"op": OPS[form["op"]].name, "address": int(address), "value": int(value)}
    if form["unit"] == Unit.FUNCTION:
        for step in trace.bodies[form["body"]]:
            yield from described(trace, step["form"], step["address"], step["value"])


def difference(python, cpp):
    if [each["op"] for each in python[1]] != [each["op"] for each in cpp[1]]:
        return [each["op"] for each in python[1]], [each["op"] for each in cpp[1]]
    for first, second in zip(python[1], cpp[1], strict=True):
        if first != second:
            return first["op"], {name: (x, second[name]) for name, x in first.items() if x != second[name]}
    return "the bytes differ" if python[0] != cpp[0] else None
