import tomllib
from dataclasses import replace

import pytest

from npuscope import InputError, open_launch
from npuscope.recipes.launchfile import Access
from npuscope.recipes.launchfile.draft import Draft
from npuscope.recipes.launchfile.examples import example_files
from npuscope.recipes.launchfile.fitting import fit

ADD = 'version = 1\nsource = "add.py"\noperator = "add"\n'


def test_edits_keep_comments_and_put_keys_in_their_tables(launch):
    draft = Draft.of(launch("length = 4", "length = 4  # 长度"))
    changes = {
        ("cores",): 2,
        ("parameters", "length"): 6,
        ("parameters", "scale", "default"): 4.0,
        ("tensors", "x", "fill"): None,
        ("tensors", "x", "values"): [1, 2, 3, 4, 5, 6],
        ("scalars", "tiling", "length"): 6,
        ("tolerance", "rtol"): 0.5,
        ("reference", "file"): None,
    }
    edited = draft.edited(changes)
    assert "length = 6  # 长度" in edited.launch
    run = edited.recipe(Access()).run()
    assert (run.trace.cores, run.tolerance.rtol, run.outputs["y"].tolist()) == (
        2,
        0.5,
        [4, 8, 12, 16, 20, 24],
    )


@pytest.mark.parametrize("ending", ["", "# '''\n", "# \\ \x7f\n", "#'", "\r\n"])
def test_packing_and_linking_keep_every_character(launch, ending):
    draft = Draft.of(launch())
    draft = replace(draft, code=draft.code + ending)
    assert tomllib.loads(draft.packed())["code"] == draft.code
    assert Draft.from_link(draft.link()) == draft


@pytest.mark.parametrize("name", example_files())
def test_a_packed_example_runs_alone_and_unpacks(name, tmp_path):
    draft = Draft.of(open_launch(example_files()[name]))
    (tmp_path / "alone.toml").write_text(draft.packed())
    alone = open_launch(tmp_path / "alone.toml")
    assert alone.run().verified
    again = Draft.of(alone)
    assert (again.code, again.reference) == (draft.code, draft.reference)
    assert tomllib.loads(again.launch) == tomllib.loads(draft.launch)


def test_links_of_version_1_open_for_good():
    assert Draft.from_link("1eNqLVipLLSrOzM9TsFUwVNJRUCpILC4G0nmlOTmxAIbiCP8") == Draft("version = 1", "pass")


@pytest.mark.parametrize("text", ["", "1", "1abc", "2abc", "1é", Draft("a" * 99, "b").link()[:-4]])
def test_a_damaged_link_is_refused(text):
    with pytest.raises(InputError, match="damaged"):
        Draft.from_link(text)


def test_a_bare_kernel_gets_a_launch_that_runs(launch):
    draft = Draft('version = 1\nsource = "k.py"\n', Draft.of(launch()).code)
    fitted = fit(draft.recipe(Access()))
    assert "a guess for x, y, scale, length and step" in fitted.note
    run = fitted.launch.run()
    assert (run.outputs["y"] == run.inputs["x"]).all()
    assert not fit(draft.edited(fitted.changes).recipe(Access())).changes


@pytest.mark.parametrize("start", [Draft.of(open_launch(example_files()["fused_swiglu"])).launch, ADD])
def test_another_kernel_starts_afresh(launch, start):
    draft = Draft(start, Draft.of(launch()).code)
    fitted = fit(draft.recipe(Access()))
    assert "for another kernel" in fitted.note
    for recipe in (fitted.launch, draft.edited(fitted.changes).recipe(Access())):
        run = recipe.run()
        assert run.verified is None
        assert (run.outputs["y"] == run.inputs["x"]).all()


def test_a_renamed_tensor_keeps_its_settings(launch):
    draft = Draft.of(launch())
    draft = replace(draft, code=draft.code.replace("x: asc", "src: asc").replace("buffer(x)", "buffer(src)"))
    fitted = fit(draft.recipe(Access()))
    for recipe in (fitted.launch, draft.edited(fitted.changes).recipe(Access())):
        assert recipe.run().outputs["y"].tolist() == [3.0] * 4


def test_a_removed_tensor_leaves_its_shape_behind(launch):
    draft = Draft.of(launch())
    code = draft.code.replace("x: asc.GlobalAddress, ", "").replace("buffer(x)", "buffer(y)")
    fitted = fit(replace(draft, code=code).recipe(Access()))
    assert fitted.note == "This kernel has no use for x."
    assert fitted.launch.run().outputs["y"].shape == (4,)
