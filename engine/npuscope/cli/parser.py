"""Every verb's options. It imports nothing heavy, so that `--help` is quick."""

import argparse
import re
from argparse import ArgumentParser
from importlib.metadata import metadata
from typing import Any

from npuscope.support.limits import Limits

NAMED = re.compile(r"\s*([\w-]+)\s*=(.*)", re.DOTALL)
"""An option's value that is for one tensor."""
BOUNDS = {"rtol": "relative", "atol": "absolute"}


def command_parser() -> ArgumentParser:
    """A verb is named after the function that adds its options, whose docstring is its help."""
    about = metadata("npuscope")
    parser = ArgumentParser(prog="npuscope", description=f"{about['Summary']}.")
    parser.add_argument("--version", action="version", version=f"npuscope {about['Version']}")
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for add_options in _VERBS:
        name, purpose = add_options.__name__.removeprefix("_"), add_options.__doc__
        options = verbs.add_parser(name, help=purpose, description=purpose)
        add_options(options)
        options.set_defaults(verb=name)
    return parser


def _app(parser: ArgumentParser) -> None:
    """Open the profiler in a browser."""
    parser.add_argument(
        "--address",
        default="127.0.0.1",
        help="where to listen (default: %(default)s); off loopback, uploads only and lower limits",
    )
    parser.add_argument("--port", type=int, help="default: the first free one from 8501")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    _add_limit(parser)


def _calibrate(parser: ArgumentParser) -> None:
    """Fit a chip's figures to measurements, and write a new profile."""
    add = parser.add_argument
    add(
        "measurements",
        nargs="?",
        metavar="CSV|CAPTURE",
        help="your own measurements, or a profiler's capture (default: the published measurements)",
    )
    _add_rows(parser, "of a capture, as `npuscope compare` numbers them (default: all that match)")
    add(
        "--chip", metavar="ID", help="the chip or profile to start from (default: the one that the rows name)"
    )
    add("-o", "--output", metavar="TOML", help="the profile to write (default: CHIP-calibrated.toml)")
    _add_list(parser, "--fit", "FIGURE", "fit only this figure; may be repeated")
    add("--force", action="store_true", help="overwrite the output if it exists")
    _add_checkouts(parser)


def _check(parser: ArgumentParser) -> None:
    """Check an operator or a launch file for races, overruns, junk and wrong output."""
    add_target(parser)
    add = parser.add_argument
    add(
        "--shapes",
        action="store_true",
        help="try the lengths around every block, tile and core boundary, and report the smallest that fails",
    )
    _add_list(
        parser, "--vary", "KNOB", "the length that --shapes varies (default: each one that sets a shape)"
    )
    add(
        "--explain",
        metavar="OUTPUT[INDEX]",
        help="show what produced an element (default: the first wrong one)",
    )
    add("--json", action="store_true", help="print JSON in place of the report")


def _compare(parser: ArgumentParser) -> None:
    """Rank what a device measured against the bandwidth roof, and set it beside predictions."""
    add = parser.add_argument
    add(
        "captures",
        nargs="+",
        metavar="CAPTURE",
        help="op_summary*.csv, kernel_details.csv or msprof op's files; or a folder or a zip of them",
    )
    add(
        "--chip", metavar="ID", help="the device's chip or profile (default: the one that its clock hints at)"
    )
    add("--top", type=int, default=15, metavar="N", help="operators to list; 0 for all (default: 15)")
    _add_rows(parser, "to compare (default: the longest that a built-in kernel matches)")
    add("--against", metavar="RUN", help="an operator, launch file or saved run to set beside the rows")
    add("--shape", help="of --against (default for an operator: the row's)")
    add("--dtype", help="of --against (default for an operator: the row's)")
    _add_list(parser, "--set", "KNOB=VALUE", "a knob of --against")
    add("--l2", type=str.lower, choices=("cold", "warm", "dirty"), help="what L2 held when the task began")
    _add_limit(parser)
    add("--sheet", metavar="CSV", help="add the rows to this table of measurements, for `npuscope calibrate`")
    add("--json", action="store_true", help="print JSON, with every operator, in place of the report")


