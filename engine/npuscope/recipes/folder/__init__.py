"""Operator folders: `op_host/` says how to launch what is in `op_kernel/`."""

from npuscope.recipes.folder.opening import open_folder
from npuscope.recipes.folder.recipe import OperatorFolder

__all__ = ["OperatorFolder", "open_folder"]
