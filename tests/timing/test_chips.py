"""Chip profiles: the built-in ones, users' files, and variants."""

import tomllib

import pytest
import tomlkit

from npuscope.machine.isa import Arch
from npuscope.support.errors import InputError
from npuscope.timing.chip import FIGURES, Evidence, OpCost
from npuscope.timing.profile_file import as_text, builtin_chips, chip

EXTENDS = 'extends = "910b3"\n'


@pytest.fixture
def read(tmp_path):
    def read(text, name="mine.toml"):
        (tmp_path / name).write_text(text, "utf-8")
        return chip(tmp_path / name)

    return read


def test_the_built_in_chips_have_their_published_figures():
    found = {c.name: (c.arch, c.cores, c.mhz, c.l2_bytes >> 20) for c in map(chip, builtin_chips())}
    assert found == {
        "910b1": (Arch.A2, 48, 1850, 192),
        "910b2": (Arch.A2, 48, 1800, 192),
        "910b3": (Arch.A2, 40, 1800, 192),
        "910b4": (Arch.A2, 40, 1650, 96),
        "950pr": (Arch.A5, 64, 1650, 128),
    }
    assert (chip("910b2").target.ub_usable_bytes, chip("950pr").target.ub_usable_bytes) == (196608, 253952)
    assert chip("Ascend 910B3") is chip("910b3")


@pytest.mark.parametrize("name", builtin_chips())
def test_every_built_in_figure_has_a_source_and_a_fitted_one_has_a_prior(name):
    evidence = dict(chip(name).evidence)
    assert set(evidence) == {*FIGURES, *(f"ops.{op}" for op, _ in chip(name).ops)}
    for entry in evidence.values():
        assert entry.source != Evidence().source and " " in entry.source
        assert (entry.prior is not None) == (entry.grade == "fitted")


@pytest.mark.parametrize("name", builtin_chips())
def test_a_written_profile_reads_back_whole(read, name):
    again = read(as_text(chip(name)))
    assert again == chip(name)
    assert dict(again.evidence) == dict(chip(name).evidence)


def test_a_whole_profile_of_version_1_keeps_its_figures_and_borrows_the_newer_ones(read):
    newer = ("cold_core", "page_walk", "l2_share", "pure_write", "crowding", "ragged_", "scattered_")
    document = tomllib.loads(as_text(chip("950pr").replace(launch_ns=1234, page_walk_ns=1)))
    older = {key: value for key, value in document.items() if not key.startswith(newer)} | {"name": "mine"}
    found = read(tomlkit.dumps(older | {"version": 1}))
    assert (found.launch_ns, found.page_walk_ns) == (1234, chip("950pr").page_walk_ns)
    with pytest.raises(InputError, match=r"cold_core_ns.* are missing"):
        read(tomlkit.dumps(older))


def test_a_variant_changes_one_figure_and_its_grade():
    variant = chip("910b3").replace(hbm_gb_s=3200, cores=40)
    assert variant.hbm_gb_s == 3200 and chip("910b3").hbm_gb_s == 1760
    assert [dict(variant.evidence)[key].grade for key in ("hbm_gb_s", "cores")] == ["estimated", "documented"]
    assert len({variant, chip("910b3").replace(hbm_gb_s=3200.0), chip("910b3")}) == 2
    with pytest.raises(InputError, match=r"no figure hbm_gbs\. Did you mean hbm_gb_s"):
        variant.replace(hbm_gbs=1)


def test_a_profile_extends_a_built_in_chip_or_a_file_beside_it(read):
    read(
        f'\ufeffversion = 1\n{EXTENDS}MHz = 2000\n[ops]\nexp = {{ latency = 9, grade = "measured" }}',
        "base.toml",
    )
    mine = read('extends = "base.toml"\ncores = { value = 24, grade = "documented", source = "data sheet" }')
    assert (mine.name, mine.cores, mine.mhz, mine.hbm_gb_s) == ("mine", 24, 2000, 1760)
    assert dict(mine.ops)["exp"] == OpCost(9, 4, 2, 2)
    assert dict(mine.evidence)["cores"] == Evidence("documented", "data sheet")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (EXTENDS + "hbm_gbs = 1", r"hbm_gbs is unknown\. Did you mean hbm_gb_s"),
        (EXTENDS + "mhz = -5", "mhz must be a number from 1"),
        (EXTENDS + "mhz = nan", "mhz must be a number from 1"),
        (EXTENDS + "hbm_gb_s = 0", "hbm_gb_s must be a number from 0.001"),
        (EXTENDS + 'mhz = "fast"', "mhz must be a number, not 'fast'"),
        (EXTENDS + "cores = 2.5", "cores must be a whole number"),
        (EXTENDS + "cores = true", "cores must be a whole number"),
        (EXTENDS + "ub_bytes = 100001", "multiple of 32"),
        (EXTENDS + 'cores = { grade = "measured" }', "cores has no value"),
        (EXTENDS + 'cores = { value = 2, grade = "sure" }', "cores.grade must be one of documented"),
        (EXTENDS + "cores = 2\nCORES = 3", "given twice"),
        (EXTENDS + "[ops]\nepx = { latency = 1 }", r"ops\.epx is unknown\. Did you mean exp"),
        (EXTENDS + "[ops]\nexp = { latency = -1 }", r"ops\.exp\.latency must be"),
        (EXTENDS + "[ops]\nmhz = 1", "Move it above the first table"),
        (EXTENDS + "[sources]\nmhz = 1", "Move it above the first table"),
        ('arch = "a2"\ncores = 8', "mhz, ub_bytes, .* are missing"),
        ('extends = "910b"', "Did you mean 910b"),
        ('extends = "mine.toml"', "extends itself"),
        ("version = 3\nnew_key = 1", "Upgrade npuscope"),
        ("cores = = 1", r"not valid TOML.*line 1"),
    ],
)
def test_a_faulty_profile_says_what_to_change(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("name", ["", "no/such.toml", "/", "a\0b", "x" * 5000, 910, None])
def test_what_is_not_a_chip_is_refused(name):
    with pytest.raises(InputError):
        chip(name)
