"""The compiled loop that runs any kernel's bytecode."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.frontends.python.bytecode import DISCARD, FLOAT_COST, TRAPPED, Code
from npuscope.machine.call import CALL, ROW_FIELDS
from npuscope.machine.floats import decode_float, encode_float, round_whole
from npuscope.machine.frontend import Status
from npuscope.machine.state import ENTRY, KEY_START, KEY_WORDS, RECENT_SITES, TABLE
from npuscope.machine.step import step, step_again
from npuscope.machine.units.arithmetic import divide_towards_zero
from npuscope.machine.units.lookup import state_of
from npuscope.support.jit import compiled, inlined, view

_FIELDS = len(CALL.names or ())
_ADDRESS, _VALUE = map(ROW_FIELDS.index, ("address", "value"))
_TWO_63 = 2.0**63


@inlined
def _to_integer(x: Any, unsigned: Any, mode: Any) -> Any:
    whole = round_whole(x, mode)
    if whole >= _TWO_63:
        if unsigned:
            return np.int64(np.uint64(whole)) if whole < 2 * _TWO_63 else np.int64(-1)
        return np.int64(2**63 - 1)
    return np.int64(max(whole, -_TWO_63)) if whole == whole else np.int64(0)


@compiled
def interpret(
    operations: NDArray[Any],
    calls: NDArray[np.int64],
    patches: NDArray[Any],
    registers: NDArray[np.int64],
    frames: NDArray[Any],
    cores: NDArray[Any],
    call_address: int,
) -> int:
    """Run from where the frame stands until the machine, the fuel or a trap stops the program."""
    frame = frames[0]
    core = cores[0]
    record = view(call_address, _FIELDS, np.int64)
    floats = view(np.int64(registers.ctypes.data), len(registers), np.float64)
    table = view(core.table, 1, TABLE)[0]
    at = np.uint64(frame.at)
    cost = frame.cost
    fuel = frame.fuel
    status = TRAPPED
    while True:
        operation = operations[at]
        code = operation.code
        dst = operation.dst
        cost += operation.cost
        if code == Code.CALL:
            # Read once: the stores might alias it, which would keep the copy from being vectorised.
            row = operation.a
            shortcut = table.shortcuts[row & (RECENT_SITES - 1)]
            entry = view(table.entries + shortcut.offset, 1, ENTRY)[0]
            address, value, differs = calls[row, _ADDRESS], calls[row, _VALUE], 1
            if shortcut.caller == row:
                differs = entry.key[KEY_WORDS - 1] ^ state_of(core)
                for index in range(operation.b, operation.c):
                    patch = patches[np.uint32(index)]
                    word = registers[patch.register]
                    if patch.field >= KEY_START:
                        differs |= word ^ entry.key[np.uint32(patch.field - KEY_START)]
                    elif patch.field == _VALUE:
                        value = word
                    else:
                        address = word
            if differs:
                for field in range(_FIELDS):
                    record[field] = calls[row, field]
                for index in range(operation.b, operation.c):
                    patch = patches[np.uint32(index)]
                    record[patch.field] = registers[patch.register]
                core.call.scalar_ops = cost & (FLOAT_COST - 1)
                core.call.float_ops = cost >> 32
                outcome = step(core)
                if core.repeatable:
                    shortcut.caller, shortcut.offset = row, core.repeatable - table.entries
            else:
                core.scalar_ops += cost & (FLOAT_COST - 1)
                core.float_ops += cost >> 32
                outcome = step_again(core, entry, address, value)
            cost = 0
            if outcome != Status.OK:
                # The call is made again, and its own cost has been paid.
                status, cost = outcome, -operation.cost
                break
            if dst != DISCARD:
                registers[dst] = core.result
                registers[dst + 1] = core.result_bytes
                frame.reads += 1
            at += np.uint64(1)
            continue

        a = registers[operation.a]
        b = registers[operation.b]
        if code >= Code.JUMP:
            if code == Code.NEXT:
                stride = registers[operation.c]
                a += stride
                registers[operation.a] = a
                taken = a < b if stride > 0 else a > b
            elif code == Code.JUMP_LESS:
                taken = a < b
            elif code == Code.JUMP_LESS_EQUAL:
                taken = a <= b
            elif code == Code.JUMP_EQUAL:
                taken = a == b
            elif code == Code.JUMP_NOT_EQUAL:
                taken = a != b
            else:
                taken = True
            if not taken:
                at += np.uint64(1)
                continue
            span = np.int64(at) - np.int64(dst)
            at = np.uint64(dst)
            if span >= 0:
                fuel -= span + 1
                if fuel <= 0:
                    frame.loop, status = dst + span, Status.PAUSE.value
                    break
            continue

        if code == Code.MOVE:
            registers[dst] = a
        elif code == Code.ADD:
            registers[dst] = a + b
        elif code == Code.SUB:
            registers[dst] = a - b
        elif code == Code.MUL:
            registers[dst] = a * b
        elif code == Code.OFFSET:
            registers[dst] = a + b * registers[operation.c]
        elif code == Code.AND:
            registers[dst] = a & b
        elif code == Code.OR:
            registers[dst] = a | b
        elif code == Code.XOR:
            registers[dst] = a ^ b
        elif code == Code.SHIFT_LEFT:
            registers[dst] = a << b if 0 <= b < 64 else 0
        elif code == Code.SHIFT_RIGHT:
            registers[dst] = a >> (b if 0 <= b < 64 else 63)
        elif code == Code.SHIFT_RIGHT_UNSIGNED:
            registers[dst] = np.int64(np.uint64(a) >> np.uint64(b)) if 0 <= b < 64 else 0
        elif code == Code.EXTEND_SIGN:
            registers[dst] = (a << b) >> b
        elif code == Code.LESS:
            registers[dst] = a < b
        elif code == Code.LESS_EQUAL:
            registers[dst] = a <= b
        elif code == Code.EQUAL:
            registers[dst] = a == b
        elif code == Code.NOT_EQUAL:
            registers[dst] = a != b
        elif code == Code.SELECT:
            registers[dst] = b if a else registers[operation.c]
        elif code == Code.DIVIDE or code == Code.REMAINDER:
            if b == 0:
                break
            quotient = divide_towards_zero(a, b)
            registers[dst] = quotient if code == Code.DIVIDE else a - quotient * b
        elif code == Code.DIVIDE_UNSIGNED or code == Code.REMAINDER_UNSIGNED:
            if b == 0:
                break
            quotient = np.int64(np.uint64(a) // np.uint64(b))
            registers[dst] = quotient if code == Code.DIVIDE_UNSIGNED else a - quotient * b
        elif code == Code.FLOAT_ADD:
            floats[dst] = floats[operation.a] + floats[operation.b]
        elif code == Code.FLOAT_SUB:
            floats[dst] = floats[operation.a] - floats[operation.b]
        elif code == Code.FLOAT_MUL:
            floats[dst] = floats[operation.a] * floats[operation.b]
        elif code == Code.FLOAT_DIVIDE:
            floats[dst] = floats[operation.a] / floats[operation.b]
        elif code == Code.FLOAT_SQRT:
            floats[dst] = np.sqrt(floats[operation.a])
        elif code == Code.FLOAT_LESS:
            registers[dst] = floats[operation.a] < floats[operation.b]
        elif code == Code.FLOAT_LESS_EQUAL:
            registers[dst] = floats[operation.a] <= floats[operation.b]
        elif code == Code.FLOAT_EQUAL:
            registers[dst] = floats[operation.a] == floats[operation.b]
        elif code == Code.FLOAT_NOT_EQUAL:
            registers[dst] = floats[operation.a] != floats[operation.b]
        elif code == Code.TO_FLOAT:
            floats[dst] = np.float64(np.uint64(a)) if b else np.float64(a)
        elif code == Code.TO_INTEGER:
            registers[dst] = _to_integer(floats[operation.a], b, registers[operation.c])
        elif code == Code.ROUND_FLOAT32:
            floats[dst] = np.float32(floats[operation.a])
        elif code == Code.ENCODE:
            registers[dst] = encode_float(floats[operation.a], b, registers[operation.c])
        elif code == Code.DECODE:
            floats[dst] = decode_float(a, b)
        elif code == Code.LOAD:
            if not 0 <= a < registers[operation.c]:
                break
            registers[dst] = registers[np.uint64(a + b)]
        elif code == Code.STORE:
            if not 0 <= a < registers[operation.c]:
                break
            registers[np.uint64(a + b)] = registers[dst]
        elif code == Code.FILL:
            fuel -= registers[operation.c]
            for index in range(b, b + registers[operation.c]):
                registers[index] = a
        else:
            break
        at += np.uint64(1)
    frame.at = at
    frame.cost = cost
    frame.fuel = fuel
    return status
