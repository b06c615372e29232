"""Writes one function of g++'s dump as LLVM's text, for the optimiser alone: it is never run."""

import math
import re
from collections.abc import Mapping

from npuscope.frontends.cpp.ir.gimple_syntax import (
    RESULT,
    Address,
    Block,
    Body,
    Head,
    Operand,
    Place,
    Statement,
    Value,
)
from npuscope.frontends.cpp.ir.gimple_types import BOOL, LONG, Type
from npuscope.frontends.cpp.ir.gimple_values import (
    FLOATS,
    JUNK,
    RESULT_POINTER,
    UNKNOWN,
    ValueWriter,
    choice,
    number,
)

_ARITHMETIC = {
    **{"+": "add add fadd", "-": "sub sub fsub", "*": "mul mul fmul", "/": "udiv sdiv fdiv"},
    **{"/[ex]": "udiv sdiv fdiv", "%": "urem srem frem", "<<": "shl shl", ">>": "lshr ashr"},
    **{"&": "and and", "|": "or or", "^": "xor xor"},
}
"""For unsigned, signed and floating operands, as are the next two."""
_TESTS = {
    **{"<": "ult slt olt", "<=": "ule sle ole", ">": "ugt sgt ogt", ">=": "uge sge oge"},
    **{"==": "eq eq oeq", "!=": "ne ne une", "<>": "ne ne one"},
}
_INTRINSICS = {"MIN": "umin smin minnum", "MAX": "umax smax maxnum"}
_NEVER_RETURNS = re.compile(
    r"npuscope_(trap|fail)|abort|_?exit|__assert_fail|__cxa_(re)?throw|__builtin_(trap|unreachable)|_ZSt\d+__throw_.*"
)
_CASE = re.compile(r"(?:default|case (-?\d+)(?: \.\.\. (-?\d+))?): (\S+)")
_MOST_CASES_IN_A_RANGE = 64
MEMORY_CALLS = ("memcpy", "memmove", "memset")