def _conformance(parser: ArgumentParser) -> None:
    """Run a checkout's operators or examples, with your rights, and count what runs and agrees."""
    add = parser.add_argument
    add("checkouts", nargs="+", metavar="FOLDER", help="a checkout, or one operator's or example's folder")
    _add_list(parser, "--chip", "ID", "only this chip; one of each architecture (default: 910b1 and 950pr)")
    add("--only", metavar="REGEX", help="only those whose names match")
    add("--kind", choices=("vector", "cube"), help="only those without, or with, the Cube core")
    add("--sample", type=int, metavar="N", help="a random N of them")
    add("--seed", type=int, default=0, help="of the sample (default: 0)")
    add("--jobs", type=int, default=1, metavar="N", help="how many run at once (default: 1)")
    add("--seconds", type=float, default=300, metavar="S", help="the time limit of each (default: 300)")
    add("--knobs", metavar="TOML", help="a table of knobs for each operator that has no case of its own")
    _add_cann(parser)
    _add_limit(parser)
    add("--list", action="store_true", help="only name what would run")
    add("--json", action="store_true", help="print JSON in place of the report")


def _export(parser: ArgumentParser) -> None:
    """Write a run as a trace for MindStudio Insight and Perfetto, as msprof's files, or as tables."""
    add_target(parser)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="PATH", help="a file, a folder or a .zip file")
    add("--format", help="trace, msprof, csv or parquet (default: by the ending .json, .csv or .parquet)")
    add("--table", metavar="NAME", help="only this table, such as instructions, tiles, cores or lines")
    add("--cores", metavar="LIST", help="only these cores, such as 0 or 0-7,12; --set cores=N launches N")
    add("--window", metavar="START:END", help="only this time, in µs or with a unit, such as 10:20 or 1ms:")
    _add_force(parser)


def _layer(parser: ArgumentParser) -> None:
    """Time one decoder layer of a model on each chip, and what fusing two neighbours would save."""
    add = parser.add_argument
    add(
        "model", help="a config.json or its folder, a model as OWNER/NAME, or an example such as SmolLM2-135M"
    )
    add("--batch", default="1", metavar="N", help="prompts (default: 1)")
    add("--length", default="512", metavar="N", help="tokens of each prompt (default: 512)")
    add("--dtype", help="float16 or bfloat16 (default: the model's)")
    add("--write", metavar="TOML", help="only write the layer as a sequence file, to edit and run")
    _add_sequence(parser, "all", "stacked")


def _model(parser: ArgumentParser) -> None:
    """Size every tensor of a model under HANS, and say whether it is worth turning on."""
    parser.add_argument("source", help="a .safetensors file, a folder of shards, or a model as OWNER/NAME")
    parser.add_argument("--cores", default="48", metavar="N", help="cores that the codec may use (48)")
    parser.add_argument(
        "--fixed", default="0.5", metavar="BYTES", help="device bytes a value for the coded top bytes (0.5)"
    )
    parser.add_argument("--dtype", help="convert floats to bf16, fp16 or fp32 first (default: as stored)")
    parser.add_argument("--all", action="store_true", help="list every tensor, and not just the largest")
    _add_limit(parser)
    parser.add_argument("--json", action="store_true", help="print JSON in place of the report")


def _report(parser: ArgumentParser) -> None:
    """Write one self-contained HTML report of an operator, a launch file or a saved run."""
    add_target(parser)
    parser.add_argument("-o", "--output", default="report.html", metavar="FILE", help="default: report.html")
    _add_force(parser)


