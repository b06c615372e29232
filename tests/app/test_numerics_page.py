import itertools

import pytest


def alerts(app):
    return " ".join(alert.value for alert in [*app.warning, *app.error])


def test_a_tie_splits_the_modes(open_page):
    app = open_page("numerics", number="2.5", to="int32")
    assert app.header[0].value == "2.5 becomes 2 in int32; ROUND, CEIL and ODD give 3"
    table = app.dataframe[0].value
    assert table["Result"].tolist() == ["2", "2", "3", "2", "3", "2", "3"]
    assert table["Error (ulp)"].tolist()[1:3] == ["−0.5", "+0.5"]
    assert table["Chips"].tolist() == ["none", *["910B, 950"] * 5, "none"]


@pytest.mark.parametrize(
    ("number", "gives", "cause"), [("1e-39", "0", "flushes 1 subnormal"), ("0x7F800001", "∞", "turns 1 NaN")]
)
def test_the_helpers_defects_are_named(open_page, number, gives, cause):
    app = open_page("numerics", number=number)
    assert f"Fp32ToBf16R gives {gives} instead" in app.header[0].value
    assert cause in alerts(app)


def test_several_numbers_list_where_the_helper_differs(open_page):
    app = open_page("numerics", number="1, 0.1, -1e-39, 2")
    assert "changes 50 % of these 4 float32 values" in app.header[0].value
    assert app.dataframe[1].value["Element"].tolist() == [2]


def test_the_sidebars_tensor(open_page):
    app = open_page("numerics", values="Sidebar's tensor", op="add", shape=50_000, to="float16")
    bias = app.dataframe[0].value.set_index("Mode")["Bias (ulp)"].str.replace("−", "-").astype(float)
    assert bias[["CAST_RINT", "CAST_FLOOR", "CAST_CEIL"]].tolist() == pytest.approx([0, -0.5, 0.5], abs=0.01)
    assert "reads no values" in alerts(
        open_page("numerics", values="Sidebar's tensor", op="ones_like", shape=9)
    )


def test_special_values_draw_in_every_dtype(open_page):
    numbers = itertools.cycle(["nan", "-inf", "0", "1e38", "nan inf", "-0 1e-45 7e4"])
    sources, targets = (
        ["float32", "float16", "bfloat16"],
        ["bfloat16", "float16", "float32", "int32", "uint8"],
    )
    for source, target in itertools.product(sources, targets):
        if source != target:
            app = open_page("numerics", number=next(numbers), to=target, **{"from": source})
            assert target in app.header[0].value
            assert not app.error


def test_an_example_fills_the_controls(open_page):
    app = open_page("numerics")
    app.button_group("example").set_value("Saturation").run()
    assert app.header[0].value == "300.5 becomes 127 in int8; every mode agrees"


def test_the_mask_for_128_lanes_has_64(open_page):
    assert not alerts(open_page("numerics", lanes=127))
    app = open_page("numerics", lanes=128)
    assert app.code[0].value == f"set_vector_mask(0x{'0' * 16}, 0x{'F' * 16})"
    assert "Only 64 lanes" in alerts(app)


def test_an_offset_past_32_bits_wraps(open_page):
    app = open_page("numerics", axes="3x65536x65536", index="1, 0, 5")
    assert app.code[1].value.endswith("= 4,294,967,301")
    assert "element 5." in alerts(app)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"number": "<b>1</b>"}, "is not a number"),
        ({"number": "1,5"}, "comma"),
        ({"axes": "7"}, "two to five"),
        ({"index": "4, 0, 0, 0"}, "below the length"),
        ({"index": "-1, 0, 0, 0"}, "below the length"),
    ],
)
def test_bad_input_spoils_only_its_own_part(open_page, settings, message):
    app = open_page("numerics", **settings)
    assert message in alerts(app)
    assert len(app.get("plotly_chart")) == 2
