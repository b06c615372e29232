"""Messages that are made before their reader is known, since a compiled kernel serves every language.

Such a message is text: the English with its `{fields}`, and then their values in order, between marks.
`tr_later` writes one in Python, and NPUSCOPE_TR of `npuscope/words.h` in C++.
"""

import re

from npuscope.support.translation import tr

_START, _NEXT, _END = "@tr{", "@tr,", "@tr}"
_INNERMOST = re.compile(r"@tr\{((?:(?!@tr\{).)*?)(?:@tr\}|\Z)", re.DOTALL)
"""A full buffer may have cut the end off."""
_FIELD = re.compile(r"\{(\w+)\}")


def tr_later(message: str, /, **fields: object) -> str:
    """As `tr`, for `worded` to finish. Fields have no format."""
    return _START + _NEXT.join([message, *(str(fields[name]) for name in _FIELD.findall(message))]) + _END


def worded(text: str) -> str:
    """With each such message in the reader's language. The rest, such as a compiler's words, stays."""
    count = 1
    while count:
        text, count = _INNERMOST.subn(_filled_in, text)
    return text


def _filled_in(found: re.Match[str]) -> str:
    message, *values = found[1].split(_NEXT)
    fields = dict(zip(_FIELD.findall(message), values, strict=False))
    return _FIELD.sub(lambda field: fields.get(field[1], ""), tr(message))
