"""Keeps a launch file in step with a kernel whose signature is being edited."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from npuscope.analysis.wording import listed
from npuscope.dtypes import DType
from npuscope.frontends import python as compiler
from npuscope.frontends.parameters import Parameter
from npuscope.recipes.launchfile import arguments, sources
from npuscope.recipes.launchfile.draft import Changes, with_changes
from npuscope.recipes.launchfile.launch import LaunchFile
from npuscope.recipes.launchfile.schema import Key
from npuscope.recipes.launchfile.scope import Scope
from npuscope.support.errors import Error, InputError
from npuscope.support.translation import tr

_LENGTH = re.compile(r"n|.*(len|length|size|count|total|numel|elements)", re.IGNORECASE)
_FIRST_TENSOR = {"shape": [16384], "dtype": "float32"}
_FACT = re.compile(r"\b(\w+)\.(shape|size|dtype)\b")
_FOR_ANY_KERNEL = (
    "version",
    "source",
    "code",
    "entry",
    "chip",
    "l2",
    "startup",
    "include",
    "cann",
    "define",
    "auto_sync",
)
_ARITHMETIC = ("cores", "require", "parameters", "tensors", "scalars", "tolerance")
_FIRST_CORES = 8


@dataclass(frozen=True)
class Fit:
    """`launch` has the `changes` that the `signature` of the kernel `name` calls for."""

    launch: LaunchFile
    name: str
    signature: tuple[Parameter, ...]
    entries: tuple[str, ...]
    """The kernels of a Python source."""
    changes: Changes
    note: str
    """What had to be guessed or left out; empty if nothing."""


def fit(launch: LaunchFile, earlier: Fit | None = None) -> Fit:
    """With `earlier`, the kernel is not read: it is taken to have the signature that it had then."""
    changes: dict[Key, Any] = {}
    entries = earlier.entries if earlier else _entries(launch)
    entry = launch.document.data.get("entry")
    is_named = any(entry in (name, name.rpartition(".")[2]) for name in entries)
    if entries and not is_named and (entry or len(entries) > 1):
        changes["entry",] = entries[0] if len(entries) > 1 else None
    if earlier:
        name, signature = earlier.name, earlier.signature
    else:
        chosen = with_changes(launch, changes)
        source = chosen.kernel().source
        name, signature = source.name, tuple(source.parameters)
        if _fits(chosen, signature):
            return Fit(chosen, name, signature, entries, changes, "")
    unused, note = _unused(launch, signature)
    if not earlier and with_changes(launch, unused).runs_main:
        changes |= {**unused, ("cores",): None}
        note += tr(" The source's main makes the launch, and says how many blocks it has.")
    else:
        if missing := _missing(with_changes(launch, unused), signature):
            note += tr(" The launch has a guess for {names}.", names=listed(key[-1] for key in missing))
        changes |= {**unused, **missing}
    return Fit(with_changes(launch, changes), name, signature, entries, changes, note.strip())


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


def _fits(launch: LaunchFile, signature: Sequence[Parameter]) -> bool:
    """Whether the command line takes the file as it stands, so that nothing may be changed in it."""
    if launch.runs_main:
        return "cores" not in launch.document.data
    try:
        scope = launch.scope()
        arguments.check_names(scope, signature)
        arguments.scalars(scope, signature)
    except Error:
        return False
    return True


def _entries(launch: LaunchFile) -> tuple[str, ...]:
    scope = launch.scope()
    name = sources.source_name(scope)
    return () if sources.is_cpp(name) else tuple(compiler.kernel_names(sources.source_text(scope), name))


def _unused(launch: LaunchFile, signature: Sequence[Parameter]) -> tuple[Changes, str]:
    """The changes that leave out what the kernel does not take, and a sentence about them."""
    document, scope = launch.document, launch.scope()
    tensors = [each.name for each in signature if each.kind == "tensor"]
    # The host may need the shape of an input that the kernel never sees.
    kept = (*tensors, *(scope.operator.inputs if scope.operator else ()))
    gone = [name for name in document.table("tensors") if name not in kept]
    new = [
        x.name for x in signature if x.name in tensors and x.annotated and x.name not in scope.tensor_names
    ]
    renamed = dict(zip(gone, new, strict=True)) if len(gone) == len(new) == 1 else {}
    if (gone and new and not renamed) or not set(arguments.operator_tensors(scope)) <= set(tensors):
        cleared: dict[Key, Any] = {(key,): None for key in document.data if key not in _FOR_ANY_KERNEL}
        return cleared | {("cores",): _FIRST_CORES}, tr("The launch file is for another kernel.")

    dropped: list[Key] = [("tensors", name) for name in gone]
    dropped += _unknown_fields(("scalars",), document.table("scalars"), signature)
    dropped += [("reference",)] if gone and "reference" in document.data else []
    changes: dict[Key, Any] = dict.fromkeys(dropped)
    changes |= {("tensors", name): document.table("tensors")[old] for old, name in renamed.items()}
    if gone:
        rest = with_changes(launch, changes).document.data
        changes |= _restated(scope, (), {key: rest[key] for key in _ARITHMETIC if key in rest}, gone, renamed)
    if not dropped:
        return changes, ""
    names = listed(tr("the reference") if key == ("reference",) else key[-1] for key in dropped)
    return changes, tr("This kernel has no use for {names}.", names=names)


def _restated(
    scope: Scope, key: Key, tables: Mapping[str, Any], gone: Sequence[str], renamed: Mapping[str, str]
) -> dict[Key, Any]:
    """Arithmetic that speaks of a tensor that is gone gets its new name, or else the value itself."""

    def fact(match: re.Match[str]) -> str:
        if match[1] in renamed:
            return f"{renamed[match[1]]}.{match[2]}"
        return str(scope.value(match[0])) if match[1] in gone else match[0]

    def restate(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(restate, value))
        return _FACT.sub(fact, value) if isinstance(value, str) else value

    changes: dict[Key, Any] = {}
    for name, value in tables.items():
        if isinstance(value, Mapping):
            changes |= _restated(scope, (*key, name), value, gone, renamed)
        elif isinstance(value, str | list) and restate(value) != value:
            changes[*key, name] = restate(value)
    return changes


def _unknown_fields(key: Key, written: Mapping[str, Any], fields: Sequence[Parameter]) -> Iterator[Key]:
    known = {each.name: each for each in fields}
    for name, value in written.items():
        if name not in known:
            yield (*key, name)
        elif known[name].fields and isinstance(value, Mapping):
            yield from _unknown_fields((*key, name), value, known[name].fields)


def _missing(launch: LaunchFile, signature: Sequence[Parameter]) -> dict[Key, Any]:
    """A guess for each tensor and scalar that the kernel needs and nothing gives."""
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
    first = next(iter(scope.present_tensors), None)
    changes: dict[Key, Any] = {}
    for _, each in missing:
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
    if parameter.kind == "struct":
        return {}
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
