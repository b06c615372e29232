"""The figures of a whole run that several pages show, each with its tooltip."""

from npuscope.machine.architecture import VECTOR_ONLY
from npuscope.output.figures import RUN_FIGURES, labels_for
from npuscope.run import Run
from npuscope.support.translation import tr
from pages.widgets.terms import term
from pages.widgets.text import Figure

_TERMS = {
    "Predicted time": "time",
    "Estimated": "estimated share",
    "Blocks": "block",
    "Instructions": "instruction",
    "DMA in": "bytes in",
    "DMA out": "bytes out",
    "Bandwidth": "bandwidth",
    "Cube use": "Cube utilisation",
    "Fractals": "fractal",
    "L1 reserved": "reserved",
    "Repeats": "repeat",
    "Mask use": "mask utilisation",
    "Atomic wait": "atomic wait",
    "UB reserved": "reserved",
    "Output": "verified",
}
_FOOTINGS = dict.fromkeys(("Instructions", "DMA in", "DMA out", "Bandwidth", "Repeats"), "summed")
_FOOTINGS["Atomic wait"] = "worst core"


def run_figures(run: Run | None, *labels: str) -> list[Figure]:
    """The figures with these English labels, as far as a run has them. Without a run, each is a dash."""
    shown = labels_for(run.trace.mix if run else VECTOR_ONLY, labels)
    return [Figure(tr(label), RUN_FIGURES[label](run) if run else "–", _tooltip(label)) for label in shown]


def _tooltip(label: str) -> str:
    return term(*(terms[label] for terms in (_TERMS, _FOOTINGS) if label in terms))
