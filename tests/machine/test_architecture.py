"""The one table of cores, pipes and memories."""

import ast
import re
from itertools import product

from npuscope import asc
from npuscope.machine.architecture import CORES, EVENTS, VECTOR_ONLY, Memory, Pipe, event, event_name
from paths import ROOT

MAY_LIST = {
    "engine/npuscope/machine/architecture.py",
    # A lesson shows the pipes that it is about, in an order of its own.
    "pages/views/learn/figures.py",
    "pages/views/learn/lessons/cube.py",
    "pages/views/learn/lessons/pipes.py",
    # Each pipe has a tooltip, and an entry in the glossary, of its own.
    "pages/views/learn/terms.py",
    "pages/widgets/terms.py",
}


def pipe_of(node):
    """The pipe that an attribute or a text such as `mte2_busy_us` names, if any."""
    if isinstance(node, ast.Attribute):
        return Pipe.__members__.get(node.attr) if ast.unparse(node.value) == "Pipe" else None
    words = node.value.lower().split("_") if isinstance(getattr(node, "value", None), str) else []
    return next((pipe for pipe in VECTOR_ONLY.pipes if {pipe.key, pipe.profiler} & {*words}), None)


def lists_of_pipes(source):
    """The lines that name three pipes together, or that give pipes a fixed count."""
    for node in ast.walk(ast.parse(source)):
        members = [*getattr(node, "elts", []), *getattr(node, "keys", [])]
        counts = isinstance(node, ast.Assign) and "PIPES" in ast.unparse(node.targets[0])
        if len(set(map(pipe_of, members)) - {None}) > 2 or (counts and ast.unparse(node.value).isdigit()):
            yield node.lineno


def test_nothing_else_lists_the_pipes():
    ways = ["(Pipe.VECTOR, Pipe.MTE2, Pipe.MTE3)", "{'vec_us': 0, 'mte2_us': 0, 'MTE3': 0}", "_PIPES = 4"]
    assert sorted(lists_of_pipes("\n".join([*ways, "(Pipe.SCALAR, Pipe.MTE2)"]))) == [1, 2, 3]
    paths = [path for top in ("engine", "pages") for path in (ROOT / top).rglob("*.py")]
    sources = {path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in paths}
    suspects = [name for name, text in sources.items() if re.search("(?i)mte|pipes", text)]
    assert {name for name in suspects if any(lists_of_pipes(sources[name]))} == MAY_LIST


def test_the_language_names_every_pipe_and_event():
    assert {each.name: each for each in asc.PipeID} == {f"PIPE_{pipe.word}": pipe for pipe in Pipe}
    assert {each.name: each for each in asc.HardEvent} == {
        event_name(*ends): code for code, ends in EVENTS.items()
    }


def test_more_pipes_leave_every_event_its_code():
    assert [event(*ends) for ends in product(range(4), repeat=2)] == list(range(16))
    assert len({event(*ends) for ends in product(range(16), repeat=2)}) == 256


def test_a_route_is_a_pipe_of_its_core_from_a_memory_that_it_reaches():
    for kind in (kind for kinds in CORES.values() for kind in kinds):
        assert set(kind.routes.values()) <= set(kind.pipes)
        assert {source for source, _ in kind.routes} <= {Memory.GM, *kind.memories}
