"""Finds every message, and brings the Chinese catalogue up to date: python tests/catalogue.py"""

import ast

from babel.messages import Catalog, pofile

from npuscope.analysis.wording import counted_forms, numbered_forms
from npuscope.support.translation import CATALOGUES
from paths import ROOT

# By function: from its arguments, with None for one that is no literal, to the message and its context.
_MARKERS = {
    "tr": lambda message: (message, None),
    "marked": lambda message: (message, None),
    "trn": lambda singular, plural, *_: (singular and (singular, plural), None),
    "trp": lambda context, message: (message, context),
    "counted": lambda _, noun: (noun and counted_forms(noun), None),
    "numbered": lambda noun, *_: (noun and numbered_forms(noun), None),
}


def in_source(text):
    """Each message with its context. Before Python 3.12, Babel's own reader misses those in f-strings."""
    for call in ast.walk(ast.parse(text)):
        if isinstance(call, ast.Call) and (marker := _MARKERS.get(getattr(call.func, "id", None))):
            found = marker(*(each.value if isinstance(each, ast.Constant) else None for each in call.args))
            if found[0]:
                yield found


def in_code():
    for file in sorted([*(ROOT / "engine").rglob("*.py"), *(ROOT / "pages").rglob("*.py")]):
        yield from ((message, context, file) for message, context in in_source(file.read_bytes()))


def template():
    messages = Catalog(project="npuscope", charset="utf-8")
    for message, context, file in in_code():
        messages.add(message, context=context, locations=[(file.relative_to(ROOT).as_posix(), 0)])
    return messages


def chinese():
    with CATALOGUES["zh"].open("rb") as file:
        return pofile.read_po(file)


def write(catalogue):
    with CATALOGUES["zh"].open("wb") as file:
        pofile.write_po(file, catalogue, width=None, no_location=True, ignore_obsolete=True)


if __name__ == "__main__":
    updated = chinese()
    updated.update(template(), no_fuzzy_matching=True, update_creation_date=False)
    write(updated)
