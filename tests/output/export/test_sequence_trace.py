"""All launches of a sequence in one trace."""

import json

import pytest

from npuscope import Step, profile_sequence
from output.export.trace_rules import load


def test_each_launch_is_its_own_trace_moved_to_its_start(tmp_path):
    run = profile_sequence([Step("add", shape=(8, 1024), cores=2), Step("softmax", cores=4)])
    run.export(tmp_path / "all.json")
    lines = (tmp_path / "all.json").read_text().split("\n")
    named = [json.loads(line.rstrip(",")) for line in lines if '"pid":"launches"' in line]
    assert [each["name"] for each in named] == ["add", "softmax"]
    assert [each["ts"] for each in named] == pytest.approx(run.launches["start_us"], abs=1e-3)
    together = load("\n".join(line for line in lines if '"pid":"launches"' not in line))
    wanted, flows = [], 0
    for name, start in zip(run.names, named, strict=True):
        run[name].export(tmp_path / "one.json")
        alone = load((tmp_path / "one.json").read_text())
        wanted += [(x.pid, x.tid, x.name, x.begin + round(1000 * start["ts"])) for x in alone.slices]
        flows += len(alone.flows)
    assert sorted((x.pid, x.tid, x.name, x.begin) for x in together.slices) == sorted(wanted)
    assert len({first.id for first, _ in together.flows}) == flows > 0
