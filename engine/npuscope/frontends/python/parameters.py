"""A kernel's parameters, as its signature declares them."""

from __future__ import annotations

import ast
import contextlib
from typing import Any

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.frontends.parameters import Parameter
from npuscope.frontends.python.builder import Builder
from npuscope.frontends.python.evaluator import Evaluator, defaults_of
from npuscope.frontends.python.values import Class, Foreign, Function, Member, Refusal, refusing_at
from npuscope.frontends.words import tr_later
from npuscope.support.errors import SourceError
from npuscope.support.translation import tr

PLAIN_TYPES: dict[Any, DType] = {bool: DType.BOOL, int: DType.INT32, float: DType.FLOAT32}
"""What Python's own numbers are at run time. `bool` comes first, because a bool is an int too."""


def parameters_of(function: Function) -> tuple[Parameter, ...]:
    spec, evaluator = function.node.args, Evaluator(function.scope)
    annotations = {each.arg: each.annotation for each in (*spec.posonlyargs, *spec.args, *spec.kwonlyargs)}
    parameters = []
    with refusing_at(function.scope.file, function.node.lineno):
        if spec.vararg or spec.kwarg:
            raise Refusal(tr("A kernel cannot have *args or **kwargs. Name each parameter."))
        for name, default in defaults_of(function).items():
            facts = _read_annotation(evaluator, function, annotations[name])
            if default:
                facts |= {
                    "default": evaluator.known(evaluator.outside(function, default), tr_later("A default"))
                }
            parameters.append(Parameter(name, required=not default, **facts))
    return tuple(parameters)


def _read_annotation(evaluator: Evaluator, function: Function, node: ast.expr | None) -> dict[str, Any]:
    """The fields of a Parameter that its annotation decides."""
    match node:
        case ast.BinOp(op=ast.BitOr(), right=ast.Constant(value=None)):
            return _read_annotation(evaluator, function, node.left)
        case ast.Subscript():
            outer, inner = evaluator.outside(function, node.value), {}
            with contextlib.suppress(SourceError):
                inner = _read_annotation(evaluator, function, node.slice)
            if outer is asc.ConstExpr:
                return {"kind": "constant", "dtype": inner.get("dtype")}
            if inner and outer == Foreign("typing.Optional"):
                return inner
        case ast.Name() | ast.Attribute():
            meaning = evaluator.outside(function, node)
            if meaning is asc.GlobalAddress:
                return {"kind": "tensor"}
            if meaning is asc.ConstExpr or meaning is asc.DataType:
                return {"kind": "constant"}
            if isinstance(meaning, Class) and meaning.is_struct:
                return struct_facts(meaning, evaluator.b)
            if isinstance(meaning, asc.DataType) and meaning != asc.int4:
                return {"kind": "scalar", "dtype": meaning.element}
            if meaning in (bool, int, float):
                return {"kind": "scalar", "dtype": PLAIN_TYPES[meaning]}
    return {"kind": "tensor", "annotated": False}


def struct_facts(struct: Class, budget: Builder) -> dict[str, Any]:
    """The fields of the Parameter for a struct. `budget` bounds the work, since structs nest."""
    fields = []
    for name, member in struct.members.items():
        budget.spend(16)
        if isinstance(member, Member) and isinstance(member.type, Class):
            fields.append(Parameter(name, required=False, **struct_facts(member.type, budget)))
        elif isinstance(member, Member) and isinstance(member.type, DType):
            fields.append(Parameter(name, "scalar", member.type, member.default, member.default is None))
    return {"kind": "struct", "fields": tuple(fields), "struct": struct}
