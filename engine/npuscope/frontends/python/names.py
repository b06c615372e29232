"""The base of the evaluator: where it is in the source, and what names and attributes mean there."""

from __future__ import annotations

import ast
import builtins
import dataclasses
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from types import FunctionType, ModuleType
from typing import Any

from npuscope import language as asc
from npuscope.frontends.python import bounds, library, portability
from npuscope.frontends.python.arithmetic import type_of
from npuscope.frontends.python.builder import Builder
from npuscope.frontends.python.flow import Edge, Loop
from npuscope.frontends.python.lowering import NUMBER_METHODS, PYTHON_BUILT_INS, dtype_of
from npuscope.frontends.python.values import (
    Class,
    Deferred,
    Foreign,
    Function,
    Method,
    Object,
    Refusal,
    Scope,
    Unset,
    Unusable,
    describe,
    is_a,
    is_constant,
    is_number,
)
from npuscope.machine.trace import Site
from npuscope.support.errors import InputError, SourceError, did_you_mean
from npuscope.support.translation import tr

_ENUM_BASES = (Foreign("enum.IntEnum"), Foreign("enum.Enum"))


@dataclass
class Frame:
    """One inlined call, or one definition outside the kernels."""

    scope: Scope
    variables: Object
    before: int | None = None
    result_name: str = ""
    is_jit: bool = False
    branches: int = 0
    """How many run-time branches and loops of its own the evaluator is within."""
    returns: list[Edge] = field(default_factory=list)
    loops: list[Loop | None] = field(default_factory=list)
    """None marks a vector function, which nothing may jump out of."""


