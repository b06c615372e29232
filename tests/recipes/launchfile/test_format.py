import pickle
import random
import re
import shutil
import tomllib
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import tomlkit
from safetensors.numpy import save_file

import npuscope
from npuscope.cli import main
from npuscope.operators import OPERATORS
from npuscope.operators.profiling import OperatorRecipe
from npuscope.recipes.launchfile import Access, parse_launch
from npuscope.recipes.launchfile.draft import Draft

REFERENCE = "[reference]\ncode = '''\ndef reference(x, scale):\n    return {}\n'''\n"


def output(launch):
    return launch.run().outputs["y"].tolist()


def test_scalars_come_from_their_table_or_from_parameters(launch):
    assert output(launch()) == [3.0] * 4
    assert output(launch(extra='scale = "length * 2"\noffsets = [0, "length"]\n')) == [16.0] * 4


def test_knobs_change_what_follows_from_them_and_survive_pickling(launch):
    opened = launch("length = 4", 'length = "rows * 2"\nrows = 2')
    assert [(k.name, k.default) for k in opened.knobs()] == [
        ("length", None),
        ("rows", 2),
        ("scale", 2.0),
        ("cores", 1),
    ]
    assert opened.size_knobs() == ("rows",)
    changed = pickle.loads(
        pickle.dumps(opened.changed({"rows": "1 + 2", "scale": 4}, chip="910b3", l2="warm"))
    )
    run = changed.run()
    assert run.outputs["y"].tolist() == [6.0] * 6
    assert (run.chip.name, run.l2, run.knobs["rows"], run.tiling) == ("910b3", "warm", 3, {"length": 6})
    assert len(output(changed.changed({"length": 1}))) == 1
    assert len(output(changed.changed({"rows": None}))) == 4
    with pytest.raises(npuscope.InputError, match="from 0 to 100"):
        opened.changed({"scale": 101}).run()
    with pytest.raises(npuscope.InputError, match="Did you mean scale"):
        opened.changed({"scales": 1})


def test_an_operator_is_a_recipe_too():
    recipe = OperatorRecipe(operator_name="add", chip=npuscope.chip("910b1"))
    (size,) = recipe.size_knobs()
    run = pickle.loads(pickle.dumps(recipe.changed({size: 77, "dtype": "i16", "tile": 16}))).run()
    assert (run.outputs["z"].shape, run.outputs["z"].dtype, run.knobs["tile"]) == ((77,), np.int16, 16)


@pytest.mark.parametrize("name", OPERATORS)
def test_an_operators_host_gives_the_same_run_as_profile(name):
    operator = OPERATORS[name]
    shape = operator.nearest_shape((8, 4096))
    text = f'version = 1\noperator = "{name}"\nparameters.cores = 3\n'
    run = parse_launch(f"{text}tensors.{operator.inputs[0]}.shape = {list(shape)}").run()
    own = npuscope.profile(name, shape=shape, cores=3)
    assert run.verified
    assert run.summary() == own.summary()


def test_contents(launch, tmp_path):
    values = np.arange(4, dtype=np.float32)
    values.tofile(tmp_path / "x.bin")
    np.save(tmp_path / "数据.npy", values.reshape(2, 2))
    (tmp_path / "in").mkdir()
    save_file({"a": values * 9, "b": values.astype(ml_dtypes.bfloat16)}, tmp_path / "in/x.safetensors")
    for contents in [
        'values = [0, 1, "length / 2", 3]',
        'file = "x.bin"',
        'file = "数据.npy"',
        "file = { path = 'in\\x.safetensors', tensor = 'b' }",
    ]:
        assert output(launch("fill = 1.5", contents)) == [0, 2, 4, 6], contents
    assert output(launch('shape = ["length"]\ndtype = "float32"\nfill = 1.5', 'file = "数据.npy"')) == [
        [0, 2],
        [4, 6],
    ]
    drawn = launch("fill = 1.5", 'random = { distribution = "uniform", low = 5, high = 6, seed = 3 }')
    assert output(drawn) == (np.random.default_rng(3).uniform(5, 6, 4).astype(np.float32) * 2).tolist()


def test_in_place(launch):
    assert output(launch("output = true", 'output = true\nsame_as = "x"', "step = 1", "step = 2")) == [
        3,
        1.5,
        3,
        1.5,
    ]


