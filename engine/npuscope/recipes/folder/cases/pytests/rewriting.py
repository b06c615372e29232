"""Rewrites a test so that it goes on where a statement fails, as its reference and its checks often will."""

import ast
import re
from collections.abc import Iterator
from types import CodeType
from typing import Any

GUIDE = "__guide__"
"""The name under which rewritten code finds the `Guide` of following.py."""

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_EXPECTS_FAILURE = re.compile(r"\b(raises|assertRaises\w*)\(")


def tolerant(code: str, file: str) -> CodeType:
    tree = _Rewriter().visit(ast.parse(code, file))
    return compile(ast.fix_missing_locations(tree), file, "exec", dont_inherit=True)


def _statement(text: str) -> Any:
    return ast.parse(text).body[0]


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self._own: set[str] = set()
        """The names of the function that is being rewritten."""

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.expr):
            return node
        if isinstance(node, ast.Raise):
            return _statement(f"{GUIDE}.end()")
        is_refused = isinstance(node, ast.With) and _EXPECTS_FAILURE.search(ast.unparse(node.items[0]))
        if is_refused or isinstance(node, ast.Assert):
            return ast.Pass()
        lost = sorted(set(self._changed(node)))
        outer = self._own
        if isinstance(node, (ast.Module, *_SCOPES)):
            self._own = set(_names(node))
        self.generic_visit(node)
        self._own = outer
        if not isinstance(node, ast.stmt) or isinstance(node, ast.Global | ast.Nonlocal):
            return node
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            return node
        return self._guarded(node, lost)

    def _guarded(self, node: ast.stmt, lost: list[str]) -> Any:
        """What a statement that fails would have set is unknown."""
        guarded = _statement("try: pass\nexcept Exception: pass")
        guarded.body = [node]
        for target in lost:
            forget = f"try: {target} = {GUIDE}.unknown\nexcept Exception: pass"
            guarded.handlers[0].body.append(_statement(forget))
        if isinstance(node, ast.For | ast.While):
            loop = f"__loop{node.lineno}__"
            guarded.body.insert(0, _statement(f"{loop} = {GUIDE}.loop(__name__, {node.lineno})"))
            node.body.insert(0, _statement(f"next({loop})"))
        return guarded

    def _changed(self, node: ast.AST) -> Iterator[str]:
        for inner in _within(node):
            target = None
            if isinstance(getattr(inner, "ctx", None), ast.Store):
                target = inner
            elif isinstance(inner, ast.Call) and getattr(inner.func, "attr", "").endswith("_"):
                # PyTorch's methods that work in place.
                target = getattr(inner.func, "value", None)
            while isinstance(target, ast.Subscript):
                target = target.value
            if isinstance(target, ast.Attribute) or (isinstance(target, ast.Name) and target.id in self._own):
                yield ast.unparse(target)


def _within(node: ast.AST) -> Iterator[ast.AST]:
    """Without what has names of its own."""
    yield node
    if not isinstance(node, (ast.Module, ast.comprehension, *_SCOPES)):
        for child in ast.iter_child_nodes(node):
            yield from _within(child)


def _names(scope: ast.AST) -> Iterator[str]:
    for node in (each for child in ast.iter_child_nodes(scope) for each in _within(child)):
        if isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
