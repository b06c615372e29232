"""How npuscope compiles its hot loops with numba. Nothing is compiled or loaded before it is called."""

import ctypes
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import imputils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.typing import templates
from numba.extending import intrinsic, lower_builtin
from numba.np.arrayobj import make_array, populate_array

from npuscope.support.jit_builds import Build, finish, is_compiling, reached_from
from npuscope.support.jit_cache import cache_for
from npuscope.support.jit_passes import translate

Function = TypeVar("Function", bound=Callable[..., Any])

_routines: dict[Callable[..., Any], tuple[Build, ctypes.c_void_p]] = {}
"""Each routine, and the pointer through which it is called."""


def compiled(function: Function) -> Function:
    """A cached, compiled function that only Python calls. It releases the GIL and cannot allocate.

    Read-only arrays share the code for writable ones, so nothing stops it from writing to one.
    """
    return cast(Function, _Dispatcher(function))


def inlined(function: Function) -> Function:
    """A small helper that is compiled into each compiled caller, and stays a plain function for Python.

    Compiled code passes it every argument, by position.
    """
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    fragment = cache(partial(translate, function, **options))

    class Typing(templates.AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return None if keywords else fragment(tuple(map(types.unliteral, arguments))).signature

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = fragment(signature.args)
        context.add_linking_libs([result.library])
        return imputils.user_function(result.fndesc, ())(context, builder, signature, arguments)

    return _declared(function, Typing, is_inlined=True)


def routine(*parameters: Any) -> Callable[[Function], Function]:
    """A function returning an int64, compiled once and linked by name. Only compiled code calls it.

    numba optimises a callee again inside every caller; linking by name keeps compile time linear. A call
    goes through a pointer, so routines compile in any order, and in several processes at once.
    A parameter is a NumPy dtype (a record is passed by reference), or `int`.
    """
    signature = types.int64(*(numba.from_dtype(np.dtype(parameter)) for parameter in parameters))

    def link(function: Function) -> Function:
        options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": False}
        compile_it = partial(translate, function, signature.args, types.int64, **options)
        build, pointer = Build(function, signature.args, cache_for(function), compile_it), ctypes.c_void_p()
        _routines[function] = build, pointer
        binding.add_symbol(build.name, ctypes.addressof(pointer))

        @lower_builtin(function, *signature.args)
        def call(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            if not is_compiling():
                # The caller is not ours but plain numba's, which knows nothing of linking.
                _link(function)
            kind = ir.FunctionType(ir.IntType(64), [argument.type for argument in arguments]).as_pointer()
            module = builder.module
            slot = module.globals.get(build.name) or ir.GlobalVariable(module, kind, build.name)
            return builder.call(builder.load(slot), arguments)

        typing = templates.make_concrete_template(build.name, function, [signature])
        return _declared(function, typing, is_inlined=False)

    return link


def address_for_c(function: Callable[..., Any]) -> int:
    """Where C code calls a routine."""
    _link(function)
    return cast(int, _routines[function][1].value)


def routines_of(function: Any) -> list[Build]:
    """The routines that a function of any of the three kinds may come to call."""
    reached = reached_from(getattr(function, "py_func", function))
    return [_routines[callee][0] for callee in reached if callee in _routines]


def _declared(function: Function, typing: Any, is_inlined: bool) -> Function:
    templates.infer_global(function, types.Function(typing))
    vars(function)["is_inlined"] = is_inlined
    return function


@global_compiler_lock
def _link(function: Callable[..., Any], *others: Build) -> None:
    routines = routines_of(function)
    finish([*others, *routines])
    for build in routines:
        name, pointer = build.result.fndesc.llvm_cfunc_wrapper_name, _routines[build.function][1]
        pointer.value = pointer.value or build.result.library.get_pointer_to_function(name)


class _Dispatcher(CPUDispatcher):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, targetoptions={"nopython": True})
        self._cache = cache_for(function)
        self._builds: dict[Any, Build] = {}

    def get_call_template(self, *_: Any) -> Any:
        raise TypeError(f"Compiled code cannot call {self.py_func.__name__}. Make it inlined, or a routine.")

    @global_compiler_lock
    def compile(self, arguments: Any) -> Any:
        if arguments not in self.overloads:
            shared = tuple(map(_writable, arguments))
            compile_it = partial(translate, self.py_func, shared, nogil=True, no_cfunc_wrapper=True)
            build = self._builds.setdefault(shared, Build(self.py_func, shared, self._cache, compile_it))
            _link(self.py_func, build)
            self.add_overload(build.result._replace(signature=build.result.signature.replace(args=arguments)))
        return self.overloads[arguments].entry_point


def _writable(kind: Any) -> Any:
    if isinstance(kind, types.Array):
        return kind.copy(readonly=False)
    if isinstance(kind, types.BaseTuple):
        return types.BaseTuple.from_types([*map(_writable, kind)], getattr(kind, "instance_class", None))
    return kind


@intrinsic
def view(_: Any, address: Any, count: Any, dtype: Any) -> Any:
    """In compiled code: the `count` elements at a raw address, as an array of a NumPy type or dtype."""
    array_type = types.Array(dtype.dtype, 1, "C", aligned=False)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = context.get_data_type(array_type.dtype)
        size = context.get_constant(types.intp, context.get_abi_sizeof(element))
        array = make_array(array_type)(context, builder)
        data = builder.inttoptr(arguments[0], element.as_pointer())
        populate_array(array, data=data, shape=[arguments[1]], strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()

    return array_type(types.int64, types.int64, dtype), generate
