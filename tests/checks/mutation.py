"""Removes each synchronisation from a kernel's trace in turn, and compares the checker with the oracle."""

from collections import Counter, defaultdict, deque
from dataclasses import replace

import numpy as np

import npuscope
from checks import oracle
from npuscope.checks.checker import check
from npuscope.checks.gm_walk import GmWalk
from npuscope.checks.handoffs import walk_with_handoffs
from npuscope.checks.peers import peer_events
from npuscope.checks.subject import Subject
from npuscope.machine.isa import Op
from npuscope.machine.views import OPERANDS, UNUSED, VIEW
from npuscope.recipes.launchfile.examples import example_files

OPERATORS = {
    "hans_pdf": {"data": np.arange(2 * 32768 + 64).astype(np.uint16).clip(0, 511).view(np.float16)},
    "add": {"shape": 1500, "cores": 2, "tile": 128},
    "ones_like": {"shape": 300_000, "cores": 2},
    "reduce_var_empty": {"shape": (200_000, 0), "dims": (1,), "cores": 2},
    "adjacent_difference": {"shape": 100_000, "cores": 2, "out_dtype": "int64"},
    "scatter_add": {"shape": (4, 3, 300), "dtype": "bf16", "cores": 2, "overlap": 1},
    "matmul": {
        "shape": (40, 100),
        "n": 40,
        "bias": True,
        "cores": 1,
        "tile_m": 32,
        "tile_k": 16,
        "l1_steps": 2,
    },
    "flash_attention": {"shape": (1, 20, 1, 16), "kv_length": 200, "tile_kv": 64, "cores": 1},
}
EXAMPLES = {
    "fused_swiglu": {"cores": 2, "length": 3000, "tile": 256},
    "row_softmax": {"cores": 2, "rows": 14, "columns": 50, "rows_per_tile": 2},
    "strided_copy": {"cores": 2, "rows": 40, "rows_per_tile": 4},
    "sum_across_cores": {"cores": 3, "length": 6000, "tile": 512},
}


def small_run(name):
    if name in OPERATORS:
        return npuscope.profile(name, **OPERATORS[name])
    return npuscope.open_launch(example_files()[name]).changed(EXAMPLES[name]).run()


def synchronisations(trace):
    """The rows of each one: a barrier, a flag's set with its wait, a cross-core wait, or a SyncAll."""
    units, sets, meetings, met = [], defaultdict(deque), defaultdict(list), Counter()
    for row, form in enumerate(trace.forms[trace.form]):
        core = int(trace.core_of(row))
        if form["op"] == Op.SET_FLAG:
            sets[core, form["mode"], form["flag"]].append(row)
        elif form["op"] == Op.WAIT_FLAG:
            units.append((sets[core, form["mode"], form["flag"]].popleft(), row))
        elif form["op"] in (Op.PIPE_BARRIER, Op.CROSS_WAIT):
            units.append((row,))
        elif form["op"] == Op.SYNC_ALL:
            meetings[met[core]].append(row)
            met[core] += 1
    return units + [tuple(rows) for rows in meetings.values()]


def mutants(trace):
    """For each synchronisation in the source: the trace without it, and without one occurrence of it."""
    by_lines = defaultdict(list)
    for rows in synchronisations(trace):
        mode = trace.forms["mode"][trace.form[rows[0]]]
        by_lines[mode, *sorted({trace.site_of(row).line for row in rows})].append(rows)
    nothing = np.zeros(1, trace.forms.dtype)
    nothing["op"], nothing["body"] = Op.RESET_MASK, -1
    views = np.concatenate([trace.views, np.array([[UNUSED] * len(OPERANDS)], VIEW)])
    for units in by_lines.values():
        for removed in [units, [units[len(units) // 2]]][: len(units)]:
            form = trace.form.copy()
            form[[row for rows in removed for row in rows]] = len(trace.forms)
            handoffs = trace.handoffs[form[trace.handoffs[:, 0]] < len(trace.forms)]
            forms = np.concatenate([trace.forms, nothing])
            yield replace(trace, form=form, forms=forms, views=views, handoffs=handoffs)
    if trace.auto_sync:
        yield replace(trace, auto_sync=False)


def reported_pairs(trace):
    """Every pair of rows that the checker counts, not only each finding's first."""
    subject = Subject(trace)
    walked = walk_with_handoffs(subject)
    gm = GmWalk(subject, walked)
    local = walked.events[walked.events["hazard"] <= 2]
    pairs = [*local[["earlier", "later"]].tolist()]
    pairs += zip(
        *(gm.accesses["row"][gm.events[side]].tolist() for side in ("earlier", "later")), strict=True
    )
    if subject.shared.any():
        accesses, events = peer_events(subject, walked, gm.handoffs)
        pairs += zip(*(accesses["row"][events[side]].tolist() for side in ("earlier", "later")), strict=True)
    return {tuple(sorted(pair)) for pair in pairs}


def score(trace):
    """How many mutants there are, are racy, are caught, and get a false alarm."""
    counts, present = Counter(), oracle.races(trace)
    before = {(each.line, each.other_line, each.severity, each.count) for each in check(trace)}
    for mutant in mutants(trace):
        true = oracle.races(mutant)
        found = {
            (each.line, each.other_line, each.severity, each.count)
            for each in check(mutant)
            if each.kind == "race"
        }
        racy, alarmed = bool(true - present), bool(found - before)
        counts.update(mutants=1, racy=racy, caught=racy and alarmed)
        counts.update(false_alarms=bool(reported_pairs(mutant) - true) or (alarmed and not racy))
    return counts
