"""A run in other tools' formats. docs/sharing.md describes them."""

from npuscope.output.export.files import export
from npuscope.output.export.trace import write_launches

__all__ = ["export", "write_launches"]
