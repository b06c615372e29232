"""Evaluates expressions: to a constant where it can, and otherwise to code."""

import ast
from collections.abc import Sequence
from typing import Any

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.frontends.python import arithmetic, bounds, flow, portability
from npuscope.frontends.python.bytecode import Code
from npuscope.frontends.python.flow import Edge
from npuscope.frontends.python.lowering import advance, items_of, load_element, table_of
from npuscope.frontends.python.names import Names
from npuscope.frontends.python.values import (
    Class,
    Object,
    Refusal,
    Scalar,
    Unset,
    describe,
    is_a,
    is_constant,
    is_integer,
    is_number,
)
from npuscope.frontends.words import tr_later
from npuscope.support.translation import tr


class Expressions(Names):
    def _Constant(self, node: ast.Constant) -> Any:
        return node.value if isinstance(node.value, int | float | str | None) else self._unsupported(node)

    def _Tuple(self, node: ast.Tuple | ast.List) -> tuple[Any, ...]:
        return self.sequence(self.items(node.elts))

    _List = _Tuple

    def items(self, nodes: Sequence[ast.expr]) -> list[Any]:
        name, values = self.b.variable, list[Any]()
        for index, node in enumerate(nodes):
            self.b.variable = name and f"{name}[{index}]"
            values += (
                items_of(self.b, self.visit(node.value))
                if isinstance(node, ast.Starred)
                else [self.visit(node)]
            )
        self.b.variable = name
        return values

    def sequence(self, values: Sequence[Any]) -> tuple[Any, ...]:
        """Nested items count too: `t = (t, t)` would otherwise double for free."""
        pending, count = [(value, 0) for value in values], 0
        while pending:
            value, depth = pending.pop()
            count += 1
            if count > bounds.SEQUENCE_ITEMS or depth > bounds.CALL_DEPTH:
                raise Refusal(
                    tr(
                        "A sequence holds at most {most:,} items. Use asc.array.",
                        most=bounds.SEQUENCE_ITEMS,
                    )
                )
            if isinstance(value, tuple | dict):
                pending += [
                    (each, depth + 1) for each in (value.values() if isinstance(value, dict) else value)
                ]
        self.b.spend(count // 4)
        return tuple(values)

    def _Dict(self, node: ast.Dict) -> dict[Any, Any]:
        keys = [self._key(self.visit(key)) if key else self._unsupported(node) for key in node.keys]
        return dict(zip(keys, self.sequence(self.items(node.values)), strict=False))

    def _key(self, key: Any) -> Any:
        if not isinstance(key, int | str | asc.DataType):
            raise Refusal(
                tr("A dict's key must be a constant integer, string or dtype, not {key}.", key=describe(key))
            )
        return key

    def _ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> tuple[Any, ...]:
        if len(node.generators) != 1:
            raise Refusal(tr("A comprehension in a kernel has one `for`."))
        loop, values, name = node.generators[0], [], self.b.variable
        targets = [each.id for each in ast.walk(loop.target) if isinstance(each, ast.Name)]
        shadowed = {target: self.b.read(self.frame.variables, target) for target in targets}
        for index, item in enumerate(items_of(self.b, self.visit(loop.iter))):
            self.assign(loop.target, item)
            if all(
                self.known(self.truth(self.visit(test)), tr_later("A comprehension's `if`"))
                for test in loop.ifs
            ):
                self.b.variable = name and f"{name}[{index}]"
                values.append(self.visit(node.elt))
        self.b.write(self.frame.variables, **shadowed)
        return self.sequence(values)

    _GeneratorExp = _ListComp

    def assign(self, target: ast.expr, value: Any) -> None:
        raise NotImplementedError

    def known(self, value: Any, what: str) -> Any:
        if not is_constant(value):
            raise Refusal(
                tr("{what} must be known at compile time. Mark the parameter with asc.ConstExpr.", what=what)
            )
        return value

    def _BinOp(self, node: ast.BinOp) -> Any:
        return self.binary(type(node.op), self.visit(node.left), self.visit(node.right))

    def _operands(self, left: Any, right: Any) -> tuple[Any, Any]:
        """Library code is written for Python's numbers, which widen."""
        return (left, right) if self.frame.scope.is_library else arithmetic.as_in_pyasc(self.b, left, right)

    def _as_bit(self, value: Any) -> Any:
        """In pyasc `and`, `or` and arithmetic on a comparison give one bit."""
        is_narrowed = isinstance(value, Scalar) and not self.frame.scope.is_library
        return arithmetic.truth(self.b, value) if is_narrowed else value

    def binary(self, op: type[ast.AST], left: Any, right: Any) -> Any:
        if is_number(left) and is_number(right):
            first = left if isinstance(left, Scalar) else right
            result = arithmetic.binary(self.b, op, *self._operands(left, right))
            is_bit = isinstance(first, Scalar) and first.dtype is DType.BOOL and is_integer(result)
            return self._as_bit(result) if is_bit else result
        if op is ast.Add and is_a(right, asc.GlobalAddress):
            left, right = right, left
        if op in (ast.Add, ast.Sub) and is_a(left, asc.GlobalAddress) and is_integer(right):
            # pyasc adds an int to a pointer as a uint32, so a negative one goes forwards.
            is_unsigned = op is ast.Add and arithmetic.type_of(right) is DType.INT32
            steps = arithmetic.convert(self.b, right, DType.UINT32 if is_unsigned else DType.INT64)
            return advance(self.b, left, steps if op is ast.Add else arithmetic.negate(self.b, steps))
        if isinstance(left, tuple) and op is ast.Add and isinstance(right, tuple):
            return self.sequence(left + right)
        if isinstance(left, tuple) and op is ast.Mult and isinstance(right, int):
            return self.sequence(left * max(0, min(right, bounds.SEQUENCE_ITEMS // max(len(left), 1) + 1)))
        hint = ""
        if is_a(left, asc.BaseTensor) or is_a(right, asc.BaseTensor):
            hint = tr(" Tensors are combined by calls such as asc.add, and get_value reads one element.")
        raise Refusal(
            tr(
                "This operator does not apply to {left} and {right}.{hint}",
                left=describe(left),
                right=describe(right),
                hint=hint,
            )
        )

    def _UnaryOp(self, node: ast.UnaryOp) -> Any:
        value = self.visit(node.operand)
        if isinstance(node.op, ast.Not):
            return arithmetic.compare(self.b, ast.Eq, self.truth(value), 0)
        if not (is_integer(value) if isinstance(node.op, ast.Invert) else is_number(value)):
            raise Refusal(tr("This operator does not apply to {value}.", value=describe(value)))
        if isinstance(node.op, ast.Invert):
            is_typed = isinstance(value, Scalar) and value.dtype is not DType.BOOL
            ones = arithmetic.convert(self.b, -1, value.dtype) if is_typed else -1
            return arithmetic.binary(self.b, ast.BitXor, value, ones)
        if isinstance(node.op, ast.USub) and isinstance(value, Scalar) and value.dtype.is_float:
            self.note(portability.NEGATED_FLOAT)
        return arithmetic.negate(self.b, value) if isinstance(node.op, ast.USub) else value

    def truth(self, value: Any) -> Scalar | bool:
        if is_a(value, asc.GlobalAddress):
            value = self.b.read(value, "address")
        if is_number(value):
            return arithmetic.truth(self.b, value)
        if not isinstance(value, tuple | dict | str | None):
            raise Refusal(tr("A condition must be a number, not {value}.", value=describe(value)))
        return bool(value)

    def _Slice(self, node: ast.Slice) -> slice:
        return slice(*(part and self.visit(part) for part in (node.lower, node.upper, node.step)))

    def _Subscript(self, node: ast.Subscript) -> Any:
        return self.subscript(self.visit(node.value), self.visit(node.slice))

    def subscript(self, owner: Any, index: Any) -> Any:
        if is_a(owner, asc.BaseTensor):
            if isinstance(index, slice) and index.stop is None and index.step is None:
                index = 0 if index.start is None else index.start
            if not is_integer(index):
                raise Refusal(tr("A tensor takes a whole-number start and no end: write t[start:]."))
            return advance(self.b, owner, index)
        if is_a(owner, asc.Array):
            return load_element(self.b, owner, index)
        if isinstance(owner, dict):
            if (value := owner.get(self._key(index), Unset.MEMBER)) is Unset.MEMBER:
                raise Refusal(tr("This dict has no entry for {index}.", index=describe(index)))
            return value
        if not isinstance(owner, tuple):
            hint = tr(" Wrap it in an asc.GlobalTensor.") if is_a(owner, asc.GlobalAddress) else ""
            raise Refusal(tr("Indexing does not apply to {owner}.{hint}", owner=describe(owner), hint=hint))
        if isinstance(index, Scalar) and is_integer(index) and owner:
            return self._pick(owner, index)
        try:
            return owner[index]
        except (IndexError, TypeError, ValueError):
            raise Refusal(
                tr("{index} is not an index into {owner}.", index=describe(index), owner=describe(owner))
            ) from None

    def _pick(self, options: tuple[Any, ...], index: Scalar) -> Any:
        """An item chosen at run time."""
        if all(isinstance(option, int | float) for option in options):
            return load_element(self.b, table_of(self.b, options), index)
        ends: list[Edge] = []
        for number, option in enumerate(options):
            chosen, others = flow.branch(self.b, arithmetic.compare(self.b, ast.Eq, index, number))
            ends += [Edge(edge.state, edge.tail, option) for edge in chosen]
            flow.join(self.b, others)
        outside = tr_later("An index is outside a sequence of {count} items.", count=len(options))
        self.b.emit(Code.TRAP, message=outside)
        return self.resolve(flow.join(self.b, ends), tr_later("This item"))

    def _Call(self, node: ast.Call) -> Any:
        name, self.b.variable = self.b.variable, ""
        match node.func:
            case ast.Attribute(value=ast.Call(func=ast.Name(id="super"), args=[]), attr=method):
                callee = self._inherited(method)
            case _:
                callee = self.visit(node.func)
        arguments = self.items(node.args)
        keywords = {each.arg or self._unsupported(each): self.visit(each.value) for each in node.keywords}
        self.b.variable = name
        return self.call(callee, arguments, keywords)

    def _inherited(self, name: str) -> Any:
        """`super().name`: from the base of the class that defines the method being inlined."""
        method = self.frame.variables.kind
        parameters = method.node.args.args if method else []
        instance: Any = self.b.read(self.frame.variables, parameters[0].arg) if parameters else None
        cls = instance.kind if isinstance(instance, Object) else None
        while isinstance(cls, Class) and cls.base:
            defines_it = method in cls.members.values() and method not in cls.base.members.values()
            if defines_it and name in cls.base.members:
                return self.bound(instance, cls.base.members[name], name)
            cls = cls.base
        raise Refusal(tr("No base class of yours has a method {name}.", name=name))
