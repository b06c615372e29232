"""Shapes in links. A comma in one parts axes, as it always has, though a typed `524,288` is refused."""

import re
from collections.abc import Mapping

from npuscope.formats.shapes import spelled_out


def as_linked(texts: Mapping[str, str]) -> dict[str, str]:
    """The settings, with each shape written so that it can be read in one way only."""
    return {name: _as_linked(name, text, texts) for name, text in texts.items()}


def fit_for_a_link(texts: Mapping[str, str]) -> dict[str, str]:
    """Without the shapes that were typed and refused, which a link would run."""
    return {name: text for name, text in texts.items() if _as_linked(name, text, texts) == text}


def _as_linked(name: str, text: str, texts: Mapping[str, str]) -> str:
    own = name.removeprefix("baseline.")
    if own == "shape" and not text.strip():
        operator = texts.get(name.replace("shape", "op"), texts.get("op"))
        return text if operator == "folder" else spelled_out(text)
    if own in ("shape", "axes"):
        return spelled_out(text) if text.strip() else text
    if own == "tune.shapes" or own.endswith(".shape"):
        shape = r"[^;；]+" if own == "tune.shapes" else r"[^/]+"
        return re.sub(shape, lambda part: spelled_out(part[0]) if part[0].strip() else part[0], text)
    return text
