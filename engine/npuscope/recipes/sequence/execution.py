"""Executes the launches of a sequence, each on the bytes that those before it left."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from numpy.typing import NDArray

from npuscope.formats.shapes import Arrays
from npuscope.operators.profiling import unwritten
from npuscope.recipe import Recipe
from npuscope.recipes.sequence.wiring import Feed, Wiring, reshaped
from npuscope.run import Run
from npuscope.support.errors import InputError, KernelFault, did_you_mean
from npuscope.support.limits import Limits, Progress
from npuscope.support.translation import tr


@dataclass(frozen=True, eq=False)
class Executed:
    """One launch. A *buffer* is a piece of GM, named after the tensor or the output that it first was."""

    name: str
    run: Run
    """Unless it `is_whole`, it has no values, and is only for timing."""
    is_whole: bool
    buffers: Mapping[str, str]
    """By tensor of the trace."""
    fed: Callable[[Limits], Recipe[Run]]
    """What executes it again."""
    outputs: Arrays

    @property
    def reads(self) -> set[str]:
        """Its inputs: all but its workspace and the outputs that it makes anew."""
        made = {f"{self.name}.{name}" for name in self.outputs}
        return {self.buffers[each.name] for each in self.run.trace.tensors if not each.junk} - made

    @property
    def writes(self) -> set[str]:
        return {self.buffers[each.name] for each in self.run.trace.tensors if each.written}


@dataclass
class _Memory:
    """What the launches so far have written."""

    values: dict[str, NDArray[Any]] = field(default_factory=dict)
    """By buffer."""
    outputs: dict[str, dict[str, str]] = field(default_factory=dict)
    """By launch and output, the buffer."""

    def buffer_of(self, source: str, wiring: Wiring) -> str:
        if source in wiring.given:
            return source
        launch, _, output = source.partition(".")
        if not (own := self.outputs[launch]):
            raise InputError(tr("{name} has no output.", name=launch))
        if output and output not in own:
            raise InputError(
                tr(
                    "{launch} has no output {name}; it has {names}.{hint}",
                    launch=launch,
                    name=output,
                    names=", ".join(own),
                    hint=did_you_mean(output, own),
                )
            )
        return own[output or next(iter(own))]

    def stack(self, wiring: Wiring) -> dict[str, str]:
        stack = {}
        for name, source in wiring.stack.items():
            with wiring.blame(source.partition(".")[0]):
                stack[name] = self.buffer_of(source, wiring)
        return stack

    def note(self, launch: str, outputs: Arrays, buffers: Mapping[str, str]) -> None:
        self.outputs[launch] = {name: buffers.get(name, f"{launch}.{name}") for name in outputs}
        for name, buffer in self.outputs[launch].items():
            self.values[buffer] = outputs[name]


def rehearse(wiring: Wiring, limits: Limits, keeps: bool) -> int:
    """Refuse what is wrong before anything runs, as far as shapes can be known. About the bytes it needs."""
    memory = _Memory({name: unwritten(shape, dtype) for name, (shape, dtype, _) in wiring.given.items()})
    all_feeds = []
    for number, launch in enumerate(wiring.launches):
        with wiring.blame(launch.name):
            all_feeds.append(wiring.feeds_of(number))
    kept = passing = 0
    for (name, recipe, _), feeds in zip(wiring.launches, all_feeds, strict=True):
        with wiring.blame(name):
            buffers = {port: memory.buffer_of(feed.source, wiring) for port, feed in feeds.items()}
            arrays = {port: reshaped(memory.values[buffers[port]], feeds[port]) for port in feeds}
            planned = recipe.planned_outputs(arrays, limits)
        if planned is None:
            break
        memory.note(name, outputs := {each: unwritten(*kind) for each, kind in planned.items()}, buffers)
        kept += _nbytes(outputs.values()) + keeps * _nbytes(arrays.values())
        passing = max(passing, _nbytes(arrays.values()))
    else:
        memory.stack(wiring)
    _check_bytes(needed := kept + (not keeps) * passing, limits)
    return needed


def execute(
    wiring: Wiring, limits: Limits, strict: bool, progress: Progress | None, keeps: bool
) -> tuple[list[Executed], dict[str, str]]:
    """The launches, and the stack by buffers. Unless it `keeps` them, only one launch's weights exist."""
    rehearse(wiring, limits, keeps)
    memory, done, kept = _Memory(), list[Executed](), 0
    for number, (name, recipe, _) in enumerate(wiring.launches):
        with wiring.blame(name):
            feeds = wiring.feeds_of(number)
            taken = {port: memory.buffer_of(feed.source, wiring) for port, feed in feeds.items()}
            written = {buffer: memory.values[buffer] for buffer in taken.values() if buffer in memory.values}
            fed = partial(_fed, recipe, wiring, feeds, taken, written)
            advance = progress and partial(part_of, progress, number, len(wiring.launches))
            try:
                run = fed(limits).run(limits=limits, strict=strict, progress=advance)
            except KernelFault as fault:
                fault.message = tr("Launch {name}: {problem}", name=name, problem=fault.message)
                raise
        buffers = _buffers(name, run, taken)
        memory.note(name, run.outputs, buffers)
        done.append(Executed(name, run if keeps else _for_timing(run), keeps, buffers, fed, run.outputs))
        kept += _nbytes(run.outputs.values()) + keeps * _nbytes(run.inputs.values())
        del run
        _check_bytes(kept, limits)
        _check_instructions(done, limits)
    return done, memory.stack(wiring)


