"""One sequence on several chips, side by side."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import pandas as pd

from npuscope.recipes.sequence.result import SequenceRun
from npuscope.timing.chip import Chip


class OnChip(NamedTuple):
    """All that a comparison keeps of a run."""

    chip: Chip
    launches: pd.DataFrame
    fusions: pd.DataFrame

    @classmethod
    def of(cls, run: SequenceRun) -> Self:
        return cls(run.chip, run.launches, run.fusions)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Its tables have a column for each chip, in microseconds."""

    chips: Mapping[str, OnChip]
    refused: Mapping[str, str] = field(default_factory=dict)
    """Why the sequence does not run on each of the other chips."""

    @property
    def time_us(self) -> dict[str, float]:
        return {name: float(each.launches["time_us"].sum()) for name, each in self.chips.items()}

    @property
    def launches(self) -> pd.DataFrame:
        """The time of each launch."""
        return pd.DataFrame(
            {name: x.launches.set_index("launch")["time_us"] for name, x in self.chips.items()}
        )

    @property
    def kernels(self) -> pd.DataFrame:
        """The time of all launches of each kernel."""
        return pd.DataFrame(
            {
                name: x.launches.groupby("kernel", sort=False)["time_us"].sum()
                for name, x in self.chips.items()
            }
        )

    @property
    def fusions(self) -> pd.DataFrame:
        """What fusing each two neighbours would save."""
        pair = ["first", "second"]
        return pd.DataFrame({name: x.fusions.set_index(pair)["saved_us"] for name, x in self.chips.items()})
