"""The keys of a launch file and the types of their values, and where in the text a key is."""

from __future__ import annotations

import keyword
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from npuscope.formats.distributions import DISTRIBUTIONS
from npuscope.recipes.launchfile.expressions import INTEGER_BITS
from npuscope.support.errors import InputError, did_you_mean

VERSION = 2
CHARACTERS = 1_000_000
ENTRIES = 256
"""Of one table of names: the parameters, the tensors, the fields of a struct."""
DEPTH = 8

Key = tuple[str, ...]


class LaunchFileError(InputError):
    """A mistake in a launch file, at `line` where that is known."""

    def __init__(self, message: str, file: str, line: int | None) -> None:
        super().__init__(message, file, line)
        self.message, self.file, self.line = message, file, line

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''}: {self.message}"


class Kind(NamedTuple):
    """What a value may be. A table has fixed `keys`, and if there is `each`, such values under any name."""

    noun: str
    types: tuple[type, ...]
    keys: Mapping[str, Kind] | None = None
    each: Kind | None = None


def _table(keys: Mapping[str, Kind], noun: str = "a table", *others: type) -> Kind:
    return Kind(noun, (dict, *others), keys=keys)


_TEXT = Kind("text in quotes", (str,))
_FLAG = Kind("true or false", (bool,))
_NUMBER = Kind("a number, or arithmetic in quotes", (int, float, str))
_ITEM = Kind("a number, true, false, or arithmetic in quotes", (int, float, bool, str))
_VALUE = Kind("a number, true, false, a list, or arithmetic in quotes", (*_ITEM.types, list), each=_ITEM)
_TEXTS = Kind("a list of texts in quotes", (list,), each=_TEXT)
_NESTED = Kind(f"{_VALUE.noun}, or a table of fields", (*_VALUE.types, dict))

_PARAMETER = _table(
    {
        "default": _VALUE,
        **dict.fromkeys(("low", "high", "step"), _NUMBER),
        "choices": Kind("a list", (list,), each=_ITEM),
        "help": _TEXT,
    },
    f"{_VALUE.noun}, or a table with a default",
    *_VALUE.types,
)
_RANDOM = _table(
    {"distribution": _TEXT, "seed": _NUMBER}
    | {each.name: _NUMBER for kind in DISTRIBUTIONS.values() for each in kind.parameters},
    "a distribution's name in quotes, or a table",
    str,
)
_FILE = _table({"path": _TEXT, "tensor": _TEXT}, "a path in quotes, or a table with a path and a tensor", str)
_TENSOR = _table(
    {
        "shape": Kind("a list of lengths, or arithmetic in quotes", (list, int, str), each=_NUMBER),
        "dtype": _TEXT,
        "random": _RANDOM,
        "fill": _ITEM,
        "values": Kind("a list", (list, str), each=_ITEM),
        "file": _FILE,
        "same_as": _TEXT,
        "null": _FLAG,
        "output": _FLAG,
        "expected": _FILE,
        "scratch": _FLAG,
    }
)
_MACRO = _table({"value": _ITEM}, 'text, a number, or { value = "arithmetic" }', str, int, float, bool)
_BOUNDS = dict.fromkeys(("rtol", "atol"), _NUMBER)
_WHOLE = Kind("a whole number", (int,))
_WAIVER = _table({"line": _WHOLE, **dict.fromkeys(("kind", "reason", "file", "text"), _TEXT)})
_LAUNCH = _table(
    {
        "version": _WHOLE,
        **dict.fromkeys(("description", "source", "code", "entry", "operator", "chip", "l2"), _TEXT),
        "cores": _NUMBER,
        "require": _TEXTS,
        "include": _TEXTS,
        "auto_sync": _FLAG,
        "define": Kind("a table", (dict,), each=_MACRO),
        "parameters": Kind("a table", (dict,), each=_PARAMETER),
        "tensors": Kind("a table of tensors, such as [tensors.x]", (dict,), each=_TENSOR),
        "scalars": Kind("a table", (dict,), each=_NESTED),
        "reference": _table(dict.fromkeys(("file", "code", "function"), _TEXT)),
        "tolerance": Kind("a table", (dict,), keys=_BOUNDS, each=_table(_BOUNDS)),
        "waive": Kind("a list of tables, each under [[waive]]", (list,), each=_WAIVER),
    }
)

