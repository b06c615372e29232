"""Reading the manifest, where nothing can be trusted to have its type, and the values that JSON lacks."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.support.errors import InputError

_LARGEST = (1 << 63) - 1
_DEEPEST = 32


class Damaged(InputError):
    """A file that contradicts itself. The message is a clause, such as `it lacks a member`."""


def require(holds: Any, otherwise: str) -> None:
    """`holds` may be an array, which must be true throughout."""
    if not np.all(holds):
        raise Damaged(otherwise)


class Fields:
    """One JSON object, at a `place` such as `trace.sites`."""

    def __init__(self, data: Any, place: str) -> None:
        if not isinstance(data, dict):
            raise Damaged(f"{place} is missing or is not an object")
        self.data: dict[str, Any] = data
        self.place = place

    def has(self, key: str) -> bool:
        return self.data.get(key) is not None

    def part(self, key: str) -> Fields:
        return Fields(self.data.get(key), f"{self.place}.{key:.60}")

    def parts(self, key: str) -> list[Fields]:
        return [Fields(each, f"{self.place}.{key}") for each in self.typed(key, list)]

    def named(self, key: str) -> dict[str, Fields]:
        table = self.part(key)
        return {_printable(name): table.part(name) for name in table.data}

    def text(self, key: str) -> str:
        return _printable(self.typed(key, str))

    def texts(self, key: str) -> dict[str, str]:
        table = self.part(key)
        return {_printable(name): table.text(name) for name in table.data}

    def flag(self, key: str) -> bool:
        return self.typed(key, bool)

    def whole(self, key: str, low: int = 0, high: int = _LARGEST) -> int:
        return self._fitting(key, low <= self.typed(key, int) <= high)

    def wholes(self, key: str) -> tuple[int, ...]:
        numbers = self.typed(key, list)
        return tuple(self._fitting(key, all(type(each) is int and 0 <= each <= _LARGEST for each in numbers)))

    def number(self, key: str) -> float:
        return float(self._fitting(key, 0 <= self.typed(key, int, float) <= 1e18))

    def choice(self, key: str, choices: Collection[str]) -> Any:
        return self._fitting(key, self.typed(key, str) in choices)

    def value(self, key: str) -> Any:
        """What `packed` was given."""
        return _unpacked(self.data.get(key), f"{self.place}.{key}", _DEEPEST)

    def settings(self, key: str) -> dict[str, Any]:
        table = self.part(key)
        return {_printable(name): table.value(name) for name in table.data}

    def typed(self, key: str, *types: type) -> Any:
        return self._fitting(key, type(self.data.get(key)) in types)

    def _fitting(self, key: str, fits: bool) -> Any:
        if not fits:
            raise Damaged(f"{self.place}.{key:.60} cannot be {self.data.get(key)!r:.40}")
        return self.data[key]


def packed_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {str(name): packed(value) for name, value in settings.items()}


def packed(value: Any) -> Any:
    """A knob's or a tiling's value as strict JSON. An object's one key says what it stands for."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, DType):
        return {"dtype": value.name}
    if isinstance(value, Mapping):
        return {"dict": packed_settings(value)}
    if isinstance(value, list | tuple):
        items = [packed(each) for each in value]
        return items if isinstance(value, list) else {"tuple": items}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    return value if isinstance(value, int | float | str | None) else str(value)


def _unpacked(value: Any, place: str, depth: int) -> Any:
    if not depth:
        raise Damaged(f"{place} is nested too deeply")
    match value:
        case str():
            return _printable(value)
        case list():
            return [_unpacked(each, place, depth - 1) for each in value]
        case {"tuple": list(items)}:
            return tuple(_unpacked(each, place, depth - 1) for each in items)
        case {"dict": dict(items)}:
            return {_printable(name): _unpacked(each, place, depth - 1) for name, each in items.items()}
        case {"float": "nan" | "inf" | "-inf" as text}:
            return float(text)
        case {"dtype": str(name)} if name in DType.__members__:
            return DType[name]
        case dict():
            raise Damaged(f"{place} holds a value of no known kind")
    return value


def _printable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which nothing can print."""
    return text.encode("utf-8", "replace").decode()
