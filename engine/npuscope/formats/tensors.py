"""Tensors in `.safetensors` and `.npy` files. Listing them reads only the headers."""

import json
import math
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from npuscope.dtypes import DType
from npuscope.support.errors import InputError, did_you_mean
from npuscope.support.files.names import natural_key
from npuscope.support.files.stamps import Stamp, stamp
from npuscope.support.limits import Limits
from npuscope.support.translation import marked, tr

SHARD_INDEX = "model.safetensors.index.json"

_RESAVE = marked("Save the tensor with safetensors or numpy.save.")
_OTHER_FORMATS = {
    b"\x80": marked("{label} is a pickle, which could run code when opened. {resave}"),
    b"PK": marked("{label} is a zip archive, such as a pickled PyTorch checkpoint or an .npz. {resave}"),
    b"GGUF": marked("{label} is a GGUF file. {resave}"),
    b"version https://git-lfs": marked(
        "{label} is a Git LFS pointer. Run git lfs pull to get the file itself."
    ),
}
_FP8 = marked("FP8, which npuscope does not read from files. Convert it to bfloat16 or float16.")


@dataclass(frozen=True)
class StoredTensor:
    """A tensor that has not been read yet. `stored_as` is its dtype in the file's own words."""

    name: str
    shape: tuple[int, ...]
    stored_as: str
    load: Callable[[], NDArray[Any]]
    stamp: Stamp | None = None
    """Of its file when it was listed, if that is on this disk."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def untyped(self) -> bool:
        """Whether the file holds bare two-byte records, which is how NumPy saves bfloat16."""
        return self.stored_as == "V2"

    @property
    def dtype(self) -> DType:
        if self.untyped:
            return DType.BFLOAT16
        if self.stored_as.startswith("F8"):
            raise InputError(
                tr("{name} is {dtype}, a kind of {fp8}", name=self.name, dtype=self.stored_as, fp8=tr(_FP8))
            )
        if self.stored_as == "V1":
            raise InputError(
                tr(
                    "{name} holds bare bytes (V1), which is how NumPy saves {fp8}",
                    name=self.name,
                    fp8=tr(_FP8),
                )
            )
        return DType.parse(self.stored_as)

    @property
    def known_dtype(self) -> DType | None:
        """None for one that npuscope lacks, such as FP8."""
        try:
            return self.dtype
        except InputError:
            return None

    def read(self, limits: Limits | None = None) -> NDArray[Any]:
        """The values, in C order and this machine's byte order."""
        dtype, allowed = self.dtype, (limits or Limits()).tensor_bytes
        if self.size * dtype.size > allowed:
            raise InputError(
                tr(
                    "{name} is oversized: it takes {size:,} bytes, and the limit is {allowed:,}. Use a "
                    "smaller tensor.",
                    name=self.name,
                    size=self.size * dtype.size,
                    allowed=allowed,
                )
            )
        values = self.load()
        return np.array(
            values.view(dtype.numpy) if self.untyped else values,
            dtype.numpy,
            order="C",
            copy=True if isinstance(values, np.memmap) else None,
        )


def list_tensors(path: str | os.PathLike[str], label: str | None = None) -> dict[str, StoredTensor]:
    """The tensors of a file, a shard index or a folder of `.safetensors` files. `label` is for messages."""
    if not os.fspath(path):
        raise InputError(tr("The path is empty. Name a .safetensors or .npy file, or a model's folder."))
    file = Path(os.path.expanduser(path))
    label = label or file.name or str(file)
    with _readable(label):
        if file.is_dir():
            return _merged(_shards_in(file), label)
        if not file.is_file():
            raise InputError(tr("There is no file at {path}.", path=path))
        if file.name.endswith(".index.json"):
            return _merged([file.parent / shard for shard in shard_names(file)], label)
        listed_at = stamp(file.absolute())
        tensors = {name: replace(each, stamp=listed_at) for name, each in _list_file(file, label).items()}
        return in_natural_order(tensors, label)


def pick_tensor(tensors: Mapping[str, StoredTensor], name: str | None) -> StoredTensor:
    """The tensor of that name. Where there is only one, it needs no name."""
    if name is None and len(tensors) == 1:
        return next(iter(tensors.values()))
    if name is not None and name in tensors:
        return tensors[name]
    examples = ", ".join(list(tensors)[:3])
    if name is None:
        raise InputError(
            tr(
                "There are {count} tensors. Name one, such as {examples}.",
                count=len(tensors),
                examples=examples,
            )
        )
    hint = did_you_mean(name, tensors) or tr(" Use one such as {examples}.", examples=examples)
    raise InputError(tr("There is no tensor named {name}.{hint}", name=name, hint=hint))


