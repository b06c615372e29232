import re

import npuscope
from npuscope.explain.path import CAUSES
from paths import DOCS

TEXT = (DOCS / "tuning.md").read_text("utf-8").split("\n## Compare two runs\n")[0]


def test_the_example_runs_and_every_column_and_cause_is_defined():
    names = {}
    exec(re.search(r"```python\n(.*?)```", TEXT, re.DOTALL)[1], names)
    run = names["run"]
    assert isinstance(run, npuscope.Run)
    assert {
        x for x in (*run.advice, *run.barriers, *run.critical_path, *CAUSES) if f"`{x}`" not in TEXT
    } == set()
