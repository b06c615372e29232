import numpy as np
import pytest

from npuscope import InputError, Limits, SourceError, open_folder
from npuscope.support.translation import speaking

TILING = "op_host/scale_rows_tiling.cpp"
FIRST = "    const gert::Shape& x ="


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"shape": {"x": "4x8", "scale": 7}},
            r"refuses(?s:.*)scale_rows_tiling.cpp:\d+: scale needs 8 elements",
        ),
        ({"shape": "2x100000"}, "rows of 400000 bytes do not fit a UB of 196352"),
        ({"shape": "1000000x1000000"}, "limit tensor_bytes"),
        ({"shape": "4x-8"}, "is not a shape"),
        ({"shape": (1,) * 26}, "up to 25 axes"),
        ({"shape": {"scal": 8}}, "no tensor scal.*Did you mean scale"),
        ({"shape": {"x": "4/4"}}, "x takes 1 shape"),
        ({"dtype": "int8"}, "one of float32, float16"),
        ({"dtype": {"x": "f32", "y": "f16"}}, r"it takes \(float32, float32\), \(float16, float16\)"),
        ({"attrs": {"alfa": 1}}, "no attribute alfa; it has alpha"),
        ({"attrs": {"alpha": "much"}}, "alpha must be a number"),
        ({"data": np.ones(4)}, "does not take x float64"),
        ({"data": np.ones(4, "f4"), "dtype": "f16"}, "x is given as float16 and as float32"),
        ({"data": (np.ones(4, "f4"),) * 3}, "is given 3"),
        ({"data": {"scale": [1, 2]}, "shape": {"x": "4x8", "scale": 8}}, "8 elements, but is given 2 values"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_launch_that_does_not_fit_says_why(example, options, message):
    with pytest.raises(InputError, match=message):
        open_folder(example, **options).run()


@pytest.mark.parametrize(("size", "message"), [(10**18, "past the limit"), (10**23, "too large for 64 bits")])
def test_a_size_past_any_tensor_is_refused(example, size, message):
    with pytest.raises(InputError, match=message):
        open_folder(example).changed({"size": size}).run()


def test_what_cannot_be_made_up_is_asked_for(project):
    with pytest.raises(InputError, match="needs a value for its attribute mode"):
        open_folder(project, shape=8).run()
    with pytest.raises(InputError, match="reads the values of bounds"):
        open_folder(project, shape=8, attrs={"mode": "abs"}).run()
    with pytest.raises(InputError, match=r"bounds is int32, which cannot hold 0\.5"):
        open_folder(project, {"bounds": [0.5, 8]}, shape=8, attrs={"mode": "abs"}).run()


def test_a_tiling_that_goes_wrong_is_contained(edited):
    mishaps = {
        "for (volatile int i = 0;; ++i) {}": "still running after 1 s",
        "*(volatile int*)nullptr = 1;": "segmentation fault",
        "for (;;) new char[1 << 30];": "limit process_bytes",
        'throw std::runtime_error("no luck");': "threw an exception: no luck",
        "exit(3);": "ended the program, with status 3",
        "extern int Elsewhere(float); Elsewhere(1);": r"calls optiling::Elsewhere\(float\)",
        'printf("too odd"); return ge::GRAPH_FAILED;': r"refuses(?s:.*)too odd",
        "return ge::GRAPH_SUCCESS;": "asks for 0 blocks",
    }
    cases = " ".join(f"case {number}: {{ {code} }}" for number, code in enumerate(mishaps))
    path = edited(TILING, FIRST, f"switch (int(*context->GetAttrs()->GetFloat(0))) {{ {cases} }}\n{FIRST}")
    for number, message in enumerate(mishaps.values()):
        with pytest.raises(InputError, match=message):
            open_folder(path, shape=8, attrs={"alpha": number}).run(limits=Limits(seconds=1))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("->SetBlockDim", "->SetBlocks", "SetBlocks"),
        ('"log/log.h"', '"my/own.h"', "Cannot find the header my/own.h"),
        ('"log/log.h"', '"atvoss/elewise/elewise_tiling.h"', "repository opbase"),
    ],
)
def test_a_compile_error_names_the_line(edited, old, new, message):
    path = edited(TILING, old, new)
    with pytest.raises(SourceError, match=message) as caught:
        open_folder(path)
    assert caught.value.file == str(path / TILING)
    assert new in (path / TILING).read_text("utf-8").split("\n")[caught.value.line - 1]


def test_a_folder_that_is_not_an_operators_is_named(example, edited, tmp_path):
    for path, message in [
        (tmp_path / "absent", "is not a folder"),
        (example.parent, "no op_host/. Name one of those in it, such as .*scale_rows"),
        (f"{example}:Other", "has no operator Other; it has ScaleRows"),
        (edited(TILING, "OPTILING(ScaleRows)", "OPTILING(Scale)"), "registers no tiling for ScaleRows"),
    ]:
        with pytest.raises(InputError, match=message):
            open_folder(path)


def test_a_kernel_must_match_its_definition(edited):
    with pytest.raises(SourceError, match="gives it 5: x, scale, y, workspace, tiling"):
        open_folder(edited("op_kernel/scale_rows.cpp", "GM_ADDR workspace, ", ""), shape=8).run()


def test_the_host_refuses_in_the_askers_language(edited):
    log = 'OP_LOGE_FOR_INVALID_SHAPEDIM("op", "x", 1, "2"); OP_LOGE("op", "y is null");'
    folder = open_folder(edited(TILING, FIRST, f"{log} return ge::GRAPH_FAILED;\n{FIRST}"), shape=8)
    with (
        speaking("zh"),
        pytest.raises(InputError, match=r"拒绝了本次启动.*\n.*: x 的维数是 1，而应为 2\n.*: y is null$"),
    ):
        folder.run()
    with pytest.raises(InputError, match=r"refuses this launch.*\n.*: x has the rank 1, and should have 2\n"):
        folder.run()
    with speaking("zh"), pytest.raises(SourceError, match=r"找不到头文件 my/own\.h"):
        open_folder(edited(TILING, '"log/log.h"', '"my/own.h"'))
