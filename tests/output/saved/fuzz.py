"""Tampers with saved runs, and uses whatever still opens. A crash must not take pytest with it, so this is a
program: `python -m saved.fuzz SEED ROUNDS`, from tests/. With NUMBA_BOUNDSCHECK=1 it sees every stray access.
"""

import dataclasses
import faulthandler
import random
import sys
import traceback

import numpy as np

import npuscope
from npuscope.dtypes import DType
from npuscope.machine.call import gm_address
from npuscope.machine.encode import STORED_CALL, calls_of
from npuscope.machine.isa import Op
from npuscope.machine.state import Unit
from npuscope.machine.trace import BUFFER, STEP, Tensor
from npuscope.output.saved.calls import forms_of
from output.saved.gallery import Unpacked, as_bytes, made, opened, use
from output.saved.random_calls import ADDRESSES, OPS, random_forms

KINDS = ("add", "registers", "atomics", "gathering", "polling", "fault", "deadlock", "sync all", "mixture")
_JSON_VALUES = (None, True, -1, 0, 1, 3, 1 << 31, 1 << 70, 0.5, 1e308, "", "\ud800", "A5", [], [0], [[]], {})
_LIMITS = npuscope.Limits(tensor_bytes=64 << 20, instructions=100_000, blocks=64, seconds=0.2)


def _places(node, path=()):
    """Every (path, container, key) of the manifest."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield (*path, str(key)), node, key
        if isinstance(node[key], dict | list):
            yield from _places(node[key], (*path, str(key)))


def _tamper(rng, file):
    places = list(_places(file.manifest))
    if rng.random() < 0.2:
        dull = ("evidence", "ops", "member", "calls") if rng.random() < 0.8 else ()
        path, node, key = rng.choice([each for each in places if not set(dull) & set(each[0])])
        node[key] = rng.choice(_JSON_VALUES)
        return f"{'.'.join(path)} = {node[key]!r}"
    entries = [(path, node) for path, node, key in places if key == "member" and file.members[node[key]]]
    # The rows and the steps have few columns, and much depends on them.
    path, entry = rng.choice(
        entries + [each for each in entries if "calls" not in each[0]] * (rng.random() < 0.5)
    )
    dtype = file.array(".".join(path[:-1])).dtype if path[0] == "timeline" else entry["dtype"]
    array = np.frombuffer(file.members[entry["member"]], dtype)
    at = rng.randrange(len(array)) if rng.random() < 0.85 else slice(None)
    if array.dtype.kind in "iu":
        old = int(array[at if isinstance(at, int) else 0])
        near = [
            old + 1,
            old - 1,
            old + 32,
            2 * old,
            int(rng.choice(array)),
            rng.randrange(16),
            rng.randrange(160),
        ]
        value = rng.choice([*near, *near, 0, -1, 255, 65535, 196608, 262144 - 32, 1 << rng.randrange(64)])
        array[at] = np.array(value % (1 << 64), np.uint64).astype(array.dtype)
    else:
        array[at] = value = rng.choice([np.nan, np.inf, -1, 0, rng.choice(array), rng.choice(array)])
    return f"{'.'.join(path[:-1])}[{at}] = {value}"


def _forged(rng):
    """A run of random calls that pass the decoder, which nothing ever executed."""
    chip = npuscope.chip(rng.choice(["910b1", "950pr"]))
    unending = [op for op in OPS if op is not Op.WAIT_FLAG]
    forms = random_forms(rng, rng.choices(unending + [Op.CAST] * 20, k=600), chip.target)
    forms["site"] = 0
    forms = forms[forms["gm_high"] <= 1 << 20]
    on_registers, bodies, calls = np.flatnonzero(forms["unit"] > Unit.FUNCTION), (), calls_of(forms)
    if len(on_registers):
        body = np.zeros(len(on_registers), STEP)
        body["form"], body["value"] = on_registers, rng.choices([0, 1, 32, 256], k=len(body))
        body["address"] = rng.choices([0, 3, 64, chip.ub_bytes - 256], k=len(body))
        body["active"] = [rng.choice([0, 1, lanes]) for lanes in forms["lanes"][on_registers]]
        calls = np.append(calls, np.zeros(1, STORED_CALL))
        calls[["op", "in_function"]][-1] = Op.VECTOR_FUNCTION, 1
        bodies = (body,)
    forms, views = forms_of(calls, chip.target, bodies, [ADDRESSES])
    form = np.flatnonzero(forms["unit"] <= Unit.FUNCTION).astype(np.int32)
    np.random.default_rng(rng.getrandbits(32)).shuffle(form)
    rows, data = len(form), np.frombuffer(rng.randbytes(1 << 20), np.uint8)
    trace = dataclasses.replace(
        made("mixture").trace,
        **{"arch": chip.arch, "ub_bytes": chip.ub_bytes, "forms": forms, "bodies": bodies, "findings": ()},
        views=views,
        first_row=np.array([0, rows]),
        turns=np.array([[0, 0, rows]]),
        form=form,
        address=np.where(forms["gm_high"][form] > 0, gm_address(0), 0),
        value=np.array(rng.choices([0, 1], k=rows)) * (forms["dst_bytes"][form] > 0),
        scalar_ops=np.zeros(rows, np.uint32),
        float_ops=np.zeros(rows, np.uint32),
        buffers=np.array([(0, 0, 0, 8192, 0, 0, 1, 0, rows)], BUFFER),
        tensors=(Tensor("x", DType.UINT8, data.shape, data.nbytes, data, True),),
        address_lists=(ADDRESSES,),
        thread_stores=data,
    )
    return as_bytes(npuscope.Run("forged", chip, trace))


def main(seed, rounds):
    contents, used, failures = {kind: as_bytes(made(kind)) for kind in KINDS}, 0, []

    def fail(trouble):
        failures.append(change)
        print(change, trouble, flush=True)

    # This is how numba reports a failed bounds check inside a routine.
    sys.unraisablehook = lambda found: fail(f"{found.exc_value!r} in {found.object}")
    for number in range(seed, seed + rounds):
        rng = random.Random(number)
        if number % 8:
            file = Unpacked(contents[kind := rng.choice(KINDS)])
            change = f"{number} {kind}: {_tamper(rng, file)!a}"
        else:
            file, change = _forged(rng), f"{number} forged"
        print(change, file=sys.stderr, flush=True)
        faulthandler.dump_traceback_later(300, exit=True)
        try:
            run = opened(bytes(file), _LIMITS)
            used += 1
            use(run)
        except npuscope.InputError:
            pass
        except Exception:
            fail(traceback.format_exc(limit=-2))
    print(f"{used} of {rounds} opened, {len(failures)} failed")
    return int(bool(failures) or not 0 < used < rounds)


if __name__ == "__main__":
    faulthandler.enable()
    sys.exit(main(*map(int, sys.argv[1:])))
