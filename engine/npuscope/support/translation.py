"""Messages in the reader's language, by gettext. Only the app asks for any but English."""

import gettext
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Literal, TypeVar

Language = Literal["en", "zh"]
Answer = TypeVar("Answer")

CATALOGUES: dict[Language, Path] = {"zh": Path(__file__).parents[1] / "locale" / "zh_CN.po"}

_chosen: ContextVar[Language | None] = ContextVar("language", default=None)
_looked_up = ContextVar("messages looked up", default=0)
_readers: list[Callable[[], Language]] = [lambda: "en"]


def tr(message: str, /, **fields: object) -> str:
    """A message, with `fields` filled in as by `str.format`. Call it when it is shown, never on import."""
    text = _catalogue(spoken()).gettext(message) if message else message
    return text.format(**fields) if fields else text


def trn(singular: str, plural: str, count: int, /, **fields: object) -> str:
    """The same for a message that depends on a number, which is the field `count`."""
    return _catalogue(spoken()).ngettext(singular, plural, int(count)).format(count=count, **fields)


def trp(context: str, message: str, /, **fields: object) -> str:
    """The same for a word that has other meanings elsewhere."""
    text = _catalogue(spoken()).pgettext(context, message)
    return text.format(**fields) if fields else text


def marked(message: str) -> str:
    """Lists a constant in the catalogue, and leaves it in English for `tr` to be called on later."""
    return message


def language() -> Language:
    return _chosen.get() or _readers[-1]()


def spoken() -> Language:
    """The language, for whatever makes words in it or hands on words that were made before."""
    _looked_up.set(_looked_up.get() + 1)
    return language()


def with_its_language(work: Callable[[], Answer]) -> tuple[Answer, Language | None]:
    """What `work` gives, and the language that this is in. None if it has no words, and so suits anyone."""
    before = _looked_up.get()
    answer = work()
    return answer, None if _looked_up.get() == before else language()


@contextmanager
def speaking(chosen: Language) -> Iterator[None]:
    """A new thread or process does not inherit this."""
    token = _chosen.set(chosen)
    try:
        yield
    finally:
        _chosen.reset(token)


def follow(reader: Callable[[], Language]) -> None:
    """Ask `reader` for the language wherever `speaking` has set none."""
    _readers[-1] = reader


@cache
def _catalogue(of: Language) -> gettext.NullTranslations:
    if of not in CATALOGUES:
        return gettext.NullTranslations()
    from babel.messages import mofile, pofile  # English does without it.

    with CATALOGUES[of].open("rb") as source, io.BytesIO() as compiled:
        mofile.write_mo(compiled, pofile.read_po(source))
        compiled.seek(0)
        return gettext.GNUTranslations(compiled)
