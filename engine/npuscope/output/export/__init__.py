"""A run in other tools' formats. docs/sharing.md describes them."""

from npuscope.output.export.files import export

__all__ = ["export"]
