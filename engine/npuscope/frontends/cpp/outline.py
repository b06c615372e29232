"""What a kernel's files declare: entries, structs, tiling marks and host functions.

This reads no more C++ than it must. Whatever needs types is left to the compiler.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from npuscope.frontends.cpp.unit import Unit, angle_step
from npuscope.support.translation import tr

DEVICE_MARKS = ("__aicore__", "__global__", "__simd_vf__")
ATTRIBUTES = ("__attribute__", "alignas", "decltype", "noexcept")
_KEYWORD = re.compile(
    "int|long|short|char|bool|float|double|void|signed|unsigned|auto|const|volatile|struct|class|union|enum|"
    "typename|__restrict|__restrict__|true|false|nullptr|default|delete|override|final|noexcept|operator|this|"
    "return|break|continue|else|do|try|new|throw|mutable"
)
"""Those that may stand where a name could."""
WORKSPACE_MARK = "__npuscope_kfc_workspace__"
_KERNEL_MEMBERS = frozenset(("GlobalTensor", "LocalTensor", "TPipe", "TQue", "TBuf"))


def is_name(token: str) -> bool:
    return token.isidentifier() and not _KEYWORD.fullmatch(token)


@dataclass(frozen=True)
class Declared:
    """A parameter of a function or of a template."""

    name: str
    type: str
    default: str | None


@dataclass(frozen=True)
class Declaration:
    """From `first` up to `end`. A function has the `bracket` that opens its parameters."""

    namespace: tuple[str, ...]
    first: int
    end: int
    bracket: int | None


@dataclass(frozen=True)
class Entry:
    name: str
    namespace: tuple[str, ...]
    token: int
    templates: tuple[Declared, ...]
    parameters: tuple[Declared, ...]
    pointer_type: str
    """That of a pointer to it. Empty unless it plainly returns nothing."""
    marked_workspace: str = ""
    """The parameter that is `__kfc_workspace__`."""


@dataclass(frozen=True)
class Launch:
    """`kernel<<<...>>>`, by its first token and its two brackets."""

    kernel: str
    first: int
    opening: int
    closing: int


class Outline:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.declarations = list(self._declarations(0, len(unit.tokens), ()))
        self.entries = [
            self._entry(each, each.bracket)
            for each in self.declarations
            if each.bracket and "__global__" in unit.tokens[each.first : each.bracket]
        ]

    def declaration_of(self, entry: Entry) -> Declaration:
        return next(each for each in self.declarations if each.first <= entry.token < each.end)

    def marks(self, name: str) -> list[list[range]]:
        """The arguments of each `__npuscope_NAME__(...)`, which the macros of tiling.h leave."""
        tokens, mark = self.unit.tokens, f"__npuscope_{name}__"
        found = [index + 1 for index, token in enumerate(tokens) if token == mark]
        return [
            self.unit.split(
                at + 1, self.unit.partner[at], angles=name not in ("key", "selections", "keyed_type")
            )
            for at in found
        ]

    def structs(self) -> dict[str, Declaration]:
        """Those that hold plain data, by their full name."""
        tokens, structs = self.unit.tokens, {}
        for each in self.declarations:
            words = tokens[each.first : each.end]
            if each.bracket or "{" not in words or not _KERNEL_MEMBERS.isdisjoint(words):
                continue
            head = words[: words.index("{")]
            if {"struct", "class", "union"}.isdisjoint(head) or "enum" in head:
                continue
            if head[0] == "typedef":
                head = words[-2:]
            elif ":" in head:
                head = head[: head.index(":")]
            # A specialisation ends in its arguments, and is no struct of its own.
            if head[-1].strip(">") and (names := [word for word in head if is_name(word)]):
                structs["::".join(["", *each.namespace, names[-1]])] = each
        return structs

    def field_names(self) -> list[str]:
        """Every name that could be a field of a struct."""
        tokens = self.unit.tokens
        names = (
            tokens[at]
            for struct in self.structs().values()
            for at in range(struct.first, struct.end - 1)
            if tokens[at + 1] in (";", ",", "=", "[", "{", "__attribute__") and is_name(tokens[at])
        )
        return list(dict.fromkeys(names))

    @property
    def has_main(self) -> bool:
        tokens = self.unit.tokens
        return any(each.bracket and tokens[each.bracket - 1] == "main" for each in self.declarations)

    def launches(self) -> Iterator[Launch]:
        tokens = self.unit.tokens
        for opening in (at for at, token in enumerate(tokens) if token == "<<<"):
            if ">>>" not in tokens[opening:]:
                raise self.unit.error(tr("This <<< is never closed."), opening)
            # Back over the template arguments, if any, and then over the namespaces.
            first, depth = opening - 1, 0
            while first > 0 and (depth or angle_step(tokens[first]) < 0):
                depth -= angle_step(tokens[first])
                first = min(first, self.unit.partner[first]) - 1
            kernel = tokens[first]
            while tokens[first - 1] == "::":
                first -= 1 + is_name(tokens[first - 2])
            yield Launch(kernel, first, opening, tokens.index(">>>", opening))

    def host_functions(self) -> list[Declaration]:
        """In a file that launches its own kernel, the functions that no device code can reach."""
        tokens = self.unit.tokens
        functions = [(tokens[each.bracket - 1], each) for each in self.declarations if each.bracket]
        if "<<<" not in tokens and not self.has_main:
            return []
        host = [
            (name, each)
            for name, each in functions
            if is_name(name) and set(DEVICE_MARKS).isdisjoint(tokens[each.first : each.bracket])
        ]
        while True:
            dropped = {each for _, each in host}
            used = {
                word
                for each in self.declarations
                if each not in dropped and "{" in tokens[each.first : each.end]
                for word in tokens[each.first : each.end]
            }
            if all(name not in used for name, _ in host):
                return [each for _, each in host]
            host = [(name, each) for name, each in host if name not in used]

    def _declarations(self, first: int, end: int, namespace: tuple[str, ...]) -> Iterator[Declaration]:
        tokens, partner = self.unit.tokens, self.unit.partner
        at, bracket, assigns = first, None, False
        while at < end:
            token, last = tokens[at], max(at, partner[at])
            head = tokens[first:at] if token == "{" else []
            # Braces that a comma or more braces follow are a constructor's initialiser.
            is_body = (
                token == "{" and bracket and not assigns and tokens[last + 1 : last + 2] not in ([","], ["{"])
            )
            if token.startswith("__npuscope_") and at == first and tokens[at + 1 : at + 2] == ["("]:
                last = partner[at + 1]
                first = last + 1
            elif "namespace" in head or head == ["extern", '"C"']:
                inner = [
                    word for word in head if is_name(word) and word not in ("namespace", "inline", "extern")
                ]
                yield from self._declarations(at + 1, last, (*namespace, *inner))
                first = last + 1
            elif token == ";" or is_body:
                yield Declaration(namespace, first, last + 1, bracket if is_body else None)
                first, bracket, assigns = last + 1, None, False
            elif token == "template" and tokens[at + 1 : at + 2] == ["<"]:
                last = self._end_of_angles(at + 1)
            elif token == "<" and not (bracket or assigns) and is_name(tokens[at - 1]):
                last = self._end_of_angles(at)
            elif token == "(" and not bracket and tokens[at - 1] not in ATTRIBUTES:
                bracket = at
            elif token == "=" and tokens[at - 1] != "operator":
                assigns = True
            at = last + 1

    def _end_of_angles(self, first: int) -> int:
        """Or `first` itself, where a comparison inside leaves them open."""
        tokens, depth = self.unit.tokens, 0
        for at in self.unit.outside_brackets(first, len(tokens)):
            depth += angle_step(tokens[at])
            if depth <= 0:
                return at
            if tokens[at] == ";" or (tokens[at] == "{" and not is_name(tokens[at - 1])):
                break
        return first

    def _entry(self, function: Declaration, bracket: int) -> Entry:
        unit, first, templates = self.unit, function.first, list[range]()
        if unit.tokens[first] == "template":
            templates = unit.split(first + 2, self._end_of_angles(first + 1), angles=True)
        parameters = [
            each
            for each in unit.split(bracket + 1, unit.partner[bracket], angles=True)
            if unit.text(each.start, each.stop) != "void"
        ]
        listed = ", ".join(unit.text(each.start, each.stop).partition(" = ")[0] for each in parameters)
        declared = tuple(self._declared(each, f"argument{index}") for index, each in enumerate(parameters))
        marked = (
            each.name
            for each, place in zip(declared, parameters, strict=True)
            if WORKSPACE_MARK in unit.tokens[place.start : place.stop]
        )
        return Entry(
            unit.tokens[bracket - 1],
            function.namespace,
            bracket - 1,
            tuple(self._declared(each, f"template{index}") for index, each in enumerate(templates)),
            declared,
            f"void (*)({listed.replace(WORKSPACE_MARK, '')})" if unit.tokens[bracket - 2] == "void" else "",
            next(marked, ""),
        )

    def _declared(self, place: range, unnamed: str) -> Declared:
        words, default = self.unit.tokens[place.start : place.stop], None
        if "=" in words:
            words, default = words[: words.index("=")], " ".join(words[words.index("=") + 1 :])
        if "[" in words and words[0] != "[":
            # An array parameter is a pointer.
            *kind, name = words[: words.index("[")]
            words = [*kind, "*", name]
        words = [
            word for word in words if word not in ("const", "__restrict", "__restrict__", WORKSPACE_MARK)
        ]
        if len(words) > 1 and is_name(words[-1]) and words[-2] != "::":
            return Declared(words[-1], " ".join(words[:-1]), default)
        return Declared(unnamed, " ".join(words), default)
