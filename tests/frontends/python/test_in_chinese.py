"""One parsed and compiled kernel serves every language."""

import numpy as np
import pytest

from npuscope import InputError, KernelFault, SourceError
from npuscope.frontends.words import tr_later, worded
from npuscope.support.translation import speaking, with_its_language

LOCAL = "t = asc.LocalTensorAuto(asc.float32, 256)\n"


@pytest.mark.parametrize(
    ("body", "error", "chinese", "english"),
    [
        ("if n: Size = 1\nn = Size", SourceError, "Size 只在到达此行的部分路径上", "Size is assigned only"),
        ("a = (1, 2) if n else None", SourceError, "该表达式 在", "This expression holds"),
        ("asc.get_hccl_context(n)", SourceError, "asc.get_hccl_context 属于", "belongs to communication"),
        (f"{LOCAL}t[0.5]", SourceError, "张量切片只接受整数起点", "A tensor takes a whole-number start"),
        ("assert n > 1, 'Size {n}'", KernelFault, "断言失败：Size {n}", "The assertion failed: Size {n}"),
        ("asc.sync_all(is_aiv_only=n > 1)", KernelFault, "断言失败：不指定", "failed: Without is_aiv_only"),
        ("n = (None, None)[n + 1]", KernelFault, "含 2 项的序列", "a sequence of 2 items"),
    ],
)
def test_an_error_is_in_the_language_of_whoever_launches(kernel, body, error, chinese, english):
    made = kernel(body, "n: int")
    for language, words in [("zh", chinese), ("en", english), ("zh", chinese)]:
        with speaking(language), pytest.raises(error) as raised:
            made.launch(1)
        assert words in raised.value.message


def test_a_struct_is_named_in_either_language(kernel):
    made = kernel("pass", "tiling: Tiling", "\nclass Tiling(asc.Struct):\n    n = asc.Field(asc.int32)")
    with speaking("zh"), pytest.raises(InputError, match=r"^Tiling 类型的 tiling 缺少 n 的值。$"):
        made.launch({})
    with pytest.raises(InputError, match=r"^tiling, a Tiling, needs a value for n\.$"):
        made.launch({})


def test_compiling_what_could_fail_looks_up_no_words(kernel):
    made = kernel(f"{LOCAL}assert n\nfor i in range(n): asc.duplicate(t, 1.0, 256)", "n: int")
    assert with_its_language(lambda: made.source.bind({"n": np.int64(3)}))[1] is None


def test_a_message_that_was_cut_short_is_still_worded():
    message = tr_later("The assertion `{condition}` failed. {note}", condition="a || b", note="why")
    with speaking("zh"):
        assert worded(f"main: {message}\nend") == "main: 断言 `a || b` 失败。why\nend"
        assert worded(message[: message.index(" b")]) == "断言 `a ||` 失败。"
