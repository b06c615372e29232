"""Evaluates statements: assignments, branches and loops."""

import ast
import dataclasses
from collections.abc import Sequence
from typing import Any

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.frontends.python import arithmetic, flow, lowering, portability
from npuscope.frontends.python.bytecode import Code
from npuscope.frontends.python.conditions import Conditions
from npuscope.frontends.python.lowering import items_of, store_element
from npuscope.frontends.python.scopes import assigned_names
from npuscope.frontends.python.values import (
    Class,
    Counting,
    Member,
    Object,
    Refusal,
    Scalar,
    describe,
    is_a,
    is_integer,
    is_number,
)
from npuscope.frontends.words import tr_later
from npuscope.support.errors import did_you_mean
from npuscope.support.translation import tr

_MOST_QUOTED = 300


class Statements(Conditions):
    def block(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            if self.b.reachable:
                self.b.variable = ""
                if self.frame.is_jit and statement not in self.noted:
                    self.noted.add(statement)
                    for line, feature in portability.in_statement(statement):
                        self.note(feature, line)
                self.visit(statement)

    def _Pass(self, node: ast.Pass) -> None:
        pass

    def _Expr(self, node: ast.Expr) -> None:
        if not isinstance(node.value, ast.Constant):
            self.visit(node.value)

    def _Assign(self, node: ast.Assign) -> None:
        value = self._named(node.targets[0], node.value)
        for target in node.targets:
            self.assign(target, value)

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self._named(node.target, node.value))

    def _named(self, target: ast.expr, node: ast.expr) -> Any:
        """Evaluate `node`, so that a buffer that it makes is known by the name of `target`."""
        if (
            isinstance(target, ast.Tuple)
            and isinstance(node, ast.Tuple)
            and len(target.elts) == len(node.elts)
        ):
            return self.sequence(list(map(self._named, target.elts, node.elts)))
        self.b.variable = getattr(target, "id", None) or getattr(target, "attr", "")
        return self.visit(node)

    def _AugAssign(self, node: ast.AugAssign) -> None:
        target, op = node.target, type(node.op)
        if isinstance(target, ast.Subscript):
            owner, index = self.visit(target.value), self.visit(target.slice)
            self._set_item(
                owner, index, self.binary(op, self.subscript(owner, index), self.visit(node.value))
            )
        else:
            self.assign(target, self.binary(op, self.visit(target), self.visit(node.value)))

    def assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name():
                self.b.state.cells[self.frame.variables, target.id] = value
            case ast.Tuple() | ast.List():
                values = items_of(self.b, value)
                if len(values) != len(target.elts):
                    raise Refusal(
                        tr(
                            "{values} values cannot be assigned to {names} names.",
                            values=len(values),
                            names=len(target.elts),
                        )
                    )
                for part, each in zip(target.elts, values, strict=True):
                    self.assign(part, each)
            case ast.Subscript():
                self._set_item(self.visit(target.value), self.visit(target.slice), value)
            case ast.Attribute():
                self._set_member(self.visit(target.value), target.attr, value)
            case _:
                self._unsupported(target)

    def _set_item(self, owner: Any, index: Any, value: Any) -> None:
        if not is_a(owner, asc.Array):
            remedy = "set_value" if is_a(owner, asc.BaseTensor) else "asc.array"
            raise Refusal(
                tr(
                    "The items of {owner} cannot be assigned. Use {remedy}.",
                    owner=describe(owner),
                    remedy=remedy,
                )
            )
        store_element(self.b, owner, index, value)

    def _set_member(self, owner: Any, name: str, value: Any) -> None:
        kind = owner.kind if isinstance(owner, Object) else None
        if isinstance(kind, Class) and isinstance(member := kind.members.get(name), Member):
            value = self._as_member(member, name, value)
        elif isinstance(kind, type) and dataclasses.is_dataclass(kind) and name in owner.members:
            value = lowering.checked_field(kind, name, value)
        elif not isinstance(kind, Class) or kind.is_struct:
            hint = did_you_mean(name, owner.members) if kind and name not in owner.members else ""
            raise Refusal(
                tr("{name} cannot be assigned on {owner}.{hint}", name=name, owner=describe(owner), hint=hint)
            )
        self.b.state.cells[owner, name] = value

    def _as_member(self, member: Member, name: str, value: Any) -> Any:
        if isinstance(member.type, DType) and is_number(value):
            return arithmetic.typed(self.b, value, member.type)
        if isinstance(value, Object) and value.kind is member.type:
            return value
        raise Refusal(tr("The field {name} cannot hold {value}.", name=name, value=describe(value)))

    def _If(self, node: ast.If) -> None:
        paths = self.paths(node.test)
        self.frame.branches += all(paths)
        self.either(paths, lambda: self.block(node.body), lambda: self.block(node.orelse))
        self.frame.branches -= all(paths)

    def _Assert(self, node: ast.Assert) -> None:
        holds, fails = self.paths(node.test)
        message = tr_later("The assertion failed: {text}", text=self._text_of(node.msg or node.test))
        if not holds:
            raise Refusal(message)
        if fails:
            self.note_syntax(portability.RUN_TIME_ASSERT)
            flow.join(self.b, fails)
            self.b.emit(Code.TRAP, message=message)
        flow.join(self.b, holds)

    def _Raise(self, node: ast.Raise) -> None:
        reason = node.exc.args[0] if isinstance(node.exc, ast.Call) and node.exc.args else node.exc
        self.b.emit(
            Code.TRAP, message=self._text_of(reason) if reason else tr_later("The kernel raised an error.")
        )
        self.b.reachable = False

    def _text_of(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(value=str(text)):
                return text[:_MOST_QUOTED]
            case ast.Call(func=ast.Name(id="tr"), args=[ast.Constant(value=str(text))]) if (
                self.frame.scope.is_library
            ):
                return tr_later(text)
        return ast.unparse(node)[:_MOST_QUOTED]

    def _For(self, node: ast.For) -> None:
        source = self.visit(node.iter)
        if not isinstance(source, Counting):
            return self._unroll(node, items_of(self.b, source))
        if not isinstance(node.target, ast.Name):
            raise Refusal(tr("A loop over a range has one variable."))
        start, stop, step = (flow.loop_bound(self.b, x) for x in (source.start, source.stop, source.step))
        if not is_integer(self.b.read(self.frame.variables, node.target.id)):
            self.assign(node.target, start)
        self._loop(node, (start, stop, step))

    def _loop(self, node: ast.For | ast.While, counting: Any = None) -> None:
        returns = len(self.frame.returns)

        def attempt(paths: flow.Loop, counter: Scalar | None) -> None:
            del self.frame.returns[returns:]
            if isinstance(node, ast.For):
                self.assign(node.target, counter)
            else:
                holds, fails = self.paths(node.test)
                paths.out += fails
                flow.join(self.b, holds)
            self._loop_body(node, paths)

        cells = [(self.frame.variables, name) for name in assigned_names([node])]
        self.frame.branches += 1
        flow.loop(self.b, cells, attempt, counting)
        self.frame.branches -= 1

    _While = _loop

    def _unroll(self, node: ast.For, items: Sequence[Any]) -> None:
        out: list[flow.Edge] = []
        for item in items:
            if self.b.reachable:
                self.b.spend()
                paths = flow.Loop(out=out)
                self.assign(node.target, item)
                self._loop_body(node, paths)
                flow.join(self.b, paths.again + flow.leave(self.b))
        flow.join(self.b, out + flow.leave(self.b))

    def _loop_body(self, node: ast.For | ast.While, paths: flow.Loop) -> None:
        if node.orelse:
            raise Refusal(tr("A loop in a kernel has no `else`. Set a variable before `break` instead."))
        self.frame.loops.append(paths)
        self.block(node.body)
        self.frame.loops.pop()

    def _Break(self, node: ast.Break | ast.Continue) -> None:
        paths = self.frame.loops[-1] if self.frame.loops else None
        if paths is None:
            raise Refusal(tr("`break` and `continue` need a loop, and cannot leave a vector function."))
        (paths.out if isinstance(node, ast.Break) else paths.again).extend(flow.leave(self.b))

    _Continue = _Break

    def _Return(self, node: ast.Return) -> None:
        if None in self.frame.loops:
            raise Refusal(tr("`return` cannot leave a vector function. Move it after the `with` block."))
        self.note_syntax(portability.EARLY_RETURN if self.frame.branches else "")
        self.b.variable = self.frame.result_name
        value = self.visit(node.value) if node.value else None
        self.frame.returns += flow.leave(self.b, value)

    def _With(self, node: ast.With) -> None:
        item = node.items[0]
        if (
            len(node.items) > 1
            or item.optional_vars
            or self.visit(item.context_expr) is not lowering.VECTOR_SCOPE
        ):
            raise Refusal(tr("The only `with` in a kernel is `with asc.reg.vector_function():`."))
        self.frame.loops.append(None)
        with lowering.vector_function(self.b):
            self.block(node.body)
        self.frame.loops.pop()
