"""A launch file's mistakes and knobs are in the reader's language. Its own names stay."""

import pytest

from npuscope import InputError
from npuscope.recipes.launchfile.launch import parse_launch
from npuscope.support.translation import speaking

HEAD = 'version = 2\noperator = "add"\n'


@pytest.mark.parametrize(
    ("text", "chinese", "english"),
    [
        ("chip = 1", "chip 必须是带引号的文本，不能是数值。", "chip must be text in quotes, not a number."),
        (
            'cores = "Size"',
            "cores: 没有名为 Size 的量。",
            "cores: Nothing is named Size.",
        ),
    ],
)
def test_a_mistake(text, chinese, english):
    for language, words in [("zh", chinese), ("en", english)]:
        with speaking(language), pytest.raises(InputError) as raised:
            parse_launch(HEAD + text).scope().cores()
        assert str(raised.value).startswith(f"launch.toml:3: {words}")


def test_only_our_knobs_have_a_translated_title():
    launch = parse_launch(f"{HEAD}[parameters]\nSize = 1")
    with speaking("zh"):
        assert [knob.title for knob in launch.knobs()][:2] == ["Size", "核数"]
    assert [knob.title for knob in launch.knobs()][:2] == ["Size", "Cores"]
