"""`npuscope conformance`, on a small checkout of our own."""

import json
import shutil

import pytest

from npuscope.cli import main
from npuscope.search.conformance import readme
from paths import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("cmake"), reason="examples are read with cmake")

README = """
| Product | Version |
|---|---|
| Atlas A2 | CANN 9 |

```bash
SCENARIO_NUM=1
mkdir -p build && cd build;  # A comment
cmake -DSCENARIO_NUM=$SCENARIO_NUM ..; make -j
python3 ../make.py
./demo 5
python3 ../verify.py
```

| `SCENARIO_NUM` | `1`-`3` |
"""
BUILD = """
project(demo LANGUAGES ASC)
if(SCENARIO_NUM EQUAL 3)
    message(FATAL_ERROR "That is for another chip")
endif()
add_executable(demo demo.asc)
add_executable(other demo.asc)
target_compile_definitions(demo PRIVATE STEP=$<IF:$<AND:$<BOOL:ON>,$<NOT:$<BOOL:${NONE}>>>,${SCENARIO_NUM},0>)
target_compile_definitions(other PRIVATE STEP=wrong)
"""
SAMPLE = """
#include "acl/acl.h"
#include "kernel_operator.h"
__global__ __aicore__ void step(__gm__ int32_t* x) { *x += STEP; }
int main(int, char** arguments) {
    int32_t* x;
    aclrtMalloc((void**)&x, 4, ACL_MEM_MALLOC_HUGE_FIRST);
    fscanf(fopen("in", "r"), "%d", x);
    step<<<1, nullptr, nullptr>>>(x);
    fprintf(fopen("out", "w"), "%d", *x * atoi(arguments[1]));
    return 0;
}
"""
GOLDEN = """
__golden__ = {"kernel": {"scale_rows": "expected"}}
def expected(x, scale, alpha):
    return x * alpha
"""


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    top = tmp_path_factory.mktemp("checkout")
    for name in ("math/good", "math/cube", "experimental/new", "math/broken"):
        shutil.copytree(ROOT / "examples/scale_rows", top / name)
    files = {
        "math/good/tests/assets/golden.py": GOLDEN,
        "math/cube/op_kernel/cube.h": "Mmad(c, a, b, params);",
        "math/cube/op_kernel/cube.cpp": '#include "cube.h"',
        "math/broken/op_host/more.cpp": '#include "absent.h"',
        "demo/README.md": README,
        "demo/CMakeLists.txt": BUILD,
        "demo/demo.asc": SAMPLE,
        "on_cpu/README.md": README,
        "on_cpu/CMakeLists.txt": BUILD,
        "on_cpu/demo.asc": f"__global__ __aicpu__ int tiling();{SAMPLE}",
        "demo/make.py": "open('in', 'w').write('3')",
        "demo/verify.py": "assert open('out').read() == '20'; print('test pass!')",
    }
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
    return top


def conformance(capsys, *words):
    status = main(["conformance", *map(str, words)])
    return status, *capsys.readouterr()


def test_kernels_are_listed_by_kind_and_a_seed_draws_the_same_again(checkout, capsys):
    listed, cube, every = (
        conformance(capsys, checkout, "--list", *kind)[1].splitlines()
        for kind in (["--kind", "vector"], ["--kind", "cube"], [])
    )
    assert cube == ["910b1  math/cube", "950pr  math/cube"]
    assert sorted(every) == sorted(listed + cube)
    assert listed == [
        "910b1  demo:SCENARIO_NUM=1",
        "910b1  demo:SCENARIO_NUM=2",
        *(f"{chip}  math/{name}" for name in ("broken", "good") for chip in ("910b1", "950pr")),
    ]
    draws = [conformance(capsys, checkout, "--list", "--sample", 3, "--seed", x)[1] for x in (0, 0, 1)]
    assert draws[0] == draws[1] != draws[2]
    assert len(set(draws[0].splitlines()) & set(every)) == 3


def test_each_is_run_judged_and_counted_and_the_checkout_is_only_read(checkout, capsys, tmp_path):
    before = sorted(checkout.rglob("*"))
    (tmp_path / "knobs.toml").write_text('[good]\nx.shape = "256x256"')
    words = ("--chip", "910b1", "--kind", "vector", "--json", "--jobs", 2, "--knobs", tmp_path / "knobs.toml")
    status, printed, said = conformance(capsys, checkout, *words)
    report = json.loads(printed)
    assert [(each["name"], each["status"], each["check"]) for each in report["trials"]] == [
        ("demo", "runs", "agrees"),
        ("demo", "runs", "differs"),
        ("math/broken", "fails", "unchecked"),
        ("math/good", "runs", "agrees"),
    ]
    assert report["trials"][3]["elements"] == 65536
    counts = {"tried": 4, "run": 3, "small": 0, "errors": 0, "fail": 1, "agree": 2, "differ": 1}
    assert report["totals"] == {"910b1": counts}
    assert sum(count for cause, count in report["causes"].items() if "header absent.h" in cause) == 1
    assert (status, sorted(checkout.rglob("*"))) == (1, before)
    assert "with your rights" in said


def test_an_assertion_that_the_readme_shows_failing_is_no_failure():
    shown = "[ASSERT] a.asc:3: void k(): Assertion `n < 1' failed."
    assert readme.foretells(shown, "The assertion `n < 1` failed.")
    assert not readme.foretells(shown, "The assertion `n < 10` failed.")


def test_a_trial_that_takes_too_long_is_ended(checkout, capsys):
    status, printed, _ = conformance(capsys, checkout / "math/good", "--chip", "910b1", "--seconds", 0.001)
    assert status == 1
    assert "1  It was still running after N s" in printed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--only", "("], "regular expression"),
        (["--only", "nothing"], "Found no"),
        (["--jobs", 0], "above 0"),
    ],
)
def test_bad_options_are_refused(checkout, capsys, words, message):
    status, _, said = conformance(capsys, checkout, *words)
    assert status == 2
    assert message in said
