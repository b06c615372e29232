"""Ascend C kernels in C++: our headers, the build, and the process that runs them. `source` is the way in."""

import os
import re

SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".cce", ".asc", ".h", ".hpp")


def names_folder(target: str) -> bool:
    """Whether `FOLDER` or `FOLDER:Operator` is meant, even if there is no such folder.

    A built-in operator's name is that operator, whatever folders lie about.
    """
    from npuscope.operators import OPERATORS

    path = os.path.expanduser(re.sub(r":\w+$", "", target))
    looks_like_one = os.sep in path and not os.path.splitext(path)[1] and not os.path.isfile(path)
    return target not in OPERATORS and (os.path.isdir(path) or looks_like_one)
