"""The page's words. They live in `words/`, one file a language, with the same keys and placeholders."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

_BEFORE_UNIT = re.compile(r"(?<=\d) ")


@dataclass(frozen=True)
class Words:
    """A table of a language's file. Call it with a key, and the values of the text's placeholders."""

    table: Mapping[str, Any]

    def __call__(self, key: object, /, **facts: object) -> str:
        unbroken = {name: _BEFORE_UNIT.sub("\N{NO-BREAK SPACE}", str(fact)) for name, fact in facts.items()}
        return self.table[str(key)].format(**unbroken)

    def under(self, key: str) -> "Words":
        """An inner table's words, and this one's where it has none."""
        return Words({**self.table, **self.table[key]})


@cache
def words_in(language: str) -> Words:
    return Words(tomllib.loads((Path(__file__).parent / "words" / f"{language}.toml").read_text("utf-8")))