@pytest.mark.parametrize(
    ("result", "tolerance", "verified"),
    [
        ("x.astype('f8') * scale", "", True),
        ("{'y': x * scale + 0.01}", "", False),
        ("x * scale + 0.01", "[tolerance]\natol = 0.02", True),
        ("x * scale + 0.01", "[tolerance]\nrtol = 0.004", True),
        ("x * scale + 0.01", "[tolerance]\nrtol = 0.003", False),
        ("x * float('inf')", "[tolerance]\nrtol = 1", False),
        ("x * float('nan')", "[tolerance]\natol = inf", False),
    ],
)
def test_reference_and_tolerance(launch, result, tolerance, verified):
    assert launch(extra=REFERENCE.format(result) + tolerance).run().verified is verified


@pytest.mark.parametrize(
    ("result", "message"),
    [("1 / 0", "reference.py:2: ZeroDivisionError"), ("x[:2]", "gives 2 for y"), ("x, x", "must return")],
)
def test_a_failing_reference_is_explained(launch, result, message):
    with pytest.raises(npuscope.InputError, match=message):
        _ = launch(extra=REFERENCE.format(result)).run().verified


@pytest.mark.parametrize("last", [3, 4])
def test_expected_file(launch, tmp_path, last):
    np.float32([3, 3, 3, last]).tofile(tmp_path / "golden.bin")
    assert launch("output = true", 'expected = "golden.bin"').run().verified is (last == 3)


def test_text_without_a_folder_reads_and_runs_nothing(launch, tmp_path):
    text = launch(extra=REFERENCE.format("x * scale")).document.text
    np.save(tmp_path / "x.npy", np.zeros(4))
    given = Access(attached={"kernel.py": tmp_path / "kernel.py"})
    assert parse_launch(text, access=given).run().verified is None
    trusted = frozenset([tomllib.loads(text)["reference"]["code"]])
    assert parse_launch(text, access=Access(attached=given.attached, trusted=trusted)).run().verified
    for old, new, message in [
        ("fill = 1.5", f'file = "{tmp_path}/x.npy"', "not among the files"),
        ('"kernel.py"', f'"{tmp_path}/launch.toml"', "not among the files"),
        ('"kernel.py"', f'"kernel.py"\nchip = "{tmp_path}/launch.toml"', "not among the files"),
        ('"kernel.py"', '"kernel.cpp"\ncode = ""', "only npuscope app"),
    ]:
        with pytest.raises(npuscope.InputError, match=message):
            parse_launch(text.replace(old, new), access=given).run()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "", "starts with version = 2"),
        ("version = 1", "version = 3\nnew = 1", ":1: This launch file has version 3"),
        ("source", "Source", ":2: A launch file has no key Source. Did you mean source?"),
        ("kernel.py", "missing.py", ":2: source: Cannot read"),
        ("shape = [", "shap = [", ":9: tensors.x has no key shap. Did you mean shape?"),
        ("fill = 1.5", "std = 1", ":11: tensors.x has no key std. It goes inside random"),
        ("fill = 1.5", "fill = 1.5\nrandom = 'normal'", "both random and fill"),
        ("fill = 1.5", "values = [1]", "a list of 4 values"),
        ("output = true", "output = 'yes'", ":16: tensors.y.output must be true or false, not text."),
        ("output = true", "chip = '910b2'", "Move chip above the first [table]"),
        ("length = 4", "length = 2 * 2", ":5: This is not valid TOML"),
        ("length = 4", "length =\xa04", ":5: This is not valid TOML: Invalid value. It has a no-break space"),
        ('["length"]', '["length"，1]', "It has a fullwidth comma"),
        ("length = 4", "length = 'x.size'", "depends on itself"),
        ("length = 4", "length = 1_000_000_000_000", "the limit is"),
        ('["length"]', '["lenght"]', ":9: tensors.x.shape: Nothing is named lenght. Did you mean length?"),
        ('["length"]', '["length / 3"]', "Divide with //"),
        ("float32", "flaot32", "Did you mean float32?"),
        ("tensors.y", "tensors.yy", ":13: The kernel has no parameter yy. Did you mean y?"),
        ("inner.step", "inner.stp", ":19: tiling.inner has no field stp. Did you mean step?"),
        ("tiling.inner.step = 1", "", "The kernel takes tiling.inner.step"),
        ("version = 1", "version = 1\nrequire = ['length > 8']", "do not meet length > 8"),
        ("version = 1", "version = 1\ninclude = ['a']", "is for Ascend C"),
    ],
)
def test_mistakes_are_named_with_their_line(launch, old, new, message):
    with pytest.raises(npuscope.InputError, match=re.escape(message)):
        launch(old, new).run()


