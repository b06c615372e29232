"""Reads the text of clang's LLVM module. Whatever would tie it to a version or a host is left out."""

import re
from collections.abc import Sequence

from npuscope.frontends.cpp.ir.listing import ENTER, Function, Parameter, Signature, Translation, variable

FLAGS = ("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes")

_NAME = r'@("[^"]*"|[-\w.$]+)'
_DEFINITION = re.compile(rf"^(?:define|declare) ([^@\n]*){_NAME}\((.*)\n", re.M)
_ALIAS = re.compile(rf"^{_NAME} = [\w ]*\balias .*{_NAME}\)?$", re.M)
_TYPE = re.compile(r"^%.* = type .*", re.M)
_CONSTANT = re.compile(rf"^{_NAME} = [\w ]*\bconstant ", re.M)
_INITIALISER = re.compile(rf"^{_NAME} = private [\w ]*\bconstant ([^@\n]*), align \d+$", re.M)
"""Of a local variable, which g++ sets field by field."""
_SYMBOL = re.compile(rf"{_NAME}(\(?)")
_CAST_CALLEE = re.compile(r"bitcast \([^@\n]*(@[\w.$]+) to [^@\n]*?\)\*\)\(")
"""Before its version 15, clang calls a base's destructor so."""
_FRAME = re.compile(rf"@{ENTER}\([^,]*, i32 \D*(\d+)\)")
_UNWANTED = re.compile(
    r" (?:noundef|inbounds|inrange(?= )|#\d+)\b|, ![\w.]+ !\d+|  call void @llvm\.lifetime.*\n"
)
_BEFORE_ATTRIBUTES = re.compile(r'(?:%"[^"]*"|%[\w.]+|\w+|<?\{.*\}>?|<.*>|\[.*\])(?: \(.*\)\*)?\**')
_RESULT = re.compile(r"(?:^| )(?=%|[{<\[]|(?:void|ptr|i\d+|half|bfloat|float|double|fp128|x86_fp80)\b)(.*) $")
_BRACKETS = re.compile(r'"[^"]*"|[(\[{<]|[)\]}>]|,')
_COPIED_BYTES = 8
"""Of a struct passed by value, whose size the text does not give."""


class ClangListing:
    def __init__(self, text: str) -> None:
        self._aliases = dict(_ALIAS.findall(text))
        self._heads: dict[str, tuple[str, str]] = {}
        self._bodies: dict[str, str] = {}
        self.functions: dict[str, Function] = {}
        for match in _DEFINITION.finditer(text):
            before, name, after = match.groups()
            self._heads[name] = before, after
            if after.endswith("{"):
                body = text[match.end() : text.index("\n}\n", match.end())]
                body = self._bodies[name] = _CAST_CALLEE.sub(r"\1(", body)
                self.functions[name] = self._function(body)
        self._types = "\n".join(_TYPE.findall(text))
        self._constants, self._initialisers = set(_CONSTANT.findall(text)), dict(_INITIALISER.findall(text))

    def _function(self, body: str) -> Function:
        symbols = [(self._aliases.get(name, name), call) for name, call in _SYMBOL.findall(body)]
        frame = _FRAME.search(body)
        return Function(
            [name for name, call in symbols if call and not name.startswith("llvm.")],
            [name for name, call in symbols if not call],
            int(frame[1]) if frame else None,
            body.count("\n") // 2,
        )

    def translated(self, whole: Sequence[str], opaque: Sequence[str]) -> Translation:
        def resolved(match: re.Match[str]) -> str:
            return f"@{self._aliases.get(match[1], match[1])}{match[2]}"

        bodies = {name: _SYMBOL.sub(resolved, _UNWANTED.sub("", self._bodies[name])) for name in whole}
        signatures = {name: _signature(*self._heads[name]) for name in (*whole, *opaque)}
        used = {each for name in whole for each in self.functions[name].addresses} - signatures.keys()
        constants = [
            f"@{name} = private constant {self._initialisers[name]}"
            if name in self._initialisers
            else variable(name, name in self._constants)
            for name in sorted(used)
        ]
        return Translation("\n".join([self._types, *constants]), signatures, bodies)


def _signature(before: str, after: str) -> Signature:
    parameters, struct_result, texts = [], "", _parameters(after)
    for index, text in enumerate(texts):
        if kind := _BEFORE_ATTRIBUTES.match(text):
            name = re.search(r" (%[-\w.$]+)$", text)
            size = re.search(r"dereferenceable\((\d+)\)", text)
            nbytes = int(size[1]) if size else _COPIED_BYTES * ("byval(" in text)
            llvm_type = "ptr" if kind[0].endswith("*") else kind[0]
            parameters.append(Parameter(llvm_type, name[1] if name else f"%{index}", nbytes, bool(size)))
        if returned := re.search(r'sret\((%"[^"]*"|[^)]*)\)', text):
            struct_result = returned[1]
    result = _RESULT.search(re.sub(r"range\([^)]*\)", "", before))
    assert result
    return Signature(
        "ptr" if result[1].endswith("*") else result[1], parameters, struct_result, "..." in texts
    )


def _parameters(text: str) -> list[str]:
    """`text` starts after the opening bracket."""
    parts, start, depth = [], 0, 0
    for match in _BRACKETS.finditer(text):
        depth += (match[0] in "([{<") - (match[0] in ")]}>")
        if depth < 0 or (match[0] == "," and not depth):
            parts.append(text[start : match.start()].strip())
            start = match.end()
        if depth < 0:
            break
    return parts
