"""The files that a bench's launch reads, as a part of the keys of what is cached about it."""

from collections.abc import Hashable
from pathlib import Path

from npuscope.recipes.launchfile import LaunchFile, sources, tensors
from npuscope.recipes.launchfile.schema import Key
from pages.state import audience
from pages.widgets import stamps


def data_files(launch: LaunchFile) -> dict[Key, str]:
    """The files that tensors come from or are compared with, by where the launch file names them."""
    return {
        ("tensors", name, key): tensors.path_of(tensor[key])
        for name, tensor in launch.document.table("tensors").items()
        for key in ("file", "expected")
        if key in tensor
    }


def files_read(launch: LaunchFile) -> Hashable:
    """Differs once any of them is saved again. An upload never changes, so its path is enough."""
    data, access = launch.document.data, launch.access
    attached = tuple(access.attached.items())
    if not audience.is_local():
        return attached

    def found(written: list[str]) -> list[Path]:
        return [path for path in map(access.find, written) if path]

    read = stamps.of_files(found([*data_files(launch).values()]))
    if access.compiles and sources.is_cpp(source := data.get("source", "")):
        folders = [*(path.parent for path in found([source])), *found(data.get("include", [])), Path.cwd()]
        read |= stamps.of_code(data["code"], folders)
    if (reference := launch.document.table("reference").get("code")) in access.trusted:
        read |= stamps.of_code(reference, [Path.cwd()])
    return attached, read
