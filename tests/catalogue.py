"""Finds every message, and brings the Chinese catalogue up to date: python tests/catalogue.py"""

import ast
import csv
import re
import tomllib

from babel.messages import Catalog, pofile

from npuscope.analysis.wording import counted_forms, numbered_forms
from npuscope.support.translation import CATALOGUES
from paths import ROOT

# By function: from its arguments, with None for one that is no literal, to the message and its context.
MARKERS = {
    "tr": lambda message: (message, None),
    "tr_later": lambda message: (message, None),
    "marked": lambda message: (message, None),
    "trn": lambda singular, plural, *_: (singular and (singular, plural), None),
    "trp": lambda context, message: (message, context),
    "counted": lambda _, noun: (noun and counted_forms(noun), None),
    "numbered": lambda noun, *_: (noun and numbered_forms(noun), None),
}
_MARKED_IN_CPP = re.compile(r'NPUSCOPE_TR\(\s*((?:"(?:\\.|[^"\\])*"\s*(?:\\\n\s*)?)+)')
_IN_ENGLISH = ROOT / "engine/npuscope/cli"
_SHOWN_KEYS = {
    "examples/*/*.toml": ("title", "description", "help"),
    "pages/**/*.toml": ("description", "help"),
    "profiles/*.toml": ("title", "source"),
}
_SHOWN_COLUMNS = {"profiles/measurements/kernels.csv": ("notes",)}


def in_source(text):
    """Each message with its context. Before Python 3.12, Babel's own reader misses those in f-strings."""
    for call in ast.walk(ast.parse(text)):
        if isinstance(call, ast.Call) and (marker := MARKERS.get(getattr(call.func, "id", None))):
            found = marker(*(each.value if isinstance(each, ast.Constant) else None for each in call.args))
            if found[0]:
                yield found


def in_cpp(text):
    """Adjacent literals are one message, as they are in Python."""
    return (ast.literal_eval(f"({literals})") for literals in _MARKED_IN_CPP.findall(text))


def in_toml(table, keys, abbreviations):
    """The values of `keys`, at any depth."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from in_toml(value, keys, abbreviations)
        elif key in keys:
            yield abbreviations.get(value, value)


def files(*patterns):
    return sorted(file for pattern in patterns for file in ROOT.glob(pattern))


def in_code():
    for file in files("engine/**/*.py", "pages/**/*.py"):
        if not file.is_relative_to(_IN_ENGLISH):
            yield from ((message, context, file) for message, context in in_source(file.read_bytes()))
    for file in files("engine/**/*.h", "engine/**/*.cpp"):
        yield from ((message, None, file) for message in in_cpp(file.read_text("utf-8")))


def in_data():
    """The words of our own launch files, profiles and measurements, on which a page calls `tr`."""
    for pattern, keys in _SHOWN_KEYS.items():
        for file in files(pattern):
            table = tomllib.loads(file.read_text("utf-8"))
            yield from ((message, None, file) for message in in_toml(table, keys, table.get("sources", {})))
    for pattern, columns in _SHOWN_COLUMNS.items():
        for file in files(pattern):
            rows = csv.DictReader(file.read_text("utf-8").splitlines())
            yield from ((row[column], None, file) for row in rows for column in columns)


def template():
    messages = Catalog(project="npuscope", charset="utf-8")
    for message, context, file in (*in_code(), *in_data()):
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
