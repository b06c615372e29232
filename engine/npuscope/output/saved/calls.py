"""A trace's forms, stored as the Ascend C calls that they came from.

A form is the machine's own business, and compiled code trusts every field of it. So a file holds none:
opening one decodes its calls again. That checks them by the same rules as a kernel's, and fills in whatever
fields a later release has added.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import Memory, has_memory
from npuscope.machine.call import KEY_FIELDS
from npuscope.machine.decode import decode
from npuscope.machine.decode.draft import Draft
from npuscope.machine.encode import STORED_CALL
from npuscope.machine.frontend import Target, Trap
from npuscope.machine.isa import FLAG_IDS, Atomic, Op, Saturation
from npuscope.machine.state import STATE_BYTES, Unit
from npuscope.machine.trace import FORM
from npuscope.machine.views import ADDRESS, OPERANDS, VIEW, Trait
from npuscope.output.saved.fields import Damaged, require
from npuscope.support.translation import marked, tr


def forms_of(
    calls: NDArray[Any],
    target: Target,
    bodies: Sequence[NDArray[Any]],
    address_lists: Sequence[tuple[int, ...]],
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The forms and their views. Raises Damaged for a call that no kernel could have issued."""
    _check_state(calls, target)
    forms, views = np.zeros(len(calls), FORM), np.zeros((len(calls), len(OPERANDS)), VIEW)
    # One body under many calls would be gone through again for each.
    unread = 8 * sum(map(len, bodies)) + (1 << 20)
    for number, stored in enumerate(calls):
        call = dict(zip(STORED_CALL.names or (), stored.item(), strict=True))
        call["state"] = int.from_bytes(bytes(call.get(name, 0) for name in STATE_BYTES), "little")
        try:
            draft = Draft([call.get(name, 0) for name in KEY_FIELDS], target)
            if draft.op is Op.VECTOR_FUNCTION:
                draft.body, draft.body_forms, draft.body_views = _entry(bodies, call["body"]), forms, views
                draft.form.body, unread = call["body"], unread - len(draft.body)
                require(unread >= 0, marked("its vector functions repeat one another"))
                _check_steps(draft.body, forms[:number], views, target.ub_bytes)
            elif draft.op is Op.TRANS_DATA_TO_5HD:
                draft.addresses, draft.form.body = _entry(address_lists, call["body"]), call["body"]
            decode(draft)
        except Trap as trap:
            raise Damaged(
                tr("it holds an impossible instruction ({message})", message=trap.message.rstrip("."))
            ) from None
        forms[number], views[number] = tuple(vars(draft.form).values()), list(draft.views.values())
    require(forms["unit"] < Unit.STATE, marked("it holds a call that is no instruction"))
    require((forms["flag"] >= 0) & (forms["flag"] < FLAG_IDS), marked("a flag has an impossible id"))
    return forms, views


def _entry(table: Sequence[Any], index: int) -> Any:
    require(0 <= index < len(table), marked("an instruction points past a side table"))
    return table[index]


def _check_state(calls: NDArray[Any], target: Target) -> None:
    """The decoder takes the machine's word for these."""
    most = {
        "counter_mode": 1,
        "saturate": sum(Saturation),
        "atomic": Atomic.MIN,
        "in_function": int(has_memory(target.arch, Memory.REGISTERS)),
    }
    for name in set(STATE_BYTES) & set(STORED_CALL.names or ()):
        require(
            (calls[name] >= 0) & (calls[name] <= most.get(name, 255)),
            marked("{name} is out of range"),
            name=name,
        )
    added = calls["atomic_dtype"][calls["atomic"] > 0]
    require(
        np.isin(added, list(Op.SET_ATOMIC.dtypes[target.arch])),
        marked("an atomic copy has an impossible dtype"),
    )


def _check_steps(body: NDArray[Any], forms: NDArray[Any], views: NDArray[Any], ub_bytes: int) -> None:
    form, address, reach = body["form"], body["address"], body["value"]
    require((form >= 0) & (form < len(forms)), marked("a vector function points past the instructions"))
    unit = forms["unit"][form]
    require(unit > Unit.FUNCTION, marked("a vector function holds an instruction that is not for registers"))
    require(
        (body["active"] >= 0) & (body["active"] <= forms["lanes"][form]), marked("a mask has too many lanes")
    )
    stores = views["traits"][form, ADDRESS] & Trait.WRITES > 0
    loads_inside = (address >= 0) & (address < ub_bytes)
    # A store with an empty mask may point anywhere.
    stores_inside = np.where(reach == 0, abs(address >> 48) <= 1, loads_inside & (reach > 0))
    stores_inside &= (reach == 0) | (reach <= ub_bytes - address)
    inside = np.where(stores, stores_inside, loads_inside)
    require(inside[unit == Unit.REGISTER_MEMORY], marked("a vector function reaches outside the UB"))
