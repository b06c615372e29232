"""Reads the dump that g++ writes for `flags`: each function in SSA form, before any is optimised."""

import re
from collections.abc import Sequence
from pathlib import Path

from npuscope.frontends.cpp.ir.gimple_syntax import CALLEE, Body, Declared, Head, Statement, read_head, stem
from npuscope.frontends.cpp.ir.gimple_types import Type, Types
from npuscope.frontends.cpp.ir.gimple_values import DECLARATIONS, RESULT_POINTER
from npuscope.frontends.cpp.ir.gimple_writer import MEMORY_CALLS, Writer
from npuscope.frontends.cpp.ir.listing import ENTER, Function, Parameter, Signature, Translation, variable

_TITLE = re.compile(r"\(\*?([\w.$]+), funcdef_no=\d+, decl_uid=(\d+)")
_CALL = re.compile(rf"(?:^ | =) {CALLEE}", re.M)
_ADDRESS = re.compile(r"[ (&](_Z[\w.$]+?|\w+)D\.\d+[,);]")
_FRAME = re.compile(rf"{ENTER}D\.\d+ \(\d+, (\d+)\)")
_WRITABLE_SECTION = re.compile(rb"\.t?(?:bss|data(?:\.rel)?(?:\.local)?)\.([\w$]+)\0")


def flags(dump: Path) -> list[str]:
    return [f"-fdump-tree-ssa-uid-asmname={dump}", "-fdata-sections"]


class GimpleListing:
    def __init__(self, text: str, object_file: bytes) -> None:
        """Only the names of the object file's sections tell a global variable from a constant."""
        self._writable = {"npuscope_thread", *map(bytes.decode, _WRITABLE_SECTION.findall(object_file))}
        self._types = Types()
        self._heads: dict[str, Head] = {}
        self._texts: dict[str, tuple[str, str, str]] = {}
        for part in f"\n{text}".split("\n;; Function ")[1:]:
            before, _, body = part.partition("\n{\n")
            if title := _TITLE.search(before):
                self._texts[title[1]] = before.rpartition("\n")[2], title[2], body[: body.rfind("\n}")]
        self._aliases: dict[str, str] = {}
        self.functions = {name: self._function(body) for name, (_, _, body) in self._texts.items()}

    def _function(self, body: str) -> Function:
        code, frame = body[body.find("<bb ") :], _FRAME.search(body)
        return Function(
            [self._defined(name) for name in _CALL.findall(code) if name not in MEMORY_CALLS],
            _ADDRESS.findall(code),
            int(frame[1]) if frame else None,
            code.count(";"),
        )

    def _defined(self, name: str) -> str:
        """The constructor or destructor of a whole object is that of a base, by another name."""
        if name not in self._texts and name not in self._aliases:
            twins = (
                f"{name[: each.start()]}2{name[each.end() :]}"
                for each in re.finditer("(?<=[CD])1|(?<=CI)1", name)
            )
            self._aliases[name] = next((each for each in twins if each in self._texts), name)
        return self._aliases.get(name, name)

    def _head(self, name: str, call: Statement | None = None) -> Head:
        name = self._defined(name)
        if name not in self._heads:
            if name in self._texts:
                self._heads[name] = read_head(self._types, *self._texts[name][:2])
            elif call and name not in MEMORY_CALLS:
                parameters = [Declared("", each.type, Type(), False) for each in call.operands]
                self._heads[name] = Head(call.target.type if call.target else None, parameters)
        return self._heads.get(name) or Head(None, [])

    def translated(self, whole: Sequence[str], opaque: Sequence[str]) -> Translation:
        bodies = {
            name: Body(self._types, self._head(name), self._texts[name][2], self._head) for name in whole
        }
        names = sorted({name for body in bodies.values() for name in body.globals})
        variables = [variable(f'"{name}"', stem(name) not in self._writable) for name in names]
        return Translation(
            "\n".join([DECLARATIONS, *variables]),
            {name: _signature(self._head(name)) for name in (*whole, *opaque)},
            {name: Writer(body, self._heads, self._aliases).text() for name, body in bodies.items()},
        )


def _signature(head: Head) -> Signature:
    parameters = [
        Parameter("ptr", f"%p{index}", each.type.size())
        if each.type.is_aggregate
        else Parameter(
            each.type.llvm, f"%p{index}", each.pointee.size() * each.is_reference, each.is_reference
        )
        for index, each in enumerate(head.parameters)
    ]
    if head.result and head.result.is_aggregate:
        return Signature(
            "void", [Parameter("ptr", RESULT_POINTER), *parameters], f"[{head.result.size()} x i8]"
        )
    return Signature(head.result.llvm if head.result else "void", parameters)
