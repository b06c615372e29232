"""Finds the functions of a C++ file, and the kinds of their parameters as PyTorch would pass them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from npuscope.recipes.folder.files import code_of

_PIECE = re.compile(r'"(?:\\.|[^"\\\n])*"|^[ \t]*#(?:.*\\\n)*.*|[{};]', re.MULTILINE)
_HEAD = re.compile(r"(\w+)\s*\(([^()]*)\)\s*$")
_KINDS = {
    "tensor?": r"optional<Tensor>",
    "tensor": r"Tensor",
    "int": r"u?int\d*(_t)?|long|size_t",
    "float": r"double|float|Scalar",
    "bool": r"bool",
    "string": r"string(_view)?",
    "int[]": r"IntArrayRef|vector<int64_t>",
}


@dataclass(frozen=True)
class Function:
    file: Path
    line: int
    namespace: tuple[str, ...]
    name: str
    parameters: tuple[tuple[str | None, str], ...]
    """The kind and the name of each. The kind is None for one that cannot be given."""
    text: str

    @property
    def takes_tensors(self) -> bool:
        kinds = [kind for kind, _ in self.parameters]
        return "tensor" in kinds and None not in kinds

    def names(self, other: "Function") -> bool:
        return other is not self and bool(re.search(rf"\b{other.name}\s*\(", self.text.partition("{")[2]))


def functions_in(path: Path) -> Iterator[Function]:
    """Those outside classes."""
    code, start, depth = code_of(path), 0, 0
    namespace, head = list[str](), ""
    for piece in _PIECE.finditer(code):
        sign = piece[0]
        if sign == "{" and not depth:
            head = code[start : piece.start()]
            if named := re.fullmatch(r'\s*(?:namespace\s*([\w:]*)|extern\s*"C")\s*', head):
                namespace.append(named[1] or "")
                start = piece.end()
                continue
        depth += (sign == "{") - (sign == "}")
        if depth < 0:
            namespace, depth = namespace[:-1], 0
        elif sign == "}" and not depth and (found := _HEAD.search(head)):
            parameters = tuple(map(_parameter, re.findall(r"(?:[^,<]|<[^>]*>)+", found[2])))
            line, inside = code.count("\n", 0, start) + 1, tuple(filter(None, namespace))
            yield Function(path, line, inside, found[1], parameters, code[start : piece.end()])
        if not depth and not sign.startswith('"'):
            start = piece.end()


def _parameter(text: str) -> tuple[str | None, str]:
    declared = re.fullmatch(r"(.*?)(\w*)", text.partition("=")[0].strip(), re.DOTALL)
    assert declared
    plain = re.sub(r"\bconst\b|\w+::|[&\s]", "", declared[1])
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, plain)), None), declared[2]
