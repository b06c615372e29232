"""Host code that is a function on at::Tensor."""

from pathlib import Path

import numpy as np
import pytest

from npuscope import InputError, open_folder

CSRC = Path(__file__).with_name("csrc")


def test_a_function_prepares_tensors_launches_and_sees_the_results():
    x = np.arange(40, dtype=np.float16).reshape(4, 10) / 4
    folder = open_folder(CSRC / "twice", {"x": x, "indices": [3, 1]}, attrs={"amount": 0.5})
    run = folder.run()
    assert (folder.name, run.name, run.knobs["amount"]) == ("twice", "offset_float", 0.5)
    np.testing.assert_array_equal(run.outputs["y"], x[[3, 1], 1:9].astype(np.float32) + 0.5)
    assert run.correctness.passed


def test_a_check_that_fails_is_a_refusal_at_its_line():
    with pytest.raises(
        InputError, match=r"function twice refuses.*\n.*twice.cpp:19: x must have 2 axes, not 1"
    ):
        open_folder(CSRC / "twice", shape=8, attrs={"amount": 1}).run()


def test_a_folder_of_kernels_is_launched_by_the_bindings_above_it():
    run = open_folder(CSRC / "kernels", shape=1, attrs={"value": 21}).run()
    assert run.outputs["y"].tolist() == [42]
