"""A parsed kernel, which is compiled for the arguments of each launch."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from functools import partial
from itertools import islice
from typing import Any

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.frontends.python import flow, portability
from npuscope.frontends.python.arguments import Arguments, Constant, Pointer, StructValue
from npuscope.frontends.python.assembler import assemble
from npuscope.frontends.python.builder import IS_CUBE, Builder
from npuscope.frontends.python.bytecode import Program
from npuscope.frontends.python.entries import find_kernel, jit_decorator
from npuscope.frontends.python.evaluator import Evaluator
from npuscope.frontends.python.frontend import BoundKernel
from npuscope.frontends.python.library import Converter
from npuscope.frontends.python.lowering import give_back_l0_flags, issue
from npuscope.frontends.python.parameters import parameters_of
from npuscope.frontends.python.sides import inferring, mix_of
from npuscope.frontends.python.values import Function, Object, Refusal, Scalar, refusing_at
from npuscope.machine.architecture import Mix
from npuscope.machine.call import gm_address
from npuscope.machine.isa import Op
from npuscope.machine.trace import Site
from npuscope.support.caches import Recent
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits
from npuscope.support.translation import tr

_SWITCHES = ("auto_sync", "insert_sync", "kernel_type")
_TREE_BYTES_A_CHARACTER = 100

_SOURCES: Recent[KernelSource] = Recent(16 << 20)
_Compiled = tuple[Program, tuple[portability.Use, ...], Mix]
_PROGRAMS: Recent[_Compiled] = Recent(48 << 20)


class KernelSource:
    """A kernel that is parsed but not yet compiled."""

    def __init__(self, function: Function, options: Mapping[str, Any]) -> None:
        self.name = function.node.name
        self.file = function.scope.file
        self.text = function.scope.text
        self.auto_sync = options.get("auto_sync") is None or bool(options["auto_sync"])
        self._insert_sync = options.get("insert_sync")
        with refusing_at(self.file, function.node.lineno):
            self._mix = mix_of(options.get("kernel_type"))
        self._function = function
        self.parameters = parameters_of(function)

    def bind(self, arguments: Mapping[str, Any], limits: Limits | None = None) -> BoundKernel:
        """Arrays are the GM tensors, numbered in parameter order; None is a null pointer."""
        given = Arguments(self.name, self.parameters, arguments)
        program, uses, mix = _PROGRAMS.get_or_make(
            (self, given.types), lambda: self._compile(given.types), self._weigh
        )
        registers = program.registers.copy()
        registers[list(program.arguments)] = given.scalars
        return BoundKernel(program, registers, self.auto_sync, limits or Limits(), uses, mix)

    def _weigh(self, compiled: _Compiled) -> int:
        program = compiled[0]
        arrays = (program.operations, program.calls, program.patches, program.registers)
        return _tree_bytes(self) + 2 * sum(array.nbytes for array in arrays)

    def _compile(self, types: tuple[tuple[str, Any], ...]) -> _Compiled:
        with refusing_at(self.file, self._function.node.lineno):
            evaluate = partial(self._evaluate, types)
            b, (evaluator, scalars) = evaluate(self._mix) if self._mix else inferring(evaluate)
            uses = [*evaluator.beyond_pyasc.values(), *islice(portability.in_sources(evaluator.sources), 1)]
            if b.mix.cubes and not self._mix:
                uses.append((self.file, self._function.node.lineno, portability.INFERRED_CUBE))
            return assemble(b, scalars, evaluator.sources), tuple(sorted(uses)), b.mix

    def _evaluate(
        self, types: tuple[tuple[str, Any], ...], mix: Mix | None
    ) -> tuple[Builder, tuple[Evaluator, list[int]]]:
        """A mixed kernel becomes one program, which starts with a branch to the code of each kind of core."""
        node, b, scalars = self._function.node, Builder(mix), list[int]()
        evaluator = Evaluator(self._function.scope, b)
        b.auto_sync = self.auto_sync
        b.insert_sync = None if self._insert_sync is None else bool(self._insert_sync)
        b.place = Site(self.file, node.lineno)
        arguments = {name: _value(b, each, scalars) for name, each in types}
        is_cube = Scalar(IS_CUBE, DType.BOOL) if all(b.mix) else bool(b.mix.cubes)
        for on_cube, edges in zip((True, False), flow.branch(b, is_cube), strict=True):
            if not edges:
                continue
            flow.join(b, edges)
            b.on_cube, b.place = on_cube, Site(self.file, node.lineno)
            if evaluator.inline(self._function, arguments):
                raise Refusal(tr("A kernel returns nothing. Write its result to a tensor."))
            b.place = Site(self.file, node.end_lineno or node.lineno, function=self.name)
            give_back_l0_flags(b)
            issue(b, Op.EXIT)
        return b, (evaluator, scalars)


def _value(b: Builder, argument: Any, scalars: list[int]) -> Any:
    match argument:
        case Constant():
            return argument.value
        case Pointer():
            address = 0 if argument.tensor is None else gm_address(argument.tensor)
            return Object(asc.GlobalAddress, {"dtype": asc.DataType(argument.dtype), "address": address})
        case StructValue():
            return Object(
                argument.struct, {name: _value(b, each, scalars) for name, each in argument.members}
            )
    scalars.append(b.register())
    # pyasc passes a bool as an int8.
    return Scalar(scalars[-1], DType.INT8 if argument is DType.BOOL else argument)


def parse(text: str, file: str, entry: str | None = None) -> KernelSource:
    """The kernel named `entry`, or else the only `asc.jit` function that no other calls."""
    return _SOURCES.get_or_make((text, file, entry), lambda: _parse(text, file, entry), _tree_bytes)


def _tree_bytes(source: KernelSource) -> int:
    return _TREE_BYTES_A_CHARACTER * len(source.text)


def _parse(text: str, file: str, entry: str | None) -> KernelSource:
    function = find_kernel(text, file, entry)
    decorator, evaluator = jit_decorator(function), Evaluator(function.scope)
    keywords = decorator.keywords if isinstance(decorator, ast.Call) else []
    with refusing_at(file, function.node.lineno):
        options = {
            each.arg: evaluator.known(evaluator.outside(function, each.value), each.arg)
            for each in keywords
            if each.arg in _SWITCHES
        }
    return KernelSource(function, options)


def from_function(function: Callable[..., Any], options: Mapping[str, Any]) -> KernelSource:
    """The kernel of a live Python function. Its globals are read as they are now."""
    found = Converter().convert(function)
    if not isinstance(found, Function):
        raise InputError(
            tr(
                "The source of {function} cannot be found. Define it in a file or a notebook.",
                function=function.__name__,
            )
        )
    return KernelSource(found, options)