def _fed(
    recipe: Recipe[Run],
    wiring: Wiring,
    feeds: Mapping[str, Feed],
    taken: Mapping[str, str],
    written: Arrays,
    limits: Limits,
) -> Recipe[Run]:
    values = {x: written[x] if x in written else wiring.given[x].make(limits) for x in set(taken.values())}
    # A tensor that goes to two inputs stays one array, and so one place in memory.
    views = {(taken[port], feed.shape): reshaped(values[taken[port]], feed) for port, feed in feeds.items()}
    arrays = {port: views[taken[port], feed.shape] for port, feed in feeds.items()}
    recipe.planned_outputs(arrays, limits)
    return recipe.fed(arrays, limits)


def part_of(progress: Progress, number: int, count: int, share: float) -> None:
    progress((number + min(share, 1.0)) / count)


def _buffers(launch: str, run: Run, taken: Mapping[str, str]) -> dict[str, str]:
    """Two names for one array have one buffer, as when a kernel works in place."""
    buffers, first = {}, dict[int, str]()
    for tensor in run.trace.tensors:
        own = taken.get(tensor.name.removesuffix("[0]"), f"{launch}.{tensor.name}")
        buffers[tensor.name] = own if tensor.initial is None else first.setdefault(id(tensor.initial), own)
    return buffers


def _for_timing(run: Run) -> Run:
    return Run(run.name, run.chip, run.trace.without_tensors(), knobs=run.knobs)


def _nbytes(arrays: Iterable[NDArray[Any]]) -> int:
    return sum(array.nbytes for array in arrays)


def _check_bytes(needed: int, limits: Limits) -> None:
    if needed > limits.tensor_bytes:
        raise InputError(
            tr(
                "The sequence needs {needed:,} bytes of tensors, and the limit is {limit:,}. Use smaller "
                "shapes, or raise Limits.tensor_bytes.",
                needed=needed,
                limit=limits.tensor_bytes,
            )
        )


def _check_instructions(done: list[Executed], limits: Limits) -> None:
    if sum(len(each.run.trace) for each in done) > limits.instructions:
        raise InputError(
            tr(
                "By {name}, the sequence has issued over {limit:,} instructions, which is the limit. Use "
                "smaller shapes, or raise Limits.instructions.",
                name=done[-1].name,
                limit=limits.instructions,
            )
        )
