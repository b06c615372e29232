"""Finds the kernels in source text."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator

from npuscope.frontends.python import bounds
from npuscope.frontends.python.scopes import SourceScope
from npuscope.frontends.python.values import Function, Refusal, refusing_at
from npuscope.support.errors import InputError, SourceError, did_you_mean
from npuscope.support.translation import tr

_OTHER_JITS = ("numba", "jax", "triton")


def find_kernel(text: str, file: str, entry: str | None) -> Function:
    kernels, launched = _kernels(text, file)
    if entry in kernels:
        return kernels[entry]
    matches = launched if entry is None else [name for name in kernels if name.endswith(f".{entry}")]
    if not matches:
        hint = did_you_mean(str(entry), kernels) or tr(" It has {names}.", names=", ".join(launched))
        raise InputError(tr("{file} has no kernel named {entry}.{hint}", file=file, entry=entry, hint=hint))
    if len(matches) > 1:
        raise InputError(
            tr(
                "{file} has several kernels. Choose the entry from {names}.",
                file=file,
                names=", ".join(matches),
            )
        )
    return kernels[matches[0]]


def kernel_names(text: str, file: str) -> list[str]:
    """What `entry` may sensibly be: the `asc.jit` functions that no other calls."""
    return _kernels(text, file)[1]


def _kernels(text: str, file: str) -> tuple[dict[str, Function], list[str]]:
    """Every `asc.jit` function by its dotted name, and the names of those that look like entries."""
    with refusing_at(file, 1):
        tree = _syntax(text, file)
        kernels = dict(_decorated(SourceScope(tree, file, text), ""))
    imports = _imports(tree)
    if "triton" in imports and not (kernels and imports.keys() & {"asc", "npuscope"}):
        raise SourceError(
            tr(
                "This is a Triton kernel, and Triton is not supported. npuscope runs Ascend C, and "
                "Python kernels in the spelling of pyasc (@asc.jit)."
            ),
            file,
            imports["triton"],
        )
    if not kernels:
        raise SourceError(
            tr("No function here is marked @asc.jit, so there is no kernel to launch."), file, 1
        )
    callees = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
    called = {callee.id for callee in callees if isinstance(callee, ast.Name)}
    launched = {x.value.id for x in callees if isinstance(x, ast.Subscript) and isinstance(x.value, ast.Name)}
    entries = [name for name, each in kernels.items() if each.node.name in launched]
    uncalled = [name for name, each in kernels.items() if each.node.name not in called]
    return kernels, entries or uncalled or list(kernels)


def _imports(tree: ast.Module) -> dict[str, int]:
    """The line on which each package is first imported."""
    lines: dict[str, int] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules = [x.name for x in node.names] if isinstance(node, ast.Import) else [node.module or ""]
            for module in modules:
                lines.setdefault(module.partition(".")[0], node.lineno)
    return lines


def _syntax(text: str, file: str) -> ast.Module:
    if len(text) > bounds.SOURCE_CHARACTERS:
        raise Refusal(
            tr(
                "The source has {count:,} characters, and the limit is {limit:,}.",
                count=len(text),
                limit=bounds.SOURCE_CHARACTERS,
            )
        )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text.removeprefix("\ufeff"))
    except SyntaxError as error:
        raise SourceError(
            tr("This is not valid Python: {reason}.", reason=error.msg), file, error.lineno or 1
        ) from None
    except ValueError:
        raise Refusal(tr("The source is not plain text. Save it as UTF-8.")) from None
    for node in ast.walk(tree):
        match node:
            case ast.Constant(value=int(number)) if number.bit_length() > bounds.INTEGER_BITS:
                raise SourceError(
                    tr("This constant has more than {bits} bits.", bits=bounds.INTEGER_BITS),
                    file,
                    node.lineno,
                )
    return tree


def _decorated(scope: SourceScope, prefix: str) -> Iterator[tuple[str, Function]]:
    for function in scope.functions:
        name = prefix + function.node.name
        if jit_decorator(function):
            yield name, function
        else:
            yield from _decorated(SourceScope(function.node, scope.file, scope.text, scope), f"{name}.")


def jit_decorator(function: Function) -> ast.expr | None:
    for decorator in function.node.decorator_list:
        match decorator.func if isinstance(decorator, ast.Call) else decorator:
            case ast.Attribute(attr="jit", value=ast.Name(id=module)) if module not in _OTHER_JITS:
                return decorator
            case ast.Name(id="jit") | ast.Attribute(attr="jit", value=ast.Attribute(attr="asc")):
                return decorator
    return None
