"""The checker against the oracle, on mutants of the shipped kernels and on random programs."""

import numpy as np
import pytest

import npuscope
from checks import mutation, oracle
from npuscope.recipes.launchfile.examples import example_files
from representative import REPRESENTATIVE

_EVENTS = [f"{a}_{b}" for a in ("S", "V", "MTE2", "MTE3") for b in ("S", "V", "MTE2", "MTE3") if a != b]


@pytest.mark.parametrize("name", [*mutation.OPERATORS, *mutation.EXAMPLES])
def test_every_racy_mutant_is_caught_and_no_other(name):
    counts = mutation.score(mutation.small_run(name).trace)
    assert counts["caught"] == counts["racy"] > 0
    assert counts["false_alarms"] == 0


@pytest.mark.parametrize("name", REPRESENTATIVE)
def test_an_operator_has_only_the_warnings_that_upstream_has(name):
    run = npuscope.profile(name)
    assert set(run.findings.severity) <= {"warning", "note"}
    explained = "store the same bytes|never freed|system reserves|partly overlaps"
    assert run.findings.message.str.contains(explained).all(), run.findings.message.tolist()


@pytest.mark.parametrize("name", example_files())
def test_an_example_is_clean(name):
    assert npuscope.open_launch(example_files()[name]).run().findings.message.tolist() == []


def _statement(rng):
    a, b, count = 8 * rng.integers(0, 12), 8 * rng.integers(0, 12), 8 * rng.integers(1, 4)
    place, bursts = f"y[{rng.integers(0, 40)} + {rng.choice([0, 3, 64, 64, 64])} * core:]", rng.integers(1, 4)
    choices = [
        f"asc.data_copy(t[{a}:], {rng.choice(['x', place])}, {count})",
        f"asc.data_copy_pad({place}, t[{a}:], asc.DataCopyExtParams({bursts}, 12, 0, 12))",
        f"asc.set_atomic_add(f32); asc.data_copy({place}, t[{a}:], 8); asc.set_atomic_none()",
        f"asc.abs(t[{a}:], t[{b}:], {count - rng.integers(0, 8)})",
        f"asc.duplicate(t[{a}:], 1.0, [{rng.integers(1, 1 << 16)}, 0], 2, 1, 3)",
        f"t.get_value({a + 1})",
        f"t.set_value({a + 1}, 1.0)",
    ]
    syncs = [
        "; ".join(f"pair(E.{rng.choice(_EVENTS)})" for _ in range(rng.integers(1, 12))),
        f"asc.pipe_barrier(asc.PipeID.PIPE_{rng.choice(['V', 'MTE2', 'MTE3', 'ALL'])})",
        "asc.sync_all()",
    ]
    return f"{rng.choice(choices)}\n{rng.choice(syncs, p=[0.6, 0.3, 0.1])}"


@pytest.mark.parametrize("seed", range(4))
def test_random_programs(body, seed):
    rng, verdicts = np.random.default_rng(seed), set()
    for _ in range(15):
        text = "\n".join(["t = scratch(f32, 256)", *(_statement(rng) for _ in range(rng.integers(3, 14)))])
        trace = body(text, size=256, cores=int(rng.integers(1, 4)), auto_sync=bool(seed % 2)).trace
        true, reported = oracle.races(trace), mutation.reported_pairs(trace)
        assert reported <= true, text
        assert bool(reported) == bool(true), text
        verdicts.add(bool(true))
    assert verdicts == {False, True}


@pytest.mark.parametrize("name", ["hans_pdf", "adjacent_difference"])
def test_a_tuned_variant_has_no_errors(name):
    assert "error" not in set(npuscope.profile(name, variant="tuned").findings.severity)
