"""A launch as the texts that an editor holds, and as one file or one link."""

from __future__ import annotations

import base64
import contextlib
import copy
import json
import tomllib
import zlib
from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass, replace
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from npuscope.recipes.launchfile import schema, sources
from npuscope.recipes.launchfile.access import Access
from npuscope.recipes.launchfile.launch import LaunchFile, parse_launch
from npuscope.recipes.launchfile.reference import reference_text
from npuscope.recipes.launchfile.schema import Key
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

Changes = Mapping[Key, Any]
"""New values by key. None removes a key."""

_LINK_VERSION = "1"


@dataclass(frozen=True)
class Draft:
    """A launch file's text, with its kernel and its reference held beside it. None of them need be valid."""

    launch: str
    code: str
    reference: str | None = None

    @staticmethod
    def of(launch: LaunchFile) -> Draft:
        scope, document = launch.scope(), launch.document
        changes: dict[Key, Any] = {}
        if "source" not in document.data:
            changes["source",] = sources.source_name(scope)
        if "code" in document.data:
            changes["code",] = None
        if "code" in (table := document.table("reference")):
            changes |= {("reference", "file"): table.get("file", "reference.py"), ("reference", "code"): None}
        return Draft(document.text, sources.source_text(scope), reference_text(scope)).edited(changes)

    def recipe(self, access: Access) -> LaunchFile:
        launch = parse_launch(self.launch, access=access)
        return with_changes(launch, self._held(launch.document.data))

    def edited(self, changes: Changes) -> Draft:
        """With other values in the launch file, whose comments and layout stay."""
        if not changes:
            return self
        try:
            tables = tomlkit.parse(self.launch)
            _apply(tables, {key: _styled(key, value) for key, value in changes.items()})
            return replace(self, launch=tomlkit.dumps(tables))
        except TOMLKitError as error:
            raise InputError(
                tr("The launch file cannot be changed until its TOML is valid: {error}.", error=error)
            ) from None

    def packed(self) -> str:
        """One launch file that holds the kernel and the reference."""
        held = self._held(schema.read_document(self.launch, "launch.toml").data)
        return self.edited({key: _block(text) for key, text in held.items()}).launch

    def link(self) -> str:
        """Text for a URL. Its first character is the version."""
        packed = zlib.compress(json.dumps([self.launch, self.code, self.reference]).encode(), 9)
        return _LINK_VERSION + base64.urlsafe_b64encode(packed).decode().rstrip("=")

    @staticmethod
    def from_link(text: str) -> Draft:
        try:
            inflater = zlib.decompressobj()
            unpacked = inflater.decompress(base64.urlsafe_b64decode(text[1:] + "=="), 4 * schema.CHARACTERS)
            match text[0], inflater.eof, json.loads(unpacked):
                case "1", True, [str(launch), str(code), str() | None as reference]:
                    # JSON can spell half of a surrogate pair, which no page could show.
                    f"{launch}{code}{reference}".encode()
                    return Draft(launch, code, reference)
        except (ValueError, IndexError, RecursionError, zlib.error):
            pass
        raise InputError(tr("The kernel in it is damaged or cut short."))

    def _held(self, data: Mapping[str, Any]) -> dict[Key, str]:
        held: dict[Key, str] = {("code",): self.code}
        if self.reference is not None and "reference" in data:
            held["reference", "code"] = self.reference
        return held


def with_changes(launch: LaunchFile, changes: Changes) -> LaunchFile:
    """With other values but the same text, so that messages still point at its lines."""
    data = copy.deepcopy(dict(launch.document.data))
    _apply(data, changes)
    return replace(launch, document=replace(launch.document, data=data))


def _apply(tables: MutableMapping[str, Any], changes: Changes) -> None:
    for key, value in changes.items():
        if value is None:
            _remove(tables, key)
        else:
            _set(tables, key, copy.deepcopy(value) if type(value) is dict else value)


def _remove(table: MutableMapping[str, Any], key: Key) -> None:
    if len(key) == 1:
        table.pop(key[0], None)
    elif isinstance(table.get(key[0]), Mapping):
        _remove(table[key[0]], key[1:])


def _set(table: MutableMapping[str, Any], key: Key, value: Any) -> None:
    for part in key[:-1]:
        if not isinstance(table.get(part), Mapping):
            table[part] = {}
        table = table[part]
    table[key[-1]] = value


def _styled(key: Key, value: Any) -> Any:
    if isinstance(value, dict) and len(key) > 2:
        inline = tomlkit.inline_table()
        inline.update(value)
        return inline
    return value


def _block(text: str) -> Any:
    """Code as it was typed, where TOML can hold it so."""
    literal = f"'''\n{text}'''"
    with contextlib.suppress(ValueError):
        if tomllib.loads(f"code = {literal}") == {"code": text}:
            return tomlkit.value(literal)
    return text