class Writer(ValueWriter):
    """`heads` has those of the functions that are called, by the names in `aliases` where these differ."""

    def __init__(self, body: Body, heads: Mapping[str, Head], aliases: Mapping[str, str]) -> None:
        super().__init__(body)
        self._heads, self._aliases = heads, aliases
        self._scaled: dict[str, tuple[Operand, int]] = {}

    def text(self) -> str:
        blocks = self._body.blocks
        for block, following in zip(blocks, [*blocks[1:], None], strict=True):
            self._block(block, following)
        return "\n".join([*self._top, f"br label %b{blocks[0].name}", *self._lines])

    def _block(self, block: Block, following: Block | None) -> None:
        self._lines.append(f"b{block.name}:")
        for phi in block.phis:
            self._assign(
                phi, self._new(f"load {phi.type.llvm}, ptr {self._slot(phi.text, phi.type)}"), phi.type
            )
        jumps = [f"label %b{each.detail}" for each in block.statements if each.operation == "goto"]
        ending = f"br {jumps[0]}" if jumps else f"br label %b{following.name}" if following else "unreachable"
        for statement in block.statements:
            if statement.operation == "if":
                ending = f"br i1 {self._test(statement)}, {', '.join(jumps)}"
            elif statement.operation == "switch":
                ending = self._switch(statement)
            elif statement.operation == "return":
                ending = self._return(statement)
            elif statement.operation == "unreachable" or _NEVER_RETURNS.fullmatch(statement.detail):
                self._statement(statement)
                ending = "unreachable"
            elif statement.operation != "goto":
                self._statement(statement)
        for phi, source in self._body.carried[block.name]:
            self._lines.append(f"store {self._typed(source, phi.type)}, ptr {self._slot(phi.text, phi.type)}")
        self._lines.append(ending)

    def _switch(self, statement: Statement) -> str:
        kind, cases, default = statement.operands[0].type, {}, ""
        for low, high, label in _CASE.findall(statement.detail):
            target = f"label %b{self._body.labels[label.rstrip(',>') + '>' * label.startswith('<')]}"
            default = default if low else target
            for case in range(int(low), int(high or low) + 1)[:_MOST_CASES_IN_A_RANGE] if low else ():
                cases[number(str(case), kind.llvm)] = target
        listed = " ".join(f"{kind.llvm} {case}, {target}" for case, target in cases.items())
        return f"switch {self._typed(statement.operands[0], kind)}, {default} [{listed}]"

    def _return(self, statement: Statement) -> str:
        result = self._body.head.result
        if result and not result.is_aggregate:
            # The dump does not say of a typedef that it is void.
            return f"ret {self._typed(next(iter(statement.operands), Value('0', result)), result)}"
        for each in statement.operands:
            if result and isinstance(each, Place) and each.base != RESULT:
                self._copy(self._lines, RESULT_POINTER, self._address(each), result.size())
        return "ret void"

    def _statement(self, statement: Statement) -> None:
        operation, target, operands, detail = statement
        if operation == "call":
            self._call(statement)
        elif target is None:
            return
        elif isinstance(target, Place) and operation == "clear":
            self._fill(self._address(target), "i8 0", f"i64 {target.type.size()}")
        elif isinstance(target, Place) and operation == "copy" and isinstance(operands[0], Place):
            self._copy(self._lines, self._address(target), self._address(operands[0]), target.type.size())
        elif isinstance(target, Place) and operation == "bits":
            self._assign(
                target._replace(type=operands[0].type),
                self._read(operands[0], operands[0].type),
                operands[0].type,
            )
        elif operation in ("copy", "cast"):
            self._assign(target, self._read(operands[0], target.type), target.type)
        elif operation == "compare":
            self._assign(target, self._new(f"zext i1 {self._test(statement)} to i8"), BOOL)
        elif value := self._arithmetic(statement, target.type):
            self._assign(target, value, target.type)
            factor = operands[-1].text if isinstance(operands[-1], Value) else ""
            if detail == "*" and isinstance(target, Value) and factor.isdigit():
                self._scaled[target.text] = operands[0], int(factor)
        else:
            listed = [f"i32 {next(self._numbers)}", *(self._typed(each, each.type) for each in operands)]
            self._assign(
                target,
                self._new(f"call i64 (...) {UNKNOWN}({', '.join(listed)}, ptr {self._opaque()})"),
                LONG,
            )

    def _arithmetic(self, statement: Statement, kind: Type) -> str | None:
        operation, _, operands, detail = statement
        own, is_float = kind.llvm, kind.llvm in FLOATS
        if own == "ptr":
            return self._moved(*operands) if detail == "+" else None
        if operation == "bits" and operands[0].type.size() == kind.size() and operands[0].type.llvm != "ptr":
            return self._new(f"bitcast {self._typed(operands[0], operands[0].type)} to {own}")
        if operation not in ("binary", "unary", "MIN", "MAX", "ABS", "ABSU"):
            return None
        first, *rest = (self._read(each, kind) for each in operands)
        if operation == "unary":
            if detail == "~":
                return self._new(f"xor {own} {first}, {1 if kind.known is BOOL else -1}")
            return self._new(f"fneg {own} {first}" if is_float else f"sub {own} 0, {first}")
        if not rest:
            name, flag = ("fabs", "") if is_float else ("abs", ", i1 false")
            return self._new(f"call {own} @llvm.{name}({own} {first}{flag})")
        if operation in _INTRINSICS:
            name = choice(_INTRINSICS[operation], kind)
            return self._new(f"call {own} @llvm.{name}({own} {first}, {own} {rest[0]})")
        if detail in _ARITHMETIC:
            return self._new(f"{choice(_ARITHMETIC[detail], kind)} {own} {first}, {rest[0]}")
        return None

    def _moved(self, pointer: Operand, offset: Operand) -> str:
        """As clang has it, with the scale as a part of the address."""
        index, factor = self._scaled.get(offset.text if isinstance(offset, Value) else "", (offset, 1))
        element = pointer.pointee if isinstance(pointer, Value) else None
        scale = math.gcd(factor, element.size() if element else LONG.size())
        steps = self._new(f"mul {self._typed(index, LONG)}, {number(str(factor // scale), 'i64')}")
        return self._new(f"getelementptr [{scale} x i8], {self._pointer(pointer)}, i64 {steps}")

    def _test(self, statement: Statement) -> str:
        left, right = statement.operands
        kind, operator = left.type, statement.detail
        if operator in _TESTS:
            test = choice(_TESTS[operator], kind)
        else:
            test = {"ord": "ord", "unord": "uno"}.get(operator) or f"u{_TESTS[operator[1:]][-2:]}"
        compare = "fcmp" if kind.llvm in FLOATS else "icmp"
        return self._new(f"{compare} {test} {self._typed(left, kind)}, {self._read(right, kind)}")

    def _call(self, statement: Statement) -> None:
        _, target, operands, name = statement
        if name in MEMORY_CALLS:
            self._memory_call(statement)
            return
        name = self._aliases.get(name, name)
        head, arguments = self._heads[name], []
        result = None if head.result is None or head.result.is_aggregate else head.result
        if head.result and not result:
            place = self._address(target) if isinstance(target, Place) else self._slot(name, head.result)
            arguments.append(f"ptr {place}")
        for index, parameter in enumerate(head.parameters):
            operand = operands[index] if index < len(operands) else Value("?", LONG)
            if not parameter.type.is_aggregate:
                arguments.append(self._typed(operand, parameter.type))
            else:
                arguments.append(f"ptr {self._address(operand) if isinstance(operand, Place) else JUNK}")
        call = f'call {result.llvm if result else "void"} @"{name}"({", ".join(arguments)})'
        if result and target:
            self._assign(target, self._new(call), result)
            return
        self._lines.append(f"%t{next(self._numbers)} = {call}" if result else call)
        if isinstance(target, Value):
            self._assign(target, self._opaque(), None)

    def _memory_call(self, statement: Statement) -> None:
        _, target, (first, second, length), name = statement
        whole = first.place.type if isinstance(first, Address) else getattr(first, "pointee", None)
        # Our layouts are not the compiler's.
        is_struct = whole and whole.known.is_struct and isinstance(length, Value) and length.is_number
        nbytes = f"i64 {whole.size()}" if whole and is_struct else self._typed(length, LONG)
        start = self._pointer(first)
        if name == "memset":
            self._fill(start.removeprefix("ptr "), self._typed(second, Type("i8")), nbytes)
        else:
            self._lines.append(
                f"call void @llvm.{name}({start}, {self._pointer(second)}, {nbytes}, i1 false)"
            )
        if target:
            self._assign(target, start.removeprefix("ptr "), None)
