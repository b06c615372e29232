"""Evaluates expressions: to a constant where it can, and otherwise to code."""

import ast
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.frontends.python import arithmetic, bounds, flow
from npuscope.frontends.python.bytecode import Code
from npuscope.frontends.python.flow import Edge
from npuscope.frontends.python.lowering import advance, items_of, load_element, table_of
from npuscope.frontends.python.names import Names
from npuscope.frontends.python.values import (
    Class,
    Foreign,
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

Paths = tuple[list[Edge], list[Edge]]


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
                raise Refusal(f"A sequence holds at most {bounds.SEQUENCE_ITEMS:,} items. Use asc.array.")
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
            raise Refusal(f"A dict's key must be a constant integer, string or dtype, not {describe(key)}.")
        return key

    def _ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> tuple[Any, ...]:
        if len(node.generators) != 1:
            raise Refusal("A comprehension in a kernel has one `for`.")
        loop, values, name = node.generators[0], [], self.b.variable
        targets = [each.id for each in ast.walk(loop.target) if isinstance(each, ast.Name)]
        shadowed = {target: self.b.read(self.frame.variables, target) for target in targets}
        for index, item in enumerate(items_of(self.b, self.visit(loop.iter))):
            self.assign(loop.target, item)
            if all(self.known(self.truth(self.visit(test)), "A comprehension's `if`") for test in loop.ifs):
                self.b.variable = name and f"{name}[{index}]"
                values.append(self.visit(node.elt))
        self.b.write(self.frame.variables, **shadowed)
        return self.sequence(values)

    _GeneratorExp = _ListComp

    def assign(self, target: ast.expr, value: Any) -> None:
        raise NotImplementedError

    def known(self, value: Any, what: str) -> Any:
        if not is_constant(value):
            raise Refusal(f"{what} must be known at compile time. Mark the parameter with asc.ConstExpr.")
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
            hint = " Tensors are combined by calls such as asc.add, and get_value reads one element."
        raise Refusal(f"This operator does not apply to {describe(left)} and {describe(right)}.{hint}")

    def _UnaryOp(self, node: ast.UnaryOp) -> Any:
        value = self.visit(node.operand)
        if isinstance(node.op, ast.Not):
            return arithmetic.compare(self.b, ast.Eq, self.truth(value), 0)
        if not (is_integer(value) if isinstance(node.op, ast.Invert) else is_number(value)):
            raise Refusal(f"This operator does not apply to {describe(value)}.")
        if isinstance(node.op, ast.Invert):
            is_typed = isinstance(value, Scalar) and value.dtype is not DType.BOOL
            ones = arithmetic.convert(self.b, -1, value.dtype) if is_typed else -1
            return arithmetic.binary(self.b, ast.BitXor, value, ones)
        return arithmetic.negate(self.b, value) if isinstance(node.op, ast.USub) else value

    def truth(self, value: Any) -> Scalar | bool:
        if is_a(value, asc.GlobalAddress):
            value = self.b.read(value, "address")
        if is_number(value):
            return arithmetic.truth(self.b, value)
        if not isinstance(value, tuple | dict | str | None):
            raise Refusal(f"A condition must be a number, not {describe(value)}.")
        return bool(value)

    def paths(self, node: ast.expr) -> Paths:
        """End the current path in those on which a condition holds, and those on which it does not."""
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            holds, fails = self.paths(node.operand)
            return fails, holds
        if not isinstance(node, ast.BoolOp):
            return flow.branch(self.b, self.truth(self.visit(node)))
        decided: list[Edge] = []
        is_and = isinstance(node.op, ast.And)
        for index, operand in enumerate(node.values):
            holds, fails = self.paths(operand)
            undecided, newly = (holds, fails) if is_and else (fails, holds)
            decided += newly
            if not undecided or index == len(node.values) - 1:
                break
            flow.join(self.b, undecided)
        return (undecided, decided) if is_and else (decided, undecided)

    def either(self, paths: Paths, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
        ends: list[Edge] = []
        for edges, evaluate in zip(paths, (if_true, if_false), strict=True):
            if edges:
                flow.join(self.b, edges)
                ends += flow.leave(self.b, evaluate())
        return self.resolve(flow.join(self.b, ends), "This expression")

    def _IfExp(self, node: ast.IfExp) -> Any:
        return self.either(
            self.paths(node.test), lambda: self.visit(node.body), lambda: self.visit(node.orelse)
        )

    def _BoolOp(self, node: ast.BoolOp) -> Any:
        is_and = isinstance(node.op, ast.And)
        return self._as_bit(self._short_circuit(is_and, map(self.visit, node.values), len(node.values)))

    def _short_circuit(self, is_and: bool, values: Any, count: int) -> Any:
        """The first of the lazy `values` that decides an `and` or an `or`, or else the last."""
        ends: list[Edge] = []
        for index, value in enumerate(values):
            if index == count - 1:
                ends += flow.leave(self.b, value)
                break
            holds, fails = flow.branch(self.b, self.truth(value))
            undecided, decided = (holds, fails) if is_and else (fails, holds)
            ends += [Edge(edge.state, edge.tail, value) for edge in decided]
            if not undecided:
                break
            flow.join(self.b, undecided)
        return self.resolve(flow.join(self.b, ends), "This expression")

    def _Compare(self, node: ast.Compare) -> Any:
        sides = [self.visit(node.left)]

        def link(op: ast.cmpop, right: ast.expr) -> Any:
            sides.append(self.visit(right))
            return self.compare(type(op), sides[-2], sides[-1])

        if len(node.ops) == 1:
            return link(node.ops[0], node.comparators[0])
        return self._short_circuit(True, map(link, node.ops, node.comparators), len(node.ops))

    def compare(self, op: type[ast.AST], left: Any, right: Any) -> Any:
        if op in (ast.In, ast.NotIn):
            matches = [self.compare(ast.Eq, left, item) for item in items_of(self.b, right)]
            found = reduce(lambda x, y: self.binary(ast.BitOr, x, y), matches, False)
            return found if op is ast.In else self.compare(ast.Eq, found, 0)
        op = {ast.Is: ast.Eq, ast.IsNot: ast.NotEq}.get(op, op)  # type: ignore[arg-type]
        if is_a(left, asc.GlobalAddress) and (right is None or is_a(right, asc.GlobalAddress)):
            left, right = self.b.read(left, "address"), self.b.read(right, "address") if right else 0
        if is_number(left) and is_number(right):
            return arithmetic.compare(self.b, op, *self._operands(left, right))
        is_decidable = left is None or right is None or (is_constant(left) and is_constant(right))
        if op in (ast.Eq, ast.NotEq) and is_decidable and Foreign not in (type(left), type(right)):
            return (left == right) == (op is ast.Eq)
        raise Refusal(f"{describe(left)} cannot be compared with {describe(right)} in this way.")

    def _Slice(self, node: ast.Slice) -> slice:
        return slice(*(part and self.visit(part) for part in (node.lower, node.upper, node.step)))

    def _Subscript(self, node: ast.Subscript) -> Any:
        return self.subscript(self.visit(node.value), self.visit(node.slice))

    def subscript(self, owner: Any, index: Any) -> Any:
        if is_a(owner, asc.BaseTensor):
            if isinstance(index, slice) and index.stop is None and index.step is None:
                index = 0 if index.start is None else index.start
            if not is_integer(index):
                raise Refusal("A tensor takes a whole-number start and no end: write t[start:].")
            return advance(self.b, owner, index)
        if is_a(owner, asc.Array):
            return load_element(self.b, owner, index)
        if isinstance(owner, dict):
            if (value := owner.get(self._key(index), Unset.MEMBER)) is Unset.MEMBER:
                raise Refusal(f"This dict has no entry for {describe(index)}.")
            return value
        if not isinstance(owner, tuple):
            hint = " Wrap it in an asc.GlobalTensor." if is_a(owner, asc.GlobalAddress) else ""
            raise Refusal(f"Indexing does not apply to {describe(owner)}.{hint}")
        if isinstance(index, Scalar) and is_integer(index) and owner:
            return self._pick(owner, index)
        try:
            return owner[index]
        except (IndexError, TypeError, ValueError):
            raise Refusal(f"{describe(index)} is not an index into {describe(owner)}.") from None

    def _pick(self, options: tuple[Any, ...], index: Scalar) -> Any:
        """An item chosen at run time."""
        if all(isinstance(option, int | float) for option in options):
            return load_element(self.b, table_of(self.b, options), index)
        ends: list[Edge] = []
        for number, option in enumerate(options):
            chosen, others = flow.branch(self.b, arithmetic.compare(self.b, ast.Eq, index, number))
            ends += [Edge(edge.state, edge.tail, option) for edge in chosen]
            flow.join(self.b, others)
        self.b.emit(Code.TRAP, message=f"An index is outside a sequence of {len(options)} items.")
        return self.resolve(flow.join(self.b, ends), "This item")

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
        raise Refusal(f"No base class of yours has a method {name}.")
