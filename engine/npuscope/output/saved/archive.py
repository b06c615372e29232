"""The container of a saved run: a zip of one JSON manifest and raw little-endian arrays."""

import json
import math
import zipfile
import zlib
from typing import IO, Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from npuscope.output.saved.fields import Damaged, Fields, Whole, one_of, parsed, require
from npuscope.support import spill
from npuscope.support.errors import InputError
from npuscope.support.translation import marked, tr

MANIFEST = "run.json"
MANIFEST_BYTES = 16 << 20

_PIECE = 4 << 20
_SAMPLE = 64 << 10
_MOST_AXES = 32
_DTYPE_NAMES = (
    *("bool", "int4", "uint4", "bfloat16", "complex64", "complex128"),
    *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    *(f"float{bits}" for bits in (16, 32, 64)),
    *(name for name in ml_dtypes.__all__ if name.startswith("float")),
)
_DTYPES = {name: np.dtype(getattr(ml_dtypes, name, name)) for name in _DTYPE_NAMES}
_DTYPE_NAME = one_of(_DTYPES)


class ArchiveWriter:
    """Collects arrays, and gives for each the entry by which the manifest refers to it."""

    def __init__(self) -> None:
        self._members: dict[tuple[int, int], tuple[str, NDArray[np.uint8]]] = {}

    def array(self, label: str, array: Any) -> dict[str, Any]:
        """Views of the same bytes are stored once, and are views of one array again when read."""
        array = np.asarray(array)
        if array.dtype.name not in _DTYPES:
            raise InputError(
                tr("An array of {dtype} cannot be saved. Use a numeric dtype.", dtype=array.dtype)
            )
        raw = np.ascontiguousarray(array, _DTYPES[array.dtype.name]).reshape(-1).view(np.uint8)
        fresh = f"{len(self._members):03}-{label}.bin"
        # Where an empty array lies is chance, which must not show in the file.
        place = (raw.ctypes.data if raw.nbytes else 0, raw.nbytes)
        member, _ = self._members.setdefault(place, (fresh, raw))
        return {"member": member, "dtype": array.dtype.name, "shape": array.shape}

    def table(self, label: str, records: NDArray[Any]) -> dict[str, Any]:
        return {name: self.array(f"{label}.{name}", records[name]) for name in records.dtype.names or ()}

    def text(self, label: str, text: str) -> dict[str, Any]:
        return self.array(label, np.frombuffer(text.encode("utf-8", "replace"), np.uint8))

    def write(self, manifest: dict[str, Any], file: IO[bytes]) -> None:
        text = json.dumps(manifest, allow_nan=False, ensure_ascii=False).encode("utf-8", "replace")
        if len(text) > MANIFEST_BYTES:
            raise InputError(
                tr(
                    "This run cannot be saved: its settings take over {manifest_bytes} MiB.",
                    manifest_bytes=MANIFEST_BYTES >> 20,
                )
            )
        with zipfile.ZipFile(file, "w") as archive:
            for name, raw in [(MANIFEST, np.frombuffer(text, np.uint8)), *self._members.values()]:
                archive.compression, archive.compresslevel = _compression(raw)
                # Opened by name, a member has no date, so equal runs give equal files.
                with archive.open(name, "w", force_zip64=raw.nbytes > 1 << 30) as member:
                    for first in range(0, raw.nbytes, _PIECE):
                        member.write(raw[first : first + _PIECE].data)


