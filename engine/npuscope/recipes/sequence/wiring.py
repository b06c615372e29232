"""A sequence on one chip: its launches, the tensors that it is given, and which launch takes which."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.formats.shapes import Shape, shape_text
from npuscope.recipe import Recipe
from npuscope.run import Run
from npuscope.support.errors import InputError, did_you_mean, shown
from npuscope.support.limits import Limits
from npuscope.support.translation import tr

_NAME = re.compile(r"[\w-]{1,64}")


class Feed(NamedTuple):
    """What an input takes: a given tensor, `launch.output`, or `launch` for that one's first output."""

    source: str
    shape: Shape | None = None
    """To read it as, if not its own."""


class Given(NamedTuple):
    """A tensor that no launch makes. It takes memory only while it is needed."""

    shape: Shape
    dtype: DType
    make: Callable[[Limits], NDArray[Any]]

    @classmethod
    def of(cls, array: NDArray[Any]) -> "Given":
        return cls(array.shape, DType.parse(array.dtype), lambda _: array)


class Launch(NamedTuple):
    name: str
    recipe: Recipe[Run]
    feeds: Mapping[str, Feed] | None
    """By input. With None, the first input takes the first output of the launch before."""


@contextmanager
def by_name(launch: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(tr("Launch {name}: {problem}", name=launch, problem=error)) from None


@dataclass(frozen=True)
class Wiring:
    launches: Sequence[Launch]
    given: Mapping[str, Given]
    stack: Mapping[str, str] = field(default_factory=dict)
    """For a given tensor, the output of an earlier copy of the sequence that it is."""
    blame: Callable[[str], AbstractContextManager[None]] = by_name
    """Makes the errors within say which launch they are about."""

    def feeds_of(self, number: int) -> Mapping[str, Feed]:
        """Checked for all that needs no tensor."""
        name, recipe, feeds = self.launches[number]
        inputs, names = recipe.input_names(), [each.name for each in self.launches]
        if feeds is None:
            return {inputs[0]: Feed(names[number - 1])} if number and inputs else {}
        for port, (source, _) in feeds.items():
            if port not in inputs:
                raise InputError(lacks(recipe.name, port, inputs))
            owner = source.partition(".")[0]
            if source in self.given or owner in names[:number]:
                continue
            if owner in names:
                raise InputError(
                    tr(
                        "{source} is not there yet. Move {owner} above {name}.",
                        source=source,
                        owner=owner,
                        name=name,
                    )
                    if owner != name
                    else tr("A launch cannot take its own output, {source}.", source=source)
                )
            known = [*self.given, *names[:number]]
            hint = did_you_mean(owner, known)
            raise InputError(
                tr("No tensor and no earlier launch is named {name}.{hint}", name=owner, hint=hint)
            )
        return feeds


def lacks(owner: str, port: str, inputs: Sequence[str]) -> str:
    if not inputs:
        return tr("{owner} makes all its own tensors, and cannot take {name}.", owner=owner, name=port)
    return tr(
        "{operator} has no input {name}; it has {names}.{hint}",
        operator=owner,
        name=port,
        names=", ".join(inputs),
        hint=did_you_mean(port, inputs),
    )


def check_name(name: Any) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InputError(
            tr("{name} cannot be a name here. Use up to 64 letters, digits, _ and -.", name=shown(name))
        )


def reshaped(array: NDArray[Any], feed: Feed) -> NDArray[Any]:
    if feed.shape is None or feed.shape == array.shape:
        return array
    if math.prod(feed.shape) != array.size:
        raise InputError(
            tr(
                "{name} is {stored}, which does not fill {shape}.",
                name=feed.source,
                stored=shape_text(array.shape),
                shape=shape_text(feed.shape),
            )
        )
    return array.reshape(feed.shape)
