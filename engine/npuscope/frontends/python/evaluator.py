"""The whole evaluator: statements and expressions, and calls, which are all inlined."""

import ast
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.frontends.python import arithmetic, bounds, flow, lowering, portability
from npuscope.frontends.python.entries import jit_decorator
from npuscope.frontends.python.library import Converter
from npuscope.frontends.python.names import Frame
from npuscope.frontends.python.statements import Statements
from npuscope.frontends.python.values import (
    Class,
    Foreign,
    Function,
    Member,
    Method,
    Object,
    Refusal,
    class_name,
    describe,
    is_a,
    is_constant,
    is_integer,
)
from npuscope.frontends.words import tr_later
from npuscope.machine import trace
from npuscope.machine.trace import Site
from npuscope.support.errors import did_you_mean
from npuscope.support.translation import tr


class Evaluator(Statements):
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
            raise Refusal(
                tr(
                    "{callee} cannot be used in a kernel, which may import asc, tileop and math.",
                    callee=callee.name,
                )
            )
        self.note(portability.in_call(callee, [*arguments, *keywords.values()]))
        result = lowering.lower(self.b, callee, arguments, keywords)
        if isinstance(result, lowering.Handover):
            return self.call(Converter().convert(result.function), result.arguments, {})
        return self.sequence(result) if isinstance(result, tuple) else result

    def _construct(self, cls: Class, arguments: list[Any], keywords: dict[str, Any]) -> Object:
        self.b.spend(len(cls.members))
        instance = Object(cls)
        if not cls.is_struct:
            if "__init__" in cls.members:
                self.call(Method(instance, cls.members["__init__"]), arguments, keywords)
            elif arguments or keywords:
                raise Refusal(tr("{name} has no __init__, so it takes no arguments.", name=cls.name))
            return instance
        if arguments:
            raise Refusal(tr("Give the fields of {struct} by name.", struct=cls.name))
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
            title = class_name(arguments[0]) if isinstance(arguments[0], Object) else describe(arguments[0])
        if spec.vararg or spec.kwarg:
            raise Refusal(
                tr("{title} has *args or **kwargs, which kernels do not support. Pass a tuple.", title=title)
            )
        positional = [each.arg for each in (*spec.posonlyargs, *spec.args)]
        if len(arguments) > len(positional):
            raise Refusal(
                tr(
                    "{title} takes {count} arguments, not {given}.",
                    title=title,
                    count=len(positional),
                    given=len(arguments),
                )
            )
        bound = dict(zip(positional, arguments, strict=False))
        defaults = defaults_of(function)
        self.b.spend(len(defaults) // 4)
        for name in keywords:
            if name in bound:
                raise Refusal(tr("{title} is given {name} twice.", title=title, name=name))
            if name not in defaults:
                raise Refusal(
                    tr(
                        "{title} has no parameter {name}.{hint}",
                        title=title,
                        name=name,
                        hint=did_you_mean(name, defaults),
                    )
                )
        bound |= keywords
        for name, default in defaults.items():
            if name not in bound:
                if default is None:
                    raise Refusal(tr("{owner} needs a value for {name}.", owner=title, name=name))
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
                tr(
                    "Calls nest more than {most} deep here. Recursion must end at compile time.",
                    most=bounds.CALL_DEPTH,
                )
            )
        b, before = self.b, self.b.state
        frame = Frame(function.scope, Object(function), result_name=b.variable)
        frame.is_jit = len(self.frames) == 1 or jit_decorator(function) is not None
        for name, value in arguments.items():
            # Library code is written for Python's integers, which do not wrap at 8 or 32 bits.
            if function.scope.is_library and is_integer(value) and not is_constant(value):
                value = arithmetic.convert(b, value, arithmetic.wider(value.dtype, DType.INT64))
            b.state.cells[frame.variables, name] = value
        self.frames.append(frame)
        was_in_composite = b.in_composite
        b.in_composite |= function.scope.file == asc.adv.__file__
        caller, b.place = b.place, _entered(b.place, function)
        self.note_syntax(portability.in_signature(function, arguments))
        self.block(function.node.body)
        b.in_composite, b.place = was_in_composite, caller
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
        return self.resolve(flow.join(b, ends), tr_later("The result of {name}", name=function.node.name))


def _entered(caller: Site, function: Function) -> Site:
    """The place at a function's start. Library code stays at the user's call, with a frame beneath it."""
    file, node = function.scope.file, function.node
    if function.scope.is_library:
        # Without the folder in which npuscope is installed.
        frame = trace.Frame("/".join(PurePath(file).parts[-3:]), node.lineno, node.name)
        return replace(caller, library=(*caller.library, frame))
    return Site(file, node.lineno, "", node.name, caller.stack if caller.function else ())


def defaults_of(function: Function) -> dict[str, ast.expr | None]:
    """Every parameter, with its default if it has one."""
    spec = function.node.args
    positional = [*spec.posonlyargs, *spec.args]
    defaults = [None] * (len(positional) - len(spec.defaults)) + [*spec.defaults, *spec.kw_defaults]
    return {
        each.arg: default for each, default in zip([*positional, *spec.kwonlyargs], defaults, strict=True)
    }
