"""Launch files: a kernel's source, tensors and scalars in TOML. docs/launch-files.md is the format.

`schema` checks the text, `scope` works out its `expressions`, `tensors` makes the arrays, and `access`
decides which files and code it may reach.
"""

from npuscope.recipes.launchfile.access import Access
from npuscope.recipes.launchfile.launch import LaunchFile, open_launch, parse_launch

__all__ = ["Access", "LaunchFile", "open_launch", "parse_launch"]
