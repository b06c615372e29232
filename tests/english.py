"""Finds the English that a page drawn in Chinese still shows."""

import html
import json
import re
from functools import cache

import catalogue

_SHOWN_FIELDS = ("label", "body", "help", "placeholder", "options", "text", "alt", "title", "delta")
_SHOWN_IN_FIGURES = {"text", "name", "hovertext", "hovertemplate", "ticktext", "tickprefix", "x", "y"}
_CODE = (
    r"<(style|svg|code)\b.*?</\1>|<span style='font-family:monospace'>[^<]*"
    r"|<td class='code[^<]*|<div class=checks-code.*|```.*?```|`[^`]*`"
)
_LINE_OF_CODE = r"(?:^|(?<=>))(?=[^<]*?(?:\w\(| = ))[\x00-;=-~…]*(?=<|$)"
_MARKUP = r"<[^>]*>|&\w+;|:material/\w+:|:\w+(?=\[)|%?\{[^}]*\}|\]\([^)]*\)"
_NAMES = r"[\w-]*(?:[_./:=]+[\w*-]+)+|\w+(?=[(\[])|--[\w-]+"
"""Of files, variables, calls and options."""
_NOT_WORDS = [
    re.compile(pattern, re.DOTALL | re.ASCII) for pattern in (_CODE, _LINE_OF_CODE, _MARKUP, _NAMES)
]
_WORD = re.compile(r"\b[A-Z]?[a-z]{2,}\b", re.ASCII)


_NUMBERED = re.compile(r"\b(?:line|core|tile|row|block)s? \d|\d (?:line|core|tile|row|block)s?\b", re.ASCII)
"""Alone, these words may be names of settings."""


@cache
def _vocabulary():
    """The words of our messages, but for the names that their translations keep."""
    english, kept = set(), set()
    for message in filter(lambda each: each.id, catalogue.chinese()):
        for words, forms in ((english, message.id), (kept, message.string)):
            words.update(_words(forms if isinstance(forms, str) else forms[-1]))
    return english - kept


def _words(text):
    return _WORD.findall(_prose(text))


def _prose(text):
    text = text.replace("\\", "").replace("\u2060", "")
    for pattern in _NOT_WORDS:
        text = pattern.sub(" ", text)
    return text


def _strings(data, keys=None, is_shown=False):
    if isinstance(data, str) and (is_shown or keys is None):
        yield data
    elif isinstance(data, list):
        for each in data:
            yield from _strings(each, keys, is_shown)
    elif isinstance(data, dict):
        for key, each in data.items():
            yield from _strings(each, keys, keys is not None and key in keys)


def _texts(element):
    proto = getattr(element, "proto", None)
    match element.type:
        case "code":
            return
        case "plotly_chart":
            yield from _strings(json.loads(proto.spec), _SHOWN_IN_FIGURES)
        case "dataframe":
            columns = json.loads(proto.columns or "{}")
            for name, cells in element.value.items():
                column = columns.get(name) or {}
                if not column.get("hidden"):
                    yield from (column.get("label") or name, column.get("help") or "")
                    yield from (cell for cell in cells.unique() if isinstance(cell, str))
        case "bidi_component":
            # Much of its data is kinds and classes, which have neither a capital nor a space.
            data = json.loads(proto.json or proto.mixed.json or "{}")
            yield from (
                text for text in _strings(data) if re.match(r"[A-Z]|.* ", text) and "<span class=" not in text
            )
    for field in _SHOWN_FIELDS:
        value = getattr(proto, field, "")
        for each in [value] if isinstance(value, str) or not hasattr(value, "__iter__") else value:
            if isinstance(text := getattr(each, "content", each), str):
                yield text


def english_in(app, names=""):
    """Each text with an English word. `names` has those that the kernel or the user chose."""
    english = _vocabulary() - set(re.findall(r"[A-Za-z]+", names))
    texts = {text for element in (*app.main, *app.sidebar) for text in _texts(element)}
    found = {
        html.unescape(text)[:120]: [*english.intersection(_words(text)), *_NUMBERED.findall(_prose(text))]
        for text in texts
    }
    return {text: words for text, words in found.items() if words}
