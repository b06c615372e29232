"""Evaluates comparisons, and the expressions that branch on them."""

import ast
from collections.abc import Callable
from functools import reduce
from typing import Any

from npuscope import language as asc
from npuscope.frontends.python import arithmetic, flow
from npuscope.frontends.python.expressions import Expressions
from npuscope.frontends.python.flow import Edge
from npuscope.frontends.python.lowering import items_of
from npuscope.frontends.python.values import Foreign, Refusal, describe, is_a, is_constant, is_number
from npuscope.frontends.words import tr_later
from npuscope.support.translation import tr

Paths = tuple[list[Edge], list[Edge]]


class Conditions(Expressions):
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
        return self.resolve(flow.join(self.b, ends), tr_later("This expression"))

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
        return self.resolve(flow.join(self.b, ends), tr_later("This expression"))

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
        raise Refusal(
            tr(
                "{left} cannot be compared with {right} in this way.",
                left=describe(left),
                right=describe(right),
            )
        )
