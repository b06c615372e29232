"""What a release offered stays on offer. `python tests/test_interface.py` adds today's to the record."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import npuscope
from npuscope.cli.parser import command_parser
from npuscope.language.intrinsic import Instruction
from npuscope.operators import OPERATORS
from npuscope.support.resources import app_root

RECORD = Path(__file__).with_name("released_interface.txt")
LANGUAGE = ["npuscope.asc", "npuscope.asc.adv", "npuscope.asc.reg", "npuscope.tileop"]
FUNCTIONS = [
    "chip",
    "decoder_layer",
    "load",
    "open_capture",
    "open_folder",
    "open_launch",
    "open_run",
    "open_sequence",
    "profile",
    "profile_sequence",
    "Step",
    "survey_model",
    "sweep",
    "tune",
    "Limits",
    "Kernel.launch",
    "Chip.replace",
    "Run.explain",
    "Run.export",
    "Run.retime",
    "Run.save",
    "charts.gantt:gantt",
    "charts.selection:Selection",
    "charts.atomics:atomic_queue",
    "charts.lanes:lane_picture",
    "charts.memory:ub_map",
    "charts.memory:ub_curve",
    "charts.memory:dma_bandwidth",
    "charts.vector:repeats_by_line",
    "charts.vector:repeats_by_core",
    "charts.vector:repeats_by_tile",
    "formats.distributions:generate",
    "formats.tensors:list_tensors",
    "formats.tensors:read_tensor",
    "formats.models:list_model",
]
TABLES = [
    "instructions",
    "tiles",
    "cores",
    "lines",
    "atomics",
    "findings",
    "mismatches",
    "critical_path",
    "barriers",
    "advice",
]


def parameters(name):
    """One that may go by position comes with its place."""
    module, _, path = name.rpartition(":")
    function = import_module(f"npuscope.{module}".rstrip("."))
    for part in path.split("."):
        function = getattr(function, part)
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind is each.KEYWORD_ONLY:
            yield each.name
        elif each.kind is each.POSITIONAL_OR_KEYWORD and each.name != "self":
            yield f"{place}:{each.name}"


def offered(module):
    """Its own names, and not those that it imports for its own use."""

    def is_own(value):
        home = getattr(value, "__module__", module.__name__).replace("npuscope.language", "npuscope.asc")
        is_ours = home.startswith(module.__name__) or isinstance(value, Instruction)
        return is_ours and not inspect.ismodule(value)

    return getattr(
        module, "__all__", [name for name, value in vars(module).items() if name[0] != "_" and is_own(value)]
    )


def promised_members():
    manual = (app_root() / "docs" / "python.md").read_text("utf-8").split("## Run\n")[1].split("\n## ")[0]
    return re.findall(r"`(\w+)", " ".join(re.findall(r"^\| (`.*?) \|", manual, re.MULTILINE)))


def interface():
    run = npuscope.profile("scatter_add", shape=(8, 64))
    verbs = next(action.choices for action in command_parser()._actions if action.choices)
    return {
        "npuscope": npuscope.__all__,
        **{name: offered(import_module(name)) for name in LANGUAGE},
        **{f"{name}()": list(parameters(name)) for name in FUNCTIONS},
        "Run": [name for name in promised_members() if hasattr(run, name)],
        "summary": list(run.summary()),
        **{f"Run.{name}": list(getattr(run, name)) for name in TABLES},
        **{f"operator:{name}": [knob.name for knob in each.knobs] for name, each in OPERATORS.items()},
        **{f"command:{name}": list(verb._option_string_actions) for name, verb in verbs.items()},
        "pages": [file.stem for file in (app_root() / "pages").glob("[!_]*.py")],
    }


def recorded():
    return {line.split()[0]: set(line.split()[1:]) for line in RECORD.read_text("utf-8").splitlines()}


def test_nothing_that_was_released_is_gone():
    today = interface()
    gone = {owner: names - set(today.get(owner, ())) for owner, names in recorded().items()}
    assert {owner: names for owner, names in gone.items() if names} == {}


if __name__ == "__main__":
    record = recorded()
    for owner, names in interface().items():
        record.setdefault(owner, set()).update(names)
    RECORD.write_text(
        "".join(f"{owner} {' '.join(sorted(names))}\n" for owner, names in record.items()), "utf-8"
    )
