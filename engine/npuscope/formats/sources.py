"""Tensors from a path or a model's name, whichever some text is."""

import os
import re

from npuscope.formats.tensors import StoredTensor, list_tensors

_MODEL = re.compile(r"(https://)?huggingface\.co/.+|\w[\w.-]*/[\w.-]+")
_FILE_ENDINGS = (".safetensors", ".npy", ".npz", ".json", ".bin", ".pt", ".pth", ".gguf")


def names_model(source: str) -> bool:
    """Whether it looks like a model's name, and nothing on this disk suggests a path."""
    on_disk = os.path.exists(source) or os.path.isdir(os.path.dirname(source))
    is_file = source.lower().endswith(_FILE_ENDINGS) and not source.startswith("https://")
    return not on_disk and not is_file and bool(_MODEL.fullmatch(source))


def list_source(source: str) -> dict[str, StoredTensor]:
    if not names_model(source):
        return list_tensors(source)
    from npuscope.formats.models import list_model  # The hub's client is slow to import.

    return list_model(source)
