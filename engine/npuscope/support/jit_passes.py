"""numba's compiler, without the work that it would do twice or that our loops have no use for."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import codegen, compiler, typed_passes, untyped_passes
from numba.core.registry import cpu_target

# They serve `with`, inner functions, comprehensions, expressions on whole arrays and `literal_unroll`.
_UNUSED = (
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.LiteralUnroll,
    typed_passes.NopythonRewrites,
)


def translate(function: Callable[..., Any], arguments: Any, returns: Any = None, **options: bool) -> Any:
    """numba's result of compiling a function. With `forceinline` that is IR for callers, and cannot run."""
    flags = compiler.Flags()
    cpu_target.options.parse_as_flags(
        flags, {"nopython": True, "_nrt": False, "error_model": "numpy", **options}
    )
    flags.no_compile = flags.no_cpython_wrapper
    context = cpu_target.target_context
    library = (_Fragment if flags.forceinline else _Whole)(context.codegen(), function.__qualname__)
    library.enable_object_caching()
    with _no_collections():
        return compiler.compile_extra(
            cpu_target.typing_context, context, function, arguments, returns, flags, {}, library, _Compiler
        )


class _Compiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [entry for entry in pipeline.passes if entry[0] not in _UNUSED]
        pipeline.finalize()
        return [pipeline]


class _Whole(codegen.JITCodeLibrary):
    """numba optimises a module twice, to prune reference counts. Code that cannot allocate has none."""

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _Fragment(codegen.JITCodeLibrary):
    """Is only simplified. It is optimised, and turned into machine code, as a part of its callers."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@contextmanager
def _no_collections() -> Iterator[None]:
    """A compile makes millions of objects that live until it ends, and each collection would walk them."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
