"""A file with its own main: every launch is checked, and main answers for its own faults."""

import pytest

import npuscope
from npuscope.cli import main
from npuscope.frontends.cpp import dispatch
from npuscope.support.resources import app_root

SAMPLE = (app_root() / "examples" / "ascend_c" / "squares.asc").read_text("utf-8")
LAUNCH = "    squares<<<CORES, nullptr, stream>>>(xDevice, yDevice);\n"
RACING = """__global__ __aicore__ void copy(GM_ADDR x, GM_ADDR y) {
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float*)y);
    LocalTensor<float> values(TPosition::VECCALC, 0, 8);
    DataCopy(values, yGm, 8);
    DataCopy(yGm[8], values, 8);  // COMMENT
}

int main() {"""


@pytest.fixture
def sample(tmp_path):
    def write(*pairs):
        text = SAMPLE
        for old, new in zip(pairs[::2], pairs[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        (path := tmp_path / "sample.asc").write_text(text, "utf-8")
        return str(path)

    return write


@pytest.mark.parametrize(("comment", "status"), [("", 1), ("npuscope: waive race: reviewed", 0)])
def test_a_race_in_a_later_launch_is_found(sample, capsys, tmp_path, comment, status):
    again = LAUNCH + "    for (int i = 0; i < 3; ++i) copy<<<1, nullptr, stream>>>(yDevice, xDevice);\n"
    path = sample("int main() {", RACING.replace("COMMENT", comment), LAUNCH, again)
    assert main(["run", path, "--save", saved := str(tmp_path / "saved")]) == status
    capsys.readouterr()
    assert main(["check", saved]) == status
    text = capsys.readouterr().out
    assert text.count("In launch 2, of copy:") == 1 and "DataCopy(yGm[8], values, 8);" in text


def test_a_reference_judges_a_sample_whose_unfilled_memory_is_junk(tmp_path, capsys):
    path = app_root() / "examples" / "ascend_c" / "squares.asc"
    run = npuscope.load(path, reference=lambda x: x * x).launch()
    assert run.verified and [tensor.junk for tensor in run.trace.tensors] == [False, True]
    (file := tmp_path / "golden.py").write_text("def near(x):\n    return x * x * 1.01\n")
    assert main(["check", str(path), "--reference", f"{file}:near"]) == 1
    assert main(["check", str(path), "--reference", f"{file}:near", "--rtol", "y=0.02"]) == 0


def test_a_timing_loop_ends_once_its_launch_changes_nothing(load):
    run = load("""#include "acl/acl.h"
__global__ __aicore__ void climb(__gm__ int32_t* x, int32_t top) { *x += *x < top; }
__global__ __aicore__ void reset(__gm__ int32_t* x, int32_t top) { *x = top; }
int main() {
    int32_t* x;
    aclrtMalloc((void**)&x, 4, ACL_MEM_MALLOC_HUGE_FIRST);
    auto repeat = [&](int times, int32_t top) {
        int32_t reached;
        for (int i = 0; i < times; ++i) climb<<<1, nullptr, nullptr>>>(x, top);
        aclrtMemcpy(&reached, 4, x, 4, ACL_MEMCPY_DEVICE_TO_HOST);
        printf("%d ", reached);
    };
    aclrtMemset(x, 4, 0, 4), repeat(100000, 5), repeat(9, 7);
    aclrtMemset(x, 4, 0, 4), repeat(3, 7);
    for (auto kernel : {climb, climb, climb, reset}) kernel<<<1, nullptr, nullptr>>>(x, 1);
    repeat(0, 0);
}""").launch()
    assert run.printed == "5 7 3 1 "


def test_a_captured_launch_runs_only_when_its_graph_does(load):
    text = """#include "acl/acl.h"
__gm__ int32_t step[1] = {5};
__global__ __aicore__ void add(__gm__ int32_t* x) { *x += step[0]; }
int main() {
    int32_t *x, first = 1;
    aclrtStream stream, other;
    aclrtEvent event;
    aclmdlRI graph;
    aclrtMalloc((void**)&x, 4, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtCreateStream(&stream), aclrtCreateStream(&other), aclrtCreateEvent(&event);
    aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
    aclrtRecordEvent(event, stream), aclrtStreamWaitEvent(other, event);
    add<<<1, 0, other>>>(x);
    aclmdlRICaptureEnd(stream, &graph);
    aclrtMemcpyAsync(x, 4, &first, 4, ACL_MEMCPY_HOST_TO_DEVICE, other);
    aclmdlRIExecuteAsync(graph, stream), aclmdlRIExecuteAsync(graph, stream);
    printf("%d", *x);
    return aclmdlRIDestroy(graph);
}"""
    assert load(text).launch().printed == "11"


def test_a_main_that_asks_for_too_much_memory_is_told_so(sample):
    with pytest.raises(npuscope.InputError, match=r"asks for [\d,]+ B of GM"):
        npuscope.load(sample()).launch(limits=npuscope.Limits(tensor_bytes=1000))


def test_an_endless_main_is_not_the_kernels_fault(sample, monkeypatch):
    monkeypatch.setattr(dispatch, "_GRACE_SECONDS", 0)
    path = sample(LAUNCH, "    for (volatile int i = 0; i < 1;) {}\n" + LAUNCH)
    with pytest.raises(npuscope.InputError, match=r"The main of .* was still running"):
        npuscope.load(path).launch(limits=npuscope.Limits(seconds=1))


def test_a_main_that_crashes_is_not_the_kernels_fault(sample):
    path = sample(LAUNCH, "    int* volatile nowhere = nullptr; *nowhere = 1;\n" + LAUNCH)
    with pytest.raises(npuscope.InputError, match="No kernel was running"):
        npuscope.load(path).launch()


def test_a_launch_file_gives_a_main_its_reference(sample, tmp_path):
    sample()
    text = (
        'version = 2\nsource = "sample.asc"\n[reference]\ncode = "def reference(x): return x * x * 1.00001"\n'
    )
    for more, verified in [("", False), ("[tolerance.y]\nrtol = 1e-4", True)]:
        (tmp_path / "launch.toml").write_text(text + more)
        assert npuscope.open_launch(tmp_path / "launch.toml").run().verified is verified
