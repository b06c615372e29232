"""Evaluates statements and calls. Every call of a user's function is inlined."""

import ast
import dataclasses
from collections.abc import Sequence
from typing import Any

from npuscope import asc
from npuscope.compiler import arithmetic, bounds, flow, lowering
from npuscope.compiler.bytecode import Code
from npuscope.compiler.expressions import Expressions
from npuscope.compiler.lowering import issue, items_of, store_element
from npuscope.compiler.names import Frame
from npuscope.compiler.scopes import assigned_names
from npuscope.compiler.values import (
    Class,
    Counting,
    Foreign,
    Function,
    Member,
    Method,
    Object,
    Refusal,
    Scalar,
    describe,
    is_a,
    is_constant,
    is_integer,
    is_number,
)
from npuscope.dtypes import DType
from npuscope.errors import did_you_mean
from npuscope.machine.isa import Op


class Evaluator(Expressions):
    def block(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            if self.b.reachable:
                self.b.variable = ""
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
                    raise Refusal(f"{len(values)} values cannot be assigned to {len(target.elts)} names.")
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
            raise Refusal(f"The items of {describe(owner)} cannot be assigned. Use {remedy}.")
        store_element(self.b, owner, index, value)

    def _set_member(self, owner: Any, name: str, value: Any) -> None:
        kind = owner.kind if isinstance(owner, Object) else None
        if isinstance(kind, Class) and isinstance(member := kind.members.get(name), Member):
            value = self._as_member(member, name, value)
        elif isinstance(kind, type) and dataclasses.is_dataclass(kind) and name in owner.members:
            value = lowering.checked_field(kind, name, value)
        elif not isinstance(kind, Class) or kind.is_struct:
            hint = did_you_mean(name, owner.members) if kind and name not in owner.members else ""
            raise Refusal(f"{name} cannot be assigned on {describe(owner)}.{hint}")
        self.b.state.cells[owner, name] = value

    def _as_member(self, member: Member, name: str, value: Any) -> Any:
        if isinstance(member.type, DType) and is_number(value):
            return arithmetic.typed(self.b, value, member.type)
        if isinstance(value, Object) and value.kind is member.type:
            return value
        raise Refusal(f"The field {name} cannot hold {describe(value)}.")

    def _If(self, node: ast.If) -> None:
        self.either(self.paths(node.test), lambda: self.block(node.body), lambda: self.block(node.orelse))

    def _Assert(self, node: ast.Assert) -> None:
        holds, fails = self.paths(node.test)
        message = f"The assertion failed: {_text_of(node.msg or node.test)}"
        if not holds:
            raise Refusal(message)
        if fails:
            flow.join(self.b, fails)
            self.b.emit(Code.TRAP, message=message)
        flow.join(self.b, holds)

    def _Raise(self, node: ast.Raise) -> None:
        reason = node.exc.args[0] if isinstance(node.exc, ast.Call) and node.exc.args else node.exc
        self.b.emit(Code.TRAP, message=_text_of(reason) if reason else "The kernel raised an error.")
        self.b.reachable = False

    def _While(self, node: ast.While) -> None:
        def body(paths: flow.Loop, _: Scalar | None) -> None:
            holds, fails = self.paths(node.test)
            paths.out += fails
            flow.join(self.b, holds)
            self._loop_body(node, paths)

        self._loop(node, body)

    def _For(self, node: ast.For) -> None:
        source = self.visit(node.iter)
        if not isinstance(source, Counting):
            return self._unroll(node, items_of(self.b, source))
        if not isinstance(node.target, ast.Name):
            raise Refusal("A loop over a range has one variable.")
        if not is_integer(self.b.read(self.frame.variables, node.target.id)):
            self.assign(node.target, source.start)

        def body(paths: flow.Loop, counter: Scalar | None) -> None:
            self.assign(node.target, counter)
            self._loop_body(node, paths)

        self._loop(node, body, (source.start, source.stop, source.step))

    def _loop(self, node: ast.For | ast.While, body: Any, counting: Any = None) -> None:
        returns = len(self.frame.returns)

        def attempt(paths: flow.Loop, counter: Scalar | None) -> None:
            del self.frame.returns[returns:]
            body(paths, counter)

        cells = [(self.frame.variables, name) for name in assigned_names([node])]
        flow.loop(self.b, cells, attempt, counting)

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
            raise Refusal("A loop in a kernel has no `else`. Set a variable before `break` instead.")
        self.frame.loops.append(paths)
        self.block(node.body)
        self.frame.loops.pop()

    def _Break(self, node: ast.Break | ast.Continue) -> None:
        paths = self.frame.loops[-1] if self.frame.loops else None
        if paths is None:
            raise Refusal("`break` and `continue` need a loop, and cannot leave a vector function.")
        (paths.out if isinstance(node, ast.Break) else paths.again).extend(flow.leave(self.b))

    _Continue = _Break

    def _Return(self, node: ast.Return) -> None:
        if None in self.frame.loops:
            raise Refusal("`return` cannot leave a vector function. Move it after the `with` block.")
        self.b.variable = self.frame.result_name
        value = self.visit(node.value) if node.value else None
        self.frame.returns += flow.leave(self.b, value)

    def _With(self, node: ast.With) -> None:
        item, b = node.items[0], self.b
        if (
            len(node.items) > 1
            or item.optional_vars
            or self.visit(item.context_expr) is not lowering.VECTOR_SCOPE
        ):
            raise Refusal("The only `with` in a kernel is `with asc.reg.vector_function():`.")
        issue(b, Op.BEGIN_FUNCTION)
        b.in_vector_function, registers = True, b.vector_registers
        self.frame.loops.append(None)
        self.block(node.body)
        self.frame.loops.pop()
        b.in_vector_function, b.vector_registers = False, registers
        issue(b, Op.VECTOR_FUNCTION)

    def call(self, callee: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        if is_a(callee, asc.BaseTensor):
            callee = self.attribute(callee, "get_value")
        if isinstance(callee, Method):
            callee, arguments = callee.function, [callee.receiver, *arguments]
        if isinstance(callee, Function):
            return self.inline(callee, self._bind(callee, arguments, keywords))
        if isinstance(callee, Class):
            return self._construct(callee, arguments, keywords)
        if isinstance(callee, Foreign):
            raise Refusal(f"{callee.name} cannot be used in a kernel, which may import asc, tileop and math.")
        result = lowering.lower(self.b, callee, arguments, keywords)
        return self.sequence(result) if isinstance(result, tuple) else result

    def _construct(self, cls: Class, arguments: list[Any], keywords: dict[str, Any]) -> Object:
        self.b.spend(len(cls.members))
        instance = Object(cls)
        if not cls.is_struct:
            if "__init__" in cls.members:
                self.call(Method(instance, cls.members["__init__"]), arguments, keywords)
            elif arguments or keywords:
                raise Refusal(f"{cls.name} has no __init__, so it takes no arguments.")
            return instance
        if arguments:
            raise Refusal(f"Give the fields of {cls.name} by name.")
        for name, member in cls.members.items():
            if isinstance(member, Member):
                default = (
                    self._construct(member.type, [], {}) if isinstance(member.type, Class) else member.default
                )
                instance.members[name] = self._as_member(member, name, default or 0)
        for name, value in keywords.items():
            self._set_member(instance, name, value)
        return instance

    def _bind(self, function: Function, arguments: list[Any], keywords: dict[str, Any]) -> dict[str, Any]:
        spec, title = function.node.args, function.node.name
        if title == "__init__" and arguments:
            title = describe(arguments[0]).removeprefix("a ")
        if spec.vararg or spec.kwarg:
            raise Refusal(f"{title} has *args or **kwargs, which kernels do not support. Pass a tuple.")
        positional = [each.arg for each in (*spec.posonlyargs, *spec.args)]
        if len(arguments) > len(positional):
            raise Refusal(f"{title} takes {len(positional)} arguments, not {len(arguments)}.")
        bound = dict(zip(positional, arguments, strict=False))
        defaults = defaults_of(function)
        self.b.spend(len(defaults) // 4)
        for name in keywords:
            if name in bound:
                raise Refusal(f"{title} is given {name} twice.")
            if name not in defaults:
                raise Refusal(f"{title} has no parameter {name}.{did_you_mean(name, defaults)}")
        bound |= keywords
        for name, default in defaults.items():
            if name not in bound:
                if default is None:
                    raise Refusal(f"{title} needs a value for {name}.")
                bound[name] = self.outside(function, default)
        return bound

    def outside(self, function: Function, node: ast.expr) -> Any:
        """Evaluate a default, annotation or decorator argument of `function`."""
        self.frames.append(Frame(function.scope, Object(None)))
        try:
            return self.visit(node)
        finally:
            self.frames.pop()

    def inline(self, function: Function, arguments: dict[str, Any]) -> Any:
        if len(self.frames) > bounds.CALL_DEPTH:
            raise Refusal(
                f"Calls nest more than {bounds.CALL_DEPTH} deep here. Recursion must end at compile time."
            )
        b, before = self.b, self.b.state
        frame = Frame(function.scope, Object(function), result_name=b.variable)
        for name, value in arguments.items():
            # Library code is written for Python's integers, which do not wrap at 8 or 32 bits.
            if function.scope.is_library and is_integer(value) and not is_constant(value):
                value = arithmetic.convert(b, value, arithmetic.wider(value.dtype, DType.INT64))
            b.state.cells[frame.variables, name] = value
        self.frames.append(frame)
        self.block(function.node.body)
        self.frames.pop()
        ends = frame.returns + flow.leave(b)
        for edge in ends:
            b.spend(len(edge.state.cells) // 32)
            edge.state.cells = {
                cell: x for cell, x in edge.state.cells.items() if cell[0] is not frame.variables
            }
        if not ends:
            # The call never returns, so whatever is compiled after it never runs.
            b.state, b.reachable = before, True
            return 0
        return self.resolve(flow.join(b, ends), f"The result of {function.node.name}")


def defaults_of(function: Function) -> dict[str, ast.expr | None]:
    """Every parameter, with its default if it has one."""
    spec = function.node.args
    positional = [*spec.posonlyargs, *spec.args]
    defaults = [None] * (len(positional) - len(spec.defaults)) + [*spec.defaults, *spec.kw_defaults]
    return {
        each.arg: default for each, default in zip([*positional, *spec.kwonlyargs], defaults, strict=True)
    }


def _text_of(node: ast.expr) -> str:
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return (str(ast.literal_eval(node)) if is_text else ast.unparse(node))[:300]
