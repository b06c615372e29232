import re

from paths import DOCS


def test_metrics_defines_every_key_and_column(small_run):
    run, text = small_run("hans"), (DOCS / "metrics.md").read_text("utf-8")
    tables = run.cores, run.tiles, run.lines, run.instructions, run.atomics, run.findings
    names = {*run.summary(), *(column for table in tables for column in table)}
    # One pipe's pair stands for all four.
    names = {re.sub(r"^(scalar|vector|mte3)(?=_(busy|wait)_us)", "mte2", name) for name in names}
    assert {name for name in names if f"`{name}`" not in text} == set()