CONTENTS = ("random", "fill", "values", "file", "same_as", "null")
"""A tensor has at most one of these."""

_HEADER = re.compile(r"\s*\[+([^\]]+)\]")
_ASSIGNMENT = re.compile(r"""\s*([\w."' -]+?)\s*=""")
_NOUNS = {
    dict: "a table",
    list: "a list",
    str: "text",
    bool: "true or false",
    int: "a number",
    float: "a number",
}


@dataclass(frozen=True)
class Document:
    """A launch file's text, and its checked tables."""

    file: str
    text: str
    data: Mapping[str, Any]

    def table(self, name: str) -> Mapping[str, Any]:
        return self.data.get(name, {})

    def error(self, key: Key, message: str) -> LaunchFileError:
        return LaunchFileError(message, self.file, _line_of(self.text, key))

    @contextmanager
    def at(self, *key: str) -> Iterator[None]:
        """Blame on this key the InputErrors that do not yet say where they are."""
        try:
            yield
        except LaunchFileError:
            raise
        except InputError as error:
            raise self.error(key, f"{'.'.join(key)}: {error}") from None
        except RecursionError:
            raise self.error(key, f"{'.'.join(key)} is nested too deeply. Simplify it.") from None


def read_document(text: str, file: str) -> Document:
    if len(text) > CHARACTERS:
        raise LaunchFileError(f"A launch file may have {CHARACTERS:,} characters.", file, None)
    try:
        document = Document(file, text, tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        raise _syntax_error(error, text, file) from None
    version = document.data.get("version")
    if type(version) is int and version > VERSION:
        newer = (
            f"This launch file has version {version}, and this npuscope reads up to {VERSION}. Upgrade it."
        )
        raise document.error(("version",), newer)
    _check(document, (), document.data, _LAUNCH)
    if version not in range(1, VERSION + 1):
        raise document.error(("version",), f"A launch file starts with version = {VERSION}.")
    if version == 1 and (key := next(_keys_of_version_2(document), None)):
        raise document.error(key, f"{'.'.join(key)} is new in version 2. Start the file with version = 2.")
    _check_together(document)
    return document


def _keys_of_version_2(document: Document) -> Iterator[Key]:
    yield from [("waive",)] if "waive" in document.data else []
    yield from (("tolerance", name) for name in document.table("tolerance") if name not in _BOUNDS)
    yield from (
        ("tensors", name, "scratch") for name, x in document.table("tensors").items() if "scratch" in x
    )


def _syntax_error(error: Exception, text: str, file: str) -> LaunchFileError:
    reason, _, place = str(error).partition(" (at ")
    found = re.match(r"line (\d+), column (\d+)", place)
    hint = ""
    if reason.startswith(("Invalid value", "Expected newline", "Unclosed")):
        hint = ' Text and arithmetic go in straight quotes, as in cores = "length // 64".'
    elif "'\\'" in reason or "hex value" in reason:
        hint = " Write a path with forward slashes, or in single quotes."
    line = int(found[1]) if found else text.rstrip().count("\n") + 1
    odd = text.split("\n")[line - 1][int(found[2]) - 1 :][:1] if found else ""
    if not odd.isascii():
        hint = f" It has a {unicodedata.name(odd, 'special character').lower()}: type the plain ASCII one."
    return LaunchFileError(f"This is not valid TOML: {reason[:100]}.{hint}", file, line)


def _check(document: Document, key: Key, value: Any, kind: Kind, depth: int = 0) -> None:
    name = ".".join(key)
    if type(value) not in kind.types:
        given = _NOUNS.get(type(value), "a date")
        raise document.error(key, f"{name} must be {kind.noun}, not {given}.")
    if isinstance(value, int) and value.bit_length() > INTEGER_BITS:
        raise document.error(key, f"{name} is too large: whole numbers may have {INTEGER_BITS} bits.")
    if depth > DEPTH:
        raise document.error(key, f"{name} is nested more than {DEPTH} deep.")
    if isinstance(value, list):
        for item in value:
            _check(document, key, item, kind.each or kind, depth + 1)
    elif isinstance(value, dict):
        if len(value) > ENTRIES:
            raise document.error(key, f"{name or 'The file'} may have {ENTRIES} entries.")
        for inner, item in value.items():
            is_free = kind.each is not None and isinstance(item, dict)
            if kind.keys is not None and inner not in kind.keys and not is_free:
                raise document.error((*key, inner), _unknown(key, inner, kind.keys))
            inner_kind = (kind.keys or {}).get(inner) or kind.each or kind
            _check(document, (*key, inner), item, inner_kind, depth + 1)


def _unknown(key: Key, name: str, known: Mapping[str, Kind]) -> str:
    if key and name in (_LAUNCH.keys or ()):
        hint = f" Move {name} above the first [table]."
    elif key[:1] == ("tensors",) and name in (_RANDOM.keys or ()):
        hint = f" It goes inside random, as in random = {{ {name} = ... }}."
    else:
        hint = did_you_mean(name.lower(), known) or f" It takes {', '.join(known)}."
    return f"{'.'.join(key) or 'A launch file'} has no key {name}.{hint}"


def _check_together(document: Document) -> None:
    """The rules that span keys."""
    if not {"source", "code", "operator"} & document.data.keys():
        raise document.error((), 'Name the kernel\'s file, as in source = "kernel.py".')
    if "reference" in document.data and not {"file", "code"} & document.table("reference").keys():
        raise document.error(("reference",), 'reference needs a file, as in file = "reference.py".')
    for name, value in document.table("parameters").items():
        key = ("parameters", name)
        if not name.isidentifier() or keyword.iskeyword(name):
            raise document.error(key, f"{name} cannot name a parameter. Use letters, digits and underscores.")
        if name in ("source", "entry", "require", "include"):
            raise document.error(key, f"{name} is not a parameter. Move it above the first [table].")
        if isinstance(value, dict) and "default" not in value:
            raise document.error(key, f"parameters.{name} needs a default.")
    for name, tensor in document.table("tensors").items():
        key = ("tensors", name)
        if len(given := [each for each in CONTENTS if each in tensor]) > 1:
            raise document.error(key, f"tensors.{name} has both {given[0]} and {given[1]}. Keep one.")
        if tensor.get("scratch") and (tensor.get("output") or "expected" in tensor):
            raise document.error(key, f"tensors.{name} is both scratch and an output. Keep one.")
        if name in document.table("scalars"):
            raise document.error(key, f"{name} is both a tensor and a scalar. Keep one.")
        for each in ("file", "expected"):
            if isinstance(tensor.get(each), dict) and "path" not in tensor[each]:
                raise document.error((*key, each), f"tensors.{name}.{each} needs a path.")


def _line_of(text: str, key: Key) -> int | None:
    """The first line that spells out most of a key. tomllib keeps no positions."""
    best, found, quoted = 0, None, False
    table: Key = ()
    for number, line in enumerate(text.split("\n"), 1):
        here: Key = ()
        if not quoted and (header := _HEADER.match(line)) and "," not in header[1]:
            here = table = _parts(header[1])
        elif not quoted and "=" in line[:200] and (assignment := _ASSIGNMENT.match(line[:200])):
            here = table + _parts(assignment[1])
        quoted ^= (line.count("'''") + line.count('"""')) % 2 == 1
        shared = min(len(here), len(key))
        if shared > best and here[:shared] == key[:shared]:
            best, found = shared, number
    return found


def _parts(dotted: str) -> Key:
    return tuple(part.strip("\"' \t") for part in dotted.split("."))
