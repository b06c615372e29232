"""What the user leaves out comes from the folder's own tests and examples."""

import csv
import io
import shutil
from dataclasses import replace

import numpy as np
import pytest

from npuscope import InputError, open_folder
from npuscope.dtypes import DType
from npuscope.recipes.folder.cases.case import Case, Origin, Tensor
from npuscope.recipes.folder.cases.collecting import cases_of
from npuscope.recipes.folder.cases.resizing import following, rescaled
from npuscope.recipes.folder.cases.values import with_valid_values
from npuscope.recipes.folder.contents import as_indices
from npuscope.support.limits import Limits

TABLE = """name,input_shapes,input_dtypes,output_shapes,attributes,input_data_ranges,is_enabled
refused,"((512, 512), (7,))","('float32', 'float32')",,{'alpha': 1},,1
off,"((512, 512), (512,))","('float32', 'float32')",,{'alpha': 2},,0.0
small,"((2, 8), (8,))","('float32', 'float32')",,{'alpha': 3},,1
broken,"((2, 8","('float32',)",,{,,1
huge,"((65536, 1024), None)","('float32', 'float32')",,{'alpha': 4},,1
good,"((300, 256), (256,))","('float16', 'float16')",,{'alpha': 5},"((2, 3), (-inf, inf))",1
unreadable,"((512, 512), (512,))","('float32', 'float32')",,{'alpha': 6 7},,1
"""
DESCRIBED = """
constexpr int64_t COLUMNS = 8 * 4;
static void Check(std::vector<int64_t> rows, ge::DataType dtype = ge::DT_FLOAT16) {
    gert::TilingContextPara para("ScaleRows",
        {{{{rows[0], COLUMNS}, {rows[0], COLUMNS}}, dtype, ge::FORMAT_ND}, {{{}, {}}, dtype, ge::FORMAT_ND}},
        {{{{}, {}}, dtype, ge::FORMAT_ND}}, {{"misnamed", AnyValue::CreateFrom<float>(-1.5f)}}, &info);
}
TEST_F(Tiling, fails) { Check({1}); EXPECT_EQ(status, ge::GRAPH_FAILED); }
TEST_F(Tiling, works) { Check({6}); }
"""
FAKED = """
struct Param { gert::StorageShape x; ge::DataType dtype; float alpha = 7; };
static Param params[] = {{{{6, 32}, {6, 32}}, ge::DT_FLOAT16, -1.5}};
TEST_P(Tiling, all) {
    auto param = GetParam();
    std::vector<gert::StorageShape*> shapes;
    if (param.alpha < 0) { shapes.push_back(&param.x); } else { return; }
    auto holder = gert::TilingContextFaker().IrInstanceNum({1, 0}).InputShapes(shapes)
        .NodeInputTd(0, param.dtype, ge::FORMAT_ND, ge::FORMAT_ND)
        .NodeAttrs({{"alpha", AnyValue::CreateFrom<float>(param.alpha)}}).Build();
}
INSTANTIATE_TEST_CASE_P(Op, Tiling, testing::ValuesIn(params));
"""
BUILT_UP = """
gert::StorageShape Made(const std::vector<int64_t>& lengths) {
    gert::StorageShape shape;
    for (auto length : lengths) shape.MutableStorageShape().AppendDim(length);
    return shape;
}
TEST_F(Tiling, works) {
    std::vector<int64_t> lengths = {6, 1};
    lengths.back() = 32;
    auto longer = lengths;
    longer.push_back(9);
    gert::TilingContextPara para("ScaleRows", {{{Made(lengths), DT_FLOAT16, FORMAT_ND}}}, {},
        {{"alpha", -1.5}});
}
"""
CALLED = """
int main() {
    std::vector<int64_t> shape = {6, 32};
    std::vector<uint16_t> data(192, 0);
    aclTensor *self = nullptr, *out = nullptr;
    double factor = -1.5;
    CreateAclTensor(data, shape, &address, aclDataType::ACL_FLOAT16, &self);
    CreateAclTensor(data, shape, &address, aclDataType::ACL_FLOAT16, &out);
    aclnnScaleRowsGetWorkspaceSize(self, nullptr, factor, out, &bytes, &executor);
}
"""
IN_A_GRAPH = """
#define ADD_INPUT(number, name, dtype, shape) \\
    Unreadable(number##name)
void Build(DataType dtype) {
    std::vector<int64_t> shape = {6, 32};
    ADD_INPUT(1, x, dtype, shape);
    ADD_INPUT_ATTR(alpha, -1.5f);
}
int main() { Build(DT_FLOAT16); }
"""


