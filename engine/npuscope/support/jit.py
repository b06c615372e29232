"""How npuscope compiles its hot loops with numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding
from numba import types
from numba.core.ccallback import CFunc
from numba.extending import intrinsic, register_jitable
from numba.np.arrayobj import make_array, populate_array

from npuscope.support.jit_cache import cache_for

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def compiled(function: Function) -> Function:
    """A cached, compiled function that Python calls. It releases the GIL and cannot allocate."""
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    dispatcher._cache = cache_for(function)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """A small helper that is compiled into each compiled caller, and stays a plain function for Python."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def routine(*parameters: Any) -> Callable[[Function], Function]:
    """A function returning an int64, compiled once and linked by name. Only compiled code calls it.

    numba optimises a callee again inside every caller; linking by name keeps compile time linear.
    A parameter is a NumPy dtype (a record is passed by reference), or `int`.
    """

    def link(function: Function) -> Function:
        signature = types.int64(*(numba.from_dtype(np.dtype(parameter)) for parameter in parameters))
        cfunc = CFunc(function, (signature.args, signature.return_type), locals={}, options=dict(_OPTIONS))
        cfunc._cache = cache_for(function)
        cfunc.compile()
        symbol = f"{function.__module__}.{function.__name__}"
        binding.add_symbol(symbol, cfunc.address)
        external = types.ExternalFunction(symbol, signature)
        external.cfunc = cfunc
        return cast(Function, external)

    return link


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
