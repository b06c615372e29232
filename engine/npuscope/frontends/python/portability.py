"""What a kernel uses that npuscope takes and pyasc 1.1.1 does not.

pyasc translates the syntax of `asc.jit` functions only, and has Python itself run any other function.
"""

import ast
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from npuscope import language as asc
from npuscope import tileop
from npuscope.frontends.python.values import Class, Function, Method, Object, Scalar, is_a
from npuscope.support.translation import marked

Use = tuple[str, int, str]
"""A file, a line, and the feature: code between backticks, or else a message."""

EARLY_RETURN = marked("return inside a run-time branch or loop")
RUN_TIME_ASSERT = marked("assert on a run-time value")
NEGATED_FLOAT = marked("the negation of a run-time float (write 0.0 - x)")
INFERRED_CUBE = marked("the Cube without a kernel_type")
BUILT_INS = ("abs", "bool", "enumerate", "max", "min", "reversed", "round", "sum", "zip")

_COMPREHENSIONS = marked("comprehensions")
_NODES = {
    ast.Break: "`break`",
    ast.Continue: "`continue`",
    ast.Raise: "`raise`",
    ast.In: "`in`",
    ast.NotIn: "`not in`",
    ast.Dict: marked("dict literals"),
    ast.ListComp: _COMPREHENSIONS,
    ast.GeneratorExp: _COMPREHENSIONS,
    ast.Starred: marked("unpacking with *"),
}
_IN_ASC = ("reg", "bit_cast", "bitwise_xor", "create_vec_index", "neg", "set_saturation_flag")
_OF_THE_CUBE = ("set_fmatrix", "set_fixpipe_nz2nd_flag", "set_fix_pipe_config")
_IN_ADV = ("fmod", "geglu", "gelu", "hypot", "log2", "log10", "sigmoid", "silu", "swiglu", "swish")
_BY_IDENTITY = {
    **{id(getattr(asc, name)): f"`asc.{name}`" for name in _IN_ASC + _OF_THE_CUBE},
    **{id(getattr(asc.adv, name)): f"`asc.adv.{name}`" for name in _IN_ADV},
    **{id(x): f"`TPosition.{x.name}`" for x in (asc.TPosition.TSCM, asc.TPosition.C2PIPE2GM)},
    id(tileop): "`npuscope.tileop`",
}
_STRUCTS = re.compile(r"[^#\"']*(?:\basc\.|^from asc import .*\b)(Struct|StructField|Field)\b")


def in_statement(statement: ast.stmt) -> Iterator[tuple[int, str]]:
    """The line and feature of each use in a statement, without the statements within it."""
    pending: list[tuple[int, ast.AST]] = [(statement.lineno, statement)]
    while pending:
        line, node = pending.pop()
        line = getattr(node, "lineno", line)
        if feature := _in_node(node):
            yield line, feature
        pending += [(line, each) for each in ast.iter_child_nodes(node) if not isinstance(each, ast.stmt)]


def _in_node(node: ast.AST) -> str:
    match node:
        case ast.Compare(ops=[_, _, *_]):
            return marked("chained comparisons")
        case ast.BoolOp(values=[_, _, _, *_]):
            return marked("a third operand of `and` or `or` (put pairs in brackets)")
        case ast.Assign(targets=[_, _, *_]):
            return marked("chained assignments")
        case ast.For(iter=source) if not isinstance(source, ast.Call):
            return marked("loops over a sequence (use asc.static_range)")
    return _NODES.get(type(node), "")


def in_signature(function: Function, arguments: Mapping[str, Any]) -> str:
    """Of an `asc.jit` function."""
    spec = function.node.args
    if spec.defaults:
        return marked("default arguments")
    if spec.kwonlyargs or spec.posonlyargs:
        return marked("keyword-only and positional-only parameters")
    kinds = [each.kind for each in arguments.values() if isinstance(each, Object)]
    if any(isinstance(kind, Class) and not kind.is_struct for kind in kinds):
        return marked("instances of classes as arguments of asc.jit functions")
    return ""


def in_value(value: Any) -> str:
    """Of what a name or an attribute means."""
    match value:
        case asc.DataType() if value in (asc.bfloat16, asc.int4):
            return f"`asc.{value.name}`"
        case Function(scope=scope, node=node) if scope.is_library:
            if scope.file == asc.adv.__file__:
                return f"`asc.adv.{node.name}`" if node.name in _IN_ADV else ""
            return "`npuscope.tileop`" if scope.file.startswith(tileop.__path__[0]) else ""
        case Method(function=function) if getattr(function, "__name__", "") == "reinterpret_cast":
            return (
                "" if is_a(value.receiver, asc.LocalTensor) else marked("reinterpret_cast in global memory")
            )
    return _BY_IDENTITY.get(id(value), "")


def in_call(callee: Any, arguments: list[Any]) -> str:
    if any(callee is each for each in (int, float, math.sqrt)) and any(
        isinstance(x, Scalar) for x in arguments
    ):
        return marked("int, float and math.sqrt of a run-time value (use asc.number)")
    binds = any(isinstance(each, Object) and each.kind is asc.TQueBind for each in arguments)
    return marked("init_buffer of a TQueBind") if binds and callee is asc.TPipe.init_buffer else ""


def in_sources(sources: Mapping[str, str]) -> Iterator[Use]:
    """Structs are declared outside any kernel, and pyasc's own path to these names means the same to us."""
    for file, text in sources.items():
        for number, line in enumerate(text.split("\n") if "Struct" in text else (), 1):
            if _STRUCTS.match(line):
                yield (
                    file,
                    number,
                    marked("Struct and Field in asc (import them from asc.language.core.struct)"),
                )
