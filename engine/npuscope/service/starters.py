"""What the workbench can start from: the examples, and the built-in kernels."""

from functools import cache

from npuscope.operators import OPERATORS
from npuscope.recipes.launchfile import open_launch
from npuscope.recipes.launchfile.draft import Draft
from npuscope.recipes.launchfile.examples import example_files
from npuscope.support.translation import tr

_BUILT_IN = """version = 1
source = "{name}.py"
# This operator's host tiling gives the blocks, scalars and outputs, and its reference checks them.
operator = "{name}"
chip = "{chip}"

[tensors.{tensor}]
shape = {shape}
dtype = "{dtype}"
"""


@cache
def _examples() -> tuple[str, ...]:
    return tuple(example_files())


def title(name: str) -> str:
    return tr(OPERATORS[name].title) if name in OPERATORS else name.replace("_", " ")


def titles() -> dict[str, str]:
    """As a menu lists them."""
    examples = {name: tr("Example: {title}", title=title(name)) for name in _examples()}
    return examples | {name: tr("Built in: {title}", title=title(name)) for name in OPERATORS}


@cache
def draft(name: str) -> Draft:
    if name not in OPERATORS:
        return Draft.of(open_launch(example_files()[name]))
    operator = OPERATORS[name]
    text = _BUILT_IN.format(
        name=name,
        chip=operator.default_chip,
        tensor=operator.inputs[0],
        shape=list(operator.default_shape),
        dtype=operator.default_dtype,
    )
    return Draft(text, operator.kernel_file.read_text("utf-8"))


@cache
def references() -> frozenset[str]:
    """The examples' references. They are ours, so they may run for anyone."""
    return frozenset(text for name in example_files() if (text := draft(name).reference))
