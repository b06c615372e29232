"""A kernel's source as lines of HTML, with the classes that listing.css colours."""

import sys

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import CppLexer, PythonLexer

from npuscope.support.caches import Recent

_HIGHLIGHTED: Recent[list[str]] = Recent(8 << 20)


def highlighted(file: str, text: str) -> list[str]:
    return _HIGHLIGHTED.get_or_make(
        (file, text), lambda: _highlight(file, text), lambda lines: sum(map(sys.getsizeof, [text, *lines]))
    )


def _highlight(file: str, text: str) -> list[str]:
    lexer = (PythonLexer if file.endswith(".py") else CppLexer)(stripnl=False)
    return highlight(text, lexer, HtmlFormatter(nowrap=True)).removesuffix("\n").split("\n")
