"""Calls with random fields, among them many that no front end would make."""

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.call import KEY_FIELDS
from npuscope.machine.decode import decode
from npuscope.machine.decode.draft import Draft
from npuscope.machine.frontend import Trap
from npuscope.machine.isa import Family, Op
from npuscope.machine.state import Unit
from npuscope.machine.trace import FORM

OPS = [op for op in Op if op.family not in (Family.STATE, Family.BUFFER, Family.FUNCTION, Family.CUBE)]
ADDRESSES = tuple(range(0, 1024, 32))


def random_forms(rng, ops, target):
    """What the decoder makes of a random call of each, unless it refuses."""
    found = []
    for op in ops:
        try:
            decode(draft := _random_draft(rng, op, target))
        except Trap:
            continue
        if draft.form.unit < Unit.STATE:
            found.append(tuple(vars(draft.form).values()))
    return np.array(found, FORM)


def _random_draft(rng, op, target):
    pick = rng.choice
    call = {name: pick([0, 1, 1, 2, 3, 8, rng.randrange(70)]) for name in KEY_FIELDS}
    span = rng.randrange(6)
    in_function = target.arch and (span == 5 or op.family is Family.REGISTER)
    for name in ("dst", "src0", "src1", "src2"):
        call[name] = rng.randrange(-1, 9) if in_function else pick([0, 7, 32, 4096, target.ub_bytes - 512])
    for name in ("mask_low", "mask_high"):
        call[name] = pick([0, -1, 1, 64, 128, rng.randrange(300), rng.getrandbits(64) - (1 << 63)])
    state = [rng.randrange(2), rng.randrange(4), DType.FLOAT32, rng.randrange(2), in_function, 1, 2, 3]
    call |= {
        "op": op,
        "dtype": pick(sorted(op.dtypes[target.arch]) or [0]),
        "src_dtype": pick([0, *[DType.FLOAT16, DType.FLOAT32, DType.INT16, DType.INT32] * 6, *DType]),
        "span": span,
        "mode": pick([0, 1, 2, 5, rng.randrange(16)]),
        "options": rng.getrandbits(11) & rng.getrandbits(11),
        "count": pick([0, 1, 7, 64, 128, rng.randrange(3000)]) % (8 if op.family is Family.SYNC else 3000),
        "repeats": pick([0, 1, 2, 9, 255, 300]),
        "state": int.from_bytes(bytes(state), "little"),
    }
    draft = Draft([call[name] for name in KEY_FIELDS], target)
    if op is Op.TRANS_DATA_TO_5HD:
        draft.addresses, draft.form.body = ADDRESSES, 0
    return draft
