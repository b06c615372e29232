"""The built-in profiles against the published measurements."""

import csv

import numpy as np
import pandas as pd
import pytest

from npuscope.measured.calibration import accuracy, checks
from npuscope.measured.calibration.measurements import TIMES, builtin_table, read_measurements
from npuscope.measured.calibration.rebuild import rebuild
from paths import shared

ROWS = read_measurements(builtin_table())
LARGE = {"a2_add_4", "a2_add_5", "a2_read_6", "950_add_4", "950_read_3"}


@pytest.fixture(scope="module")
def table():
    rows = [row for row in ROWS if row.is_quick or row.id in LARGE]
    return accuracy.error_table(rows, [accuracy.predict(row, rebuild(row).trace, row.chip) for row in rows])


def missed(table):
    return [score for score in accuracy.scores(table) if not score.met]


def test_a_quick_subset_meets_the_targets(table):
    assert len(table) > 50
    assert missed(table) == []


def test_the_published_table_is_current_and_meets_the_targets(table):
    published = accuracy.published()
    assert accuracy.split(published)[1]["id"].tolist() == [row.id for row in ROWS]
    assert missed(published) == []
    stored = published.set_index("id").loc[table["id"], "predicted_task_us"]
    hint = "Run: npuscope validate --leave-out --folder ... --output profiles/measurements/errors.csv"
    np.testing.assert_allclose(table["predicted_task_us"], stored, rtol=0.02, err_msg=hint)


def test_the_upstream_kernels_land_where_published_figures_put_them():
    found = [checks.hans_check(), *checks.fill_checks(most_elements=1 << 26)]
    assert len(found) == 3
    assert [check for check in found if not check.met] == []


def test_every_measured_row_is_there_with_its_times():
    names = dict(zip(TIMES, ["task_us", "aiv_us", "scalar_us", "vec_us", "mte2_us", "mte3_us"], strict=True))
    original = {
        row["id"]: (
            row["profile"],
            int(row["cores"]),
            {ours: float(row[x]) for ours, x in names.items() if row[x]},
        )
        for row in csv.DictReader((shared("measurements") / "structured.csv").read_text("utf-8").splitlines())
    }
    assert {row.id: (row.chip.name, row.cores, row.times) for row in ROWS} == original


def test_a_fraction_scales_to_what_the_whole_would_take(tmp_path):
    (tmp_path / "t.csv").write_text(
        "kernel,chip,shape,cores,fraction,task_us\nadd,910b3,4194304,2,1,1\nadd,910b3,1048576,2,1/4,1"
    )
    whole, part = (
        accuracy.predict(r, rebuild(r).trace, r.chip) for r in read_measurements(tmp_path / "t.csv")
    )
    np.testing.assert_allclose(part[[0, 1, 3, 4, 5]], whole[[0, 1, 3, 4, 5]], rtol=0.05)


def test_scores_notice_each_kind_of_miss():
    rows = [row for row in ROWS if row.id in ("a2_add_4", "a2_add_5")]
    truth = accuracy.measured(rows)
    assert missed(accuracy.error_table(rows, truth)) == []
    swapped = accuracy.error_table(rows, truth[::-1])
    names = pd.Series([score.name for score in missed(swapped)])
    assert all(names.str.contains(word).any() for word in ("median", "beyond", "worst", "MTE3", "wrong way"))