def _run(parser: ArgumentParser) -> None:
    """Profile an operator, a launch file or a saved run, and print a report or JSON."""
    add_target(parser)
    add = parser.add_argument
    add("--advice", action="store_true", help="add the roofline, the critical path and timed advice")
    add("--json", action="store_true", help="print JSON in place of the report")
    add("--save", metavar="PATH", help="save the run, such as to add.npuscope")
    add("--save-baseline", metavar="PATH", help="save a baseline small enough to commit, such as to add.json")
    add(
        "--baseline",
        metavar="PATH",
        help="either of those: exit with 1 if slower, or if an output has changed",
    )
    add("--max-slowdown", metavar="PERCENT", help="by how much it may be slower, such as 5%% (default: 0%%)")
    _add_force(parser)


def _sequence(parser: ArgumentParser) -> None:
    """Run launches in sequence, each on the outputs and the L2 that those before it leave."""
    parser.add_argument("file", metavar="SEQUENCE.toml", help="a sequence file")
    _add_list(parser, "--set", "NAME=VALUE", "one of its parameters")
    parser.add_argument(
        "--strict", action="store_true", help="make errors of what real kernels get away with"
    )
    _add_sequence(parser, "the file's", "the file's")


def _sweep(parser: ArgumentParser) -> None:
    """Run an operator, launch file or operator folder over a range of knobs, sizes or chip figures."""
    add_target(parser)
    parser.add_argument(
        "--vary",
        action="append",
        required=True,
        metavar="NAME[=VALUES]",
        help="a knob, size, chip, or a figure such as chip.hbm_gb_s; values such as 1,2,4 or 256:4096:256 "
        "or 1K:1M:x4",
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")


def _tune(parser: ArgumentParser) -> None:
    """Find the knob values that make an operator, launch file or operator folder fastest."""
    add_target(parser)
    add = parser.add_argument
    add("--shapes", nargs="+", metavar="SHAPE", help="find one setting for all of these")
    add("--vary", action="append", metavar="KNOB[=VALUES]", help="what may change (default: every knob)")
    add("--json", action="store_true", help="print JSON in place of the report")


def _validate(parser: ArgumentParser) -> None:
    """Predict measured kernels, and print the errors beside their targets."""
    add = parser.add_argument
    add("measurements", nargs="?", metavar="CSV", help="your own measurements (default: the published ones)")
    add("--chip", metavar="ID", help="predict with this chip or profile the rows of its core count and clock")
    add("--quick", action="store_true", help="only the rows that take a moment to run")
    add("--leave-out", action="store_true", help="also refit without each family in turn (takes minutes)")
    _add_checkouts(parser)
    add("-o", "--output", metavar="CSV", help="write the table of errors to this file")
    _add_force(parser)
    add("--json", action="store_true", help="print JSON in place of the report")


_VERBS = (
    _app,
    _calibrate,
    _check,
    _compare,
    _conformance,
    _export,
    _layer,
    _model,
    _report,
    _run,
    _sequence,
    _sweep,
    _tune,
    _validate,
)


def add_target(parser: ArgumentParser) -> None:
    """The options that say what to run."""
    add = parser.add_argument
    add(
        "operator",
        metavar="OPERATOR|LAUNCH.toml|FOLDER|SAVED",
        help="a built-in operator such as add, a launch file, an operator folder, or a saved run",
    )
    add("--shape", action=_ByTensor, help="of seeded inputs, such as 4096x4096")
    add("--dtype", action=_ByTensor, help="of seeded inputs, such as bf16")
    add("--seed", type=int, default=0, help="of seeded inputs (default: 0)")
    _add_list(
        parser,
        "--input",
        "FILE",
        "a .safetensors or .npy file, a model's folder, or a Hugging Face model as OWNER/NAME; "
        "once for each of the operator's inputs, or once for all",
    )
    _add_list(parser, "--tensor", "NAME", "which tensor, for each input")
    add("--prefix", action="store_true", help="use the longest start of the input that the operator takes")
    add("--chip", metavar="ID", help="such as 910b3 or 950pr, or a profile's path (default: the operator's)")
    add("--l2", type=str.lower, metavar="STATE", help="cold (the default), warm or dirty")
    add(
        "--startup",
        type=str.lower,
        choices=("model", "loop"),
        help="after other kernels, as in a model (the default), or after itself, as in a microbenchmark",
    )
    _add_list(parser, "--set", "KNOB=VALUE", "a knob, such as cores=8")
    add("--strict", action="store_true", help="make errors of what real kernels get away with")
    _add_limit(parser)
    _add_folder(parser)
    _add_expectation(parser)


def _add_sequence(parser: ArgumentParser, chips: str, l2: str) -> None:
    add = parser.add_argument
    _add_list(
        parser, "--chip", "ID", f"a chip, a profile or all; the first is shown in full (default: {chips})"
    )
    about = f"before the first launch: cold, warm, dirty or stacked (default: {l2})"
    add("--l2", type=str.lower, metavar="STATE", help=about)
    add("--startup", type=str.lower, choices=("model", "loop"), help="of each launch (default: model)")
    _add_list(parser, "--save", "LAUNCH=PATH", "save one launch's run, for the other commands and the app")
    add(
        "--trace", metavar="JSON", help="write all launches as one trace, for Perfetto and MindStudio Insight"
    )
    _add_force(parser)
    _add_limit(parser)
    add("--json", action="store_true", help="print JSON in place of the report")


def _add_folder(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "operator folders",
        "--shape, --dtype and --input take NAME=... for one tensor: --shape bias=1024, --input axes=0,2",
    )
    _add_list(group, "--attr", "NAME=VALUE", "an attribute of the operator")
    _add_list(group, "--include", "FOLDER", "one more folder of headers")
    _add_list(group, "--define", "NAME=VALUE", "a macro for the host code and the kernel")
    _add_cann(group)
    parser.set_defaults(by_tensor=[])


def _add_checkouts(parser: ArgumentParser) -> None:
    _add_list(
        parser, "--folder", "CHECKOUT", "where the rows' operator folders are; they run with your rights"
    )
    _add_cann(parser)


def _add_cann(parser: argparse._ActionsContainer) -> None:
    about = "a checkout of Huawei's asc-devkit or opbase, or a folder of them (default: $NPUSCOPE_CANN)"
    parser.add_argument("--cann", action="append", metavar="FOLDER", help=about)


def _add_expectation(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("a reference for an operator folder or a C++ file")
    group.add_argument(
        "--reference", metavar="FILE.py[:FUNCTION]", help="a NumPy function that gives the right outputs"
    )
    for bound, kind in BOUNDS.items():
        about = f"the {kind} tolerance of all outputs or of one (default: by dtype and magnitude)"
        _add_list(group, f"--{bound}", "[OUTPUT=]NUMBER", about)


def _add_list(parser: argparse._ActionsContainer, option: str, metavar: str, about: str) -> None:
    """An option that may be given any number of times."""
    parser.add_argument(option, action="append", default=[], metavar=metavar, help=about)


def _add_limit(parser: ArgumentParser) -> None:
    about = f"such as instructions=800M or tensor_bytes=8GiB; the limits are {', '.join(vars(Limits()))}"
    _add_list(parser, "--limit", "NAME=VALUE", about)


def _add_force(parser: ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace a file that this command did not write")


def _add_rows(parser: ArgumentParser, about: str) -> None:
    def rows(text: str) -> list[int]:
        if not all(part.strip().isdecimal() for part in text.split(",")):
            raise argparse.ArgumentTypeError(f"give numbers such as 3 or 3,7, not {text!r}")
        return [int(part) for part in text.split(",")]

    parser.add_argument(
        "--row", type=rows, action="extend", default=[], metavar="N[,N]", help=f"rows {about}"
    )


class _ByTensor(argparse.Action):
    """Keeps `NAME=VALUE` apart from the one value that is for all tensors."""

    def __call__(self, parser: Any, arguments: argparse.Namespace, text: Any, option: Any = None) -> None:
        if named := NAMED.fullmatch(text):
            arguments.by_tensor = [*arguments.by_tensor, (self.dest, *named.groups())]
        else:
            setattr(arguments, self.dest, text)
