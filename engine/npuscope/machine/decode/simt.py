"""What the threads of a SIMT function did. The front end has run them; these rows sum it up."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import Memory, Pipe
from npuscope.machine.decode.draft import Draft, member
from npuscope.machine.frontend import Trap
from npuscope.machine.isa import Atomic, Family, Op
from npuscope.machine.state import Unit
from npuscope.machine.views import Trait
from npuscope.support.translation import marked, tr

SIMT = tuple(op for op in Op if op.family is Family.SIMT)
COUNTED = (Op.SIMT_FUNCTION, Op.SIMT_WORK, Op.SIMT_REQUESTS)
IN_UB = (Op.SIMT_READ, Op.SIMT_WRITE)
WRITING = (Op.SIMT_WRITE, Op.SIMT_STORE, Op.SIMT_UPDATE)
SYNCHRONISED = 1
"""The `mode` of a load or a store by threads that synchronise through GM, by a fence or an exchange."""
_MOST = 1 << 40


def is_simt(forms: NDArray[Any]) -> NDArray[np.bool_]:
    return np.isin(forms["op"], SIMT)


def simt_amount(form: Any) -> str:
    """How much a row stands for, in words."""
    counts = {
        Op.SIMT_FUNCTION: marked("{count:,} threads"),
        Op.SIMT_WORK: marked("about {count:,} operations of a warp"),
        Op.SIMT_REQUESTS: marked("about {count:,} requests to memory"),
    }
    return (
        tr(counts[form["op"]], count=form["issues"]) if form["op"] in counts else f"{form['burst_bytes']:,} B"
    )


def summary(draft: Draft) -> None:
    op, call, form = draft.op, draft.call, draft.form
    form.pipe = Pipe.VECTOR
    amount = call.count if op in COUNTED else call.length
    if not 0 < amount <= (draft.target.ub_bytes if op in IN_UB else _MOST):
        raise Trap("misuse", tr("{op} cannot have the size {amount}.", op=op.label, amount=amount))
    if op in COUNTED:
        form.issues = amount
        return
    form.unit, form.burst_bytes = Unit.THREADS, amount
    if op not in IN_UB:
        form.gm_bytes, form.gm_high, form.writes_gm = amount, amount, op in WRITING
    if op is Op.SIMT_UPDATE:
        form.atomic = member(Atomic, call.mode or -1, marked("atomic mode"))
        form.atomic_dtype = draft.dtype
    memory = Memory.UB if op in IN_UB else Memory.GM
    draft.describe("address", memory, 0, amount, traits=Trait.WRITES * (op in WRITING))
