"""Writes a kernel's operations as an LLVM function, on which scalar work is counted. It is never run.

Integers have 64 bits here and never wrap, since on the device a change of width costs nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from npuscope.frontends.python.builder import Builder, Operation
from npuscope.frontends.python.bytecode import DISCARD, FLOAT_COST, Code
from npuscope.frontends.scalar_work import EFFECT, INDEX, INTEGER, MARK, OPAQUE, PURE, Work, priced

_INTEGER = {
    **{Code.ADD: "add", Code.SUB: "sub", Code.MUL: "mul", Code.AND: "and", Code.OR: "or", Code.XOR: "xor"},
    **{Code.SHIFT_LEFT: "shl", Code.SHIFT_RIGHT: "ashr", Code.SHIFT_RIGHT_UNSIGNED: "lshr"},
    **{Code.DIVIDE: "sdiv", Code.REMAINDER: "srem"},
    **{Code.DIVIDE_UNSIGNED: "udiv", Code.REMAINDER_UNSIGNED: "urem"},
}
_TESTS = {
    **{Code.LESS: "slt", Code.LESS_EQUAL: "sle", Code.EQUAL: "eq", Code.NOT_EQUAL: "ne"},
    **{Code.JUMP_LESS: "slt", Code.JUMP_LESS_EQUAL: "sle", Code.JUMP_EQUAL: "eq", Code.JUMP_NOT_EQUAL: "ne"},
}
_FLOAT = {Code.FLOAT_ADD: "fadd", Code.FLOAT_SUB: "fsub", Code.FLOAT_MUL: "fmul", Code.FLOAT_DIVIDE: "fdiv"}
_CHANGES_OF_WIDTH = (Code.EXTEND_SIGN, Code.ROUND_FLOAT32, Code.ENCODE, Code.DECODE)


def module_of(b: Builder, operations: Sequence[Operation], leaders: set[int], marked: Collection[int]) -> str:
    """A jump's `dst` is its target. Blocks begin at `leaders`, and operation `n` has the marker `n + 1`."""
    writer = _Writer(b)
    for at, operation in enumerate(operations):
        if at in leaders:
            writer.begin_block(at)
        if at in marked:
            writer.lines.append(f"call void {MARK}(i32 {at + 1})")
        writer.write(operation, at)
    return writer.text()


