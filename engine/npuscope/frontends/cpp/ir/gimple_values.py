"""Writes the values and places of g++'s dump as LLVM's text."""

import struct
from itertools import count

import numpy as np

from npuscope.frontends.cpp.ir.gimple_syntax import RESULT, Address, Body, Operand, Place, Value, stem
from npuscope.frontends.cpp.ir.gimple_types import LONG, Type
from npuscope.frontends.scalar_work import INTEGER, PURE, priced

RESULT_POINTER = "%result"
JUNK, UNKNOWN = "@npuscope.junk", f"@{priced(INTEGER)}.unknown"
DECLARATIONS = f"{JUNK} = external global i8\ndeclare i64 {UNKNOWN}(...) {PURE}"

FLOATS = ("float", "double")


def choice(words: str, kind: Type) -> str:
    return words.split()[-1 if kind.llvm in FLOATS else kind.known.is_signed]


def number(text: str, llvm_type: str) -> str:
    try:
        if llvm_type in FLOATS:
            with np.errstate(over="ignore"):
                real = float(np.float32(text)) if llvm_type == "float" else float(text)
            return f"0x{struct.pack('>d', real).hex()}"
        whole = int(text.removesuffix("B"))
    except ValueError:
        return "zeroinitializer"
    if llvm_type == "ptr":
        return f"inttoptr (i64 {number(text, 'i64')} to ptr)" if whole else "null"
    half = 1 << int(llvm_type[1:]) - 1
    return str((whole + half) % (2 * half) - half)


class ValueWriter:
    def __init__(self, body: Body) -> None:
        self._body = body
        self._lines: list[str] = []
        self._top: list[str] = []
        self._numbers = count()
        self._slots: dict[str, str] = {}
        self._assigned = {
            each.text
            for block in body.blocks
            for each in (*block.phis, *(statement.target for statement in block.statements))
            if isinstance(each, Value)
        }
        self._parameters = {each.name: index for index, each in enumerate(body.head.parameters)}

    def _assign(self, target: Value | Place, value: str, kind: Type | None) -> None:
        """With no `kind`, the value is a pointer."""
        own = target.type.llvm
        value = self._converted(value, kind or Type("ptr"), target.type)
        if isinstance(target, Place):
            self._lines.append(f"store {own} {value}, ptr {self._address(target)}")
        elif not target.is_number:
            self._lines.append(f'%"{target.text}" = bitcast {own} {value} to {own}')

    def _typed(self, operand: Operand, kind: Type) -> str:
        return f"{kind.llvm} {self._read(operand, kind)}"

    def _pointer(self, operand: Operand) -> str:
        return self._typed(operand, Type("ptr"))

    def _read(self, operand: Operand, kind: Type) -> str:
        own = operand.type
        if isinstance(operand, Address):
            value = self._address(operand.place)
        elif isinstance(operand, Place):
            value = self._new(f"load {own.llvm}, ptr {self._address(operand)}")
        elif operand.text in self._assigned:
            value = f'%"{operand.text}"'
        elif operand.is_number and operand.text != "?":
            return number(operand.text, kind.llvm)
        else:
            value, own = self._first_value(operand)
        return self._converted(value, own, kind)

    def _first_value(self, value: Value) -> tuple[str, Type]:
        """That of a parameter, of the pointer to the result, or of a variable that nothing has set."""
        head = self._body.head
        for index, each in enumerate(head.parameters):
            if stem(each.name) == stem(value.text) and not value.is_number and not each.type.is_aggregate:
                return f"%p{index}", each.type
        if head.result and head.result.is_aggregate and value.type.llvm == "ptr" and not value.is_number:
            return RESULT_POINTER, value.type
        return self._opaque(), Type("ptr")

    def _opaque(self) -> str:
        return self._new(f"load volatile ptr, ptr {JUNK}")

    def _converted(self, value: str, source: Type, target: Type) -> str:
        have, want = source.llvm, target.llvm
        if have == want:
            return value
        if "ptr" in (have, want) and "i64" not in (have, want):
            return self._converted(self._converted(value, source, LONG), LONG, target)
        if "ptr" in (have, want):
            cast = "ptrtoint" if have == "ptr" else "inttoptr"
        elif have in FLOATS and want in FLOATS:
            cast = "fpext" if want == "double" else "fptrunc"
        elif have in FLOATS:
            cast = choice("fptoui fptosi", target)
        elif want in FLOATS:
            cast = choice("uitofp sitofp", source)
        else:
            cast = "trunc" if int(want[1:]) < int(have[1:]) else choice("zext sext", source)
        return self._new(f"{cast} {have} {value} to {want}")

    def _address(self, place: Place) -> str:
        base, offset = place.base, place.offset
        at = self._variable(base) if isinstance(base, str) else self._pointer(base).removeprefix("ptr ")
        for kind, step in place.steps:
            if isinstance(step, int):
                offset += kind.offset(step)
            elif step.is_number:
                offset += int(step.text) * kind.size()
            else:
                at = self._new(f"getelementptr [{kind.size()} x i8], ptr {at}, {self._typed(step, LONG)}")
        return self._new(f"getelementptr i8, ptr {at}, i64 {number(str(offset), 'i64')}") if offset else at

    def _variable(self, name: str) -> str:
        if name not in self._body.variables:
            return f'@"{name}"'
        kind = self._body.variables[name]
        if name == RESULT and kind.is_aggregate:
            return RESULT_POINTER
        if name in self._slots:
            return self._slots[name]
        slot, index = self._slot(name, kind), self._parameters.get(name)
        if index is not None and not kind.is_aggregate:
            self._top.append(f"store {kind.llvm} %p{index}, ptr {slot}")
        elif index is not None:
            self._copy(self._top, slot, f"%p{index}", kind.size())
        return slot

    def _slot(self, name: str, kind: Type) -> str:
        if name not in self._slots:
            self._slots[name] = f"%s{len(self._slots)}"
            contents = f"[{kind.size()} x i8]" if kind.is_aggregate or not kind.known.scalar else kind.llvm
            self._top.insert(0, f"{self._slots[name]} = alloca {contents}, align 8")
        return self._slots[name]

    @staticmethod
    def _copy(lines: list[str], target: str, source: str, nbytes: int) -> None:
        lines.append(f"call void @llvm.memcpy(ptr {target}, ptr {source}, i64 {nbytes}, i1 false)")

    def _fill(self, target: str, byte: str, nbytes: str) -> None:
        self._lines.append(f"call void @llvm.memset(ptr {target}, {byte}, {nbytes}, i1 false)")

    def _new(self, instruction: str) -> str:
        name = f"%t{next(self._numbers)}"
        self._lines.append(f"{name} = {instruction}")
        return name
