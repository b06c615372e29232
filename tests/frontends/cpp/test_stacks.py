"""Each instruction knows its line, its function and its callers."""

import numpy as np
import pytest

from npuscope.machine.isa import OPS

KERNEL = """
constexpr int twice(int n) {
    return 2 * n;
}
static_assert(twice(2) == 4);
using Tensor = LocalTensor<float>;
template <typename T>
struct Steps {
    Tensor t;
    __aicore__ Steps(Tensor given) : t{given} {
        Duplicate(t, 1.0f, 64);  // constructor
    }
    __aicore__ void Scale();
    __aicore__ auto operator()(int n) const -> Tensor {
        Sqrt(t, t, n);  // operator
        return t;
    }
};
template <typename T>
__aicore__ void Steps<T>::Scale() {
    Muls(t, t, 2.0f, 64);  // helper
}
__aicore__ void descend(Tensor t, int depth) {
    Abs(t, t, 64);  // level
    if (depth) descend(t, depth - 1);  // again
}
template <void (*call)(const Tensor&, const Tensor&, const Tensor&, const int32_t&)>
__aicore__ void apply(Tensor t) {
    call(t, t, t, 64);  // pointer
}
__global__ __aicore__ void kernel(GM_ADDR x) {
    Tensor t(TPosition::VECCALC, 0, 64);
    Steps<float> steps(t);  // made
    steps.Scale();  // first
    steps.Scale();  // second
    Exp(steps(64), t,  // after helpers
        twice(32));
    if (x == nullptr)
        Ln(t, t, 64);
    else
        Relu(t, t, 64);  // no braces
    Adds(t, t,  // outer
         t.GetValue(0) +  // one
             steps.t[8].GetValue(0),  // two
         64);
    [&] {  // lambda
        Mins(t, t, 1.0f, 64);  // captured
    }();
    descend(t, 300);  // recursion
    apply<Max>(t);  // by address
}
"""


@pytest.mark.usefixtures("each_compiler")
def test_each_instruction_has_its_stack(load):
    trace = load(KERNEL).launch(np.zeros(8, np.float32), cores=2).trace
    (text,) = trace.sources.values()
    notes = [line.partition("// ")[2] for line in text.split("\n")]
    stacks = {
        (OPS[form["op"]].label, *(f"{each.function}: {notes[each.line - 1]}" for each in site.stack))
        for form in trace.forms
        if notes[(site := trace.sites[form["site"]]).line - 1] and OPS[form["op"]].label != "Exit"
    }
    assert stacks == {
        ("Duplicate", "kernel: made", "Steps::Steps: constructor"),
        ("Muls", "kernel: first", "Steps::Scale: helper"),
        ("Muls", "kernel: second", "Steps::Scale: helper"),
        ("Sqrt", "kernel: after helpers", "Steps::operator(): operator"),
        ("Exp", "kernel: after helpers"),
        ("Relu", "kernel: no braces"),
        ("GetValue", "kernel: one"),
        ("GetValue", "kernel: two"),
        ("Adds", "kernel: outer"),
        ("Mins", "kernel: lambda", "kernel::lambda: captured"),
        ("Abs", "kernel: recursion", "descend: level"),
        ("Abs", "kernel: recursion", "descend: again", "descend: level"),
        ("Max", "kernel: by address", "apply: pointer"),
    }


def test_a_tree_of_calls_does_not_use_up_the_distinct_instructions(load):
    levels = [f"void f{n}(LocalTensor<float> t) {{\nf{n - 1}(t);\nf{n - 1}(t);\n}}" for n in range(1, 15)]
    text = "\n".join(
        [
            "void f0(LocalTensor<float> t) { Duplicate(t, 1.0f, 8); }",
            *levels,
            "__global__ void kernel(GM_ADDR x) { f14(LocalTensor<float>(TPosition::VECCALC, 0, 8)); }",
        ]
    )
    trace = load(text).launch(np.zeros(8, np.float32), cores=1).trace
    assert len(trace) > 1 << 14
    assert 1000 < len(trace.forms) < 5000
