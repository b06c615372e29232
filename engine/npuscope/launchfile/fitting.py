"""Keeps a launch file in step with a kernel whose signature is being edited."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from npuscope import compiler
from npuscope.analysis.wording import listed
from npuscope.compiler import Parameter
from npuscope.dtypes import DType
from npuscope.errors import InputError
from npuscope.launchfile import arguments, sources
from npuscope.launchfile.draft import Changes, with_changes
from npuscope.launchfile.launch import LaunchFile
from npuscope.launchfile.schema import Key

_LENGTH = re.compile(r"n|.*(len|length|size|count|total|numel|elements)", re.IGNORECASE)
_FIRST_TENSOR = {"shape": [16384], "dtype": "float32"}


@dataclass(frozen=True)
class Fit:
    """`launch` has the `changes` that the kernel's `signature` calls for."""

    launch: LaunchFile
    signature: tuple[Parameter, ...]
    entries: tuple[str, ...]
    """The kernels of the source, where it is known to have several."""
    changes: Changes

    @property
    def note(self) -> str:
        """What had to be made up or left out; empty if nothing."""
        changes = {key: value for key, value in self.changes.items() if key != ("entry",)}
        guessed = [key[-1] for key, value in changes.items() if value is not None]
        unused = [key[-1] if key[1:] else f"the {key[0]}" for key, value in changes.items() if value is None]
        parts = [f"The launch file lacks {listed(guessed)}, so a guess is used."] if guessed else []
        return " ".join(parts + ([f"This kernel has no use for {listed(unused)}."] if unused else []))


def fit(launch: LaunchFile, earlier: Fit | None = None) -> Fit:
    """With `earlier`, the kernel is not read: it is taken to have the signature that it had then."""
    changes: dict[Key, Any] = {}
    entries = earlier.entries if earlier else _entries(launch)
    entry = launch.document.data.get("entry")
    if entries and not any(entry in (name, name.rpartition(".")[2]) for name in entries):
        changes["entry",] = entries[0] if len(entries) > 1 else None
    signature = earlier.signature if earlier else with_changes(launch, changes).kernel().source.parameters
    changes |= _unused(launch, signature)
    changes |= _missing(with_changes(launch, changes), signature)
    changes = {key: value for key, value in changes.items() if key != ("entry",) or value != entry}
    return Fit(with_changes(launch, changes), tuple(signature), entries, changes)


def leaves(parameters: Sequence[Parameter], prefix: Key = ()) -> Iterator[tuple[Key, Parameter]]:
    """Each parameter by its path, with a struct's fields in place of the struct."""
    for each in parameters:
        if each.fields:
            yield from leaves(each.fields, (*prefix, each.name))
        else:
            yield (*prefix, each.name), each


def find(tables: Any, path: Key) -> Any:
    """The value at a path of nested tables, or None."""
    for part in path:
        tables = tables.get(part) if isinstance(tables, Mapping) else None
    return tables


def _entries(launch: LaunchFile) -> tuple[str, ...]:
    scope = launch.scope()
    name = sources.source_name(scope)
    return () if sources.is_native(name) else tuple(compiler.kernel_names(sources.source_text(scope), name))


def _unused(launch: LaunchFile, signature: Sequence[Parameter]) -> dict[Key, None]:
    document, operator = launch.document, launch.scope().operator
    tensors = {each.name for each in signature if each.kind == "tensor"}
    unused: list[Key] = [("tensors", name) for name in document.table("tensors") if name not in tensors]
    if unused and "reference" in document.data:
        unused.append(("reference",))
    if operator and not tensors >= set(arguments.operator_tensors(launch.scope())):
        unused.append(("operator",))
    elif operator:
        # The host may need the shape of an input that the kernel never sees.
        unused = [key for key in unused if key[-1] not in operator.inputs]
    return dict.fromkeys([*unused, *_unknown_fields(("scalars",), document.table("scalars"), signature)])


def _unknown_fields(key: Key, written: Mapping[str, Any], fields: Sequence[Parameter]) -> Iterator[Key]:
    known = {each.name: each for each in fields}
    for name, value in written.items():
        if name not in known:
            yield (*key, name)
        elif known[name].fields and isinstance(value, Mapping):
            yield from _unknown_fields((*key, name), value, known[name].fields)


def _missing(launch: LaunchFile, signature: Sequence[Parameter]) -> dict[Key, Any]:
    scope, scalars = launch.scope(), launch.document.table("scalars")
    try:
        hosted = arguments.from_host(scope)
    except InputError:
        # The run says why. Until then, nothing is known to be missing.
        return {}
    missing = [
        (path, each)
        for path, each in leaves(signature)
        if each.required
        and path[0] not in scope.tensor_names
        and (each.name not in scope.parameters)
        and find(scalars, path) is None
        and find(hosted, path) is None
    ]
    first = next((name for name in scope.tensor_names if not scope.tensor(name).get("null")), None)
    changes: dict[Key, Any] = {}
    for path, each in missing:
        if each.kind == "tensor" and (each.annotated or not _LENGTH.fullmatch(each.name)):
            like = {"shape": f"{first}.shape", "dtype": f"{first}.dtype"}
            changes["tensors", each.name] = like if first else dict(_FIRST_TENSOR)
            first = first or each.name
    for path, each in missing:
        if ("tensors", *path) not in changes:
            changes["scalars", *path] = _guess(each, first)
    return changes


def _guess(parameter: Parameter, tensor: str | None) -> Any:
    """A first value that is likely to run, going by the type and the name."""
    name = parameter.name.lower()
    if parameter.dtype is DType.BOOL:
        return False
    if parameter.dtype is not None and parameter.dtype.is_float:
        return 1.0
    if "type" in name and parameter.kind == "constant":
        return f"{tensor}.dtype" if tensor else "float32"
    if not _LENGTH.fullmatch(name) or tensor is None:
        return 256 if name == "tile" else 1
    if "tile" in name:
        return 256
    return f"{tensor}.size // cores" if "block" in name or "core" in name else f"{tensor}.size"
