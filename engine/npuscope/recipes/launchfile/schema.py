"""Reads a launch file and checks it against `keys`, and finds where in the text a key is."""

from __future__ import annotations

import keyword
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from npuscope.recipes.launchfile.expressions import INTEGER_BITS
from npuscope.recipes.launchfile.keys import BOUNDS, LAUNCH, RANDOM, Kind
from npuscope.support.errors import InputError, did_you_mean
from npuscope.support.translation import marked, tr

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


CONTENTS = ("random", "fill", "values", "file", "same_as", "null")
"""A tensor has at most one of these."""

_HEADER = re.compile(r"\s*\[+([^\]]+)\]")
_ASSIGNMENT = re.compile(r"""\s*([\w."' -]+?)\s*=""")
_NOUNS = {
    dict: marked("a table"),
    list: marked("a list"),
    str: marked("text"),
    bool: marked("true or false"),
    int: marked("a number"),
    float: marked("a number"),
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
            raise self.error(key, tr("{key} is nested too deeply. Simplify it.", key=".".join(key))) from None


def read_toml(text: str, file: str) -> Document:
    """Not yet checked."""
    if len(text) > CHARACTERS:
        raise LaunchFileError(
            tr("A launch file may have {characters:,} characters.", characters=CHARACTERS), file, None
        )
    try:
        return Document(file, text, tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        raise _syntax_error(error, text, file) from None


def read_document(text: str, file: str) -> Document:
    document = read_toml(text, file)
    if "launches" in document.data:
        raise document.error((), tr("This is a sequence of launches. Run it with npuscope sequence."))
    version = document.data.get("version")
    if type(version) is int and version > VERSION:
        newer = tr(
            "This launch file has version {version}, and this npuscope reads up to {newest}. Upgrade it.",
            version=version,
            newest=VERSION,
        )
        raise document.error(("version",), newer)
    check_keys(document, LAUNCH)
    if version not in range(1, VERSION + 1):
        raise document.error(
            ("version",), tr("A launch file starts with version = {version}.", version=VERSION)
        )
    if version == 1 and (key := next(_keys_of_version_2(document), None)):
        raise document.error(
            key, tr("{key} is new in version 2. Start the file with version = 2.", key=".".join(key))
        )
    _check_together(document)
    return document


def _keys_of_version_2(document: Document) -> Iterator[Key]:
    yield from [("waive",)] if "waive" in document.data else []
    yield from (("tolerance", name) for name in document.table("tolerance") if name not in BOUNDS)
    yield from (
        ("tensors", name, "scratch") for name, x in document.table("tensors").items() if "scratch" in x
    )


def _syntax_error(error: Exception, text: str, file: str) -> LaunchFileError:
    reason, _, place = str(error).partition(" (at ")
    found = re.match(r"line (\d+), column (\d+)", place)
    hint = ""
    if reason.startswith(("Invalid value", "Expected newline", "Unclosed")):
        hint = tr(' Text and arithmetic go in straight quotes, as in cores = "length // 64".')
    elif "'\\'" in reason or "hex value" in reason:
        hint = tr(" Write a path with forward slashes, or in single quotes.")
    line = int(found[1]) if found else text.rstrip().count("\n") + 1
    odd = text.split("\n")[line - 1][int(found[2]) - 1 :][:1] if found else ""
    if not odd.isascii():
        character = unicodedata.name(odd, "").lower() or tr("special character")
        hint = tr(" It has a {character}: type the plain ASCII one.", character=character)
    return LaunchFileError(
        tr("This is not valid TOML: {reason}.{hint}", reason=reason[:100], hint=hint), file, line
    )


def check_keys(document: Document, root: Kind) -> None:
    _check(document, root, (), document.data, root)


def _check(document: Document, root: Kind, key: Key, value: Any, kind: Kind, depth: int = 0) -> None:
    name = ".".join(key)
    if type(value) not in kind.types:
        given = tr(_NOUNS.get(type(value), marked("a date")))
        raise document.error(
            key, tr("{name} must be {kind}, not {given}.", name=name, kind=tr(kind.noun), given=given)
        )
    if isinstance(value, int) and value.bit_length() > INTEGER_BITS:
        raise document.error(
            key,
            tr(
                "{name} is too large: whole numbers may have {bits} bits.",
                name=name,
                bits=INTEGER_BITS,
            ),
        )
    if depth > DEPTH:
        raise document.error(key, tr("{name} is nested more than {depth} deep.", name=name, depth=DEPTH))
    if isinstance(value, list):
        for item in value:
            _check(document, root, key, item, kind.each or kind, depth + 1)
    elif isinstance(value, dict):
        if len(value) > ENTRIES:
            raise document.error(
                key, tr("{name} may have {most} entries.", name=name or tr("The file"), most=ENTRIES)
            )
        for inner, item in value.items():
            is_free = kind.each is not None and isinstance(item, dict)
            if kind.keys is not None and inner not in kind.keys and not is_free:
                raise document.error((*key, inner), _unknown(root, key, inner, kind.keys))
            inner_kind = (kind.keys or {}).get(inner) or kind.each or kind
            _check(document, root, (*key, inner), item, inner_kind, depth + 1)


def _unknown(root: Kind, key: Key, name: str, known: Mapping[str, Kind]) -> str:
    if key and name in (root.keys or ()):
        hint = tr(" Move {name} above the first [table].", name=name)
    elif key[:1] == ("tensors",) and name in (RANDOM.keys or ()):
        hint = tr(" It goes inside random, as in random = {{ {name} = ... }}.", name=name)
    else:
        hint = did_you_mean(name.lower(), known) or tr(" It takes {names}.", names=", ".join(known))
    table = ".".join(key) or tr(root.noun)
    return tr("{table} has no key {name}.{hint}", table=table, name=name, hint=hint)


def _check_together(document: Document) -> None:
    """The rules that span keys."""
    if not {"source", "code", "operator"} & document.data.keys():
        raise document.error((), tr('Name the kernel\'s file, as in source = "kernel.py".'))
    if "reference" in document.data and not {"file", "code"} & document.table("reference").keys():
        raise document.error(("reference",), tr('reference needs a file, as in file = "reference.py".'))
    check_tables(document)


def check_tables(document: Document) -> None:
    """The rules within a parameter and within a tensor."""
    for name, value in document.table("parameters").items():
        key = ("parameters", name)
        if not name.isidentifier() or keyword.iskeyword(name):
            raise document.error(
                key, tr("{name} cannot name a parameter. Use letters, digits and underscores.", name=name)
            )
        if name in ("source", "entry", "require", "include"):
            raise document.error(
                key, tr("{name} is not a parameter. Move it above the first [table].", name=name)
            )
        if isinstance(value, dict) and "default" not in value:
            raise document.error(key, tr("parameters.{name} needs a default.", name=name))
    for name, tensor in document.table("tensors").items():
        key = ("tensors", name)
        if len(given := [each for each in CONTENTS if each in tensor]) > 1:
            raise document.error(
                key,
                tr(
                    "tensors.{name} has both {first} and {second}. Keep one.",
                    name=name,
                    first=given[0],
                    second=given[1],
                ),
            )
        if tensor.get("scratch") and (tensor.get("output") or "expected" in tensor):
            raise document.error(
                key, tr("tensors.{name} is both scratch and an output. Keep one.", name=name)
            )
        if name in document.table("scalars"):
            raise document.error(key, tr("{name} is both a tensor and a scalar. Keep one.", name=name))
        for each in ("file", "expected"):
            if isinstance(tensor.get(each), dict) and "path" not in tensor[each]:
                raise document.error(
                    (*key, each), tr("tensors.{name}.{key} needs a path.", name=name, key=each)
                )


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
