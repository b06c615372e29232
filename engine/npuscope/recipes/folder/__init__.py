"""Operator folders: `op_host/` says how to launch what is in `op_kernel/`."""

from npuscope.recipes.folder.recipe import OperatorFolder, open_folder

__all__ = ["OperatorFolder", "open_folder"]