@pytest.fixture(scope="module")
def copy(tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("cases") / "scale_rows"
    shutil.copytree(request.config.rootpath / "examples/scale_rows", folder)
    return folder


@pytest.fixture
def having(copy):
    """`having({file: text})` is the example with only these tests."""

    def having(files):
        for top in ("tests", "examples"):
            shutil.rmtree(copy / top, ignore_errors=True)
        (copy / "README.md").unlink(missing_ok=True)
        for name, text in files.items():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_text(text)
        return copy

    return having


def settled(folder, knobs=None, **given):
    found = open_folder(folder, **given).changed(knobs).settled(Limits())
    return found.source, str(found.node)


def test_the_first_case_that_is_large_quick_and_accepted_runs_and_is_named(having):
    golden = """
import numpy as np
__golden__ = {"kernel": {"scale_rows": "expected"}}
def expected(first, second, *, alpha, **facts):
    return (first.astype("f4") * alpha * second).astype(facts["output_dtypes"][0])
"""
    made = """
__input__ = {"kernel": {"scale_rows": "make"}}
def make(x, scale, **facts):
    return [x, abs(scale)]
"""
    folder = having(
        {"tests/st/a.csv": TABLE, "tests/assets/golden.py": golden, "tests/assets/input.py": made}
    )
    run = open_folder(folder, reference=folder / "tests/assets/golden.py").run()
    x, scale = run.inputs["x"], run.inputs["scale"]
    assert (run.knobs["case"], run.knobs["alpha"], x.shape, x.dtype) == (
        "tests/st/a.csv:7",
        5,
        (300, 256),
        "f2",
    )
    assert 2 <= x.min() < x.max() <= 3
    assert 0 <= scale.min() < scale.max() <= 1
    assert run.verified


def test_a_golden_that_names_the_inputs_in_another_order_gets_each_by_its_name(having):
    golden = """
__golden__ = {"kernel": {"scale_rows": "expected"}}
def expected(scale, x, alpha):
    assert scale.ndim == 1
    return (x.astype("f4") * alpha * scale).astype(x.dtype)
"""
    folder = having({"tests/st/a.csv": TABLE, "tests/assets/golden.py": golden})
    assert open_folder(folder, reference=folder / "tests/assets/golden.py").run().verified


def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_case(having):
    saved = io.StringIO()
    header, *rows = csv.reader(TABLE.splitlines(), skipinitialspace=True)
    csv.writer(saved, delimiter=";").writerows([["System tests"], [], map(str.upper, header), *rows])
    clean, theirs = (settled(having({"tests/st/a.csv": text})) for text in (TABLE, saved.getvalue()))
    assert (clean[0], theirs) == ("tests/st/a.csv:7", ("tests/st/a.csv:9", clean[1]))


def test_what_is_given_holds_and_the_rest_follows_it(having):
    folder = having({"tests/st/a.csv": TABLE})
    assert (
        settled(folder, attrs={"alpha": 9}, dtype="f32")[1]
        == "x 300x256 float32, scale 256 float32, alpha=9.0"
    )
    assert settled(folder, {"case": "tests/st/a.csv:4"}, shape="3x5x40") == (
        "tests/st/a.csv:4 (resized)",
        "x 3x5x40 float32, scale 40 float32, alpha=3.0",
    )
    assert settled(folder, {"case": "tests/st/a.csv:6"})[1] == "x 128x1024 float32, alpha=4.0"
    assert settled(folder, {"case": "none"}) == (None, "x 1024x1024 float32, alpha=0.5")
    # One input needs no case, so a shape alone means what it does in a folder without any.
    assert settled(folder, shape="4x8") == (None, "x 4x8 float32, alpha=0.5")
    with pytest.raises(InputError, match=r"scale needs 512 elements.*\nThe rest came from tests/st/a.csv:2"):
        settled(folder, {"case": "tests/st/a.csv:2"})
    with pytest.raises(InputError, match="has no case at nowhere"):
        settled(folder, {"case": "nowhere"})


@pytest.mark.parametrize(
    ("file", "code", "line"),
    [
        ("tests/ut/op_host/test_tiling.cpp", DESCRIBED, 9),
        ("tests/ut/op_host/test_tiling.cpp", FAKED, 4),
        ("tests/ut/op_host/test_tiling.cpp", BUILT_UP, 7),
        ("examples/call.cpp", CALLED, 2),
        ("examples/graph.cpp", IN_A_GRAPH, 9),
    ],
)
def test_a_small_case_in_code_is_read_and_grown(having, file, code, line):
    assert settled(having({file: code})) == (f"{file}:{line} (resized)", "x 4098x32 float16, alpha=-1.5")


def test_a_readmes_table_is_a_case_that_keeps_its_size(having):
    table = """<tr><td>Type (OpType)</td><td>Other</td></tr>
<tr><td>x</td><td>[3, 5]</td><td>float</td></tr>
<tr><td>Type (OpType)</td><td colspan="4">ScaleRows</td></tr>
<tr><td rowspan="2">Input</td><td>x</td><td align="center">[8, 64]</td><td>float16/float</td></tr>"""
    assert settled(having({"README.md": table})) == ("README.md:3", "x 8x64 float16, alpha=0.5")


def test_empty_outputs_launch_nothing(having):
    run = open_folder(having({}), shape="0x64").run()
    assert run.outputs["y"].shape == (0, 64) and run.findings["severity"].tolist() == ["note"]


def test_damaged_files_of_cases_are_passed_over(having):
    definition, random = open_folder(having({})).definition, np.random.default_rng(0)
    endless = "void f() { f(); f(); } int main() { for (int i = 0; i < 1 << 62; ++i) { f(); } }"
    for text in (TABLE, DESCRIBED, FAKED, CALLED, IN_A_GRAPH, endless, "int main() {" + "(" * 5000):
        for _ in range(25):
            first, end = sorted(random.integers(len(text), size=2))
            damaged = text[:first] + text[end:]
            folder = having({"tests/st/a.csv": damaged, "examples/a.cpp": damaged})
            assert all(
                "x" in case.tensors for origin in Origin for case in cases_of(folder, origin, definition)
            )


def test_a_case_in_a_dtype_that_has_no_array_is_passed_over(having):
    def count(dtype):
        folder = having({"tests/ut/op_host/test_tiling.cpp": DESCRIBED.replace("DT_FLOAT16", dtype)})
        definition = open_folder(folder).definition
        return sum(1 for origin in Origin for _ in cases_of(folder, origin, definition))

    assert (count("DT_FLOAT16"), count("DT_HIFLOAT8")) == (1, 0)


def test_indices_stay_within_an_axis_that_is_shortened(having):
    tensors = {
        "x": [Tensor((1 << 20, 8), DType.FLOAT32)],
        "scale": [Tensor((5,), DType.INT32, bounds=(0, 999_999))],
    }
    definition = open_folder(having({})).definition
    smaller = next(rescaled(Case("", Origin.SYSTEM_TEST, tensors), definition)).tensors
    assert (smaller["x"][0].shape, smaller["scale"][0].bounds) == ((16384, 8), (0, 16383))


def test_an_output_with_one_more_axis_follows_its_input(having):
    case = Case("", Origin.TILING_TEST, {"x": [Tensor((1, 12))], "y": [Tensor((1, 12, 12))]})
    grown = following(case, open_folder(having({})).definition, (1, 12), (50, 16))
    assert grown.tensors["y"][0].shape == (50, 16, 16)


def test_a_mask_of_bits_follows_its_tensor(having):
    case = Case("", Origin.TILING_TEST, {"x": [Tensor((3, 50))], "scale": [Tensor((32,), DType.UINT8)]})
    grown = following(case, open_folder(having({})).definition, (3, 50), (100, 50))
    assert grown.tensors["scale"][0].shape == (640,)


def test_a_transposed_output_and_attributes_that_are_sizes_follow_too(having):
    tensors = {"x": [Tensor((1, 6, 8))], "y": [Tensor((1, 8, 6))]}
    case = Case("", Origin.TILING_TEST, tensors, {"restore_shape": [1, 6, 8], "axis": 1})
    grown = following(case, open_folder(having({})).definition, (1, 6, 8), (50, 6, 8))
    assert grown.tensors["y"][0].shape == (50, 8, 6)
    assert grown.attributes == {"restore_shape": [50, 6, 8], "axis": 1}


@pytest.mark.parametrize(
    ("name", "shown", "rows", "expected"),
    [
        ("order", (2, 0, 1, 3), 5, [0, 1, 2, 3, 4]),
        ("order", (2, 0, 1, 3), 4, None),
        ("group_index", (1, 4), 100, [20, 40, 60, 80, 100]),
        ("offsets", (0, 1, 4), 100, [0, 25, 50, 75, 100]),
        ("counts", (3, 1), 101, [20, 20, 20, 20, 21]),
        ("columns", (1, 4), 100, None),
    ],
)
def test_integers_are_ordered_as_an_example_s(having, name, shown, rows, expected):
    definition = open_folder(having({})).definition
    definition = replace(
        definition,
        inputs=(definition.inputs[0], replace(definition.inputs[1], name=name, dtypes=((DType.INT32,),))),
    )
    example = {"x": [Tensor((4, 2))], name: [Tensor((len(shown),), DType.INT32, values=shown)]}
    case = Case("", Origin.TILING_TEST, {"x": [Tensor((rows, 2))], name: [Tensor((5,), DType.INT32)]})
    made = with_valid_values(case, lambda: [Case("", Origin.EXAMPLE, example)], definition, 0)
    values = made.tensors[name][0].values
    assert (values and sorted(values)) == expected


def test_random_indices_are_distinct_where_they_can_be_and_sorted_if_so_named():
    assert as_indices("sorted_rows", np.zeros(4, "i4"), 2, 5, seed=0).tolist() == [2, 3, 4, 5]
    assert as_indices("rows", np.array([1, 0, 1]), 0, 1, seed=0).tolist() == [1, 0, 1]


def test_a_tiling_on_a2_is_told_of_256_bytes_less(edited):
    told = "context->SetBlockDim("
    asked = "uint64_t told; platform_ascendc::PlatformAscendC(nullptr).GetCoreMemSize({}, told); "
    asked = asked.format("platform_ascendc::CoreMemType::UB") + "context->SetLocalMemorySize(told); "
    folder = edited("op_host/scale_rows_tiling.cpp", told, asked + told)
    tilings = (open_folder(folder, chip=chip).settled(Limits()).tiling for chip in ("910b1", "950pr"))
    assert [each["local_memory_bytes"] for each in tilings] == [196_352, 253_952]
