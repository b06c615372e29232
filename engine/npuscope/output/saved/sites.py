"""The sites of a trace with their call stacks, into a saved run and out of it."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec

from npuscope.machine.trace import Frame, Site
from npuscope.output.saved.fields import Fields, whole

Line = whole(0, (1 << 31) - 1)
_DEEPEST = 256


def pack_sites(sites: Sequence[Site]) -> dict[str, Any]:
    """Stacks share their frames, so each frame is listed once."""
    numbers: dict[Frame, int] = {}

    def numbered(frames: Sequence[Frame]) -> list[int]:
        return [numbers.setdefault(frame, len(numbers)) for frame in frames]

    def packed(site: Site) -> dict[str, Any]:
        own = {"file": site.file, "line": int(site.line), "name": site.name, "function": site.function}
        return own | {"callers": numbered(site.callers), "library": numbered(site.library)}

    entries = list(map(packed, sites))
    return {"sites": entries, "frames": [frame._asdict() | {"line": int(frame.line)} for frame in numbers]}


def read_sites(stored: Fields) -> tuple[Site, ...]:
    """A run that was saved before there were stacks has every site in one function without a name."""
    frames = [
        Frame(each.get("file", str), each.get("line", Line), each.get("function", str))
        for each in (stored.parts("frames") if stored.has("frames") else ())
    ]
    number = whole(0, len(frames) - 1)
    numbers: Any = Annotated[list[number], msgspec.Meta(max_length=_DEEPEST)]  # type: ignore[valid-type]

    def stack(site: Fields, key: str) -> tuple[Frame, ...]:
        return tuple(frames[each] for each in site.get(key, numbers)) if site.has(key) else ()

    return tuple(
        Site(
            each.get("file", str),
            each.get("line", Line),
            each.get("name", str),
            each.get("function", str | None) or "",
            stack(each, "callers"),
            stack(each, "library"),
        )
        for each in stored.parts("sites")
    )