class _Writer:
    def __init__(self, b: Builder) -> None:
        self._b = b
        self.lines: list[str] = []
        self._declarations: dict[str, str] = {}
        self._held: dict[int, str] = {}
        """The value of each register that this block has read or written."""
        self._stores = defaultdict[int, list[int]](list)
        """The lines that write each register. They stay only if another block reads it."""
        self._loaded: dict[int, None] = {}
        self._is_open = True

    def text(self) -> str:
        for register in self._stores.keys() - self._loaded.keys():
            for line in self._stores[register]:
                self.lines[line] = ""
        top = [f"%r{each} = alloca i64" for each in self._loaded]
        for each in sorted(self._loaded):
            top += [
                f"%f{each} = getelementptr i64, ptr %given, i64 {each}",
                f"%g{each} = load i64, ptr %f{each}",
            ]
            top.append(f"store i64 %g{each}, ptr %r{each}")
        head = "define void @kernel(ptr noalias %given, ptr noalias %arrays) nounwind {"
        return "\n".join([*self._declarations.values(), head, *top, *self.lines, "}"])

    def begin_block(self, at: int) -> None:
        self.lines += [f"br label %b{at}" * self._is_open, f"b{at}:"]
        self._held, self._is_open = {}, True

    def write(self, operation: Operation, at: int) -> None:
        code = operation.code
        if code >= Code.JUMP or operation.ends_kernel:
            self.lines.append("ret void" if operation.ends_kernel else self._jump(operation, at))
            self._is_open = False
        elif code is Code.CALL:
            result = self._call(EFFECT, list(map(self._read, operation.reads())), OPAQUE)
            if operation.dst != DISCARD:
                self._set(operation.dst, result)
                self._set(operation.dst + 1, self._call(priced(Work()), [result]))
        elif code in (Code.LOAD, Code.STORE) and operation.cost:
            self._access(operation)
        elif code in (Code.LOAD, Code.STORE, Code.FILL):
            result = self._call(EFFECT, list(map(self._read, operation.reads())), OPAQUE)
            if code is Code.LOAD:
                self._set(operation.dst, result)
        else:
            self._set(operation.dst, self._arithmetic(operation))

    def _jump(self, operation: Operation, at: int) -> str:
        if operation.code is Code.JUMP:
            return f"br label %b{operation.dst}"
        first, second = self._read(operation.a), self._read(operation.b)
        if operation.code is Code.NEXT:
            step = self._read(operation.c)
            first, test = self._new(f"add i64 {first}, {step}"), "sgt" if step.startswith("-") else "slt"
            self._set(operation.a, first)
        elif operation.cost:
            test = _TESTS[operation.code]
        else:
            # A check of ours. Its condition is unknown, and yet counts as a constant.
            first, second, test = self._call(priced(INTEGER), [str(at)]), "0", "ne"
        condition = self._new(f"icmp {test} i64 {first}, {second}")
        return f"br i1 {condition}, label %b{operation.dst}, label %b{at + 1}"

    def _access(self, operation: Operation) -> None:
        array = self._new(f"getelementptr i64, ptr %arrays, i64 {self._read(operation.b)}")
        element = self._new(f"getelementptr i64, ptr {array}, i64 {self._read(operation.a)}")
        if operation.code is Code.LOAD:
            self._set(operation.dst, self._new(f"load i64, ptr {element}"))
        else:
            self.lines.append(f"store i64 {self._read(operation.dst)}, ptr {element}")

    def _arithmetic(self, operation: Operation) -> str:
        code, cost = operation.code, operation.cost
        a, b, c = map(self._read, (operation.a, operation.b, operation.c))
        is_mask = code is Code.AND and "%" not in b
        if code is Code.MOVE or (not cost and (is_mask or code in _CHANGES_OF_WIDTH)):
            return a
        if code is Code.OFFSET:
            return self._call(INDEX, [a, c, b])
        if cost == 1 and code in _INTEGER:
            return self._new(f"{_INTEGER[code]} i64 {a}, {b}")
        if cost and code in _TESTS:
            return self._new(f"zext i1 {self._new(f'icmp {_TESTS[code]} i64 {a}, {b}')} to i64")
        if cost and code is Code.SELECT:
            return self._new(f"select i1 {self._new(f'icmp ne i64 {a}, 0')}, i64 {b}, i64 {c}")
        if code in _FLOAT:
            a, b = (self._new(f"bitcast i64 {each} to double") for each in (a, b))
            return self._new(f"bitcast double {self._new(f'{_FLOAT[code]} double {a}, {b}')} to i64")
        floats, integers = divmod(cost, FLOAT_COST)
        return self._call(priced(Work(integers, floats)), [str(int(code)), a, b, c])

    def _call(self, name: str, operands: list[str], attributes: str = PURE) -> str:
        self._declarations[name] = f"declare i64 @{name}(...) {attributes}"
        return self._new(f"call i64 (...) @{name}({', '.join(f'i64 {each}' for each in operands)})")

    def _read(self, register: int) -> str:
        if register == DISCARD or (self._b.region_of[register] is None and register not in self._b.origin):
            return str(self._b.contents[register])
        if register not in self._held:
            self._loaded[register] = None
            self._held[register] = self._new(f"load i64, ptr %r{register}")
        return self._held[register]

    def _set(self, register: int, value: str) -> None:
        self._held[register] = value
        self._stores[register].append(len(self.lines))
        self.lines.append(f"store i64 {value}, ptr %r{register}")

    def _new(self, instruction: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {instruction}")
        return f"%v{len(self.lines) - 1}"
