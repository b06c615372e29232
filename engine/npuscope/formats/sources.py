"""Tensors from a path or a model's name, whichever some text is."""

import os
import re

from npuscope.formats.tensors import StoredTensor, list_tensors

_MODEL = re.compile(r"(https://)?huggingface\.co/.+|\w[\w.-]*/[\w.-]+")
_FILE_ENDINGS = (".safetensors", ".npy", ".npz", ".json", ".bin", ".pt", ".pth", ".gguf")


def list_source(source: str) -> dict[str, StoredTensor]:
    """A path, unless it looks like a model's name and nothing on this disk suggests otherwise."""
    on_disk = os.path.exists(source) or os.path.isdir(os.path.dirname(source))
    if on_disk or source.lower().endswith(_FILE_ENDINGS) or not _MODEL.fullmatch(source):
        return list_tensors(source)
    from npuscope.formats.models import list_model  # The hub's client is slow to import.

    return list_model(source)