def _compression(raw: NDArray[np.uint8]) -> tuple[int, int | None]:
    """Deflating weights is ten times slower than copying them, and gains little."""
    if raw.nbytes <= 4 * _SAMPLE:
        return zipfile.ZIP_DEFLATED, 6
    sample = raw[raw.nbytes // 2 :][:_SAMPLE]
    shrinks = len(zlib.compress(sample.data, 1)) < _SAMPLE // 4
    return (zipfile.ZIP_DEFLATED, 1) if shrinks else (zipfile.ZIP_STORED, None)


class _InPieces:
    """A file that refuses a huge read, which is how zipfile would take in a list of millions of members."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        require(size <= 2 * _PIECE, marked("it lists too many members"))
        return self._file.read(size)


class ArchiveReader:
    """Unpacks only what the manifest names, and nothing at all if that could come to over `most_bytes`."""

    def __init__(self, file: IO[bytes], most_bytes: int) -> None:
        self._zip = zipfile.ZipFile(_InPieces(file))
        self._unpacked: dict[str, NDArray[np.uint8]] = {}
        self.unpacked_bytes: int = sum(member.file_size for member in self._zip.infolist())
        self._most_bytes = most_bytes

    def manifest(self) -> Any:
        """None if the zip is of something else."""
        if MANIFEST not in self._zip.namelist():
            return None
        nbytes = self._zip.getinfo(MANIFEST).file_size
        require(nbytes <= MANIFEST_BYTES, marked("its manifest unpacks to {nbytes:,} bytes"), nbytes=nbytes)
        return parsed(self._bytes(MANIFEST, nbytes).tobytes())

    def array(
        self, entry: Fields, dtype: Any = None, shape: tuple[int | None, ...] | None = None, rows: int = 0
    ) -> Any:
        """`dtype` and `shape` are what it must have. An axis of None may have any length.

        It goes to disk if a trace of `rows` does.
        """
        stored, lengths = _DTYPES[entry.get("dtype", _DTYPE_NAME)], read_shape(entry)
        require(dtype is None or stored == dtype, marked("{place} has the wrong dtype"), place=entry.place)
        fits = shape is None or (
            len(shape) == len(lengths) and all(x in (None, y) for x, y in zip(shape, lengths, strict=True))
        )
        require(fits, marked("{place} has the wrong shape"), place=entry.place)
        if self.unpacked_bytes > self._most_bytes:
            raise InputError(
                tr(
                    "It unpacks to {unpacked_bytes:,} bytes, more than a run within the limits can "
                    "take. If you trust it, raise the limits tensor_bytes and instructions.",
                    unpacked_bytes=self.unpacked_bytes,
                )
            )
        raw = self._bytes(entry.get("member", str), math.prod(lengths) * stored.itemsize, rows)
        return raw.view(stored).reshape(lengths)

    def table(self, entry: Fields, dtype: np.dtype[Any], rows: int) -> NDArray[Any]:
        columns = {name: self.array(entry.part(name), dtype[name], (rows,)) for name in dtype.names or ()}
        records = np.empty(rows, dtype)
        for name, column in columns.items():
            records[name] = column
        return records

    def text(self, entry: Fields) -> str:
        return str(self.array(entry, np.uint8, (None,)).data, "utf-8", "replace")

    def _bytes(self, name: str, nbytes: int, rows: int = 0) -> NDArray[np.uint8]:
        try:
            member = self._zip.getinfo(name)
        except KeyError:
            raise Damaged(tr("it lacks {name!r:.60}", name=name)) from None
        require(
            member.file_size == nbytes, marked("{name!r:.60} is not as long as the manifest says"), name=name
        )
        # zipfile unpacks the other methods without a bound.
        plain = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        require(
            plain and not member.flag_bits & 1,
            marked("{name!r:.60} is encrypted, or packed in another way"),
            name=name,
        )
        if name not in self._unpacked:
            raw = self._unpacked[name] = spill.zeros(nbytes, np.uint8, rows)
            with self._zip.open(member) as source:
                for first in range(0, nbytes, _PIECE):
                    piece = np.frombuffer(source.read(_PIECE), np.uint8)
                    require(
                        len(piece) == min(_PIECE, nbytes - first),
                        marked("{name!r:.60} is cut short"),
                        name=name,
                    )
                    raw[first : first + _PIECE] = piece
        return self._unpacked[name]


def read_shape(entry: Fields) -> tuple[int, ...]:
    shape: tuple[int, ...] = entry.get("shape", tuple[Whole, ...])
    # An empty array has no bytes to bound its other axes.
    fits = len(shape) <= _MOST_AXES and math.prod(max(length, 1) for length in shape) < 1 << 56
    require(fits, marked("{place} has an impossible shape"), place=entry.place)
    return shape