def read_tensor(
    path: str | os.PathLike[str], name: str | None = None, limits: Limits | None = None
) -> NDArray[Any]:
    """One tensor of whatever `list_tensors` takes. NumPy's `V2` is read as bfloat16."""
    return pick_tensor(list_tensors(path), name).read(limits)


def shard_names(index: Path) -> list[str]:
    """The files that a sharded model's index names."""
    try:
        names = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
        if all(Path(name).name == name and name.endswith(".safetensors") for name in names):
            return names
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        pass
    raise InputError(
        tr("{index} is damaged: it needs a weight_map from tensors to the files beside it.", index=index.name)
    )


def in_natural_order(tensors: Mapping[str, StoredTensor], label: str) -> dict[str, StoredTensor]:
    if not tensors:
        raise InputError(
            tr("{label} holds no tensors. Use a .safetensors or .npy file that does.", label=label)
        )
    return {name: tensors[name] for name in sorted(tensors, key=natural_key)}


@contextmanager
def _readable(label: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            tr("{label} cannot be read: {reason}.", label=label, reason=error.strerror or error)
        ) from error
    except (
        SafetensorError,
        ValueError,
        OverflowError,
        TypeError,
        SyntaxError,
        TokenError,
        EOFError,
    ) as error:
        # NumPy has no name for what it cannot read back, so its message is the only evidence.
        if "Python objects" in str(error):
            raise InputError(
                tr("{label} holds pickled Python objects. Save a numeric array.", label=label)
            ) from error
        if "f1'" in str(error):
            raise InputError(tr("{label} holds {fp8}", label=label, fp8=tr(_FP8))) from error
        detail = str(error).partition("\n")[0][:120]
        raise InputError(
            tr(
                "{label} is damaged or cut short ({detail}). Save or download it again.",
                label=label,
                detail=detail,
            )
        ) from error


def _shards_in(folder: Path) -> list[Path]:
    if (folder / SHARD_INDEX).is_file():
        return [folder / shard for shard in shard_names(folder / SHARD_INDEX)]
    return sorted(folder.glob("*.safetensors"))


def _merged(shards: list[Path], label: str) -> dict[str, StoredTensor]:
    tensors: dict[str, StoredTensor] = {}
    for shard in shards:
        found = list_tensors(shard)
        if repeated := tensors.keys() & found.keys():
            raise InputError(
                tr(
                    "Two files in {label} hold {tensor}. Name one file, such as {shard}.",
                    label=label,
                    tensor=min(repeated),
                    shard=shard,
                )
            )
        tensors |= found
    return in_natural_order(tensors, label)


def _list_file(file: Path, label: str) -> dict[str, StoredTensor]:
    with file.open("rb") as stream:
        head = stream.read(32)
    if head.startswith(b"\x93NUMPY"):
        return _list_npy(file, label)
    # A safetensors file opens with a length, whose first bytes can look like any other format's.
    if head[5:9] == b"\0\0\0{":
        return _list_safetensors(file, label)
    for magic, refusal in _OTHER_FORMATS.items():
        if head.startswith(magic):
            raise InputError(tr(refusal, label=label, resave=tr(_RESAVE)))
    if not head:
        raise InputError(tr("{label} is empty. {resave}", label=label, resave=tr(_RESAVE)))
    raise InputError(
        tr(
            "{label} is damaged, or is neither a .safetensors nor a .npy file. {resave}",
            label=label,
            resave=tr(_RESAVE),
        )
    )


def _list_npy(file: Path, label: str) -> dict[str, StoredTensor]:
    def load() -> NDArray[Any]:
        with _readable(label), np.errstate(over="ignore"):
            return np.load(file, mmap_mode="r", allow_pickle=False)

    mapped, name = load(), Path(label).stem
    bare = mapped.dtype.kind == "V" and mapped.dtype.names is None
    stored_as = f"V{mapped.itemsize}" if bare else mapped.dtype.name
    return {name: StoredTensor(name, mapped.shape, stored_as, load)}


def _list_safetensors(file: Path, label: str) -> dict[str, StoredTensor]:
    def load(name: str) -> NDArray[Any]:
        with _readable(label), safe_open(file, "numpy") as opened:
            return opened.get_tensor(name)

    with safe_open(file, "numpy") as opened:
        headers = {name: opened.get_slice(name) for name in opened.keys()}  # noqa: SIM118 (not a mapping)
        return {
            name: StoredTensor(name, tuple(header.get_shape()), header.get_dtype(), partial(load, name))
            for name, header in headers.items()
        }
