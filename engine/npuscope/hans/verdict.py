"""Whether HANS is worth turning on for a model."""

from dataclasses import dataclass

from npuscope.analysis.wording import format_bytes, format_percent, sentences
from npuscope.hans.rates import PLANNED, PUBLISHED
from npuscope.support.translation import marked, tr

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
            return tr("HANS is not worth it: it grows these tensors to {grown} of their size", grown=grown)
        speed = self.break_even_gb_s
        if self.worth_it:
            freed = format_percent(self.saved_bytes / self.original_bytes)
            return tr(
                "HANS is worth it: it frees {freed} of the memory, and pays on links slower than "
                "{speed:.3g} GB/s",
                freed=freed,
                speed=speed,
            )
        if self.best_spilled_bytes < _MOST_MOVED * self.best_saved_bytes:
            return tr(
                "HANS is worth it for memory with fixed at {best_fixed:g}, not {fixed:g}, and pays on "
                "links slower than {speed:.3g} GB/s",
                best_fixed=self.best_fixed,
                fixed=self.fixed,
                speed=speed,
            )
        return tr(
            "HANS is not worth it for memory, but pays on links slower than {speed:.3g} GB/s", speed=speed
        )

    def reasons(self) -> dict[str, str]:
        """A sentence or two on each of memory, the PDF and the link, by its English heading."""
        return {
            marked("Memory"): self._memory(),
            marked("One PDF"): self._reuse(),
            marked("Link"): self._link(),
        }

    def _memory(self) -> str:
        def outcome(saved: int, spilled: int) -> str:
            size = format_bytes(abs(saved))
            device = tr("frees {size}", size=size) if saved >= 0 else tr("takes {size} more", size=size)
            if not spilled:
                return tr("{device} and spills nothing", device=device)
            return tr("{device} and spills {spilled}", device=device, spilled=format_bytes(spilled))

        chosen = tr(
            "With fixed at {fixed:g} it {outcome}.",
            fixed=self.fixed,
            outcome=outcome(self.saved_bytes, self.spilled_bytes),
        )
        if self.best_fixed == self.fixed or self.best_saved_bytes <= self.best_spilled_bytes:
            return chosen
        best = outcome(self.best_saved_bytes, self.best_spilled_bytes)
        return sentences(
            chosen,
            tr(
                "The net gain is greatest at {best_fixed:g}, where it {best}.",
                best_fixed=self.best_fixed,
                best=best,
            ),
        )

    def _reuse(self) -> str:
        def change(loss: int) -> str:
            if not loss:
                return tr("costs nothing")
            share = format_percent(abs(loss) / self.compressed_bytes)
            size = format_bytes(abs(loss))
            return (
                tr("costs {size} ({share})", size=size, share=share)
                if loss > 0
                else tr("even saves {size} ({share})", size=size, share=share)
            )

        pooled, first = change(self.pooled_pdf_loss_bytes), change(self.first_pdf_loss_bytes)
        return tr(
            "Reusing the whole model's PDF {pooled}, and reusing the first tensor's {first}.",
            pooled=pooled,
            first=first,
        )

    def _link(self) -> str:
        if self.share >= 1:
            return tr("The compressed bytes are no fewer, so no link is slow enough.")
        speeds = [rates.break_even_gb_s(self.share) for rates in PUBLISHED]
        return tr(
            "Encoding, sending and decoding beats plain sending below {break_even_gb_s:.3g} GB/s. "
            "The published rates put that between {min:.3g} and {max:.3g} GB/s.",
            break_even_gb_s=self.break_even_gb_s,
            min=min(speeds),
            max=max(speeds),
        )
