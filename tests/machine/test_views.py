"""Outside the machine, an operand's geometry comes from its view and from nowhere else."""

import ast
import dataclasses
import re

import numpy as np
import pytest

import npuscope
from npuscope.analysis.occupancy import occupancy
from npuscope.checks.checker import Synchronisation
from npuscope.machine.architecture import Memory
from npuscope.machine.trace import FACTS, FORM_FIELDS
from npuscope.machine.views import Trait, View
from output.saved.gallery import assert_same, made
from paths import ROOT

RAW = sorted(set(FORM_FIELDS) - set(FACTS))
A_FORM = re.compile(r"(.*\.)?(\w+_)?forms?(\[.*\]|\(.*\))?")
OUTSIDE = [
    path
    for folder in ("engine", "pages")
    for path in (ROOT / folder).rglob("*.py")
    if "machine" not in path.relative_to(ROOT).parts
]


def raw_reads(source):
    """The lines that take from a form a raw field, or one whose name is put together."""
    for node in ast.walk(ast.parse(source if re.search(r"forms?\b", source) else "")):
        if isinstance(node, ast.Attribute):
            is_raw = node.attr in RAW
        elif isinstance(node, ast.Subscript):
            keys = getattr(node.slice, "elts", [node.slice])
            is_raw = any(isinstance(key, ast.JoinedStr) or getattr(key, "value", 0) in RAW for key in keys)
        else:
            continue
        if is_raw and A_FORM.fullmatch(ast.unparse(node.value)):
            yield node.lineno


def test_no_module_outside_the_machine_reads_a_raw_field():
    ways = ["form.dst", "run.trace.forms['bursts']", "forms[3][['op', 'src0']]", "form[f'{name}_bytes']"]
    assert sorted(raw_reads("\n".join([*ways, "form['op']", "call['dst']"]))) == [1, 2, 3, 4]
    assert len(OUTSIDE) > 100
    assert not [(path.name, line) for path in OUTSIDE for line in raw_reads(path.read_text("utf-8"))]


@pytest.mark.parametrize("name", ["add", "registers", "gathering", "mixture", "launch file"])
def test_what_does_not_replay_a_trace_needs_no_raw_field(name):
    def findings(trace):
        run = npuscope.Run(name, made(name).chip, trace)
        races = Synchronisation(trace)
        needed = [races.races_without(line) for line in races.lines[:3]]
        return run.summary(), run.instructions, run.critical_path, occupancy(trace, run.timeline, 0), needed

    trace = made(name).trace
    forms = trace.forms.copy()
    forms[RAW] = 1 << 40
    assert_same(findings(dataclasses.replace(trace, forms=forms)), findings(trace))


def test_a_view_finds_its_data_among_padding_and_gaps():
    view = View(Memory.UB, traits=Trait.PADDED, start=64, nbytes=128, rounds=2, pitch=96, length=6, lead=4)
    data = [*range(68, 74), *range(164, 170)]
    assert view.span == 32
    assert view.address_of(np.arange(12)).tolist() == data
    assert view.position_of(np.arange(256)).tolist() == [
        data.index(at) if at in data else -1 for at in range(256)
    ]
