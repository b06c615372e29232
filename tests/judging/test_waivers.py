import json
from pathlib import Path

import pytest

import npuscope

BARRIER = "    asc.pipe_barrier(asc.PipeID.PIPE_ALL)\n"
FIXED = ", ".join(f"asc.LocalTensor(x.dtype, asc.TPosition.VECCALC, {at}, 64)" for at in (0, 256))
STORE = "    asc.data_copy(gm(y), values, 64)"


@pytest.fixture(autouse=True)
def racing(cli, edit):
    """The store of y, on line 17, races with the Muls on line 16."""
    muls = "    asc.muls(values, values, factor, 64)\n"
    edit("kernel.py", "asc.LocalTensorAuto(x.dtype, 64), asc.LocalTensorAuto(x.dtype, 64)", FIXED)
    edit("kernel.py", muls + BARRIER, BARRIER + muls)
    assert cli("check launch.toml")[0] == 1


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("kernel.py", STORE, f"{STORE}  # npuscope: waive race: seen <b>"),
        ("kernel.py", STORE, f"    # NPUscope: waive leftover, race：seen <b>\n    # More.\n{STORE}"),
        ("kernel.py", "factor, 64)", "factor, 64)  # npuscope: waive race: seen <b>"),
        ("launch.toml", "", '[[waive]]\nkind = "race"\nline = 17\nreason = "seen <b>"\n'),
        (
            "launch.toml",
            "",
            '[[waive]]\nkind = "race"\ntext = "gm(y)"\nfile = "kernel.py"\nreason = "seen <b>"',
        ),
    ],
)
def test_a_waived_finding_is_listed_and_fails_nothing(cli, edit, file, old, new):
    edit(file, old, new)
    assert cli("run launch.toml --strict --save saved --save-baseline small")[0] == 0
    for line in ("check launch.toml --strict", "check saved --strict", "run launch.toml --baseline small"):
        status, text, _ = cli(line)
        assert status == 0 and "waived: " in text and "Reason: seen <b>" in " ".join(text.split())
    (finding,) = json.loads(cli("check saved --json")[1])["findings"]
    assert (finding["kind"], finding["severity"], finding["waived"]) == ("race", "note", "seen <b>")


def test_reports_and_sweeps_honour_a_waiver(cli, edit):
    edit("kernel.py", STORE, f"{STORE}  # npuscope: waive race: seen <b>")
    status, _, error = cli("report launch.toml")
    assert status == 0 and "No errors, 1 waived finding; the output is right" in error
    assert "Reason: seen &lt;b&gt;" in Path("report.html").read_text("utf-8")
    table = npuscope.sweep(npuscope.open_launch("launch.toml"), {"factor": [0.5]})
    assert not table["error"].iloc[0]


@pytest.mark.parametrize("comment", ["waive race", "waive race:", "waive leftover: another kind"])
def test_a_comment_without_the_kind_or_a_reason_waives_nothing(cli, edit, comment):
    edit("kernel.py", STORE, f"{STORE}  # npuscope: {comment}")
    status, text, _ = cli("check launch.toml")
    assert status == 1 and "must name this kind and a reason" in " ".join(text.split())


@pytest.mark.parametrize(
    ("keys", "status", "words"),
    [
        ('kind = "race"\nline = 18\nreason = "r"', 1, ""),
        ('kind = "race"\nline = 17\nfile = "other.py"\nreason = "r"', 1, ""),
        ('kind = "race"\nline = 17', 2, "needs a reason"),
        ('kind = "race"\nreason = "r"', 2, "names its line"),
        ('kind = "races"\nline = 17\nreason = "r"', 2, "Did you mean race?"),
    ],
)
def test_a_waiver_of_a_launch_file_must_fit(cli, edit, keys, status, words):
    edit("launch.toml", "", f"[[waive]]\n{keys}\n")
    found, _, error = cli("check launch.toml")
    assert found == status and words in error


def test_what_stops_the_kernel_cannot_be_waived(cli, edit):
    edit(
        "kernel.py", STORE, "    asc.data_copy(gm(y), values, 640)  # npuscope: waive out-of-bounds, race: no"
    )
    assert "error: out-of-bounds" in cli("check launch.toml")[1]
