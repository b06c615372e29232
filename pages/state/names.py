"""The names of all settings. A link may hold any of them, whichever page it opens, and no other.

Names are never taken away or given another meaning: links are kept. A test fails when a page reads
a setting that is missing here.
"""

import re

from npuscope.formats.distributions import DISTRIBUTIONS
from npuscope.operators import OPERATORS
from npuscope.timing.chip import FIGURES

_BY_PLACE = {
    "every page": "lang",
    "sidebar": "op chip l2 startup shape dtype seed data path model tensor prefix convert v2 start draft",
    "saved runs": "saved saved.path saved.knobs",
    "operator folders": "folder ub_budget auto_sync format count reference rtol atol case cann",
    "layer": "layer layer.path layer.model layer.batch layer.length layer.dtype layer.l2",
    "a launch of a layer": "layer.launch layer.knobs",
    "picks": "core at_tile line window at range",
    "learn": "learn.lesson learn.term learn.value learn.guess",
    "timeline": "critical tracks table",
    "what_if": "baseline suppose speed by",
    "sweep": "sweep.mode sweep.x sweep.xs sweep.y sweep.ys sweep.show sweep.view tune.knobs tune.shapes",
    "vector": "tiles_by instruction pass step byte",
    "step": "at_row flags hex lane watch watch_as watch_from",
    "checks": "finding element",
    "hans": "bins counts frame",
    "model": "fixed order",
    "numerics": "values number from to lanes axes index",
    "workbench": "edit output wrong shelf",
    "accuracy": "compare point",
    "device": "capture capture.path capture.chip capture.row capture.against capture.l2 capture.fit",
}

_NAMES = frozenset(
    {name for names in _BY_PLACE.values() for name in names.split()}
    | {knob.name for operator in OPERATORS.values() for knob in operator.knobs}
    | {f"tensor.{name}" for operator in OPERATORS.values() for name in operator.inputs}
    | {f"data.{each.name}" for kind in DISTRIBUTIONS.values() for each in kind.parameters}
    | {f"chip.{key}" for key in FIGURES}
)
_FAMILIES = re.compile(r"zoom\.[\w-]+|attr\.\w+|layer\.set\.\w+|\w+\.(shape|dtype|values|count)")
"""A chart's zoom, a sequence's parameters, and an operator folder's attributes and tensors."""


def is_known(name: str) -> bool:
    name = name.removeprefix("baseline.").removeprefix("sidebar.")
    return name in _NAMES or _FAMILIES.fullmatch(name) is not None
