"""A survey of a model: every tensor's exponent histogram and exact HANS size."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.formats.shapes import shape_text
from npuscope.hans.codec import CompressedSize, entropy_bits
from npuscope.hans.rates import PUBLISHED
from npuscope.hans.reading import Reading
from npuscope.hans.stream import fixed_bytes
from npuscope.hans.verdict import Verdict
from npuscope.recipe import Knob
from npuscope.support.caches import cached_property
from npuscope.support.translation import marked

FIXED = Knob(
    "fixed",
    marked("Size of fixed"),
    "float",
    0.5,
    marked(
        "Device bytes set aside for each value's top byte. MindSpeed's default is 0.5. What does not "
        "fit spills."
    ),
    low=0.05,
    high=1.5,
    step=0.01,
)
_FIXED_SIZES = [hundredths / 100 for hundredths in range(5, 151)]
_SIZE_COLUMNS = ("compressed_bytes", "pooled_pdf_bytes", "first_pdf_bytes")


class Survey:
    """What HANS makes of each tensor of a model, on up to `cores` cores. `survey_model` makes one."""

    def __init__(self, cores: int, readings: Mapping[str, Reading]) -> None:
        self.cores = cores
        self._readings = readings

    def __repr__(self) -> str:
        return f"<Survey of {len(self._readings):,} tensors: {self.verdict()}>"

    @cached_property
    def tensors(self) -> pd.DataFrame:
        """One row a tensor, by name. The sizes are missing where HANS refuses it, and `refusal` says why."""
        table = pd.DataFrame(list(map(_row, self._readings.values())), pd.Index(self._readings, name="name"))
        return table.astype(dict.fromkeys(_SIZE_COLUMNS, "Int64"))

    @cached_property
    def pdfs(self) -> pd.DataFrame:
        """By float tensor and top byte: how many values."""
        counts = {name: each.pdf for name, each in self._readings.items() if each.pdf is not None}
        return pd.DataFrame(np.stack(list(counts.values())), pd.Index(counts, name="name"))

    def spill(self, fixed: float = FIXED.default) -> pd.DataFrame:
        """By tensor that HANS takes: `saved_bytes` and `spilled_bytes`, with `fixed` bytes a value."""
        saved, spilled = self._saved_and_spilled([FIXED.parse(fixed)])
        return pd.DataFrame(
            {"saved_bytes": saved[:, 0], "spilled_bytes": spilled[:, 0]}, pd.Index(self._sizes, name="name")
        )

    @cached_property
    def trade_off(self) -> pd.DataFrame:
        """By size of `fixed`: the model's `saved_bytes` and `spilled_bytes`."""
        saved, spilled = self._saved_and_spilled(_FIXED_SIZES)
        return pd.DataFrame(
            {"saved_bytes": saved.sum(axis=0), "spilled_bytes": spilled.sum(axis=0)},
            pd.Index(_FIXED_SIZES, name="fixed"),
        )

    def verdict(self, fixed: float = FIXED.default) -> Verdict:
        """Whether HANS is worth it, with `fixed` bytes a value set aside on the device."""
        spill, taken = self.spill(fixed), self.tensors[self.tensors["refusal"] == ""]
        own, pooled, first = (int(taken[column].sum()) for column in _SIZE_COLUMNS)
        curve = self.trade_off
        best = float(curve.index[int((curve["saved_bytes"] - curve["spilled_bytes"]).argmax())])
        return Verdict(
            fixed=FIXED.parse(fixed),
            original_bytes=int(taken["original_bytes"].sum()),
            compressed_bytes=own,
            saved_bytes=int(spill["saved_bytes"].sum()),
            spilled_bytes=int(spill["spilled_bytes"].sum()),
            spilling_tensors=int(np.count_nonzero(spill["spilled_bytes"])),
            best_fixed=best,
            best_saved_bytes=int(curve["saved_bytes"].loc[best]),
            best_spilled_bytes=int(curve["spilled_bytes"].loc[best]),
            pooled_pdf_loss_bytes=pooled - own,
            first_pdf_loss_bytes=first - own,
        )

    def summary(self, fixed: float = FIXED.default) -> dict[str, Any]:
        """The totals and the verdict, as plain JSON data."""
        verdict, table = self.verdict(fixed), self.tensors
        taken = table[table["refusal"] == ""]
        return {
            "cores": self.cores,
            "tensors": len(table),
            "tensors_taken": len(taken),
            "refused_bytes": int(table["original_bytes"].sum()) - verdict.original_bytes,
            "entropy_bits": float(np.average(taken["entropy_bits"], weights=taken["elements"])),
            **asdict(verdict),
            "ratio": 1 / verdict.share,
            "break_even_gb_s": verdict.break_even_gb_s,
            "rates": [
                asdict(rates) | {"break_even_gb_s": rates.break_even_gb_s(verdict.share)}
                for rates in PUBLISHED
            ],
            "worth_it": verdict.worth_it,
            "verdict": str(verdict),
        }

    @cached_property
    def _sizes(self) -> dict[str, CompressedSize]:
        return {name: each.size for name, each in self._readings.items() if each.size is not None}

    def _saved_and_spilled(self, fixed: Sequence[float]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """By tensor and size of `fixed`."""
        values = np.array([[size.values] for size in self._sizes.values()])
        areas = fixed_bytes(values, np.array(fixed))
        spilled = [size.spilled(area) for size, area in zip(self._sizes.values(), areas, strict=True)]
        return values - areas, np.array(spilled)


def _row(reading: Reading) -> dict[str, Any]:
    tensor, size = reading.tensor, reading.size
    sizes = (size.total, reading.with_pooled_pdf, reading.with_first_pdf) if size else (None,) * 3
    return {
        "shape": shape_text(tensor.shape),
        "dtype": tensor.stored_as if reading.dtype is None else str(reading.dtype),
        "elements": tensor.size,
        "original_bytes": reading.original_bytes,
        "entropy_bits": np.nan if reading.pdf is None else entropy_bits(reading.pdf),
        **dict(zip(_SIZE_COLUMNS, sizes, strict=True)),
        "share": size.total / size.original if size else np.nan,
        "refusal": reading.refusal,
    }