class Names:
    def __init__(self, scope: Scope, b: Builder | None = None) -> None:
        self.b = b or Builder()
        self.frames = [Frame(scope, Object(None))]
        self.sources = {scope.file: scope.text}
        self.beyond_pyasc: dict[str, portability.Use] = {}
        """The first use of each feature."""
        self.noted: set[ast.stmt] = set()
        self._nesting = 0

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    def note(self, feature: str, line: int | None = None) -> None:
        """Record that the user's function uses what pyasc lacks, if there is a `feature`."""
        if feature and not self.frame.scope.is_library and isinstance(self.frame.variables.kind, Function):
            self.beyond_pyasc.setdefault(feature, (self.b.place.file, line or self.b.place.line, feature))

    def note_syntax(self, feature: str, line: int | None = None) -> None:
        """The same for what pyasc lacks only in the functions that it translates."""
        if self.frame.is_jit:
            self.note(feature, line)

    def visit(self, node: ast.expr | ast.stmt) -> Any:
        """Evaluate a node, by the method named after its class: `_If`, `_Call` and so on.

        Library code takes the line of the user's call, for sites and for errors.
        """
        outer, scope = self.b.place, self.frame.scope
        if not scope.is_library and (outer.line != node.lineno or outer.file != scope.file):
            self.b.place = Site(scope.file, node.lineno, "", outer.function, outer.callers)
            self.sources.setdefault(scope.file, scope.text)
        place = self.b.place
        self._nesting += 1
        try:
            self.b.spend()
            if self._nesting > bounds.NESTING:
                raise Refusal(
                    tr("This is nested more than {most} levels deep. Split it up.", most=bounds.NESTING)
                )
            return getattr(self, f"_{type(node).__name__}", self._unsupported)(node)
        except (Refusal, InputError) as error:
            raise SourceError(str(error), place.file, place.line) from None
        finally:
            self._nesting -= 1
            self.b.place = outer

    def _unsupported(self, node: ast.AST) -> Any:
        text = ast.unparse(node).splitlines()[0][:40]
        raise Refusal(
            tr(
                "`{text}` is not supported in a kernel: its language has no {kind}.",
                text=text,
                kind=type(node).__name__,
            )
        )

    def call(self, callee: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        raise NotImplementedError

    def _Name(self, node: ast.Name) -> Any:
        value = self.b.read(self.frame.variables, node.id)
        if value is Unset.MEMBER:
            try:
                value = self.frame.scope.find(node.id, self.frame.before)
            except KeyError:
                value = PYTHON_BUILT_INS.get(node.id, Unset.MEMBER)
                self.note_syntax(f"`{node.id}`" if node.id in portability.BUILT_INS else "")
        if value is Unset.MEMBER:
            local = [name for owner, name in self.b.state.cells if owner is self.frame.variables]
            hint = did_you_mean(node.id, [*local, *self.frame.scope.names(), *PYTHON_BUILT_INS])
            if node.id == "asc":
                hint = tr(" Add `import asc`.")
            elif hasattr(builtins, node.id):
                hint = tr(
                    " Of Python's built-ins, a kernel has {names}.", names=", ".join(sorted(PYTHON_BUILT_INS))
                )
            raise Refusal(
                tr("{name} is not defined here, or not available in a kernel.{hint}", name=node.id, hint=hint)
            )
        self.note(portability.in_value(value := self.resolve(value, node.id)))
        return value

    def resolve(self, value: Any, name: str) -> Any:
        if isinstance(value, Unusable):
            raise Refusal(tr(value.reason, name=name, where=value.where))
        if not isinstance(value, Deferred):
            return value
        if value.value is not Unset.MEMBER:
            return value.value
        self.frames.append(Frame(value.scope, Object(None), value.line))
        try:
            result = self.visit(value.node) if isinstance(value.node, ast.expr) else self._class(value.node)
        finally:
            self.frames.pop()
        if is_constant(result):
            value.value = result
        return result

    def _class(self, node: ast.ClassDef) -> Any:
        bases = [self.visit(base) for base in node.bases if ast.unparse(base) != "object"]
        base = bases[0] if bases else None
        is_enum = base in _ENUM_BASES
        if len(bases) > 1 or not (base in (None, asc.Struct) or is_enum or isinstance(base, Class)):
            raise Refusal(
                tr("{name} may derive from one of: a class of yours, asc.Struct, IntEnum.", name=node.name)
            )
        parent = base if isinstance(base, Class) else None
        members = dict(parent.members) if parent else {}
        for statement in node.body:
            match statement:
                case ast.FunctionDef():
                    members[statement.name] = Function(statement, self.frame.scope)
                case (
                    ast.Assign(targets=[ast.Name(id=name)], value=value)
                    | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
                ):
                    is_auto = is_enum and ast.unparse(value).endswith("auto()")
                    members[name] = _next_number(members) if is_auto else self.visit(value)
                    if not is_constant(members[name]):
                        raise Refusal(
                            tr(
                                "{owner}.{name} must be a constant. Assign it in __init__ instead.",
                                owner=node.name,
                                name=name,
                            )
                        )
                    self.b.write(self.frame.variables, **{name: members[name]})
        if is_enum:
            return _enum(node.name, members)
        return Class(node.name, members, parent, base is asc.Struct or bool(parent and parent.is_struct))

    def _Attribute(self, node: ast.Attribute) -> Any:
        self.note(portability.in_value(value := self.attribute(self.visit(node.value), node.attr)))
        return value

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, ModuleType | Foreign):
            return self.resolve(library.attribute(owner, name), name)
        if name == "dtype" and is_a(owner, object) and name in owner.members:
            return asc.DataType(dtype_of(self.b, owner))
        if isinstance(owner, Object) and isinstance(owner.kind, Class):
            if (value := self.b.read(owner, name)) is not Unset.MEMBER:
                return self.resolve(value, name)
            if name in owner.kind.members:
                return self.bound(owner, owner.kind.members[name], name)
        choices = self._attributes(owner)
        if name in choices:
            return self.resolve(choices[name], name)
        hint = did_you_mean(name, choices)
        if is_a(owner, asc.GlobalAddress):
            hint = hint or tr(
                " It is a bare pointer: pass lengths as parameters, and use an asc.GlobalTensor."
            )
        raise Refusal(
            tr("{name} is not supported on {owner}.{hint}", name=name, owner=describe(owner), hint=hint)
        )

    def bound(self, instance: Object, member: Any, name: str) -> Any:
        if not isinstance(member, Function):
            return self.resolve(member, name)
        decorators = [ast.unparse(decorator) for decorator in member.node.decorator_list]
        if "property" in decorators:
            return self.call(member, [instance], {})
        return member if "staticmethod" in decorators else Method(instance, member)

    def _attributes(self, owner: Any) -> dict[str, Any]:
        if is_number(owner) and not isinstance(owner, Enum):
            methods = {name: Method(owner, function) for name, function in NUMBER_METHODS.items()}
            return methods | {"dtype": asc.DataType(type_of(owner))}
        match owner:
            case Class():
                return owner.members
            case Object(kind=Class()):
                assigned = [name for each, name in self.b.state.cells if each is owner]
                return dict.fromkeys([*assigned, *owner.kind.members])
            case Object():
                fields = dataclasses.fields(owner.kind) if dataclasses.is_dataclass(owner.kind) else ()
                return _methods(owner, owner.kind) | {x.name: self.b.read(owner, x.name) for x in fields}
            case asc.DataType():
                return _methods(owner, asc.DataType) | {"name": owner.name, "bitwidth": owner.bitwidth}
            case Enum():
                return {"name": owner.name, "value": owner.value}
            case type() if issubclass(owner, Enum):
                return dict(owner.__members__)
            case type() if dataclasses.is_dataclass(owner):
                makers = {name: x for name, x in vars(owner).items() if isinstance(x, staticmethod)}
                return {name: library.Converter().convert(each) for name, each in makers.items()}
        return {}


def _next_number(members: dict[str, Any]) -> int:
    """What `enum.auto()` gives after these members."""
    return max((each for each in members.values() if isinstance(each, int)), default=0) + 1


def _enum(name: str, members: dict[str, Any]) -> Any:
    """Without the names that Python's Enum reserves."""
    allowed = [key for key in members if not key.startswith("_") and key != "mro"]
    return IntEnum(name, {key: members[key] for key in allowed if isinstance(members[key], int)})


def _methods(receiver: Any, kind: type) -> dict[str, Any]:
    return {
        name: Method(receiver, member)
        for cls in reversed(kind.__mro__)
        for name, member in vars(cls).items()
        if isinstance(member, FunctionType) and not name.startswith("_")
    }
