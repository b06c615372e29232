"""Whether HANS is worth turning on for a model."""

from dataclasses import dataclass

from npuscope.analysis.wording import format_bytes, format_percent
from npuscope.hans.rates import PLANNED, PUBLISHED

_MOST_MOVED = 0.5
"""Where more than this share of the freed memory only moves to the host, swapping does about as well."""


@dataclass(frozen=True)
class Verdict:
    """Over the tensors that HANS takes, when each gets a `fixed` area of so many bytes a value."""

    fixed: float
    original_bytes: int
    compressed_bytes: int
    """With each tensor's own PDF, and room for all."""
    saved_bytes: int
    """Device memory freed: one byte a value, less `fixed`."""
    spilled_bytes: int
    """Raw top bytes that do not fit, and go to `var` on the host."""
    spilling_tensors: int
    best_fixed: float
    """The size of `fixed` at which the saved bytes exceed the spilled ones by most."""
    best_saved_bytes: int
    best_spilled_bytes: int
    pooled_pdf_loss_bytes: int
    """What the compressed bytes grow by if all tensors use the PDF of the whole model."""
    first_pdf_loss_bytes: int
    """Likewise if all use the PDF of the first."""

    @property
    def share(self) -> float:
        return self.compressed_bytes / self.original_bytes

    @property
    def worth_it(self) -> bool:
        """For memory: whether it frees some, and most of that is gone and not just moved."""
        return self.spilled_bytes < _MOST_MOVED * self.saved_bytes

    @property
    def break_even_gb_s(self) -> float:
        """The link speed below which it pays, at Huawei's planning rates."""
        return PLANNED.break_even_gb_s(self.share)

    def __str__(self) -> str:
        if self.share >= 1:
            grown = format_percent(self.share)
            return f"HANS is not worth it: it grows these tensors to {grown} of their size"
        link = f"links slower than {self.break_even_gb_s:.3g} GB/s"
        if self.worth_it:
            freed = format_percent(self.saved_bytes / self.original_bytes)
            return f"HANS is worth it: it frees {freed} of the memory, and pays on {link}"
        if self.best_spilled_bytes < _MOST_MOVED * self.best_saved_bytes:
            sizes = f"{self.best_fixed:g}, not {self.fixed:g}"
            return f"HANS is worth it for memory with fixed at {sizes}, and pays on {link}"
        return f"HANS is not worth it for memory, but pays on {link}"

    def reasons(self) -> dict[str, str]:
        """A sentence or two on each of memory, the PDF and the link."""
        return {"Memory": self._memory(), "One PDF": self._reuse(), "Link": self._link()}

    def _memory(self) -> str:
        def outcome(saved: int, spilled: int) -> str:
            device = f"frees {format_bytes(saved)}" if saved >= 0 else f"takes {format_bytes(-saved)} more"
            return f"{device} and spills {format_bytes(spilled) if spilled else 'nothing'}"

        chosen = f"With fixed at {self.fixed:g} it {outcome(self.saved_bytes, self.spilled_bytes)}."
        if self.best_fixed == self.fixed or self.best_saved_bytes <= self.best_spilled_bytes:
            return chosen
        best = outcome(self.best_saved_bytes, self.best_spilled_bytes)
        return f"{chosen} The net gain is greatest at {self.best_fixed:g}, where it {best}."

    def _reuse(self) -> str:
        def change(loss: int) -> str:
            if not loss:
                return "costs nothing"
            share = format_percent(abs(loss) / self.compressed_bytes)
            return f"{'costs' if loss > 0 else 'even saves'} {format_bytes(abs(loss))} ({share})"

        return (
            f"Reusing the whole model's PDF {change(self.pooled_pdf_loss_bytes)}, and reusing the first "
            f"tensor's {change(self.first_pdf_loss_bytes)}."
        )

    def _link(self) -> str:
        if self.share >= 1:
            return "The compressed bytes are no fewer, so no link is slow enough."
        speeds = [rates.break_even_gb_s(self.share) for rates in PUBLISHED]
        return (
            f"Encoding, sending and decoding beats plain sending below {self.break_even_gb_s:.3g} GB/s. "
            f"The published rates put that between {min(speeds):.3g} and {max(speeds):.3g} GB/s."
        )
