"""The names that parsed source defines outside its kernels. Nothing is evaluated until a kernel uses it."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from npuscope.frontends.python import library
from npuscope.frontends.python.values import Deferred, Function, Unusable
from npuscope.support.translation import marked

_ARGUMENT = marked("{name} is an argument of {where}, which never runs. Make it a parameter of the kernel.")
_COMPUTED = marked("{name} gets its value in line {where} from Python code, which never runs.")


@dataclass(frozen=True)
class _Import:
    dotted: str


class SourceScope:
    """A module, or a Python function that has kernels nested in it."""

    is_library = False

    def __init__(
        self, node: ast.Module | ast.FunctionDef, file: str, text: str, outer: SourceScope | None = None
    ):
        self.file = file
        self.text = text
        self.outer = outer
        self.functions: list[Function] = []
        self._definitions: dict[str, list[tuple[int, Any]]] = defaultdict(list)
        self._starred: list[str] = []
        if isinstance(node, ast.FunctionDef):
            for argument in ast.walk(node.args):
                if isinstance(argument, ast.arg):
                    self._definitions[argument.arg].append((0, Unusable(_ARGUMENT, node.name)))
        else:
            self._definitions["__name__"].append((0, "kernel"))
        self._collect(node.body, ())

    def find(self, name: str, before: int | None = None) -> Any:
        for line, value in reversed(self._definitions.get(name, ())):
            if before is None or line < before:
                return library.imported(value.dotted) if isinstance(value, _Import) else value
        for module in map(library.imported, self._starred):
            if isinstance(module, ModuleType) and name in library.exports(module):
                return library.attribute(module, name)
        if self.outer is None:
            raise KeyError(name)
        return self.outer.find(name)

    def names(self) -> list[str]:
        return [*self._definitions, *(self.outer.names() if self.outer else ())]

    def _collect(self, body: Sequence[ast.stmt], guards: tuple[ast.expr, ...]) -> None:
        for node in body:
            match node:
                case ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
                    pass
                case ast.If():
                    self._collect(node.body, (*guards, node.test))
                    self._collect(
                        node.orelse, (*guards, ast.copy_location(ast.UnaryOp(ast.Not(), node.test), node))
                    )
                case ast.Try():
                    # What a handler defines is a fallback, so the body's definitions come after it.
                    for part in *(handler.body for handler in node.handlers), node.body, node.orelse:
                        self._collect(part, guards)
                case _:
                    for name, value in self._defined_by(node):
                        if isinstance(value, ast.expr):
                            value = self._guarded(name, value, guards, node)
                        self._definitions[name].append((node.lineno, value))

    def _guarded(self, name: str, value: ast.expr, guards: Sequence[ast.expr], node: ast.stmt) -> Deferred:
        for guard in reversed(guards):
            value = _at(node, ast.IfExp(guard, value, _at(node, ast.Name(name, ast.Load()))))
        return Deferred(value, self, node.lineno)

    def _defined_by(self, node: ast.stmt) -> Iterator[tuple[str, Any]]:
        match node:
            case ast.Import():
                for alias in node.names:
                    root = alias.name.partition(".")[0]
                    yield alias.asname or root, _Import(alias.name if alias.asname else root)
            case ast.ImportFrom():
                module = "." * node.level + (node.module or "")
                for alias in node.names:
                    if alias.name == "*":
                        self._starred.append(module)
                    else:
                        yield alias.asname or alias.name, _Import(f"{module}.{alias.name}")
            case ast.FunctionDef():
                self.functions.append(Function(node, self))
                yield node.name, self.functions[-1]
            case ast.ClassDef():
                yield node.name, Deferred(node, self, node.lineno)
            case ast.Assign():
                for target in node.targets:
                    yield from _unpack(target, node.value)
            case ast.AnnAssign():
                yield from _unpack(node.target, node.value) if node.value else ()
            case ast.AugAssign(target=ast.Name(id=name)):
                yield name, _at(node, ast.BinOp(_at(node, ast.Name(name, ast.Load())), node.op, node.value))
            case _:
                for name in assigned_names([node]):
                    yield name, Unusable(_COMPUTED, node.lineno)


def _unpack(target: ast.expr, value: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    if isinstance(target, ast.Name):
        yield target.id, value
    elif isinstance(target, ast.Tuple | ast.List) and not any(
        isinstance(x, ast.Starred) for x in target.elts
    ):
        for index, part in enumerate(target.elts):
            yield from _unpack(
                part, _at(value, ast.Subscript(value, _at(value, ast.Constant(index)), ast.Load()))
            )


def _at(place: ast.AST, node: ast.expr) -> ast.expr:
    return ast.copy_location(node, place)


def assigned_names(body: Sequence[ast.AST]) -> list[str]:
    nodes = (node for statement in body for node in ast.walk(statement))
    return list(
        {node.id: None for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    )
