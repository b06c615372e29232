"""The part of a run that a reader is looking at."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Selection:
    """What is picked; None where nothing is. A tile is one of `core`'s, and a line is one of `file`'s."""

    core: int | None = None
    tile: int | None = None
    file: str | None = None
    line: int | None = None
    window: tuple[float, float] | None = None
    """From and to, in microseconds."""

    def span(self, total_us: float) -> tuple[float, float]:
        """The window, or else the whole of a run that takes `total_us`."""
        return self.window or (0.0, total_us)

    def has_line(self, file: str, line: int) -> bool:
        """Every line counts as picked while none is."""
        return self.line is None or (file, line) == (self.file, self.line)


NOTHING = Selection()
