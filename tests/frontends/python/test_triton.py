import pytest

from npuscope import SourceError
from npuscope.frontends import python as compiler


@pytest.mark.parametrize(
    "top",
    [
        "import triton\n@triton.jit",
        "import triton as tr\n@tr.jit",
        "from triton import jit\n@jit",
        "import triton.language as tl\n@triton.autotune(configs=[], key=[])\n@triton.jit",
    ],
)
def test_a_triton_file_is_named_as_such(top):
    with pytest.raises(SourceError, match="Triton is not supported") as caught:
        compiler.parse(f"import torch\n{top}\ndef k(x):\n    pass\n", "k.py")
    assert caught.value.line == 2


def test_a_kernel_beside_its_triton_twin_loads():
    text = "import asc, triton\n@triton.jit\ndef twin(x):\n    pass\n@asc.jit\ndef k(x):\n    pass\n"
    assert compiler.parse(text, "k.py").name == "k"
