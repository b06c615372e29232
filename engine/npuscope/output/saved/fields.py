"""Reading the manifest, where nothing can be trusted to have its type, and the values that JSON lacks."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from npuscope.dtypes import DType
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

_LARGEST = (1 << 63) - 1
_DEEPEST = 32

Whole = Annotated[int, msgspec.Meta(ge=0, le=_LARGEST)]
Number = Annotated[float, msgspec.Meta(ge=0, le=1e18)]

_Dataclass = TypeVar("_Dataclass")
_types_of: Callable[..., dict[str, Any]] = cache(get_type_hints)


def whole(low: int, high: int = _LARGEST) -> Any:
    return Annotated[int, msgspec.Meta(ge=low, le=high)]


def one_of(choices: Iterable[str]) -> Any:
    return Literal[tuple(choices)]


def parsed(content: bytes) -> Any:
    """JSON can spell half of a surrogate pair, which nothing can print. Each becomes a question mark."""
    return json.loads(json.dumps(json.loads(content), ensure_ascii=False).encode("utf-8", "replace"))


class Damaged(InputError):
    """A file that contradicts itself. The message is a clause, such as `it lacks a member`."""


def require(holds: Any, otherwise: str, /, **fields: object) -> None:
    """`holds` may be an array, which must be true throughout. `otherwise` is translated only if it is not."""
    if not np.all(holds):
        raise Damaged(tr(otherwise, **fields))


class Fields:
    """One JSON object, at a `place` such as `trace.sites`."""

    def __init__(self, data: Any, place: str) -> None:
        if not isinstance(data, dict):
            raise Damaged(tr("{place} is missing or is not an object", place=place))
        self.data: dict[str, Any] = data
        self.place = place

    def has(self, key: str) -> bool:
        return self.data.get(key) is not None

    def get(self, key: str, kind: Any) -> Any:
        """The value, if it is of that type. A missing one is None."""
        if get_origin(kind) is dict:
            # Entry by entry, since msgspec's error does not say which key is at fault.
            table = self.part(key)
            return {name: table.get(name, get_args(kind)[1]) for name in table.data}
        try:
            return msgspec.convert(self.data.get(key), kind)
        except msgspec.ValidationError:
            place, value = f"{self.place}.{key:.60}", f"{self.data.get(key)!r:.40}"
            raise Damaged(tr("{place} cannot be {value}", place=place, value=value)) from None

    def read_as(self, kind: type[_Dataclass], /, **narrower: Any) -> _Dataclass:
        """Every field must be given, with its declared type or the `narrower` one."""
        types = _types_of(kind, include_extras=True) | narrower
        return kind(**{key: self.get(key, each) for key, each in types.items()})

    def part(self, key: str) -> Fields:
        return Fields(self.data.get(key), f"{self.place}.{key:.60}")

    def parts(self, key: str) -> list[Fields]:
        return [Fields(each, f"{self.place}.{key}") for each in self.get(key, list)]

    def named(self, key: str) -> dict[str, Fields]:
        table = self.part(key)
        return {name: table.part(name) for name in table.data}

    def value(self, key: str) -> Any:
        """What `packed` was given."""
        return _unpacked(self.data.get(key), f"{self.place}.{key}", _DEEPEST)

    def settings(self, key: str) -> dict[str, Any]:
        table = self.part(key)
        return {name: table.value(name) for name in table.data}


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
        raise Damaged(tr("{place} is nested too deeply", place=place))
    match value:
        case list():
            return [_unpacked(each, place, depth - 1) for each in value]
        case {"tuple": list(items)}:
            return tuple(_unpacked(each, place, depth - 1) for each in items)
        case {"dict": dict(items)}:
            return {name: _unpacked(each, place, depth - 1) for name, each in items.items()}
        case {"float": "nan" | "inf" | "-inf" as text}:
            return float(text)
        case {"dtype": str(name)} if name in DType.__members__:
            return DType[name]
        case dict():
            raise Damaged(tr("{place} holds a value of no known kind", place=place))
    return value
