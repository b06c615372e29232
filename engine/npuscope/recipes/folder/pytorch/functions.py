"""Finds the functions that PyTorch would call, and reads their parameters as an operator's definition."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from npuscope.dtypes import DType
from npuscope.recipes.folder.definition import ND, Attribute, Definition, Port
from npuscope.recipes.folder.files import Files, code_of, sources_under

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
_DTYPES = tuple(
    map(DType.parse, ("f16", "bf16", "f32", "f64", "i64", "i32", "i16", "i8", "u8", "bool")),
)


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


def launchers(files: Files) -> list[Function]:
    """Host functions in the kernels' own files."""
    return [each for path in files.kernel_sources() for each in functions_in(path) if "<<<" in each.text]


def entry_points(files: Files) -> dict[str, Function]:
    """By name. Where the folder has no host files, they are in the folder above, and call its launchers."""
    above = sorted(files.root.parent.glob("*.cpp"))
    if own := sources_under(files.root / "op_host"):
        every = [each for path in own for each in functions_in(path)]
        found = [each for each in every if each.takes_tensors and not any(x.names(each) for x in every)]
        bound = set(re.findall(r"\w+", "".join(map(code_of, above))))
        found = [each for each in found if each.name in bound] or found
    else:
        wanted = launchers(files)
        every = [each for path in above for each in functions_in(path)]
        found = [each for each in every if each.takes_tensors and any(map(each.names, wanted))]
    return {each.name: each for each in found}


def definition_of(function: Function) -> Definition:
    def port(name: str, is_optional: bool) -> Port:
        return Port(name, False, (_DTYPES,), (ND,), "", "", is_optional, False, False, False, False, {})

    tensors = [
        port(name, kind == "tensor?") for kind, name in function.parameters if kind in ("tensor", "tensor?")
    ]
    others = [
        Attribute(name, kind, None) for kind, name in function.parameters if kind and "tensor" not in kind
    ]
    names = tuple(name for _, name in function.parameters)
    return Definition(
        function.name, tuple(tensors), (), tuple(others), (), "", "", False, False, {}, {}, names
    )