def test_a_long_chain_of_parameters_is_refused(launch):
    chain = "\n".join(f"p{n} = '{'-' * 300}p{n + 1}'" for n in range(200))
    with pytest.raises(npuscope.InputError, match="nested too deeply"):
        launch("length = 4", f"length = 'p0'\n{chain}\np200 = 4").run()


def test_any_value_anywhere_gives_a_run_or_an_error():
    def keys(table, path=()):
        for name, value in table.items():
            yield (*path, name)
            yield from keys(value, (*path, name)) if isinstance(value, dict) else ()

    file = Path(__file__).with_name("version_1.toml")
    odd = [
        0,
        -1,
        2.5,
        True,
        2**63,
        float("nan"),
        "",
        "x",
        "\0",
        "inf",
        "half",
        "x.shape",
        "2**99",
        [],
        [[1]],
        ["half"],
        {},
    ]
    generator, ran = random.Random(0), 0
    for _ in range(300):
        table = data = tomllib.loads(file.read_text())
        *path, name = generator.choice(list(keys(data)))
        for part in path:
            table = table[part]
        table[name] = generator.choice(odd)
        try:
            opened = parse_launch(tomlkit.dumps(data), access=Access(file.parent))
            opened.size_knobs()
            ran += opened.run().verified is not None
        except npuscope.Error:
            pass
    assert ran > 10


def test_version_1_opens_for_good():
    run = npuscope.open_launch(Path(__file__).with_name("version_1.toml")).run()
    assert (run.chip.name, run.l2, run.trace.cores, run.verified) == ("910b2", "warm", 2, True)
    assert run.outputs["y"].tolist() == [[3.5, 6.5, 9.5], [12.5, 15.5, 18.5]]
    # Seeded contents are part of the format.
    assert run.inputs["noise"].tolist() == [-10, -18, 0, -5]


def test_command_line(launch, capsys):
    path = launch("length = 4", "length = 'rowCount'\nrowCount = 4", extra=REFERENCE.format("x * 2")).name
    assert main(["run", path, "--set", "rowcount=7", "--chip", "910b3"]) == 0
    assert "910B3, 7 float32" in capsys.readouterr().out
    assert main(["run", path, "--set", "scale=3"]) == 1
    assert main(["run", path, "--shape", "8"]) == 2
    assert "no parameter shape" in capsys.readouterr().err


ASCEND_C = """#include "kernel_operator.h"
#include "tiling.h"  // 切分
extern "C" __global__ __aicore__ void put(GM_ADDR y, Tiling tiling) {
    AscendC::GlobalTensor<OUT> out;
    out.SetGlobalBuffer((__gm__ OUT*)y);
    out.SetValue(0, FACTOR * tiling.inner.values[1]);
}
"""


@pytest.mark.skipif(not shutil.which("c++"), reason="There is no C++ compiler")
def test_ascend_c_with_includes_macros_and_a_nested_struct(tmp_path):
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers/tiling.h").write_text("struct I { int values[2]; }; struct Tiling { I inner; };")
    (tmp_path / "put.cpp").write_text(ASCEND_C, "gbk")
    (tmp_path / "put.toml").write_text(
        'version = 1\nsource = "put.cpp"\ninclude = ["headers"]\nparameters.factor = 3\n'
        'define = { FACTOR = { value = "factor" }, OUT = { value = "y.dtype" } }\n'
        'tensors.y = { shape = [1], dtype = "int32" }\nscalars.tiling.inner.values = [0, "factor + 4"]\n'
    )
    opened = npuscope.open_launch(tmp_path / "put.toml")
    assert output(opened) == [21]
    draft = Draft.of(opened)
    assert "切分" in draft.code
    assert output(draft.recipe(opened.access)) == [21]


def test_a_number_as_written_has_the_same_limit_as_one_that_is_worked_out():
    with pytest.raises(npuscope.InputError, match=r"launch.toml:3: tensors.x.fill is too large"):
        parse_launch(f'version = 1\noperator = "add"\ntensors.x.fill = {10**400}')


def test_limits_are_checked_as_profile_checks_them():
    with pytest.raises(npuscope.InputError, match=r"limits must be an npuscope\.Limits, not int"):
        parse_launch('version = 1\noperator = "add"').run(limits=5)
